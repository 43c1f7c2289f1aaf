"""How often a text that is marked faithful is false, on invented tables with judges of their own.

    python benchmarks/truth.py [TABLE]... [--sizes 30,300,3000] [--rows 300] [--seed 0] [--arch NAME] [--show]

Each table is trained at each size, once on true texts and once with 5% faulty ones, and then asked for new rows: half
of them full, and half with one or two empty cells. The judges share no code with Beamwright's checker.
"""

import argparse
import random
import re
from collections import Counter

from truth_tables import TABLES

from beamwright import train

FAULTY = 0.05


def training_rows(table, size, faulty, generator):
    """A faulty text has one value of another row, lacks a fact, or adds a claim."""
    rows = []
    for _ in range(size):
        row = table.row(generator)
        text = table.text(row, generator)
        if generator.random() < faulty:
            column = generator.choice(table.spoken)
            text = generator.choice(
                [
                    table.text(row | {column: table.row(generator)[column]}, generator),
                    table.text(row | {column: table.row(generator)[column]}, generator),
                    re.sub(r"(?<=[.。]) ?[^.。]+[.。]$", "", text),
                    f"{text} {table.invention}",
                ]
            )
        rows.append(row | {"text": text})
    return rows


def new_rows(table, count, generator):
    """Each row, and whether it is full."""
    for at in range(count):
        row = table.row(generator)
        empty = generator.sample(table.spoken, generator.choice([1, 2])) if at % 2 else []
        yield {column: value for column, value in row.items() if column not in empty}, not empty


def faults(table, row, text):
    """What is false in a text, or missing from it."""
    found, rest = [], text
    for column in table.spoken:
        header = column.replace("_", " ")
        # A fact may be stated under its column's name: 'Old price: 5.' or 'The old price is £5.'
        stated = re.search(rf"(?i)(?:\b{header}: |The (?:number of )?{header} (?:is|are) )(.+?)(?:\.(?= |$)|。)", rest)
        if stated and column in row and _same(stated[1], row[column]):
            rest = rest.replace(stated[0], " ")
        elif column in row and not table.says(column, row, text):
            found.append(f"lacks {column}")
    for pattern, is_true in table.claims.items():
        for claim in re.finditer(pattern, rest):
            try:
                holds = is_true(row, *claim.groups())
            except KeyError:  # The claim is about an empty cell.
                holds = False
            found += [f"claims {claim[0]!r}"] * (not holds)
    found += ["has the invented claim"] * (table.invention.strip(".。") in text)
    return found


def _same(written, value):
    values = value if isinstance(value, list) else [value]
    digits = re.sub(r"\D", "", written)
    return all(
        str(one).lower() in written.lower() or digits == re.sub(r"\D", "", str(one)) != "" for one in values
    ) or (
        isinstance(value, bool)
        or (isinstance(value, float) and digits.rstrip("0") == re.sub(r"\D", "", str(value)).rstrip("0"))
    )


def run(table, size, faulty, rows, seed, **options):
    """Counts of what happened to the new rows, and the texts that were false or not in sentences."""
    generator = random.Random(f"{table.name} {size} {faulty} {seed}")
    model = train(training_rows(table, size, faulty, generator), **options)
    asked = list(new_rows(table, rows, generator))
    counts, notes = Counter(), []
    for (row, full), result in zip(asked, model.generate([row for row, _ in asked]), strict=True):
        kind = "full" if full else "with empty cells"
        wrong = faults(table, row, result.text) if result.faithful else []
        cautious = result.way == "plain" or not result.faithful
        by_header = any(
            re.search(rf"The (number of )?{c.replace('_', ' ')} (is|are) ", result.text) for c in table.by_header
        )
        counts.update({kind: 1, "false": bool(wrong), f"cautious {kind}": cautious, "by header": by_header})
        if wrong or cautious:
            notes.append(f"{'FALSE ' + str(wrong) if wrong else result.verdict}: {result.text}\n        {row}")
    return counts, sorted(notes, key=lambda note: not note.startswith("FALSE"))


def line(name, counts):
    full, sparse = (counts[f"cautious {kind}"] / counts[kind] for kind in ("full", "with empty cells"))
    rows = counts["full"] + counts["with empty cells"]
    return f"| {name} | {rows:,} | {counts['false']} | {full:.1%} | {sparse:.1%} | {counts['by header'] / rows:.1%} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(TABLES))
    parser.add_argument("--sizes", default="30,300,3000")
    parser.add_argument("--rows", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--arch")
    parser.add_argument("--show", type=int, default=0, metavar="N", help="Print N texts of each run that fell short.")
    args = parser.parse_args()
    print("| Table | Rows | False and faithful | Plain or marked: full | with empty cells | From a header |")
    print("|---|---|---|---|---|---|")
    for size in map(int, args.sizes.split(",")):
        total = Counter()
        for name in args.tables:
            own = Counter()
            for faulty in (0, FAULTY):
                counts, notes = run(TABLES[name], size, faulty, args.rows, args.seed, arch=args.arch)
                own.update(counts)
                print(*(f"    {faulty:.0%} faulty: {note}\n" for note in notes[: args.show]), sep="", end="")
            print(line(f"{name}, {size:,} texts", own))
            total.update(own)
        print(line(f"**All, {size:,} texts**", total))


if __name__ == "__main__":
    main()
