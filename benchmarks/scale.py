"""How time and peak memory grow with the job, through the command.

    python benchmarks/scale.py [--generate 10000 100000] [--train 500000] [--effort normal]

Every record has a name of its own. The training table repeats E2E's rows under new names.
"""

import argparse
import itertools
import subprocess
import sys
import tempfile
from pathlib import Path

from interfaces import command


def write_training_table(size, path):
    from beamwright.records import corpus_rows, write_rows

    def renamed(number, row):
        cells = {fact.slot: fact.value for fact in row.record.facts}
        return cells | {"name": f"Place{number}", "text": row.references[0].replace(cells["name"], f"Place{number}")}

    write_rows(path, map(renamed, range(size), itertools.cycle(corpus_rows("e2e", "train"))))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--generate", type=int, nargs="*", default=[10_000, 100_000])
    parser.add_argument("--train", type=int, nargs="*", default=[500_000])
    parser.add_argument("--effort", default="normal")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, interfaces = Path(name), Path(__file__).with_name("interfaces.py")
        for size in args.generate:
            subprocess.run([sys.executable, interfaces, "--sizes", str(size), "--prepare", name], check=True)
            cost = command("generate", folder / "records.csv", "-o", folder / "out.csv", "--effort", args.effort)
            print(f"generate, {size}: {cost}", flush=True)
        for size in args.train:
            write_training_table(size, folder / "table.csv")
            print(f"train, {size}:", command("train", folder / "table.csv", "-o", folder / f"model-{size}"), flush=True)
            print("  the ways of 1,000 new records:", ways(folder / f"model-{size}"))


def ways(model):
    from collections import Counter

    from e2e_quality import drawn_records

    from beamwright import Generator

    return dict(Counter(result.way for result in Generator.load(model).generate(drawn_records(1000, fewest=3))))


if __name__ == "__main__":
    main()
