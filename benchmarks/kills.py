"""Kill `generate -o` at random moments, and start it twice at once. No finished file may have a wrong or missing row.

    python benchmarks/kills.py examples/products.csv --model benchmarks/kills.toml [--rounds 1000] [--rows 600]

Two tables are drawn from DATA, and undisturbed runs give their right outputs. In each round a job is killed, or two
start on one output, of which one may be killed. A round finds whatever the last one left, so jobs resume, or meet
another table's journal. Each job is a fork of this process, to save the time of importing; so this needs POSIX.
"""

import argparse
import multiprocessing
import os
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import redirect_stderr, suppress
from pathlib import Path

from beamwright.cli import main as beamwright
from beamwright.records import load_rows, write_rows

SUFFIXES = (".csv", ".jsonl", ".txt")
ENDINGS = {0: "finished", 2: "refused", -signal.SIGKILL: "killed"}


def generate(table, output, model):
    sys.argv = ["beamwright", "generate", str(table), "-o", str(output), *(["--model", model] if model else [])]
    with Path(os.devnull).open("w") as nowhere, redirect_stderr(nowhere):
        beamwright()


def start(*arguments):
    job = multiprocessing.get_context("fork").Process(target=generate, args=arguments)
    job.start()
    return job


def play(draw, tables, output, model, seconds):
    """One round: each job's table and how it ended."""
    chosen = draw.choices(tables, weights=[3, 1], k=draw.choice([1, 2]))
    jobs = [start(chosen[0], output, model)]
    if len(chosen) == 2:
        jobs[0].join(draw.choice([0, draw.uniform(0, 1.2 * seconds)]))
        jobs.append(start(chosen[1], output, model))
    if len(jobs) == 1 or draw.random() < 0.5:
        victim = draw.choice(jobs)
        victim.join(draw.uniform(0, 1.2 * seconds))
        victim.kill()
    for job in jobs:
        job.join()
    return [(table, ENDINGS.get(job.exitcode, "crashed")) for table, job in zip(chosen, jobs, strict=True)]


def faults(endings, before, after, right):
    """The output must be that of a job of this round. Only if none finished may it be what it was before."""
    ways = [ending for _, ending in endings]
    allowed = [right[table] for table, ending in endings if ending != "refused"] + [before] * ("finished" not in ways)
    found = {"wrong outputs": after not in allowed, "crashes": "crashed" in ways}
    return found | {"refusals with no rival": ways.count("refused") == len(ways)}


def content(path):
    return path.read_bytes() if path.exists() else None


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", help="a file of records, or a corpus")
    parser.add_argument("--model")
    parser.add_argument("--rounds", type=int, default=1000)
    parser.add_argument("--rows", type=int, default=600)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    draw, source = random.Random(given.seed), [row.columns for row in load_rows(given.data)]
    counts, failures = Counter(), Counter()
    with tempfile.TemporaryDirectory() as folder:
        tables = [Path(folder, name) for name in ("a.csv", "b.csv")]
        for table in tables:
            write_rows(table, draw.choices(source, k=given.rows))
        (outputs := Path(folder, "outputs")).mkdir()
        right, seconds = {suffix: {} for suffix in SUFFIXES}, {}
        for suffix in SUFFIXES:
            reference = Path(folder, "right" + suffix)
            for table in tables:
                with suppress(SystemExit):
                    generate(table, reference, given.model)
                right[suffix][table] = reference.read_bytes()
            started = time.perf_counter()
            start(tables[0], reference, given.model).join()
            seconds[suffix] = time.perf_counter() - started

        for _ in range(given.rounds):
            suffix = draw.choice(SUFFIXES)
            before = content(output := outputs / f"out{suffix}")
            endings = play(draw, tables, output, given.model, seconds[suffix])
            failures.update(faults(endings, before, content(output), right[suffix]))
            counts.update(["double starts"] * (len(endings) - 1) + [f"jobs {ending}" for _, ending in endings])
            counts["rounds that left a journal"] += any(outputs.glob(f".{output.name}.*.partial"))
            counts["rounds that left half an output"] += (outputs / f".writing.{output.name}").exists()
        for suffix in SUFFIXES:
            start(tables[0], outputs / f"out{suffix}", given.model).join()
            failures["wrong outputs"] += content(outputs / f"out{suffix}") != right[suffix][tables[0]]
        failures["files left after a last run"] = len(list(outputs.glob(".*")))
    print(f"{given.rounds:,} rounds on {given.rows:,} rows, {sum(os.times()[:4]):.0f} CPU seconds")
    print("\n".join(f"{count:>6,} {name}" for name, count in [*sorted(counts.items()), *failures.items()]))
    sys.exit(int(any(failures.values())))


if __name__ == "__main__":
    main()
