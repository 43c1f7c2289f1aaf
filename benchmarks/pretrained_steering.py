"""Steered search against transformers' plain beam 10, and against the same steering written over `generate`.

python benchmarks/pretrained_steering.py MODEL [--inputs 64] [--slow-inputs 16]

MODEL is a folder from `beamwright train webnlg --base`. All work in fp32, on WebNLG's validation records.
"""

import argparse
import time
from functools import partial

import torch
from pretrained_systems import generate_tokens, sample, task, weights
from transformers.modeling_outputs import BaseModelOutput

from beamwright import Generator
from beamwright.checking.values import Coverage
from beamwright.models.pretrained.loading import load


@torch.no_grad()
def steer_over_generate(model, tokenizer, source, score, options, max_tokens):
    """What a user would write: one forward pass a step, and one batched greedy `generate` for the roll-outs."""
    encoded, end, size = model.get_encoder()(torch.tensor([source]))[0], tokenizer.eos_token_id, options.beam
    beam, finished, spare = [(0.0, [model.generation_config.decoder_start_token_id])], [], []

    def given(prefixes):
        states = BaseModelOutput(encoded.expand(len(prefixes), -1, -1))
        return {"encoder_outputs": states, "decoder_input_ids": torch.tensor(prefixes)}

    def judged(log_prob, tokens):
        return score(tokenizer.decode(tokens, skip_special_tokens=True)), log_prob

    def normalised(hypothesis):
        return hypothesis[0] / (len(hypothesis[1]) - 1) ** options.length_exponent

    cache = None
    for step in range(max_tokens):
        output = model(**given([tokens[-1:] for _, tokens in beam]), cache=cache)
        best, following = output.logits[:, -1].log_softmax(1).topk(size + 1)
        candidates = [
            (beam[row][0] + log_prob, [*beam[row][1], token], row)
            for row in range(len(beam))
            for log_prob, token in zip(best[row].tolist(), following[row].tolist(), strict=True)
        ]
        floor = max(map(normalised, candidates + finished)) - options.margin / (step + 1) ** options.length_exponent
        candidates = sorted((one for one in candidates if normalised(one) >= floor), reverse=True)
        if step in options.steps and (live := [one for one in candidates if one[1][-1] != end]):
            settings = {"max_new_tokens": max(max_tokens - step - 1, 1), "output_scores": True}
            rolled = model.generate(**given([one[1] for one in live]), **settings, return_dict_in_generate=True)
            gains = model.compute_transition_scores(rolled.sequences, rolled.scores, normalize_logits=True)
            gains = (gains * (rolled.sequences[:, step + 2 :] != 0)).sum(1).tolist()
            texts = [[tokens[0], *filter(None, tokens[1:])] for tokens in rolled.sequences.tolist()]
            ends = {id(one): (one[0] + gain, text) for one, gain, text in zip(live, gains, texts, strict=True)}
            candidates.sort(key=lambda one: judged(*ends.get(id(one), one[:2])), reverse=True)
            spare += ends.values()
        finished += [one[:2] for one in candidates[:size] if one[1][-1] == end]
        finished = sorted(finished, key=normalised, reverse=True)[:size]
        kept = [one for one in candidates if one[1][-1] != end][:size]
        if not kept or (len(finished) == size and max(map(normalised, kept)) <= normalised(finished[-1])):
            break
        beam, cache = [one[:2] for one in kept], output.cache
        cache.reorder_cache(torch.tensor([one[2] for one in kept]))
    chosen = max(finished + spare, key=lambda one: judged(normalised(one), one[1]))
    return tokenizer.decode(chosen[1], skip_special_tokens=True)


def timed(name, count, run):
    start = time.perf_counter()
    result = run()
    print(f"{name}: {count / (time.perf_counter() - start):.2f} inputs/s on {count}", flush=True)
    return result


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("model")
parser.add_argument("--inputs", type=int, default=64)
parser.add_argument("--slow-inputs", type=int, default=16)
arguments = parser.parse_args()
count, few = arguments.inputs, arguments.slow_inputs
rows, (prompts, max_tokens) = sample(count), task(arguments.model, count)

for precision in ("int8", "fp32"):
    generator = Generator.load(arguments.model, precision=precision)
    generator.generate(rows[:2], fallback=False)
    results = timed(f"steered, beam 3, {precision}", count, partial(generator.generate, rows, fallback=False))
timed("the same on fewer", few, partial(generator.generate, rows[:few], fallback=False))

model, tokenizer = load(weights(arguments.model))
tokens, settings = tokenizer(prompts).input_ids, {"num_beams": 10, "max_new_tokens": max_tokens}
for batch, workers in ((8, torch.get_num_threads()), (16, 1)):
    name = f"transformers, beam 10, {workers} batches of {batch}"
    timed(name, count, partial(generate_tokens, model, tokens, batch, workers, **settings))

optional, options = generator.voice.description.optional_words, generator.options()
scores = [Coverage(generator.frame(row), optional).score for row in rows[:few]]
slow = (steer_over_generate(model, tokenizer, *pair, options, max_tokens) for pair in zip(tokens, scores, strict=False))
texts = timed("steering over generate", few, partial(list, slow))
print(f"{sum(text == result.text for text, result in zip(texts, results, strict=False))} of {few} texts are the same")
