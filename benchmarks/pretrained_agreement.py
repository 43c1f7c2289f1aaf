"""How often Beamwright, in fp32 and unsteered, writes the same text as transformers' `generate`.

python benchmarks/pretrained_agreement.py [--inputs 200] [--beams 1 4] [--models NAME ...]
"""

import argparse

from pretrained_systems import TASKS, beamwright, task, transformers

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("--inputs", type=int, default=200)
parser.add_argument("--beams", type=int, nargs="+", default=[1, 4])
parser.add_argument("--models", nargs="+", choices=TASKS, default=list(TASKS))
arguments = parser.parse_args()

for name in arguments.models:
    prompts, max_tokens = task(name, arguments.inputs)
    ours, theirs = beamwright(name, "fp32"), transformers(name, "fp32")
    for beam in arguments.beams:
        found = zip(
            prompts, ours(prompts, beam, max_tokens), theirs(prompts, beam, max_tokens, 64 // beam), strict=True
        )
        different = [(prompt, text, other) for prompt, text, other in found if text != other]
        print(f"{name}, beam {beam}: {len(prompts) - len(different)} of {len(prompts)} the same", flush=True)
        for prompt, text, other in different:
            (alone,) = theirs([prompt], beam, max_tokens)
            print(f"  {text!r}\n  {other!r}\n  transformers, given this input alone, agrees: {alone == text}")
