"""What a common opening costs: 32 prompts with and without 400 tokens before them, in CPU seconds.

python benchmarks/pretrained_prefix.py MODEL [--precision int8] [--beam 3] [--max-tokens 32]
"""

import argparse
import time

from beamwright import steer
from beamwright.models.pretrained.loading import load
from beamwright.records import corpus_rows

PROMPTS, OPENING_TOKENS, ROUNDS = 32, 400, 2

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("model")
parser.add_argument("--precision", default="int8")
parser.add_argument("--beam", type=int, default=3)
parser.add_argument("--max-tokens", type=int, default=32)
arguments = parser.parse_args()
model, tokenizer = load(arguments.model)
sentences = [row.references[0] for row in corpus_rows("webnlg", "valid")]
prompts = sentences[:: len(sentences) // PROMPTS][:PROMPTS]
opening = tokenizer.decode(tokenizer(" ".join(sentences[1:100]), verbose=False).input_ids[:OPENING_TOKENS]) + "\n"
# With no end token, every text has the same length.
options = {"beam": arguments.beam, "precision": arguments.precision, "chat": False, "eos_token_id": None}


def seconds(before):
    start = time.process_time()
    steer(model, tokenizer, [before + prompt for prompt in prompts], max_tokens=arguments.max_tokens, **options)
    return time.process_time() - start


steer(model, tokenizer, prompts[:2], max_tokens=2, **options)
runs = [(seconds(""), seconds(opening), seconds(opening)) for _ in range(ROUNDS)]
without, first, again = map(min, zip(*runs, strict=True))
print(
    f"without {without:.2f}; with {first:.2f} ({first / without:.2f}x); next call {again:.2f} ({again / without:.2f}x)"
)
