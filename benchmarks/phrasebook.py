"""How fast a phrasebook fills a table, against a loop of `csv` and Jinja2 that writes the same texts.

    python benchmarks/phrasebook.py [--rows 1000000] [--formats] [--trained]

Each figure is the CPU time and the peak memory of a whole process. Every row has a name of its own.
"""

import argparse
import csv
import os
import random
import subprocess
import sys
import tempfile
from itertools import zip_longest
from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "examples"
COMMAND = [sys.executable, "-m", "beamwright"]
BOOK = """\
phrase = [
    { text = "The {name} is a {colour} {type}." },
    { text = "The {name} is a {type}." },
    { text = "It is rated at {power}W." },
    { text = "It is cordless.", when = "cordless is yes" },
    { text = "It plugs into the mains.", when = "cordless is no" },
    { text = "You get a three-year guarantee.", when = "warranty is extended" },
    { text = "You get one year of cover.", when = "warranty is basic" },
    { text = "It costs £{price}." },
]
"""
JINJA = """\
import csv, sys, jinja2
template = jinja2.Template(
    "The {{ name }} is {{ 'an' if (colour or type)[0] in 'aeiou' else 'a' }} "
    "{% if colour %}{{ colour }} {% endif %}{{ type }}."
    "{% if power %} It is rated at {{ power }}W.{% endif %}"
    "{% if cordless == 'yes' %} It is cordless.{% elif cordless == 'no' %} It plugs into the mains.{% endif %}"
    "{% if warranty == 'extended' %} You get a three-year guarantee."
    "{% elif warranty == 'basic' %} You get one year of cover.{% endif %}"
    "{% if price %} It costs £{{ price }}.{% endif %}"
)
form = {"newline": "", "encoding": "utf-8"}
with open(sys.argv[1], **form) as source, open(sys.argv[2], "w", **form) as out:
    reader, writer = csv.DictReader(source), csv.writer(out)
    writer.writerow([*reader.fieldnames, "text"])
    for row in reader:
        writer.writerow([*row.values(), template.render(row)])
"""
CONVERT = """\
import polars
frame = polars.read_csv("rows.csv", schema_overrides={"price": polars.String})
frame.write_parquet("rows.parquet")
frame.write_ndjson("rows.jsonl")
"""
FRAME = """\
import time, pandas, beamwright
frame = pandas.read_csv("rows.csv", dtype={"price": str})
start = time.process_time()
frame = frame.assign(**beamwright.Generator.load("book.toml").columns(frame))
print(f"{'pandas, the call alone':<32}{time.process_time() - start:8.2f} s")
"""


def write_table(path: Path, count: int) -> None:
    """Rows like the tutorial's: each cell but the name and the price is drawn from its column there."""
    with (EXAMPLES / "products.csv").open(newline="", encoding="utf-8") as file:
        known = list(csv.DictReader(file))
    names, draw = [name for name in known[0] if name != "description"], random.Random(0)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, names)
        writer.writeheader()
        for number in range(count):
            row = {name: draw.choice(known)[name] for name in names}
            price = row["price"] and f"{draw.uniform(10, 300):.2f}"
            writer.writerow(row | {"id": f"P{number}", "name": f"{row['name']} {number}", "price": price})


def measure(title: str, folder: Path, *command: str, repeats: int = 1) -> float:
    """The least of several runs."""
    runs = []
    for _ in range(repeats):
        _, status, usage = os.wait4(subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL).pid, 0)
        if status:
            sys.exit(f"{title} failed")
        runs.append((usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    seconds, megabytes = min(runs)
    print(f"{title:<32}{seconds:8.2f} s{megabytes:7.0f} MB", flush=True)
    return seconds


def differing_texts(one: Path, other: Path) -> int:
    with one.open(newline="", encoding="utf-8") as first, other.open(newline="", encoding="utf-8") as second:
        pairs = zip_longest(csv.DictReader(first), csv.DictReader(second), fillvalue={"text": None})
        return sum(left["text"] != right["text"] for left, right in pairs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--formats", action="store_true", help="Also Parquet, JSON Lines and a data frame.")
    parser.add_argument("--trained", action="store_true", help="Also the tutorial's model, and its phrasebook.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, repeats = Path(scratch), arguments.repeats
        (folder / "book.toml").write_text(BOOK, "utf-8")
        write_table(folder / "rows.csv", arguments.rows)

        def generate(title: str, suffix: str = "csv", model: str = "book.toml") -> float:
            words = ["generate", f"rows.{suffix}", "--model", model, "-o", f"out.{suffix}", "--strict"]
            return measure(title, folder, *COMMAND, *words, repeats=repeats)

        measure("one record", folder, *COMMAND, "generate", "name[Ash], type[oven]", "-m", "book.toml", repeats=5)
        peer = measure("csv and Jinja2", folder, sys.executable, "-c", JINJA, "rows.csv", "peer.csv", repeats=repeats)
        own = generate("phrasebook, CSV")
        print(
            f"{peer / own:.2f} times as fast; {differing_texts(folder / 'peer.csv', folder / 'out.csv')} texts differ"
        )
        if arguments.formats:
            subprocess.run([sys.executable, "-c", CONVERT], cwd=folder, check=True)
            generate("phrasebook, Parquet", "parquet")
            generate("phrasebook, JSON Lines", "jsonl")
            subprocess.run([sys.executable, "-c", FRAME], cwd=folder, check=True)
        if arguments.trained:
            train = [*COMMAND, "train", str(EXAMPLES / "products.csv"), "-o", "model"]
            subprocess.run(train, cwd=folder, check=True, capture_output=True)
            generate("trained model, CSV", model="model")
            measure("phrases", folder, *COMMAND, "phrases", "rows.csv", "--model", "model", "-o", "listed.toml")
            generate("its phrasebook, CSV", model="listed.toml")
            print((folder / "listed.toml").read_text("utf-8").count("[[phrase]]"), "phrases")


if __name__ == "__main__":
    main()
