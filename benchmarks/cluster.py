"""`generate --ray` against `generate` on the same cores, as whole commands from CSV to Parquet.

    python benchmarks/cluster.py [--records N]

A small file gives each command's start-up time. No two records have the same shape.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from serve import distinct_records

from beamwright import Generator
from beamwright.records import read_rows, write_rows

FEW = 128  # enough to start two actors


def run(source, options):
    """The command's seconds and rows. It may use every core, and no other Ray than its own."""
    output = source.with_suffix(".parquet")
    environment = {name: value for name, value in os.environ.items() if not name.endswith(("_THREADS", "RAY_ADDRESS"))}
    command = [sys.executable, "-m", "beamwright", "generate", source, "-o", output, "--device", "cpu", *options]
    start = time.perf_counter()
    subprocess.run(command, env=environment, check=True)
    return time.perf_counter() - start, [row.columns for row in read_rows(output)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--records", type=int, default=3000)
    records = distinct_records(Generator.load(device="cpu"), parser.parse_args().records)
    outputs = []
    with tempfile.TemporaryDirectory() as folder:
        write_rows(few := Path(folder, "few.csv"), records[:FEW])
        write_rows(many := Path(folder, "many.csv"), records)
        for name, options in ("local", []), ("Ray", ["--ray"]):
            (start_up, _), (seconds, rows) = run(few, options), run(many, options)
            outputs.append(rows)
            print(
                f"{name}: {len(rows):,} records in {seconds:.1f} s ({len(rows) / seconds:.0f} a second); "
                f"{FEW} in {start_up:.1f} s",
                flush=True,
            )
    print(f"{sum(local == ray for local, ray in zip(*outputs, strict=True)):,} of {len(records):,} rows equal")


if __name__ == "__main__":
    main()
