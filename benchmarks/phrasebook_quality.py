"""What a listed phrasebook covers and says, and how much --variety varies.

    python benchmarks/phrasebook_quality.py tables [--texts 300] [--rows 1000]
    python benchmarks/phrasebook_quality.py e2e|variety [--split valid|test]

`tables` lists a book on one sample of each table of truth.py, and has that file's judges read a fresh sample.
`e2e` lists a book on the records of the training split. Slot errors are counted by e2e_slot_errors.py.
"""

import argparse
import random
import tempfile
from itertools import pairwise
from pathlib import Path

from e2e_slot_errors import errors as slot_errors
from truth import faults, new_rows, training_rows
from truth_tables import TABLES

from beamwright import Generator, train
from beamwright.metrics import evaluate
from beamwright.records import corpus_rows, group_references
from beamwright.records.blocks import as_blocks
from beamwright.training.phrases import list_phrases


def tables(folder, texts, count):
    print("| Table | Phrases | Fresh rows covered | False | False from the model |\n|---|---|---|---|---|")
    for name, table in TABLES.items():
        generator = random.Random(f"{name} {texts}")
        model = train(training_rows(table, texts, 0, generator))
        sample, fresh = ([row for row, _ in new_rows(table, count, generator)] for _ in range(2))
        listed = list_phrases(model, as_blocks(sample), folder / f"{name}.toml")
        said, own = Generator.load(folder / f"{name}.toml").columns(fresh), model.columns(fresh)
        covered = [(row, text) for row, text, ok in zip(fresh, said["text"], said["faithful"], strict=True) if ok]
        texts_of_model = zip(fresh, own["text"], own["faithful"], strict=True)
        inherited = sum(bool(ok and faults(table, row, text)) for row, text, ok in texts_of_model)
        false = [(text, found) for row, text in covered if (found := faults(table, row, text))]
        print(f"| {name} | {listed.phrases} | {len(covered) / count:.1%} | {len(false)} | {inherited} |")
        print(*false[:3], sep="\n", end="\n" * bool(false), flush=True)


def report(title, groups, results):
    texts = [result.text for result in results]
    trigrams = {(a, b, c) for text in texts for (a, b), (_, c) in pairwise(pairwise(text.split()))}
    errors = sum(len(slot_errors(str(record), text)[0]) for record, text in zip(groups, texts, strict=True))
    bleu, faithful = evaluate(texts, list(groups.values()), ["bleu"])["bleu"], sum(one.faithful for one in results)
    counts = f"{errors} slot errors, {len(trigrams):,} trigrams, {faithful} of {len(texts)} faithful"
    print(f"{title}: BLEU {bleu:.4g}, {counts}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["tables", "e2e", "variety"])
    parser.add_argument("--texts", type=int, default=300)
    parser.add_argument("--rows", type=int, default=1000)
    parser.add_argument("--split", default="test")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if args.part == "tables":
            return tables(Path(scratch), args.texts, args.rows)
        model, groups = Generator.load(), group_references(corpus_rows("e2e", args.split))
        report("The bundled model", groups, model.generate(list(groups)))
        if args.part == "variety":
            return report("With --variety", groups, model.generate(list(groups), variety=True))
        records, path = list(group_references(corpus_rows("e2e", "train"))), Path(scratch) / "e2e.toml"
        listed = list_phrases(model, as_blocks(records), path)
        report(f"Its book of {listed.phrases:,} phrases", groups, Generator.load(path).generate(list(groups)))


if __name__ == "__main__":
    main()
