"""How much the search engine adds to the model's own arithmetic.

    python benchmarks/decoding.py [--sclstm DIR]

DIR is an SC-LSTM for RNNLG's tv domain, as `beamwright reproduce rnnlg` leaves in its folder.
"""

import argparse
import heapq
import itertools
import math
import resource
import statistics
import time

import numpy as np
import torch
from e2e_quality import drawn_records

from beamwright import Generator
from beamwright.models.recurrent import CHUNK
from beamwright.records import Row, corpus_rows
from beamwright.search.best_first import LONG


def timed(work, repeats=3):
    """The least time of several runs, and the result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def distinct_shapes(generator, records):
    """Records of one shape are searched once, which would flatter a rate."""
    return list({frame.shape(): frame for frame in (generator.frame(Row(record)) for record in records)}.values())


def steering(generator):
    frames = distinct_shapes(generator, drawn_records(1300, seed=7))[:1000]
    records, voice = [frame.record for frame in frames], generator.voice
    alone = {"consensus": 0, "fallback": False}
    options, rows, judged = generator.options(**alone), 0, []
    listen = generator.checker.finder.network.evidence
    generator.checker.finder.network.evidence = lambda tokens: judged.append(tokens) or listen(tokens)
    for batch in generator.batches(frames, options):
        rows += generator.search(batch, options).tree.rows_computed
    del generator.checker.finder.network.evidence

    @torch.inference_mode()
    def bare():
        context, state = voice.network.begin(voice.inputs([voice.feature_ids(frame) for frame in frames[:CHUNK]]))
        sources = torch.arange(CHUNK) % len(state)
        state = state[sources]
        for _ in range(round(rows / CHUNK)):
            voice.network.advance(context, sources, state, sources).logits.log_softmax(1)
        for tokens in judged:
            listen(tokens)

    seconds, floor = timed(lambda: generator.generate(records, **alone))[0], timed(bare)[0]
    print(f"steering alone: {len(records) / seconds:.0f} records/s, {rows / len(records):.0f} rows a record")
    print(f"  {seconds / floor:.2f}x the bare model and checker passes for the same rows")
    for name, settings in [("steering alone", alone), *((e, {"effort": e}) for e in ("fast", "normal"))]:
        rate = len(records) / timed(lambda s=settings: generator.generate(records, **s), 1)[0]
        one = statistics.median(timed(lambda r=r, s=settings: generator.generate([r], **s), 1)[0] for r in records[:30])
        print(f"{name}: {rate:.0f} records/s; one warm record in {1000 * one:.0f} ms")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB")


def one_at_a_time(voice, frame, width=10, count=20, limit=10_000):
    """Best-first search as it was published: a model call for each node."""
    decoder, order = voice.problem([frame]).decoder, itertools.count()
    queue, finished, size = [(0.0, next(order), 0.0, (), None, False)], [], 1
    while size <= limit and len(finished) < count:
        _, _, total, tokens, row, ended = heapq.heappop(queue)
        if ended or len(tokens) == voice.max_tokens:
            finished.append(tokens)
            continue
        step = decoder.start(width) if row is None else decoder.step(row, np.array(tokens[-1:]), width)
        for token, log_prob, ends in zip(*(part[0].tolist() for part in step[1:4]), strict=True):
            more, length = total + log_prob / math.log(10) - step.step_cost[0], len(tokens) + 1
            cost = LONG * (length > LONG) - more / (length + 1e-7)
            heapq.heappush(queue, (cost, next(order), more, (*tokens, token), step.rows, ends))
        size += width - 1
    return set(finished)


def best_first(generator):
    frames = distinct_shapes(generator, [row.record for row in corpus_rows("rnnlg-tv", "valid")])[:300]
    options = generator.options(search="best-first", ranker="none")
    seconds, found = timed(lambda: generator.search(frames, options))
    slow, expected = timed(lambda: [one_at_a_time(generator.voice, frame) for frame in frames], 1)
    tree, same = found.tree, 0
    for nodes, texts in zip(found.candidates.nodes, expected, strict=True):
        same += texts == {tuple(row[row >= 0].tolist()) for row in tree.tokens(nodes[nodes > 0])}
    print(f"best-first: {len(frames) / seconds:.0f} records/s, {slow / seconds:.1f}x one node at a time")
    print(f"  the same 20 texts for {same} of {len(frames)} records")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--sclstm")
    args = parser.parse_args()
    steering(Generator.load(args.model))
    if args.sclstm:
        best_first(Generator.load(args.sclstm))
