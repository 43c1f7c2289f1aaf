"""BLEU of writers on Rel2Text: python benchmarks/draft_writer.py DATA_FOLDER dev|test [--force] bundled|HUB-NAME..."""

import argparse
import json
import time
from pathlib import Path

import sacrebleu

from beamwright.drafting.prompts import fact_prompt
from beamwright.drafting.writer import Writer
from beamwright.models.pretrained.linearise import Speller, restore


def describe(writer, triples, force):
    """Characters that the tokenizer lacks are respelled and put back, as a phrasebook puts back the real value."""
    speller, originals = Speller(writer.tokenizer), [{} for _ in triples]
    parts = [[speller.respell(part, own) for part in triple] for triple, own in zip(triples, originals, strict=True)]
    asked = {fact_prompt(*triple): [triple[2]] if force else [] for triple in parts}
    texts = {prompt: best[0].text.strip() for prompt, best in zip(asked, writer.write(asked), strict=True)}
    return [restore(texts[fact_prompt(*triple)], own) for triple, own in zip(parts, originals, strict=True)]


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("split", choices=["dev", "test"])
    parser.add_argument("writers", nargs="+")
    parser.add_argument("--force", action="store_true", help="force the object into the text")
    given = parser.parse_args()
    lines = (given.data / "rel2text" / f"{given.split}.jsonl").read_text("utf-8").splitlines()
    items = [json.loads(line) for line in lines]
    for name in given.writers:
        writer, start = Writer(None if name == "bundled" else name), time.process_time()
        texts = describe(writer, [item["triples"][0].split(" | ", 2) for item in items], given.force)
        bleu = sacrebleu.corpus_bleu(texts, [[item["text"] for item in items]])
        print(f"{name}: BLEU {bleu.score:.1f} on {len(items)} triples, {time.process_time() - start:.0f} CPU seconds")


if __name__ == "__main__":
    main()
