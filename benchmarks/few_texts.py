"""E2E from random samples of its training texts.

python benchmarks/few_texts.py [--sizes 42,210,420] [--samples 3] [--split valid|test] [--arch NAME]
"""

import argparse
import random
from statistics import mean, pstdev

from e2e_slot_errors import errors

from beamwright import train
from beamwright.metrics import evaluate
from beamwright.records import corpus_rows, group_references


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", default="42,210,420")
    parser.add_argument("--samples", type=int, default=3)
    parser.add_argument("--split", default="valid")
    parser.add_argument("--arch")
    parser.add_argument("--show", type=int, default=0, metavar="N", help="Print N texts of each model.")
    args = parser.parse_args()
    rows, references = corpus_rows("e2e", "train"), group_references(corpus_rows("e2e", args.split))
    print("| Texts | BLEU | Slot error | Plain | Marked |\n|---|---|---|---|---|")
    for size in map(int, args.sizes.split(",")):
        scores = []
        for seed in range(args.samples):
            results = train(random.Random(seed).sample(rows, size), arch=args.arch).generate(list(references))
            texts = [result.text for result in results]
            counted = [errors(str(record), text) for record, text in zip(references, texts, strict=True)]
            slot_error = sum(len(faults) for faults, _ in counted) / sum(slots for _, slots in counted)
            bleu = evaluate(texts, list(references.values()), ["bleu"])["bleu"]
            plain, marked = mean(r.way == "plain" for r in results), mean(not r.faithful for r in results)
            scores.append((bleu, slot_error, plain, marked))
            for at in random.Random(0).sample(range(len(texts)), args.show):
                print("   ", texts[at], counted[at][0] or "")
        bleu, *shares = zip(*scores, strict=True)
        print(
            f"| {size} | {mean(bleu):.1f} ± {pstdev(bleu):.1f} |", " | ".join(f"{mean(one):.2%}" for one in shares), "|"
        )


if __name__ == "__main__":
    main()
