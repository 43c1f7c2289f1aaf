"""BLEU and omitted entities on WebNLG 2017, for a model from `beamwright train webnlg --base`.

python benchmarks/pretrained_webnlg.py MODEL [--split test] [--inputs N] [--searches NAME ...] [--precision fp32]

An entity is omitted if the fact check cannot find it, which is what steering works against. It is absent if the text
has none of its words that no other entity of the record has; steering does not see that count.
'unforced' is 'steered' without the second search that forces missing values in. Only 'entailment' has the model's own
checker; the others have `values`.
"""

import argparse
import random
import time
from collections import Counter
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

from anyascii import anyascii

from beamwright import Generator, train
from beamwright.checking.values import Coverage
from beamwright.metrics.webnlg import evaluate_webnlg, seen_entries
from beamwright.records import corpus_rows
from beamwright.text.mentions import phrase
from beamwright.text.schema import entity_text

SEARCHES = {
    "greedy": {"search": "greedy"},
    "beam-3": {"search": "beam", "beam": 3},
    "beam-5": {"search": "beam", "beam": 5},
    "beam-5-margin": {"search": "beam", "beam": 5, "margin": 3.0},
    "beam-10": {"search": "beam", "beam": 10},
    "unforced": {"fallback": False},
    "steered": {"fallback": False},
    "entailment": {"checker": None, "fallback": False},  # the model's own checker
}


def words(text):
    return {word for word in phrase(anyascii(text)) if any(map(str.isalnum, word))}


def absent(record, text):
    """[entities with no word of their own in the text, entities]"""
    names = {name for fact in record.facts for name in (fact.subject, fact.value)}
    parts, said = {name: words(entity_text(name)) for name in names}, words(text)
    own = [parts[name].difference(*(parts[other] for other in names - {name})) or parts[name] for name in names]
    return sum(entity.isdisjoint(said) for entity in own), len(names)


def flaws(generator, rows, texts):
    optional = generator.voice.description.optional_words
    pairs = list(zip(rows, texts, strict=True))
    omitted = sum(len(Coverage(generator.frame(row), optional).absent(text)) for row, text in pairs)
    gone, entities = map(sum, zip(*(absent(row.record, text) for row, text in pairs), strict=True))
    return f"of {entities} entities {omitted} omitted, {gone} absent"


def report(generator, rows, name, options):
    start = time.process_time()
    with patch.object(generator.voice, "forced", return_value=()) if name == "unforced" else nullcontext():
        results = generator.generate(rows, **{"checker": "values"} | options)
    seconds, texts = time.process_time() - start, [result.text for result in results]
    scores = evaluate_webnlg(texts, [row.references for row in rows], seen_entries(rows))
    bleu = ", ".join(f"{key} {value:.2f}" for key, value in scores.items())
    ways = {**Counter(result.way for result in results), "faithful": sum(result.faithful for result in results)}
    print(
        f"{name}: {bleu}; {flaws(generator, rows, texts)}; {ways}; {len(rows) / seconds:.1f} per CPU second", flush=True
    )
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("--split", default="test")
    parser.add_argument("--inputs", type=int, help="score a random sample of this size")
    parser.add_argument("--searches", nargs="+", choices=SEARCHES, default=["beam-5", "steered", "entailment"])
    parser.add_argument("--train", type=int, metavar="N", help="first make MODEL: t5-small, one pass over N texts")
    parser.add_argument("--precision", default="fp32")
    parser.add_argument("--texts", type=Path, help="a folder to keep the texts in, each after its verdict")
    arguments = parser.parse_args()
    if arguments.train:
        entries = random.Random(0).sample(list(corpus_rows("webnlg", "train")), arguments.train)
        entries = [replace(row, references=row.references[:1]) for row in entries]
        train(entries, arguments.model, valid=entries[:16], base="google-t5/t5-small", epochs=1, verbose=True)
    generator = Generator.load(arguments.model, precision=arguments.precision)
    rows = list(corpus_rows("webnlg", arguments.split))
    rows = random.Random(0).sample(rows, arguments.inputs) if arguments.inputs else rows
    print(f"first references: {flaws(generator, rows, [row.references[0] for row in rows])}")
    for name in arguments.searches:
        results = report(generator, rows, name, SEARCHES[name])
        if arguments.texts:
            path = arguments.texts / f"{arguments.split}-{name}-{arguments.precision}.txt"
            path.write_text("".join(f"{result.faithful}\t{result.text}\n" for result in results), "utf-8")


if __name__ == "__main__":
    main()
