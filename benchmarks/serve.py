"""The server against the library: throughput with 32 clients, latency alone and under load, and a long run. Linux only.

    python benchmarks/serve.py [--records N] [--rounds N] [--singles N] [--requests N]

The server searches records of one shape once, so no two of the drawn records have the same shape. The long run asks
for E2E's training records, each time under a new name.
"""

import argparse
import asyncio
import json
import os
import random
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from statistics import median, quantiles

import httpx
import torch
from e2e_quality import drawn_records

from beamwright import Generator
from beamwright.generator.searching import chunks
from beamwright.limits import MAX_FACTS, MAX_TEXT_CHARACTERS
from beamwright.records import as_row, corpus_rows, group_references

CLIENTS = 32
LONG_RUN = ["--effort", "fast", "--no-fallback"]


def distinct_records(generator, count):
    shapes = {generator.voice.shape(generator.frame(as_row(r))): r for r in drawn_records(4 * count, fewest=3)}
    assert len(shapes) >= count
    return as_dicts(shapes.values())[:count]


def as_dicts(records):
    return [{fact.slot: fact.value for fact in record.facts} for record in records]


class Server:
    def __init__(self, process):
        self.stat, self.port = (
            Path(f"/proc/{process.pid}/stat"),
            int(re.search(r":(\d+)", process.stderr.readline())[1]),
        )

    def cpu_seconds(self):
        return sum(map(int, self.stat.read_text().rpartition(")")[2].split()[11:13])) / os.sysconf("SC_CLK_TCK")

    def megabytes(self):
        return int(self.stat.read_text().rpartition(")")[2].split()[21]) * os.sysconf("SC_PAGE_SIZE") / 1e6

    def ask(self, records, clients):
        """One request per record. Gives each one's text (None for an error) and seconds."""
        todo, answers = enumerate(records), [None] * len(records)

        async def client():  # A full HTTP client would cost more than the server does.
            reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
            for at, record in todo:
                start, body = time.perf_counter(), json.dumps({"records": [record]}).encode()
                head = b"POST /generate HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
                writer.write(b"%sContent-Length: %d\r\n\r\n%s" % (head, len(body), body))
                head = await reader.readuntil(b"\r\n\r\n")
                body = await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
                text = json.loads(body)["results"][0]["text"] if head.startswith(b"HTTP/1.1 200") else None
                answers[at] = text, time.perf_counter() - start
            writer.close()

        async def together():
            await asyncio.gather(*(client() for _ in range(clients)))

        asyncio.run(together())
        return zip(*answers, strict=True)


