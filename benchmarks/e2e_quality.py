"""BLEU, slot error and speed of several searches on E2E.

    python benchmarks/e2e_quality.py [--split valid|test] [--model DIR]... [SYSTEM]...

Slot errors are counted by e2e_slot_errors.py, which shares no code with Beamwright's checker.
A SYSTEM is a name from SYSTEMS or generation options as JSON. E2E's validation set has only coffee shops and two
cuisines, so slot error is also measured there on 1,000 records of 6 to 8 slots drawn from the training schema.
With several models, such as three seeds, each figure's mean and standard deviation follow.
"""

import argparse
import json
import random
import time
from collections import defaultdict
from statistics import mean, stdev

from e2e_slot_errors import errors as slot_errors

from beamwright import Fact, Generator, Record
from beamwright.metrics import evaluate
from beamwright.records import corpus_rows, group_references

SYSTEMS = {
    "greedy": {"search": "greedy"},
    "beam 10": {"search": "beam"},
    "beam 10, reranked": {"search": "beam", "ranker": "facts"},
    "steering alone": {"consensus": 0, "fallback": False},
    "fast": {"effort": "fast"},
    "normal": {},
    "best": {"effort": "best"},
}


def drawn_records(count, seed=0, fewest=6):
    values, generator = defaultdict(set), random.Random(seed)
    for row in corpus_rows("e2e", "train"):
        for fact in row.record.facts:
            values[fact.slot].add(fact.value)
    choices = {slot: sorted(options) for slot, options in values.items()}
    others = [slot for slot in choices if slot != "name"]
    slots = (["name", *generator.sample(others, generator.randint(fewest - 1, 7))] for _ in range(count))
    return [Record(tuple(Fact(slot, generator.choice(choices[slot])) for slot in names)) for names in slots]


def measure(generator, records, options, errors, show):
    start = time.perf_counter()
    results = generator.generate(records, **options)
    speed = len(records) / (time.perf_counter() - start)
    found = [errors(str(record), result.text) for record, result in zip(records, results, strict=True)]
    for record, result, (faults, _) in zip(records, results, found, strict=True):
        if faults and show:
            print(f"  {faults} {record}\n    {result.text}")
    return [result.text for result in results], {
        "slot_error": 100 * sum(len(faults) for faults, _ in found) / sum(size for _, size in found),
        "repeats": sum(len(result.verdict.having("repeated")) for result in results),
        "fallbacks": sum(result.way != "search" for result in results),
        "records_per_second": speed,
    }


def plot(path, runs):
    from matplotlib.figure import Figure

    figure = Figure((6, 3.8), layout="constrained")
    axes = figure.subplots()
    for at, (system, scores) in enumerate(runs.items()):
        speed, bleu = mean(one["records_per_second"] for one in scores), [one["bleu"] for one in scores]
        reach = [[mean(bleu) - min(bleu)], [max(bleu) - mean(bleu)]]
        axes.errorbar(speed, mean(bleu), reach, marker="osD^v<>"[at % 7], linestyle="", capsize=3, label=system)
    axes.set(xscale="log", xlabel="Records per second", ylabel="BLEU: mean and range of the models")
    axes.grid(alpha=0.3, which="both")
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(path, dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("systems", nargs="*", default=list(SYSTEMS))
    parser.add_argument("--split", default="valid")
    parser.add_argument("--model", action="append")
    parser.add_argument("--metrics", default="bleu")
    parser.add_argument("--drawn", type=int, default=1000)
    parser.add_argument("--show", action="store_true", help="print each faulty output")
    parser.add_argument("--save", help="append each system's scores and texts to this JSON Lines file")
    parser.add_argument("--plot", help="draw BLEU against speed in this picture")
    args = parser.parse_args()
    errors = slot_errors
    references = group_references(corpus_rows("e2e", args.split))
    drawn = drawn_records(args.drawn) if args.split == "valid" and args.drawn else []
    runs = defaultdict(list)
    for model in args.model or [None]:
        generator = Generator.load(model)
        generator.generate(drawn_records(100, seed=1))  # The first search compiles kernels.
        for system in args.systems:
            options = SYSTEMS.get(system) if system in SYSTEMS else json.loads(system)
            texts, scores = measure(generator, list(references), options, errors, args.show)
            scores = evaluate(texts, list(references.values()), args.metrics.split(",")) | scores
            scores["words"] = sum(len(text.split()) for text in texts) / len(texts)
            if drawn:
                scores |= {f"drawn_{k}": v for k, v in measure(generator, drawn, options, errors, args.show)[1].items()}
            print(model or "bundled", system, "|", ", ".join(f"{k} {v:.4g}" for k, v in scores.items()), flush=True)
            runs[system].append(scores)
            if args.save:
                with open(args.save, "a", encoding="utf-8") as file:  # noqa: PTH123
                    print(json.dumps({"model": model, "system": system, **scores, "texts": texts}), file=file)
    for system, scores in runs.items() if len(args.model or ()) > 1 else ():
        columns = {name: [one[name] for one in scores] for name in scores[0]}
        print(system, "|", ", ".join(f"{name} {mean(v):.4g} ± {stdev(v):.2g}" for name, v in columns.items()))
    if args.plot:
        plot(args.plot, runs)


if __name__ == "__main__":
    main()
