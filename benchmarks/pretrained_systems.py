"""The decoders that the pretrained benchmarks compare, each as a function from prompts to texts."""

import random
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import chain
from pathlib import Path

import ctranslate2 as ct2
import torch
from transformers import AutoConfig, AutoTokenizer

from beamwright.generator.folder import read_manifest
from beamwright.generator.prompts import completions, request
from beamwright.models.pretrained.linearise import Speller, linearise
from beamwright.models.pretrained.loading import load
from beamwright.models.pretrained.model import LanguageModel
from beamwright.records import corpus_rows

# Each model's prompt, made from a sentence, and how many tokens it may generate.
TASKS = {
    "google-t5/t5-small": (lambda sentence: f"translate English to German: {sentence}", 64),
    "distilbert/distilgpt2": (lambda sentence: " ".join(sentence.split()[:6]), 32),
    "facebook/bart-base": (lambda sentence: sentence.replace(" is ", " <mask> "), 32),
    "HuggingFaceTB/SmolLM2-135M-Instruct": (lambda sentence: f"Say this in other words: {sentence}", 20),
}


def sample(count):
    """Some of WebNLG's validation entries."""
    rows = list(corpus_rows("webnlg", "valid"))
    random.Random(0).shuffle(rows)
    return rows[:count]


def task(name, count):
    """Prompts, and the limit on tokens. A fine-tuned model is given records, and the others their first references."""
    if name in TASKS:
        prompt, max_tokens = TASKS[name]
        return [prompt(row.references[0]) for row in sample(count)], max_tokens
    speller = Speller(AutoTokenizer.from_pretrained(weights(name)))
    return [speller.respell(linearise(row.record), {}) for row in sample(count)], 128


def weights(name):
    """What transformers loads: a hub name as it is, or the part of a model folder."""
    return name if name in TASKS else str(Path(name) / read_manifest(Path(name)).parts["model"].folder)


def encode(tokenizer, prompt):
    if tokenizer.chat_template:
        return tokenizer.apply_chat_template(
            [{"role": "user", "content": prompt}], add_generation_prompt=True
        ).input_ids
    return tokenizer(prompt).input_ids


def beamwright(name, precision):
    model = LanguageModel.load(weights(name), "cpu", precision)

    def generate(prompts, beam, max_tokens, batch=None, margin=None, **settings):
        groups = [prompts[at : at + batch] for at in range(0, len(prompts), batch)] if batch else [prompts]
        rules, asked = model.rules(max_tokens, **settings), request(None, beam=beam, margin=margin)
        return [each.text for group in groups for each in completions(model, rules, asked, group)]

    return generate


def transformers(name, precision):
    model, tokenizer = load(weights(name))
    model.to({"fp32": torch.float32, "bf16": torch.bfloat16}[precision])

    def generate(prompts, beam, max_tokens, batch=16, workers=1, **settings):
        tokens = [encode(tokenizer, prompt) for prompt in prompts]
        found = generate_tokens(model, tokens, batch, workers, num_beams=beam, max_new_tokens=max_tokens, **settings)
        return tokenizer.decode(found, skip_special_tokens=True)

    return generate


def generate_tokens(model, tokens, batch, workers=1, **settings):
    """transformers' `generate`, over batches of like length. The workers share PyTorch's threads out."""
    order, threads = sorted(range(len(tokens)), key=lambda at: len(tokens[at])), torch.get_num_threads()
    side, config = "right" if model.config.is_encoder_decoder else "left", model.generation_config
    padding = config.eos_token_id if config.pad_token_id is None else config.pad_token_id

    def run(group):
        inputs = torch.nn.utils.rnn.pad_sequence([torch.tensor(tokens[at]) for at in group], True, -1, side)
        real = inputs >= 0
        output = model.generate(
            inputs.where(real, padding), attention_mask=real.long(), pad_token_id=padding, **settings
        )
        return output[:, 1 if side == "right" else inputs.shape[1] :].tolist()

    groups = [order[start : start + batch] for start in range(0, len(order), batch)]
    if workers == 1:
        outputs = list(map(run, groups))
    else:
        with ThreadPoolExecutor(workers, initializer=torch.set_num_threads, initargs=[threads // workers]) as pool:
            outputs = list(pool.map(run, groups))
        torch.set_num_threads(threads)
    found = dict(zip(order, chain.from_iterable(outputs), strict=True))
    return [found[at] for at in range(len(tokens))]


def converted(name, folder):
    path = Path(folder) / "ctranslate2" / name.strip("/").replace("/", "--")
    if not path.exists():
        ct2.converters.TransformersConverter(name).convert(str(path))
    return str(path)


def ctranslate2(name, precision, folder):
    """Set to search as transformers does with early stopping, as far as it can be."""
    tokenizer, config = AutoTokenizer.from_pretrained(weights(name)), AutoConfig.from_pretrained(weights(name))
    kind = ct2.Translator if config.is_encoder_decoder else ct2.Generator
    ngram = 3 if config.model_type == "bart" else 0  # from its generation config

    @lru_cache(maxsize=1)
    def engine(workers):
        threads = {"inter_threads": workers, "intra_threads": torch.get_num_threads() // workers}
        return kind(
            converted(weights(name), folder), compute_type={"fp32": "float32"}.get(precision, precision), **threads
        )

    def generate(prompts, beam, max_tokens, batch=16, workers=1, early_stopping=True):
        tokens = [tokenizer.convert_ids_to_tokens(encode(tokenizer, prompt)) for prompt in prompts]
        options = {"beam_size": beam, "max_batch_size": batch, "no_repeat_ngram_size": ngram}
        if config.is_encoder_decoder:
            results = engine(workers).translate_batch(tokens, max_decoding_length=max_tokens, **options)
            found = [tokenizer.convert_tokens_to_ids(result.hypotheses[0]) for result in results]
        else:
            results = engine(workers).generate_batch(
                tokens, max_length=max_tokens, include_prompt_in_result=False, **options
            )
            found = [result.sequences_ids[0] for result in results]
        return tokenizer.decode(found, skip_special_tokens=True)

    return generate