@contextmanager
def serving(*options):
    command = [sys.executable, "-m", "beamwright", "serve", "--port", "0", "--device", "cpu", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield Server(process)
        finally:
            process.terminate()
            print(process.stderr.read(), end="")


def timed(work, cpu_clock):
    """The result, its wall time and its CPU time."""
    wall, cpu = time.perf_counter(), cpu_clock()
    return work(), time.perf_counter() - wall, cpu_clock() - cpu


def throughput(generator, server, records):
    results, own_wall, own_cpu = timed(lambda: generator.generate(records), time.process_time)
    (texts, _), wall, cpu = timed(lambda: server.ask(records, CLIENTS), server.cpu_seconds)
    same = sum(text == result.text for text, result in zip(texts, results, strict=True))
    _, _, small_cpu = timed(
        lambda: [generator.generate(batch) for batch in chunks(records, CLIENTS)], time.process_time
    )
    print(
        f"library {len(records) / own_wall:.0f} records/s, {CLIENTS} clients {len(records) / wall:.0f}: "
        f"{own_wall / wall:.0%} (by CPU time {own_cpu / cpu:.0%}; the library itself in calls of {CLIENTS}: "
        f"{own_cpu / small_cpu:.0%}); {same} of {len(records)} texts equal"
    )


def latency(generator, server, records):
    own = [timed(lambda record=record: generator.generate([record]), time.process_time)[1:] for record in records]
    (_, seconds), _, cpu = timed(lambda: server.ask(records, 1), server.cpu_seconds)
    for name, times in ("library", [wall for wall, _ in own]), ("one client", seconds):
        print(f"{name}: median {1000 * median(times):.1f} ms, 95% within {1000 * quantiles(times, n=20)[-1]:.1f} ms")
    print(f"the server's extra CPU time: {1000 * (cpu - sum(cpu for _, cpu in own)) / len(records):.1f} ms a request")


def worst_requests():
    """Requests at the limits, each dear in its own way."""
    draw = random.Random(0)

    def record(facts, words):
        values = (" ".join(f"v{draw.randrange(1000)}" for _ in range(words)) for _ in range(facts))
        return ", ".join(f"{draw.choice(['near', 'food', 'area', 'eatType'])}[{value}]" for value in values)

    longest = [(unit * MAX_TEXT_CHARACTERS)[:MAX_TEXT_CHARACTERS] for unit in ("a. ", "a ", "v1 pub, not cheap. ")]
    return {
        "/check, longest texts": {"records": [record(MAX_FACTS, 1) for _ in range(87)], "texts": longest * 29},
        "/generate, most facts": {"records": [record(MAX_FACTS, 1) for _ in range(700)]},
        "/generate, longest values": {"records": [record(MAX_FACTS, 19) for _ in range(30)]},
        "/explain, longest values": {"record": record(MAX_FACTS, 5)},
    }


def under_load(server, records):
    with ThreadPoolExecutor(1) as pool:
        for name, body in worst_requests().items():
            url, cpu, waits = f"http://127.0.0.1:{server.port}{name.partition(',')[0]}", server.cpu_seconds(), []
            large = pool.submit(httpx.post, url, json=body, timeout=300, trust_env=False)
            while not large.done():
                waits.append(timed(lambda: server.ask([next(records)], 1), server.cpu_seconds)[1:])
                time.sleep(0.1)
            large.result().raise_for_status()
            wall, own = map(max, zip(*waits, strict=True))
            print(
                f"{name}: {server.cpu_seconds() - cpu:.1f} CPU s, {server.megabytes():.0f} MB; "
                f"the slowest of {len(waits)} small requests took {wall:.2f} s ({own:.2f} s of the server's CPU)"
            )


def long_run(server, count):
    records = as_dicts(group_references(corpus_rows("e2e", "train")))
    random.Random(0).shuffle(records)
    errors, memory, start = 0, [], time.perf_counter()
    for part in range(10):
        numbers = range(count * part // 10, count * (part + 1) // 10)
        texts, _ = server.ask([{**records[at % len(records)], "name": f"Place {at}"} for at in numbers], CLIENTS)
        # A refusal is an error, and so is a text that does not name its own record.
        errors += sum(f"Place {at}" not in (text or "") for at, text in zip(numbers, texts, strict=True))
        memory.append(f"{server.megabytes():.0f}")
    speed = count / (time.perf_counter() - start)
    print(f"{count:,} requests with {' '.join(LONG_RUN)}: {speed:.0f} a second, {errors} errors")
    print(f"resident MB after each tenth: {' '.join(memory)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name, default in {"records": 640, "rounds": 3, "singles": 100, "requests": 20_000}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    args = parser.parse_args()
    generator = Generator.load(device="cpu")
    records = iter(distinct_records(generator, 100 + args.records * args.rounds + args.singles))
    print(f"{args.records} records of 3 to 8 slots; {torch.get_num_threads()} PyTorch threads, the server one fewer")
    with serving() as server:
        generator.generate(first := list(islice(records, 100)))
        server.ask(first, CLIENTS)
        for _ in range(args.rounds):
            throughput(generator, server, list(islice(records, args.records)))
        latency(generator, server, singles := list(records))
        under_load(server, cycle(singles))
    if args.requests:
        with serving(*LONG_RUN) as server:
            long_run(server, args.requests)


if __name__ == "__main__":
    main()
