"""Processor time of the metrics on E2E test records, each copy made distinct so that no work can be shared."""

from time import process_time

import sacrebleu

from beamwright.metrics import DEFAULT_METRICS, evaluate
from beamwright.records import corpus_rows, group_references

groups = list(group_references(corpus_rows("e2e", "test")).values())
for size in (1, 1_000, 50_000):
    chosen = [groups[n % len(groups)] for n in range(size)]
    outputs = [
        f"{groups[(n + 1) % len(groups)][0]} {n}" for n in range(size)
    ]  # A neighbour's text: similar, not equal.
    references = [[f"{text} {n}" for text in texts] for n, texts in enumerate(chosen)]
    for metrics in (["bleu"], DEFAULT_METRICS):
        start = process_time()
        evaluate(outputs, references, metrics)
        print(f"{size:>6} records  {process_time() - start:7.3f} s  {' '.join(metrics)}", flush=True)
    if size == 1_000:
        streams = [[texts[n] if n < len(texts) else None for texts in references] for n in range(max(map(len, chosen)))]
        for metric in (sacrebleu.BLEU(lowercase=True), sacrebleu.CHRF()):
            start = process_time()
            metric.corpus_score(outputs, streams)
            print(f"{size:>6} records  {process_time() - start:7.3f} s  sacrebleu's {type(metric).__name__}")
        start = process_time()
        evaluate(outputs[::10], references[::10], ["ter"])
        print(f"{size // 10:>6} records  {process_time() - start:7.3f} s  ter")
