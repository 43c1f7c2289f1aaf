"""Every command, through Python and the command line, on few and many records. Command times include start-up.

    python benchmarks/interfaces.py [--sizes 1 1000 50000] [--only generate check ...] [--via command python]

Records are drawn from E2E's schema, each with a name of its own. A job searches each shape once, so
the share of distinct shapes is given too. `train` and `tune` take that many E2E rows, and need at least 200.
`explain` takes the last record. benchmarks/serve.py times many clients at once.
"""

import argparse
import csv
import itertools
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from http.client import HTTPConnection
from pathlib import Path

SEARCHES = {
    "fast": {"effort": "fast"},
    "normal": {},
    "best": {"effort": "best"},
    **{search: {"search": search} for search in ("greedy", "beam", "best-first", "sample")},
}


def command(*arguments):
    """Seconds and peak megabytes. `check` exits with 1 when it finds faults."""
    start = time.perf_counter()
    line = [sys.executable, "-m", "beamwright", *map(str, arguments)]
    process = subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        raise RuntimeError(f"{line} failed")
    cpu = usage.ru_utime + usage.ru_stime
    return f"{time.perf_counter() - start:.2f} s, {cpu:.2f} CPU s, {usage.ru_maxrss >> 10} MB"


def call(function):
    start, cpu = time.perf_counter(), time.process_time()
    function()
    return f"{time.perf_counter() - start:.3f} s, {time.process_time() - cpu:.3f} CPU s"


def prepare(size, folder):
    """Write the inputs. It runs in a process of its own, since a child inherits its parent's peak memory."""
    from e2e_quality import drawn_records

    from beamwright.records import corpus_rows, write_rows

    named = (
        replace(record, facts=(replace(record.facts[0], value=f"Place {number}"), *record.facts[1:]))
        for number, record in enumerate(drawn_records(size, seed=11, fewest=3))
    )
    write_rows(folder / "records.csv", ({fact.slot: fact.value for fact in record.facts} for record in named))
    pairs = list(itertools.islice(itertools.cycle(corpus_rows("e2e", "train")), size))
    write_rows(folder / "pairs.csv", (row.columns for row in pairs))
    (folder / "texts.txt").write_text("".join(" ".join(row.references[0].split()) + "\n" for row in pairs), "utf-8")


def commands(size, folder):
    records, pairs = folder / "records.csv", folder / "pairs.csv"
    for name, options in SEARCHES.items():
        flags = [part for key, value in options.items() for part in (f"--{key}", value)]
        yield f"generate {name}", ("generate", records, "-o", folder / "out.csv", *flags)
    yield "check", ("check", pairs)
    yield "evaluate", ("evaluate", folder / "texts.txt", "--refs", pairs)
    yield "explain", ("explain", records, "--row", size, "-o", folder / "page.html")
    if size >= 200:
        yield "train", ("train", pairs, "-o", folder / "model", "--overwrite")
        yield "tune", ("tune", pairs, "-o", folder / "tuned")


def calls(size, folder):
    import beamwright
    from beamwright.experiments.tuning import tune
    from beamwright.metrics import evaluate
    from beamwright.records import read_rows

    generator, records, pairs = (
        beamwright.Generator.load(),
        folder / "records.csv",
        list(read_rows(folder / "pairs.csv")),
    )
    texts = [row.references[0] for row in pairs]
    generator.generate(["name[Warm], food[Thai], eatType[pub]"])
    shapes = {generator.frame(row).shape() for row in read_rows(records)}
    print(f"{size} records: {len(shapes) / size:.0%} distinct shapes")
    for name, options in SEARCHES.items():
        yield f"generate {name}", lambda options=options: generator.generate(records, **options)
    yield "check", lambda: generator.check(pairs, texts)
    yield "evaluate", lambda: evaluate(texts, [row.references for row in pairs])
    yield "explain", lambda: beamwright.explain(generator, list(read_rows(records))[-1]).html
    if size >= 200:
        yield "train", lambda: beamwright.train(pairs)
        yield "tune", lambda: tune(beamwright.Generator.load(), pairs)


def served(folder):
    """One client sends the records in requests of 1,000 to a server that has just been started."""
    with (folder / "records.csv").open(encoding="utf-8", newline="") as file:
        records = list(csv.DictReader(file))
    start, line = time.perf_counter(), [sys.executable, "-m", "beamwright", "serve", "--port", "0"]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as server:
        try:
            connection = HTTPConnection("127.0.0.1", int(re.search(r":(\d+)", server.stderr.readline())[1]))
            ready = time.perf_counter() - start
            for at in range(0, len(records), 1000):
                body = json.dumps({"records": records[at : at + 1000]})
                connection.request("POST", "/generate", body, {"Content-Type": "application/json"})
                assert len(json.load(connection.getresponse())["results"]) == len(records[at : at + 1000])
            return f"{time.perf_counter() - start:.2f} s, of which {ready:.2f} s to start"
        finally:
            server.terminate()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 1000, 50_000])
    parser.add_argument(
        "--only", nargs="+", default=["generate", "check", "evaluate", "explain", "train", "tune", "serve"]
    )
    parser.add_argument("--via", nargs="+", choices=["command", "python"], default=["command", "python"])
    parser.add_argument("--prepare", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.prepare:
        return prepare(args.sizes[0], Path(args.prepare))
    for via, size in itertools.product(sorted(args.via), args.sizes):
        with tempfile.TemporaryDirectory() as name:
            subprocess.run([sys.executable, __file__, "--sizes", str(size), "--prepare", name], check=True)
            for task, work in (commands if via == "command" else calls)(size, Path(name)):
                if task.startswith(tuple(args.only)):
                    print(f"{via}, {task}, {size}:", command(*work) if via == "command" else call(work), flush=True)
            if via == "command" and "serve" in args.only:
                print(f"command, serve, {size}:", served(Path(name)), flush=True)


if __name__ == "__main__":
    main()
