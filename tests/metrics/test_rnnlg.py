import math

import pytest

from beamwright.errors import InputError
from beamwright.metrics.rnnlg import Protocol, Scorer, delexicalise
from beamwright.metrics.slot_errors import SlotErrors, SlotKeywords
from beamwright.records import Fact, Record, Row

KEYWORDS = SlotKeywords({"name": "SLOT_NAME", "food": "SLOT_FOOD"}, {"kidsallowed": ["kid", "child", "बच्चों"]})
PROTOCOL = Protocol(KEYWORDS, [("it's", "it is"), ("kids", "kid -s")], "inn")


def act(*facts, name="inform"):
    return Record(tuple(Fact(*fact.split("=")) for fact in facts), name)


@pytest.mark.parametrize(
    ("text", "normalised"),
    [
        ("It's fine for Kids, really .", "it is fine for kid -s , really"),
        ("Jo's 'Inn'; 1.5 km.", "jo 's inn , 1.5 km ."),
        ("call (415) 555-0123 or 12 34 ?", "call 4155550123 or 1234"),
        ("यह \u095bरा महंगा है। आइए।", "यह \u091c\u093cरा महंगा है । आइए"),
    ],
)
def test_normalise(text, normalised):
    assert PROTOCOL.normalise(text) == normalised


def test_longest_value_first_and_lists_in_any_order():
    record = act("food=thai", "name=thai palace", "good_for_meal=lunch and dinner", "kidsallowed=no")
    template = delexicalise("thai palace has thai food for dinner or lunch , no kid", record)
    assert template == "SLOT_NAME has SLOT_FOOD food for SLOT_GOODFORMEAL , no kid"


def test_template_of_a_finished_sentence():
    assert PROTOCOL.template("Aromi welcomes kids.", act("name=Aromi")) == "SLOT_NAME welcomes kid -s"
    assert PROTOCOL.template("पता 20/1, कटरा है।", act("address=20/1, कटरा")) == "पता SLOT_ADDRESS है"


def test_relexicalise_fills_in_order_and_leaves_the_surplus():
    filled = PROTOCOL.relexicalise("SLOT_NAME SLOT_NAME SLOT_NAME SLOT_TYPE", act("name=x", "name=y"))
    assert filled == "x y SLOT_NAME inn"


@pytest.mark.parametrize(
    ("template", "record", "errors"),
    [
        ("SLOT_NAME allows kid -s", act("name=x", "kids_allowed=no"), SlotErrors(1, 1, 0, 0)),
        ("SLOT_NAME SLOT_NAME kid child", act("name=x", "food=y", "kidsallowed=true"), SlotErrors(2, 1, 2, 1)),
        ("SLOT_FOOD", act("food=dont_care", "type=inn"), SlotErrors(0, 0, 1, 0)),
        ("बच्चों", act("kidsallowed=?", name="?request"), SlotErrors(0, 0, 0, 1)),
        ("", act("food=x", "food=y", name="?select"), SlotErrors()),
    ],
)
def test_slot_errors(template, record, errors):
    assert KEYWORDS.errors(template, record) == errors


@pytest.mark.parametrize("content", ["{", "[]", "{}", '{"binary": {"a": "word"}}', '{"general": {"a": 1}}'])
def test_a_bad_keyword_file_is_named(tmp_path, content):
    (tmp_path / "words.json").write_text(content)
    with pytest.raises(InputError, match=r"words\.json"):
        SlotKeywords.read(tmp_path / "words.json")


def test_scorer_by_hand():
    rows = [Row(act("name=x"), ("x is a fine inn .",)), Row(act("name=y"), ("do try y today or tomorrow",))]
    scorer = Scorer([*rows, Row(act("food=z"), ("no such food",))], PROTOCOL)
    assert scorer.references(0) == ["x is a fine inn", "do try x today or tomorrow"]
    templates = [["SLOT_NAME is a fine inn", "is a fine inn"], ["do try y today or tomorrow"], []]
    assert scorer.score(templates, only=[0, 1]) == pytest.approx(
        {
            "bleu": math.exp(1 - 16 / 15),
            "top1_bleu": 1,
            "err": 100 / 3,
            "categorical_err": 100 / 3,
            "binary_err": 0,
            "slots": 3,
            "top1_err": 0,
        }
    )
    assert scorer.score(templates, only=[2])["err"] == 100
    assert scorer.reference_errors()["err"] == pytest.approx(100 / 5)
    with pytest.raises(InputError, match="templates for 2 rows"):
        scorer.score(templates[:2])
