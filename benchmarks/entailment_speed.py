"""The entailment checker against the plain method, on the same base model under ONNX Runtime's int8.

    OMP_NUM_THREADS=1 python benchmarks/entailment_speed.py DATA

The plain method makes a pass for each sentence (does the record entail it?) and for each fact (does the text?).
Both run in this process on one thread, and are timed in CPU seconds.
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

from entailment import lines, record

from beamwright.checking.entailment.checker import EntailmentChecker
from beamwright.checking.entailment.encoding import linearise
from beamwright.checking.entailment.network import BASE, REVISION
from beamwright.text.schema import Schema
from beamwright.text.sentences import sentence_spans

SETS = {"webnlg2020": slice(None, None, 20), "quintd-wikidata": slice(None, None, 10)}


def onnx_int8(folder):
    import onnxruntime
    import torch
    import transformers
    from onnxruntime.quantization import quantize_dynamic

    model = transformers.AutoModelForSequenceClassification.from_pretrained(BASE, revision=REVISION)
    shapes = {"ids": {0: "rows", 1: "tokens"}}
    example = (torch.ones(1, 16, dtype=torch.long),)
    torch.onnx.export(model, example, folder / "fp32.onnx", input_names=["ids"], dynamic_axes=shapes, dynamo=False)
    quantize_dynamic(folder / "fp32.onnx", folder / "int8.onnx", op_types_to_quantize=["MatMul"])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(folder / "int8.onnx", options)


def plain_method(session, tokenizer, records, texts):
    """Passes of equal length are batched, so that none is padded."""
    by_length = {}
    for one, text in zip(records, texts, strict=True):
        pairs = [(linearise(one.facts)[0], text[start:end]) for start, end in sentence_spans(text)]
        for pair in [*pairs, *((text, linearise([fact])[0]) for fact in one.facts)]:
            ids = tokenizer.encode(*pair).ids
            by_length.setdefault(len(ids), []).append(ids)
    for rows in by_length.values():
        session.run(None, {"ids": rows})


def texts_a_second(method, records, texts):
    method(records[:2], texts[:2])
    start = time.process_time()
    method(records, texts)
    return len(texts) / (time.process_time() - start)


def main(data):
    checker = EntailmentChecker.load(None, Schema(), None)
    sets = {name: lines(data / f"rated/{name}.jsonl")[sample] for name, sample in SETS.items()}
    sets = {name: ([*map(record, own)], [line["text"] for line in own]) for name, own in sets.items()}
    ours = {name: texts_a_second(checker.check, *pairs) for name, pairs in sets.items()}
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000:.0f} MB")
    with tempfile.TemporaryDirectory() as folder:
        session = onnx_int8(Path(folder))
    for name, pairs in sets.items():
        plain = texts_a_second(lambda *given: plain_method(session, checker.model.tokenizer, *given), *pairs)
        print(f"{name}: {ours[name]:.1f} texts a second, plain {plain:.1f}: {ours[name] / plain:.1f} times")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
