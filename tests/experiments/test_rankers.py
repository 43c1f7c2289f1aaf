import math

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, pre_tokenizers

from beamwright import Generator, InputError
from beamwright.fitting import Run
from beamwright.generator.folder import BUNDLED
from beamwright.generator.ranker_training import Labelled, fit_ranker, label_pools, train_ranker
from beamwright.rankers import pairwise
from beamwright.rankers.pairwise import Pairwise
from beamwright.rankers.pointwise import Pointwise
from beamwright.rankers.trained import HIDDEN, Pool, Reader, Setup, rank_bins
from beamwright.records import as_rows

SETUP = Setup(["", "x", "y"], [1, 2, 3, 4], ranks=8)
RECORD = "name[Lumo], eatType[pub], food[French]"


def pool_of(quality):
    return Pool(["x"], np.ones((len(quality), 1), int), -np.arange(len(quality)), None, np.array(quality))


def test_ranks_are_scaled_to_the_training_beam():
    assert rank_bins(np.array([-2.0, -1.0, -5.0, -2.0]), 50).tolist() == [12, 0, 37, 12]


@given(st.lists(st.lists(st.integers(0, 4), min_size=1, max_size=9), min_size=1, max_size=5))
def test_a_texts_reading_does_not_depend_on_its_neighbours(texts):
    torch.manual_seed(0)
    reader = Reader(5)
    together = reader(np.array([text + [-1] * (9 - len(text)) for text in texts]))
    for text, state in zip(texts, together, strict=True):
        read = torch.cat([reader.embedding(torch.tensor(text) + 1), torch.ones(len(text), 1)], 1)
        assert torch.allclose(state, torch.cat(reader.lstm(read)[1], 1)[0], atol=1e-5)


@pytest.mark.parametrize(
    ("loss", "cost"), [("rmae", abs), ("squared", lambda x: x * x), ("log-cosh", lambda x: math.log(math.cosh(x)))]
)
def test_the_loss_centres_scores_and_targets(loss, cost):
    ranker = Pointwise(SETUP, loss)
    torch.nn.init.constant_(ranker.out.weight, 1 / HIDDEN)
    texts = torch.tensor([3.0, 1.0, 2.0, 2.0])[:, None].expand(4, HIDDEN)
    # Scores 1, -1, 0, 0 against 0.5, 0.5, -1.5, 0.5: of the two worst texts, the less probable is the bad one.
    found = ranker.pool_loss(torch.zeros(HIDDEN), texts, pool_of([0.9, 0.2, 0.2, 0.5]))
    assert found.item() == pytest.approx(sum(map(cost, (0.5, -1.5, 1.5, -0.5))) / 4, abs=1e-5)


def test_copeland_judges_each_pair_once(monkeypatch):
    monkeypatch.setattr(pairwise, "PAIRS", 14)
    torch.manual_seed(0)
    ranker, context, texts = Pairwise(SETUP), torch.randn(HIDDEN), torch.randn(7, 2 * HIDDEN)
    wins = [0] * 7
    for a in range(7):
        for b in range(a + 1, 7):
            wins[a if ranker.out((context + texts[a, :HIDDEN] + texts[b, HIDDEN:]).relu()) > 0 else b] += 1
    assert len(set(wins)) > 2
    assert ranker.scores(context, texts).tolist() == pytest.approx([count / 3 - 1 for count in wins])


def test_pairs_of_like_quality_teach_nothing():
    ranker, texts = Pairwise(SETUP), torch.randn(4, 2 * HIDDEN)
    assert ranker.pool_loss(torch.zeros(HIDDEN), texts, pool_of([0.5, 0.501, 0.502, 0.503])) == 0
    assert ranker.pool_loss(torch.zeros(HIDDEN), texts, pool_of([0.5, 0.6, 0.7, 0.8])) > 0


@pytest.mark.parametrize(("kind", "cue"), [("pointwise", "input"), ("pairwise", "input"), ("stepwise", "step")])
def test_a_ranker_learns_which_token_is_bad_from_the_input_or_the_step(kind, cue):
    def pool(bad, seed):
        tokens = np.random.default_rng(seed).permutation([2, 2, 3, 3, 4, 4, 4, 4])
        word, step = ("xy"[bad - 2], None) if cue == "input" else ("x", 3 * bad)
        return Pool([word], tokens[:, None], -np.arange(8.0), step, 1.0 * (tokens != bad))

    setup = Setup(SETUP.words, SETUP.tokens, 50, (6, 9) if cue == "step" else ())
    ranker = fit_ranker(kind, Labelled([[pool(2 + n % 2, n)] for n in range(16)], setup), Run(), epochs=20)
    for bad in (2, 3):
        new = pool(bad, 99)
        context = ranker._inputs([new.words])[0] + ranker.from_step[ranker._stage(new.step)]
        scores = ranker.scores(context, ranker._texts(new.tokens, [new.log_probs])[0])
        assert new.tokens[scores.argsort()[:2].numpy(), 0].tolist() == [bad, bad]


