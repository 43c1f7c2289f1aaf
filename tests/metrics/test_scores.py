import math
import shutil

import numpy as np
import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st

from beamwright.errors import InputError
from beamwright.metrics import DEFAULT_METRICS, evaluate, groups, ngrams, sentence_bleu, sentence_scores
from beamwright.metrics.tokens import mteval_tokens, treebank_tokens

ALL = (*DEFAULT_METRICS, "ter")
words = st.sampled_from(["a", "A", "pub", "pub.", "is", "£20-25", "1.5,", "(kid's)", "है"])
texts = st.lists(words, min_size=1, max_size=9).map(" ".join)
corpora = st.lists(st.tuples(texts | st.just(""), st.lists(texts, min_size=1, max_size=3)), min_size=1, max_size=5)


@given(corpora, st.integers(1, 2))
def test_bleu_chrf_and_ter_equal_sacrebleu(corpus, copies):
    outputs, references = zip(*corpus * copies, strict=True)
    streams = [[texts[n] if n < len(texts) else None for texts in references] for n in range(3)]
    oracles = {"bleu": sacrebleu.BLEU(lowercase=True), "chrf": sacrebleu.CHRF(), "ter": sacrebleu.TER()}
    wanted = {name: oracle.corpus_score(outputs, streams).score for name, oracle in oracles.items()}
    assert evaluate(outputs, references, list(oracles)) == pytest.approx(wanted)


@given(corpora)
def test_working_in_small_parts_changes_nothing(corpus):
    outputs, references = zip(*corpus, strict=True)
    whole = evaluate(outputs, references)
    parts = groups.TextGroups.parts
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ngrams, "_PART", 16)
        patch.setattr(groups.TextGroups, "parts", lambda self, pairs: parts(self, 2))
        assert evaluate(outputs, references) == pytest.approx(whole)


@given(corpora)
def test_repeating_a_corpus_keeps_its_scores(corpus):
    outputs, references = zip(*corpus, strict=True)
    names = ["nist", "rouge_l", "chrf"]
    assert evaluate(outputs * 3, references * 3, names) == pytest.approx(evaluate(outputs, references, names))


def test_keys_too_wide_to_pack_still_sort_stably():
    assert ngrams._stable_order(np.array([2**62, 1, 2**62, 0])).tolist() == [3, 1, 0, 2]


def test_nist_by_hand():
    # Unigrams: a carries log2(3/2) bits and b log2(3). The bigram follows one of two a's. The length ratio is 2/3.
    assert evaluate(["a b"], [["a b a"]], ["nist"])["nist"] == pytest.approx((math.log2(4.5) / 2 + 1) * 0.5)


def test_rouge_takes_precision_and_recall_from_different_references():
    assert evaluate(["a b c"], [["a x b y c", "a c"]], ["rouge_l"]) == {"rouge_l": pytest.approx(100)}
    precision, recall = 2 / 3, 2 / 4
    wanted = 100 * 2.44 * precision * recall / (1.44 * precision + recall)
    assert evaluate(["a, b c."], [["c A x b"]], ["rouge_l"])["rouge_l"] == pytest.approx(wanted)


def test_cider_by_hand():
    # The first output has only a unigram, at 45 degrees to its reference, and is a token short. The second is exact.
    wanted = (10 * math.sqrt(0.5) / 4 * math.exp(-1 / 72) + 10) / 2
    assert evaluate(["a", "c d e f"], [["a b"], ["c d e f"]], ["cider"])["cider"] == pytest.approx(wanted)


@pytest.mark.parametrize("output", ["", " \n"])
def test_empty_outputs_score_zero(output):
    scores = evaluate([output] * 2, [["a pub"], ["an inn", "."]], ALL)
    assert scores == dict.fromkeys(DEFAULT_METRICS, 0) | {"ter": pytest.approx(100 * 3 / 3.5)}


def test_hindi_keeps_its_marks_and_matches_in_any_normal_form():
    assert mteval_tokens("काठी महंगा है।") == ["काठी", "महंगा", "है", "।"]
    assert treebank_tokens("काठी महंगा है।") == ["काठी", "महंगा", "है"]
    scores = evaluate(["यह \u095bरा महंगा Cafe\u0301 है।"], [["यह \u091c\u093cरा महंगा Café है ।"]])
    assert [scores[name] for name in ("bleu", "rouge_l", "chrf")] == pytest.approx([100] * 3)


def test_scripts_without_spaces_are_scored_by_character():
    assert mteval_tokens("这家pub很好。") == ["这", "家", "pub", "很", "好", "。"]


def test_treebank_tokens():
    wanted = "it 's £ 20-25 family-friendly is n't it 5/5"
    assert treebank_tokens("It’s £20-25, family-friendly; isn't it? 5/5.") == wanted.split()


@pytest.mark.parametrize(
    ("outputs", "references", "metrics", "message"),
    [
        (["a"], [["a"], ["b"]], ["bleu"], "1 outputs but references for 2 records"),
        ([], [], ["bleu"], "no outputs"),
        (["a", "b"], [["a"], [" "]], ["bleu"], "record 2 has no reference"),
        (["a"], [["a"]], ["blue"], "no metric is called 'blue'"),
        ([str(n) for n in range(5000)], [tuple(map(str, range(4001)))] * 5000, ["bleu"], "the limit is 20,000,000"),
    ],
)
def test_bad_input(outputs, references, metrics, message):
    with pytest.raises(InputError, match=message):
        evaluate(outputs, references, metrics)


def test_names_and_references_as_people_write_them():
    assert evaluate(["a b c d"], ["a b c d"], "BLEU, ROUGE-L") == pytest.approx({"bleu": 100, "rouge_l": 100})


@given(st.lists(texts | st.just(""), max_size=4), st.lists(texts, min_size=1, max_size=3), st.booleans())
def test_sentence_bleu_equals_sacrebleu(candidates, references, smooth):
    oracle = sacrebleu.BLEU(tokenize="none", smooth_method="exp" if smooth else "none", effective_order=smooth)
    wanted = [oracle.corpus_score([text], [[one] for one in references]).score for text in candidates]
    found = sentence_bleu([text.split() for text in candidates], [text.split() for text in references], smooth)
    assert found.tolist() == pytest.approx(wanted)


@pytest.mark.parametrize("metric", ALL)
def test_sentence_scores_put_the_better_candidate_higher(metric):
    candidates = [["the pub is by the river", "the pub is by the road", ""], [], ["an inn"]]
    first, second, third = sentence_scores(metric, candidates, [["the pub is by the river"], ["a bar"], ["an inn"]])
    assert first[0] > first[1] > first[2]
    assert (len(second), len(third)) == (0, 1)


def test_meteor_without_java_says_so(monkeypatch):
    pytest.importorskip("pycocoevalcap")
    monkeypatch.setattr(shutil, "which", lambda name: None)
    with pytest.raises(InputError, match="needs Java"):
        evaluate(["a"], [["a"]], ["meteor"])
