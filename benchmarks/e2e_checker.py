"""The fact checker against a pattern-based counter, and the copying of values that training never saw.

    python benchmarks/e2e_checker.py [--model DIR] [--split valid|test] [--references FILE]

`test` judges the published outputs of seven E2E systems; `valid` judges the validation references. Repeats and
invented numbers are left aside, since the counter does not look for them. --references gives the verdicts on
a file of true texts, such as the cleaned E2E corpus.
"""

import argparse
import itertools
import random
from collections import Counter

from e2e_quality import drawn_records
from e2e_slot_errors import errors as slot_errors

from beamwright import Fact, Generator, Record
from beamwright.metrics.inputs import outputs_for
from beamwright.records import Row, corpus_file, corpus_rows, group_references, read_rows

SYSTEMS = ["tgen", "slug", "harv", "nle", "tnt1", "tnt2", "zhang"]
NAMES = [
    " ".join(words).strip()
    for words in itertools.product(
        ["The", "", "Chez"], ["Copper", "Öster", "Nine", "Lantern", "O'Dea's"], ["Yard", "Grill & Bar", "", "No. 4"]
    )
]
NEW = {
    "name": NAMES,
    "near": ["the old harbour", "St Mary's Church", "Gate 7"],
    "food": ["Thai", "Ethiopian", "Sri Lankan", "Greek", "vegan", "Tex-Mex", "Korean barbecue"],
    "area": ["Old Town", "docklands", "Soho", "university quarter", "North End"],
}
FAMILIAR = ["chinese", "english", "french", "indian", "italian", "japanese", "fast food", "river", "city cent"]


def agreement(generator, errors, split, show):
    if split == "test":
        rows = [Row(record) for record in group_references(corpus_rows("e2e", "test"))]
        files = (corpus_file(f"e2e-outputs/primary/{name}.tsv") for name in SYSTEMS)
        pairs = [
            (row.record, text) for path in files for row, text in zip(rows, outputs_for(path, rows, rows), strict=True)
        ]
    else:
        pairs = [(row.record, row.references[0]) for row in corpus_rows("e2e", "valid")]
    counts = Counter()
    for (record, text), verdict in zip(pairs, generator.check(*zip(*pairs, strict=True)), strict=True):
        ours = bool(
            verdict.having("missing") or verdict.having("wrong") or any(not a[0].isdigit() for a in verdict.added)
        )
        theirs = errors(str(record), text)[0]
        counts[ours, bool(theirs)] += 1
        if show and ours != bool(theirs):
            print(f"  {verdict} | {theirs} | {text}")
    both = counts[True, True]
    precision, recall = both / (both + counts[True, False]), both / (both + counts[False, True])
    print(f"{len(pairs)} texts, {both + counts[False, True]} faulty: precision {precision:.1%}, recall {recall:.1%}")


def shares(generator, path):
    rows = list(read_rows(path))
    verdicts = generator.check(rows, [row.references[0] for row in rows])
    kinds = Counter(
        "faithful" if one.faithful else "wrong or added" if one.false else "missing" if one.faulty else "unverified"
        for one in verdicts
    )
    print(f"{len(rows)} references:", ", ".join(f"{kind} {count / len(rows):.1%}" for kind, count in kinds.items()))


def new_values(generator, show):
    choose = random.Random(0).choice
    records = [
        Record(tuple(Fact(f.slot, choose(NEW.get(f.slot, [f.value]))) for f in record.facts))
        for record in drawn_records(1000, seed=3, fewest=3)
    ]
    results = generator.generate(records)
    pairs = list(zip(records, results, strict=True))
    whole = sum(all(f.value in result.text for f in record.facts if f.slot in NEW) for record, result in pairs)
    familiar = sum(any(word in result.text.lower() for word in FAMILIAR) for result in results)
    print(
        f"new values: all present in {whole} of 1000 texts, a familiar one in {familiar};",
        dict(Counter(r.way for r in results)),
    )
    for result in results[: 50 * show]:
        print(" ", result.text)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--split", default="valid")
    parser.add_argument("--references")
    parser.add_argument("--show", action="store_true")
    args = parser.parse_args()
    generator = Generator.load(args.model)
    if args.references:
        shares(generator, args.references)
    else:
        agreement(generator, slot_errors, args.split, args.show)
        new_values(generator, args.show)
