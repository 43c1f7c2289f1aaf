"""Faithfulness with default settings and no keyword files, on RNNLG corpora exported as plain tables.

    python benchmarks/tables.py FOLDER [--split valid|test] [tv-300 tv laptop hindi]

The texts are judged by fixed patterns here, independently of Beamwright's checker. Models stay in FOLDER.
"""

import argparse
import json
import re
import unicodedata
from collections import Counter, defaultdict
from pathlib import Path

from beamwright import Generator, train
from beamwright.metrics import evaluate
from beamwright.metrics.slot_errors import special_value
from beamwright.records import corpus_file, corpus_rows, read_rows, write_rows

NEGATION = r"(?:\bno|\bnot|\bnon|n't|\bwithout|\blacks?|\blacking|\bneither|\bnor|\bzero)"
# slot: (a mention, a negative mention)
BINARY = {
    "hasusbport": (
        r"usb",
        rf"{NEGATION}\W*(?:(?:have|has|having|come|comes|with|include|any|a|an|equipped|offer|feature|need|contain)\W+)*usb",
    ),
    "isforbusinesscomputing": (
        r"business|\bhome\b|personal|general|everyday",
        rf"{NEGATION}\W*(?:(?:be|used?|for|meant|designed|intended|suitable|good|a|made|to|suited|ideal|recommended)\W+)*business|\bhome\b|personal|general|everyday",
    ),
    "kidsallowed": (r"बच्च|बालक", r"(?:बच्च|बालक)\S*(?: \S+){0,7}? (?:नहीं|मना|वर्जित|निषेध)(?!\S)(?<!मना नहीं)(?! नहीं)"),
}


def rejoined(text):
    for old, new in [
        ("child -s", "children"),
        ("y -s", "ies"),
        ("ch -s", "ches"),
        ("ss -s", "sses"),
        ("true -ly", "truly"),
    ]:
        text = text.replace(old, new)
    return re.sub(r" -(s|ly|er)\b", r"\1", text)


def export(rows, path):
    def cells(row):
        values = defaultdict(list)
        for fact in row.record.facts:
            values[fact.slot].append(fact.value)
        slots = {slot: found[0] if len(found) == 1 else found for slot, found in values.items()}
        return {"act": row.record.act, **slots, "text": rejoined(row.references[0])}

    write_rows(path, map(cells, rows))
    return path


def normal(text):
    return " ".join(unicodedata.normalize("NFC", text).lower().split())


def faults(record, text, general, known):
    """Which of 'missing', 'polarity' and 'added' the text has."""
    text, found = normal(text), set()
    values = [(fact.slot, normal(fact.value)) for fact in record.facts if not special_value(fact.value)]
    if any(value not in text for slot, value in values if slot in general):
        found.add("missing")
    for _, value in sorted(values, key=lambda pair: -len(pair[1])):
        text = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", "VALUE", text) if len(value) > 1 or value.isdigit() else text
    text = re.sub(r"\bgood\b(?! batter)", "", text)  # a battery rating, but also an everyday word
    if re.search(r"\d", text) or known.search(text):
        found.add("added")
    for slot, (mention, negative) in BINARY.items():
        wanted = {special_value(fact.value) for fact in record.facts if fact.slot == slot}
        said_no = re.search(negative, text) and not re.search(r"मना नहीं", text)
        if not wanted and re.search(mention, text):
            found.add("added")
        said = {"no" if said_no else "yes"} if re.search(mention, text) else set()
        if wanted in ({"yes"}, {"no"}) and f"{slot}:" not in text and said != wanted:
            found.add("polarity")
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("corpora", nargs="*", default=["tv-300", "tv", "laptop", "hindi"])
    parser.add_argument("--split", default="valid")
    parser.add_argument("--show", action="store_true")
    args = parser.parse_intermixed_args()
    args.folder.mkdir(exist_ok=True)
    for name in args.corpora:
        domain, _, size = name.partition("-")
        corpus = domain if domain == "hindi" else f"rnnlg-{domain}"
        general = set(json.loads(corpus_file("rnnlg/resource/detect.pair").read_bytes())["general"]) - {"goodformeal"}
        rows = corpus_rows(corpus, "train")
        if not (args.folder / name / "beamwright.json").exists():
            train(export(rows[: int(size or len(rows))], args.folder / f"{name}.csv"), args.folder / name, verbose=True)
        generator = Generator.load(args.folder / name)
        table = list(read_rows(export(corpus_rows(corpus, args.split), args.folder / f"{name}-{args.split}.csv")))
        values = {normal(f.value) for row in rows for f in row.record.facts if f.slot in general}
        known = re.compile(
            "|".join(rf"(?<!\S){re.escape(v)}(?!\S)" for v in values if len(v) > 2 and not special_value(v))
        )
        refused = [row for row in table if not generator.voice.schema.accepts(row.record)]
        table = [row for row in table if row not in refused]
        references = [row.references for row in table]
        print(f"{name}: {len(table)} rows, and {len(refused)} refused for an act, slot or value that training lacks")
        systems = {"default": {}, "steering alone": {"consensus": 0, "fallback": False}, "beam 10": {"search": "beam"}}
        for system, options in systems.items():
            results = generator.generate(table, **options)
            found = [
                faults(row.record, result.text, general, known) for row, result in zip(table, results, strict=True)
            ]
            shares = Counter(result.way for result in results)
            shares["complete"] = sum("missing" not in one for one in found)
            shares["wrong polarity or added"] = sum(bool(one - {"missing"}) for one in found)
            bleu = evaluate([result.text for result in results], references, ["bleu"])["bleu"]
            print(f"  {system}: BLEU {bleu:.2f},", ", ".join(f"{k} {n / len(table):.2%}" for k, n in shares.items()))
            for row, result, one in zip(table, results, found, strict=True):
                if args.show and not options and (one or result.way == "plain"):
                    print(f"    {one or result.way} {row.record}\n      {result.text}")


if __name__ == "__main__":
    main()
