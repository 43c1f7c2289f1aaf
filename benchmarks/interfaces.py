"""Every command, through Python, the command line and HTTP, on few and many records. Command times include start-up.

    python benchmarks/interfaces.py [--sizes 1 1000 50000] [--only generate check ...] [--via command http python]

Records are drawn from E2E's schema, each with a name of its own. A job searches each shape once, so
the share of distinct shapes is given too. `train` and `tune` take that many E2E rows, and need at least 200.
`phrases`, `draft`, `phrasebook` and `entailment` take the tutorial's table, repeated; `entailment` at most 1,000 rows.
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

PRODUCTS = Path(__file__).parents[1] / "examples" / "products.csv"
MOST_ENTAILED = 1000
UNSPOKEN = ["id", "supplier", "stock"]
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

    from beamwright import train
    from beamwright.records import corpus_rows, read_rows, write_rows

    named = (
        replace(record, facts=(replace(record.facts[0], value=f"Place {number}"), *record.facts[1:]))
        for number, record in enumerate(drawn_records(size, seed=11, fewest=3))
    )
    write_rows(folder / "records.csv", ({fact.slot: fact.value for fact in record.facts} for record in named))
    pairs = list(itertools.islice(itertools.cycle(corpus_rows("e2e", "train")), size))
    write_rows(folder / "pairs.csv", (row.columns for row in pairs))
    (folder / "texts.txt").write_text("".join(" ".join(row.references[0].split()) + "\n" for row in pairs), "utf-8")
    products = itertools.islice(itertools.cycle(row.columns for row in read_rows(PRODUCTS)), size)
    described = [
        {name: cell.replace(row["name"], f"{row['name']} {at}") for name, cell in row.items()}
        for at, row in enumerate(products)
    ]
    write_rows(folder / "described.csv", described[:MOST_ENTAILED])
    write_rows(
        folder / "products.csv", ({name: row[name] for name in row if name != "description"} for row in described)
    )
    train(PRODUCTS, folder / "products")
    command("phrases", PRODUCTS, "--model", folder / "products", "-o", folder / "book.toml")


def commands(size, folder):
    records, pairs = folder / "records.csv", folder / "pairs.csv"
    for name, options in SEARCHES.items():
        flags = [part for key, value in options.items() for part in (f"--{key}", value)]
        yield f"generate {name}", ("generate", records, "-o", folder / "out.csv", *flags)
    yield "check", ("check", pairs)
    products, described = folder / "products.csv", folder / "described.csv"
    yield "phrases", ("phrases", products, "--model", folder / "products", "-o", folder / "listed.toml")
    yield "draft", ("draft", products, "-o", folder / "drafted.toml")
    yield "phrasebook", ("generate", products, "--model", folder / "book.toml", "-o", folder / "out.csv")
    yield "entailment", ("check", described, "--checker", "entailment", "--ignore", ",".join(UNSPOKEN))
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
    products, described = folder / "products.csv", list(read_rows(folder / "described.csv"))
    yield "draft", lambda: beamwright.draft(products)
    yield "phrasebook", lambda: beamwright.Generator.load(folder / "book.toml").generate(products)
    yield "entailment", lambda: beamwright.check(described, [row.references[0] for row in described], ignore=UNSPOKEN)
    yield "evaluate", lambda: evaluate(texts, [row.references for row in pairs])
    yield "explain", lambda: beamwright.explain(generator, list(read_rows(records))[-1]).html
    if size >= 200:
        yield "train", lambda: beamwright.train(pairs)
        yield "tune", lambda: tune(beamwright.Generator.load(), pairs)


def served(table, route="/generate", *options):
    """One client sends the records in requests of 1,000 to a server that has just been started."""
    with table.open(encoding="utf-8", newline="") as file:
        records = list(csv.DictReader(file))
    texts = [record.pop("description", None) for record in records]
    start, line = time.perf_counter(), [sys.executable, "-m", "beamwright", "serve", "--port", "0", *map(str, options)]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = next(found[1] for text in server.stderr if (found := re.search(r"127\.0\.0\.1:(\d+)", text)))
            connection, ready = HTTPConnection("127.0.0.1", int(port)), time.perf_counter() - start
            for at in range(0, len(records), 1000):
                body = {"records": records[at : at + 1000]} | ({"texts": texts[at : at + 1000]} if texts[0] else {})
                connection.request("POST", route, json.dumps(body), {"Content-Type": "application/json"})
                assert len(json.load(connection.getresponse())["results"]) == len(body["records"])
            return f"{time.perf_counter() - start:.2f} s, of which {ready:.2f} s to start"
        finally:
            server.terminate()


def servers(size, folder):
    yield "generate normal", (folder / "records.csv",)
    yield "phrasebook", (folder / "products.csv", "/generate", "--model", folder / "book.toml")
    yield "entailment", (folder / "described.csv", "/check", "--checker", "entailment", "--ignore", ",".join(UNSPOKEN))


INTERFACES = {
    "command": (commands, lambda arguments: command(*arguments)),
    "http": (servers, lambda arguments: served(*arguments)),
    "python": (calls, call),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 1000, 50_000])
    parser.add_argument("--only", nargs="+", default=[""])
    parser.add_argument("--via", nargs="+", choices=list(INTERFACES), default=list(INTERFACES))
    parser.add_argument("--prepare", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.prepare:
        return prepare(args.sizes[0], Path(args.prepare))
    for via, size in itertools.product(sorted(args.via), args.sizes):
        with tempfile.TemporaryDirectory() as name:
            subprocess.run([sys.executable, __file__, "--sizes", str(size), "--prepare", name], check=True)
            tasks, timed = INTERFACES[via]
            for task, work in tasks(size, Path(name)):
                if task.startswith(tuple(args.only)):
                    print(f"{via}, {task}, {size}:", timed(work), flush=True)


if __name__ == "__main__":
    main()
