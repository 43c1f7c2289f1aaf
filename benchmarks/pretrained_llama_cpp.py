"""Greedy decoding against llama.cpp's Q8_0: 64 tokens in and 32 out, one prompt at a time and in a batch.

python benchmarks/pretrained_llama_cpp.py FILE.gguf [--model NAME] [--inputs 32] [--alone 8] [--cpu-time]

It needs llama-cpp-python, which pip compiles for the processor at hand. FILE.gguf is the same model, from llama.cpp's
`convert_hf_to_gguf.py --outtype q8_0`. Both sides use as many threads as PyTorch, and the best of three runs counts.
No two prompts begin alike. The last line gives the time that reading the weights once for each token takes.
"""

import argparse
import logging
import time
from functools import partial

import llama_cpp
import numpy as np
import torch
from llama_cpp import _internals

from beamwright.generator.prompts import completions, request
from beamwright.models.pretrained.model import LanguageModel
from beamwright.models.pretrained.slots import common_length
from beamwright.records import corpus_rows

TOKENS_IN, TOKENS_OUT, RUNS = 64, 32, 3


def prompts_for(tokenizer, count):
    sentences = {row.references[0].split()[0]: row.references[0] for row in corpus_rows("webnlg", "train")}
    texts = list(sentences.values())
    return [tokenizer.decode(tokenizer(" ".join(texts[at : at + 9])).input_ids[:TOKENS_IN]) for at in range(count)]


def beamwright(model, prompts):
    rules, asked = model.rules(TOKENS_OUT, eos_token_id=None), request(None, beam=1)
    return [one.best[0].tokens for one in completions(model, rules, asked, prompts, chat=False)]


class LlamaCpp:
    """Its batched interface, which the class `Llama` does not use."""

    def __init__(self, path, tokenizer, sequences, flash):
        self.tokenizer, settings = tokenizer, llama_cpp.llama_context_default_params()
        settings.n_seq_max, settings.n_ctx, settings.n_batch = sequences, sequences * 256, sequences * TOKENS_IN
        settings.n_threads = settings.n_threads_batch = torch.get_num_threads()
        settings.flash_attn_type = int(flash)
        self.model = _internals.LlamaModel(
            path_model=path, params=llama_cpp.llama_model_default_params(), verbose=False
        )
        self.context = _internals.LlamaContext(model=self.model, params=settings, verbose=False)
        self.batch = _internals.LlamaBatch(n_tokens=settings.n_batch, embd=0, n_seq_max=1, verbose=False)

    def __call__(self, prompts):
        texts = self.tokenizer(prompts).input_ids
        self.context.kv_cache_clear()
        for step in range(TOKENS_OUT):
            self.batch.reset()
            ends = []
            for sequence, tokens in enumerate(texts):
                self.batch.add_sequence(tokens[-1:] if step else tokens, sequence, logits_all=False)
                ends.append(self.batch.n_tokens() - 1)
                self.batch.batch.pos[ends[-1]] = len(tokens) - 1
            self.context.decode(self.batch)
            for tokens, end in zip(texts, ends, strict=True):
                logits = np.ctypeslib.as_array(self.context.get_logits_ith(end), (self.model.n_vocab(),))
                tokens.append(int(logits.argmax()))
        return [tokens[-TOKENS_OUT:] for tokens in texts]


def one_at_a_time(generate, prompts):
    return [generate([prompt])[0] for prompt in prompts]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("gguf")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--inputs", type=int, default=32)
    parser.add_argument("--alone", type=int, default=8)
    parser.add_argument("--cpu-time", action="store_true", help="for one thread on a busy machine")
    arguments = parser.parse_args()
    logging.getLogger("llama-cpp-python").setLevel(logging.ERROR)
    clock = time.process_time if arguments.cpu_time else time.perf_counter

    def timed(run):
        start = clock()
        result = run()
        return clock() - start, result

    model = LanguageModel.load(arguments.model, "cpu", "int8")
    prompts = prompts_for(model.tokenizer, arguments.inputs)
    exact = beamwright(LanguageModel.load(arguments.model, "cpu", "fp32"), prompts)
    for name, inputs in {"alone": prompts[: arguments.alone], "batch": prompts}.items():
        peer = partial(LlamaCpp, arguments.gguf, model.tokenizer, 1 if name == "alone" else len(inputs))
        systems = {"beamwright int8": partial(beamwright, model)}
        systems |= {"llama.cpp q8_0": peer(flash=False), "llama.cpp q8_0, flash attention": peer(flash=True)}
        if name == "alone":
            systems = {system: partial(one_at_a_time, generate) for system, generate in systems.items()}
        # Taking turns, the systems meet the same load on the machine.
        rounds = [[timed(partial(generate, inputs)) for generate in systems.values()] for _ in range(RUNS)]
        for system, (seconds, texts) in zip(systems, map(min, zip(*rounds, strict=True)), strict=True):
            agreeing = [
                common_length(np.array(text), np.array(other)) for text, other in zip(texts, exact, strict=False)
            ]
            print(
                f"{name} | {system} | {len(inputs) * TOKENS_OUT / seconds:.0f} tokens/s | "
                f"{agreeing.count(TOKENS_OUT)} of {len(inputs)} texts as in fp32, {np.mean(agreeing):.1f} tokens alike",
                flush=True,
            )

    weights = torch.ones(model.model.num_parameters() // 4)  # as many bytes as the int8 weights
    seconds, _ = min(timed(lambda: weights.sum().item()) for _ in range(20))
    print(f"memory: {weights.nbytes / seconds / 1e9:.1f} GB/s, so at most {1 / seconds:.0f} tokens/s for one prompt")


if __name__ == "__main__":
    main()