def test_records_of_one_shape_share_their_references(bundled):
    texts = [
        one.text for one in bundled.generate(RECORD, search="beam", beam=6, n_best=6, length_exponent=0)[0].candidates
    ]
    rows = [
        {"mr": RECORD, "ref": texts[4]},
        {"mr": RECORD.replace("Lumo", "Tarn"), "ref": texts[2].replace("Lumo", "Tarn")},
    ]
    ((pool,),) = label_pools(bundled, as_rows(rows), Run(), beam=6).pools
    assert pool.quality[[2, 4]].tolist() == [1, 1]
    assert pool.quality.min() < 1


@pytest.mark.parametrize(
    "arguments",
    [["--metric", "ROUGE-L", "--loss", "log-cosh"], ["--kind", "pairwise"], ["--kind", "stepwise", "--steps", "2,6"]],
)
def test_a_trained_ranker_is_stored_and_ranks(e2e, command, tmp_path, arguments):
    kind = arguments[1] if arguments[0] == "--kind" else "pointwise"
    training = ["train-ranker", "e2e", "--beam", "4", "--epochs", "1", *arguments]
    assert command(*training, "-o", tmp_path)[0] == 0
    status, _, message = command(*training, "-m", tmp_path)
    assert status == 2 and f"has a {kind} ranker" in message

    generator = Generator.load(tmp_path)
    frames = [generator.frame(row) for row in as_rows([RECORD, "name[Oro], area[riverside]"])]
    options = generator.options(ranker=kind, order="total", steps=[2, 6], beam=4)
    together, alone = generator.search(frames, options), generator.search(frames[:1], options)
    judged = [one.judged for one in together.best(4)[0]]
    assert judged == sorted(judged, reverse=True) and judged[0] > judged[-1]
    assert judged == pytest.approx([one.judged for one in alone.best(4)[0]], abs=1e-4)
    spoken = command(
        "generate", RECORD, "-m", tmp_path, "--ranker", kind, "--order", "total", "--steps", "2,6", "--beam", 4
    )
    assert spoken[1] == alone.best(1)[0][0].text + "\n"


def test_a_ranker_serves_a_frozen_pretrained_model(tmp_path):
    words = ["<pad>", "</s>", "<unk>", "lumo", "is", "a", "pub", "good", "near", "town"]
    backend = Tokenizer(models.WordLevel({word: at for at, word in enumerate(words)}, "<unk>"))
    backend.pre_tokenizer = pre_tokenizers.Whitespace()
    specials = {"pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **specials).save_pretrained(tmp_path / "t5")
    torch.manual_seed(0)
    sizes = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2, "decoder_start_token_id": 0}
    transformers.T5ForConditionalGeneration(transformers.T5Config(vocab_size=len(words), **sizes)).save_pretrained(
        tmp_path / "t5"
    )

    generator = Generator.load(tmp_path / "t5", precision="fp32")
    generator.voice.description.max_tokens = 8
    generator.voice = type(generator.voice)(generator.voice.model, generator.voice.description)
    rows = [{"name": name, "type": "pub", "text": "lumo is a good pub"} for name in ("Lumo", "Tarn")]
    ranker = train_ranker(generator, rows, beam=4, epochs=1, metric="chrf")
    assert {"lumo", "tarn", "pub"} <= set(ranker.setup.words)
    generator.save(tmp_path / "ranked")
    options = {"ranker": "pointwise", "order": "total", "n_best": 3, "margin": 100}
    results = [
        one.generate(RECORD, **options) for one in (generator, Generator.load(tmp_path / "ranked", precision="fp32"))
    ]
    assert results[0] == results[1] and len(results[0][0].candidates) > 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--kind", "listwise"], "unknown kind"),
        (["--loss", "hinge"], "unknown loss"),
        (["--kind", "pairwise", "--loss", "rmae"], "no choice of loss"),
        (["--steps", "5"], "only the stepwise"),
        (["--beam", "3"], "beam of 4 to 100"),
        (["--metric", "blue"], "no metric is called"),
        (["--metric", "bleu,nist"], "one metric"),
        (["-o", BUNDLED], "cannot be changed in place"),
    ],
)
def test_bad_options_are_refused(e2e, command, tmp_path, arguments, cause):
    status, _, message = command("train-ranker", "e2e", "-o", tmp_path / "model", *arguments)
    assert status == 2 and cause in message
    assert not (tmp_path / "model").exists()


def test_a_ranker_that_was_not_trained_is_named(bundled):
    with pytest.raises(InputError, match="no pairwise ranker: train one"):
        bundled.generate(RECORD, ranker="pairwise")


def test_a_trained_ranker_demotes_the_worst_quarter_unless_told_otherwise(bundled):
    assert bundled.options(ranker="pointwise").order == "quartile"
    assert bundled.options(ranker="pointwise", search="beam", penalty=2).order == "penalty"
    assert bundled.options().order == "total"
