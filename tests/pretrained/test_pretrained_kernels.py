import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional

from beamwright import steer
from beamwright.models.pretrained import kernels, simd
from beamwright.models.pretrained.linear import Linear
from beamwright.models.pretrained.model import LanguageModel

PRECISIONS = ["fp32", *["bf16"] * simd.HAS_BF16, *["int8"] * simd.HAS_VNNI]
TOLERANCE = {"fp32": 1e-5, "bf16": 0.02, "int8": 0.06 if simd.HAS_VNNI else 0.1}


@pytest.mark.parametrize("precision", dict.fromkeys(PRECISIONS + ["int8"] * simd.HAS_INT8))
@given(rows=st.sampled_from([1, 5, 6, 7, 390]), outputs=st.integers(1, 130), inputs=st.sampled_from([64, 192]))
def test_products_match_pytorch_and_ignore_other_rows(precision, rows, outputs, inputs):
    torch.manual_seed(0)
    x, weight, bias = torch.randn(rows, inputs), torch.randn(outputs, inputs) / inputs**0.5, torch.randn(outputs)
    x[0] = 0
    layer = Linear(weight, bias, precision)
    found = layer(x.numpy(), "test").copy()
    np.testing.assert_allclose(found[:, :outputs], functional.linear(x, weight, bias), atol=TOLERANCE[precision])
    assert np.all(found[:, outputs:] == -np.inf)
    assert np.array_equal(layer(x[-1:].numpy(), "test"), found[-1:])


@pytest.mark.skipif(not simd.HAS_INT8, reason="the processor has no int8")
@pytest.mark.parametrize("outlier", ["input", "weight"])
def test_int8_is_not_swamped_by_one_large_feature(outlier):
    torch.manual_seed(0)
    x, weight = torch.randn(20, 256), torch.randn(64, 256) / 16
    large, small = (x, weight) if outlier == "input" else (weight, x)
    large[:, 3] *= 200
    small[:, 3] /= 200
    found = Linear(weight, torch.zeros(64), "int8")(x.numpy(), "test")
    assert np.abs(found - (x @ weight.T).numpy()).mean() < 0.03  # One scale for all features gives 0.1 to 0.3.


@pytest.mark.skipif(not simd.HAS_INT8, reason="the processor has no int8")
@pytest.mark.parametrize("weight", [simd.LARGEST_INT8, -simd.LARGEST_INT8])
def test_the_largest_int8_products_do_not_saturate(weight):
    x, weights = np.full((1, 64), 255, np.uint8), np.full((1, 16, 4 * simd.LANES), weight, np.int8)
    columns, out = np.repeat(np.float32([[1], [0], [0]]), simd.LANES, 1), np.empty((1, simd.LANES), np.float32)
    kernels.multiply(x, np.float32([[1, 0]]), weights, columns, out, kernels.STORE)
    assert np.all(out == 64 * 255 * weight)


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        (kernels.RELU, functional.relu),
        (kernels.SILU, functional.silu),
        (kernels.GELU, functional.gelu),
        (kernels.GELU_TANH, lambda x: functional.gelu(x, approximate="tanh")),
    ],
)
def test_activations(kind, expected):
    x = torch.cat([torch.linspace(-9, 9, 636), torch.tensor([-1e4, -100, 100, 1e4])]).view(-1, 64)
    found = Linear(torch.eye(64), torch.zeros(64), "fp32")(x.numpy(), "test", kind)
    np.testing.assert_allclose(found, expected(x.double()), atol=2e-6, rtol=1e-6)


@given(width=st.integers(1, 70), forbidden=st.integers(0, 127))
def test_likeliest_is_top_k_of_log_softmax(width, forbidden):
    torch.manual_seed(0)
    scores = (20 * torch.randn(3, 128)).index_fill(1, torch.arange(forbidden), -torch.inf)
    tokens, best = np.empty((3, width), np.int64), np.empty((3, width), np.float32)
    kernels.likeliest(scores.numpy(), True, tokens, best)
    expected = scores.log_softmax(1).topk(width)
    np.testing.assert_allclose(best, expected.values, atol=1e-4)
    assert np.array_equal(tokens[best > -np.inf], expected.indices[best > -np.inf])


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("name", ["flan-t5", "llama"])
def test_a_text_depends_on_its_prompt_alone(tiny, tokenizer, name, precision):
    prompts = ["tea", "a much longer prompt than that", "x y"]
    together = steer(tiny(name), tokenizer, prompts, max_tokens=8, precision=precision)
    assert together == [steer(tiny(name), tokenizer, one, max_tokens=8, precision=precision)[0] for one in prompts]
    exact, rounded = (steer(tiny(name), tokenizer, prompts, max_tokens=1, precision=p) for p in ("fp32", precision))
    assert [one.best[0].log_prob for one in rounded] == pytest.approx([one.best[0].log_prob for one in exact], abs=0.3)


def test_a_missing_precision_falls_back_with_a_warning(tiny, tokenizer, monkeypatch):
    monkeypatch.setattr(simd, "HAS_VNNI", False)
    with pytest.warns(UserWarning, match="no int8 .* using fp32"):
        network, precision = LanguageModel(tiny("gpt2"), tokenizer, "int8").engine
    assert network and precision == "fp32"


@pytest.mark.parametrize("name", ["gpt2", "mistral"])
def test_a_loaded_model_keeps_its_precision(tiny, tokenizer, name):
    model = tiny.__wrapped__(name).bfloat16()
    assert LanguageModel(model, tokenizer).engine[1] == ("bf16" if simd.HAS_BF16 or name == "mistral" else "fp32")
    found, exact = (steer(one, tokenizer, "tea", max_tokens=1)[0].best[0] for one in (model, tiny(name)))
    assert found.log_prob == pytest.approx(exact.log_prob, abs=0.2)
    assert model.dtype == torch.bfloat16


FORKING = """
import os, numpy, torch
from beamwright.models.pretrained import kernels

def normalised():
    x = numpy.full((8, 64), 3, "f")
    kernels.normalise(x, numpy.ones(64, "f"), numpy.zeros(64, "f"), 0.0, False, x)
    return numpy.allclose(x, 1)

torch.set_num_threads(2)
assert normalised() and torch.get_num_threads() == 2
if not os.fork():
    os._exit(not normalised())
assert os.wait()[1] == 0
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="processes cannot fork here")
def test_kernels_keep_the_thread_count_survive_a_fork_and_need_no_cache():
    nowhere = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "NUMBA_CACHE_DIR": ""}
    subprocess.run([sys.executable, "-c", FORKING], env=os.environ | nowhere | {"NUMBA_NUM_THREADS": "3"}, check=True)
