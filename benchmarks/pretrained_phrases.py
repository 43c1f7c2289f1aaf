"""Required phrases: how often they are there and what they cost, against steering that only hopes for them.

python benchmarks/pretrained_phrases.py MODEL [--inputs 500] [--timed 50] [--split valid] [--precision int8] [--show]

Each prompt comes from a WebNLG entry of up to three facts. Its 1 to 5 phrases are words, or pairs of words, from one of
the entry's texts that the model does not see, so they suit the prompt.
"""

import argparse
import random
import re
import time

from beamwright import steer
from beamwright.models.pretrained.linearise import linearise
from beamwright.models.pretrained.loading import load
from beamwright.rankers.coverage import covering, unrepetitive
from beamwright.records import corpus_rows
from beamwright.text.mentions import find

MAX_TOKENS = 40


def prompt_for(row, model, tokenizer):
    if model.config.is_encoder_decoder:
        return f"Write a sentence that states these facts: {linearise(row.record)}"
    return f"Say this in other words: {row.references[0]}" if tokenizer.chat_template else row.references[0]


def cases(model, tokenizer, split, count):
    """{prompt: phrases}"""
    rows = [row for row in corpus_rows("webnlg", split) if len(row.record.facts) <= 3]
    generator, found = random.Random(0), {}
    for row in generator.sample(rows, len(rows)):
        text, wanted = row.references[-1], len(found) % 5 + 1
        phrases = sorted(set(re.findall(r"\b[A-Z][a-z]+ [A-Z][a-z]+\b|\b[A-Za-z]{4,}\b", text)))
        if len(found) < count and len(row.references) > 1 and len(phrases) >= wanted:
            found[prompt_for(row, model, tokenizer)] = generator.sample(phrases, wanted)
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("--inputs", type=int, default=500)
    parser.add_argument("--timed", type=int, default=50, help="how many inputs the hopeful steering gets")
    parser.add_argument("--split", default="valid")
    parser.add_argument("--precision", default="int8")
    parser.add_argument("--show", action="store_true", help="print the texts, to be read")
    arguments = parser.parse_args()
    model, tokenizer = load(arguments.model)
    required = cases(model, tokenizer, arguments.split, arguments.inputs)
    prompts, common = list(required), {"max_tokens": MAX_TOKENS, "precision": arguments.precision}
    steer(model, tokenizer, prompts[:2], **common)

    def run(name, prompts, ranker, **options):
        start = time.process_time()
        texts = [one.text for one in steer(model, tokenizer, prompts, ranker, **common, **options)]
        seconds = time.process_time() - start
        pairs = list(zip(prompts, texts, strict=True))
        whole = sum(all(find(text, phrase) for phrase in required[prompt]) for prompt, text in pairs)
        print(f"{name}: {whole} of {len(pairs)} texts hold every phrase; {seconds:.1f} CPU seconds", flush=True)
        return pairs

    timed, rest = prompts[: arguments.timed], prompts[arguments.timed :]
    pairs = []
    if timed:
        run("steering", timed, covering(required))
        pairs += run("required", timed, unrepetitive(required), require=required)
    if rest:
        pairs += run("required, the rest", rest, unrepetitive(required), require=required)
    for prompt, text in pairs if arguments.show else ():
        print(f"{prompt}\n  {required[prompt]}\n  {text!r}")


if __name__ == "__main__":
    main()
