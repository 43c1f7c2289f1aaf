"""The checker around its model, which a tagger that only matches words stands in for. See also test_trained.py."""

import json
import re
from random import Random

import numpy as np
import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers, processors

import beamwright
from beamwright import Fact, InputError, Record
from beamwright.checking.entailment import checker as module
from beamwright.checking.entailment.checker import EntailmentChecker
from beamwright.checking.entailment.encoding import Tag, linearise, slot_words
from beamwright.checking.entailment.model import Tags
from beamwright.checking.entailment.parts import PART_TOKENS
from beamwright.records import as_row
from beamwright.text.schema import Schema
from beamwright.training.cleaning import cleaned
from beamwright.training.entailment.fitting import LowRank
from beamwright.training.entailment.graphs import Graphs
from beamwright.training.entailment.passages import Claim, Passage, Piece
from beamwright.training.entailment.spoiling import Spoiler
from beamwright.training.entailment.stories import story
from beamwright.training.entailment.styling import restyle

GRAMMAR = "? [ ] ; : , . is a in it has and costs name type town price".split()  # noqa: SIM905
TOWNS = [f"{a}{b}ton" for a in "bcdfghjklm" for b in ("a", "e", "i", "o", "u", "y", "al", "el", "ol", "ul")]
OWN_MODEL = EntailmentChecker.__dict__["_own_model"]


class WordMatcher:
    def __init__(self):
        words = [*GRAMMAR, "Aromi", "pub", "Ely", "pool", "big", "It", "£", "€", "30", *TOWNS]
        self.tokenizer = Tokenizer(models.WordLevel({word: at for at, word in enumerate(words)}, "?"))
        self.tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
        self.tokenizer.post_processor = processors.BertProcessing(("]", 2), ("[", 1))
        self.free, self.lengths = {*range(1, len(GRAMMAR)), *map(words.index, ["It", "£", "€"])}, []

    def tag(self, rows):
        self.lengths += [len(row.tokens) for row in rows]
        tags = []
        for row in rows:
            matched = np.array(
                [role % 2 or token in self.free for token, role in zip(row.tokens, row.roles, strict=True)], bool
            )
            for positions in row.facts:
                matched[positions] = matched[positions].all()
            tags.append(Tags(*[np.eye(len(Tag))[np.where(matched, Tag.SUPPORTED, Tag.ABSENT)]] * 2))
        return tags


class Doubting(WordMatcher):
    def __init__(self, doubt):
        super().__init__()
        self.tags = np.zeros(len(Tag))
        self.tags[Tag.SUPPORTED], self.tags[Tag.ABSENT] = 1 - doubt, doubt

    def tag(self, rows):
        return [Tags(*[np.tile(self.tags, (len(row.tokens), 1))] * 2) for row in rows]


@pytest.fixture
def model(monkeypatch):
    matcher = WordMatcher()
    monkeypatch.setattr(module, "_bundled", lambda: matcher)
    return matcher


def test_linearisation_groups_lists_and_places_each_fact():
    facts = [Fact("fuelType", "gas"), Fact("fuelType", "oil"), Fact("a.b", "True"), Fact("in", "Le_Mans", "Bo")]
    line, spans = linearise(facts)
    assert line == "fuel type: gas, oil; a b: yes; Bo - in: Le Mans;"
    assert [line[start:end] for start, end in spans] == ["fuel type: gas,", "oil;", "a b: yes;", "Bo - in: Le Mans;"]


def test_slots_are_split_into_words():
    slots = ["numberOfMembers", "iso6392Code", "battery_mAh", "has4G"]
    assert [*map(slot_words, slots)] == ["number of members", "iso6392 code", "battery mah", "has4g"]


@pytest.mark.parametrize("write", [story, Graphs(dict.fromkeys(("people", "places", "works", "firms"), TOWNS)).passage])
def test_training_passages_have_no_markup_and_are_of_both_kinds(write):
    random, true = Random(0), 0
    for _ in range(500):
        passage = write(random)
        restyle(passage, random)
        example = passage.example()
        assert not set("{}[]<>^@|&~") & set(example.text + "".join(fact.slot + fact.value for fact in example.facts))
        true += set(example.character_tags) == {Tag.SUPPORTED}
    assert 200 < true < 400


@pytest.mark.parametrize(
    ("record", "text", "expected"),
    [
        ("name[Aromi], type[pub]", "Aromi is a pub.", "ok"),
        (
            "name[Aromi], type[pub], town[Ely]",
            "Aromi is a pub and has a big pool.",
            "missing: town[Ely]; added: big pool",
        ),
        ("name[Aromi], price[£30]", "Aromi costs €30.", "wrong: €30 (the unit)"),
        ("name[Aromi], price[30]", "Aromi costs €30.", "unverified: €30 (the record gives no unit)"),
        ("name[Aromi]", " ", "missing: name[Aromi]"),
    ],
)
def test_verdicts(model, record, text, expected):
    [verdict] = beamwright.check([record], [text])
    assert (str(verdict), verdict.faithful) == (expected, expected == "ok")
    assert all(text[span.start : span.end] == span.text for span in verdict.unsupported)


@pytest.mark.parametrize(
    ("record", "text", "faulty"),
    [
        ("name[Aromi], price[30]", "Aromi ist kein Restaurant und kostet 30.", False),
        ("name[Aromi], price[30]", "Aromi est un restaurant qui coûte 35.", True),
        ("name[明湖居], town[厦门]", "明湖居是厦门的一家餐厅。", False),
        ("inform_no_match(type[pub])", "It is a pub.", False),
    ],
)
def test_what_the_model_cannot_read_is_never_faithful(model, record, text, faulty):
    [verdict] = beamwright.check([record], [text])
    assert (verdict.faithful, verdict.faulty, model.lengths) == (False, faulty, [])


def test_long_texts_and_records_are_read_whole(model):
    record = Record((Fact("name", "Aromi"), *(Fact("town", town) for town in TOWNS[:99])))
    whole = " ".join(f"Aromi is in {town}." for town in TOWNS[:99])
    spoiled = whole.replace(TOWNS[70], TOWNS[99]) + " It has a pool."
    verdicts = beamwright.check([record] * 3, [whole, spoiled, whole.replace(".", " and")])
    assert list(map(str, verdicts)) == ["ok", f"missing: town[{TOWNS[70]}]; added: {TOWNS[99]}, pool", "ok"]
    assert max(model.lengths) <= PART_TOKENS
    long_value = Record((Fact("town", " , ".join(TOWNS[:90])), Fact("name", "Aromi")))
    [verdict] = beamwright.check([long_value], [f"Aromi is in {TOWNS[0]} and {TOWNS[89]}."])
    assert not verdict.unsupported and verdict.having("missing") == [long_value.facts[0]]


def test_without_its_model_the_default_checker_warns_and_the_named_one_refuses(monkeypatch):
    def unreachable():
        raise InputError("no hub")

    monkeypatch.setattr(module, "_bundled", unreachable)
    monkeypatch.setattr(EntailmentChecker, "_own_model", OWN_MODEL)
    with pytest.warns(UserWarning, match="unverified: no hub"):
        [verdict] = EntailmentChecker(Schema()).check([as_row("name[Aromi]").record], ["Aromi is."])
    assert not verdict.faithful and not verdict.faulty
    with pytest.raises(InputError, match="no hub"):
        beamwright.check(["name[Aromi]"], ["Aromi is."])


def test_cleaning_cuts_inventions_and_drops_what_it_cannot_mend(model):
    record = as_row("name[Aromi], type[pub]").record
    texts = [
        "Aromi is a pub, and has a pool. It is big.",
        "Aromi is a big pub.",
        "Aromi is.",
        "It has a pool. Aromi is a pub",
    ]
    kept = cleaned([(record, text) for text in texts], EntailmentChecker(Schema(), model=model))
    assert [text for _, text in kept] == ["Aromi is a pub.", "Aromi is.", "Aromi is a pub"]


def test_training_learns_from_the_cleaned_texts(model):
    rows = [{"town": town, "secret": "pool", "text": f"It is in {town}, and has a pool."} for town in TOWNS[:20]]
    generator = beamwright.train(rows, ignore=["secret"], checker="entailment")
    assert generator.generate([{"town": "Ely"}])[0].text == "It is in Ely."


@pytest.fixture
def table(tmp_path):
    rows = [
        "Aromi,pub,,Aromi is a pub.",
        "Aromi,pub,Ely,Aromi is a pub.",
        "Aromi,,,Aromi has a <script>.",
        "Aromi,,,Aromi ist nicht das Haus.",
    ]
    (tmp_path / "in.csv").write_text("\n".join(["name,type,town,text", *rows]))
    return tmp_path / "in.csv"


def test_the_command_lists_faulty_and_unverified_texts(model, command, table):
    status, out, error = command("check", table, "--checker", "entailment")
    assert (status, error) == (1, "1 of 4 texts are faithful; 1 could not be verified\n")
    assert re.findall(r": (missing|added|unverified):", out) == ["missing", "added", "unverified"]
    assert command("check", table, "--checker", "entailment", "--allow-missing")[2].startswith("2 of 4")
    assert "use --checker entailment" in command("check", table)[2]


def test_spans_in_json_can_be_checked_again(model, command, table):
    output = table.with_name("out.jsonl")
    command("check", table, "--checker", "entailment", "-o", output)
    spans = [json.loads(line)["unsupported"] for line in output.read_text().splitlines()]
    assert spans[:3] == [[], [], [{"start": 12, "end": 20, "text": "<script>", "kind": "added"}]]
    assert command("check", output, "--checker", "entailment", "--ignore", "checked_text")[2].startswith("1 of 4")


def test_the_page_has_the_worst_first(model, command, table):
    command("check", table, "--checker", "entailment", "-o", table.with_name("out.html"))
    page = table.with_name("out.html").read_text()
    assert re.findall(r'<p class="note"><b class="(\w+)"', page) == ["false", "incomplete", "unverified", "faithful"]
    assert '<mark class="added">&lt;script&gt;</mark>' in page and "<script" not in page and "town[Ely]" in page


@pytest.mark.parametrize(("doubt", "faithful"), [(0.01, True), (0.2, False)])
def test_a_small_doubt_leaves_only_a_models_own_text_unverified(doubt, faithful):
    record, text = as_row("name[Aromi], type[pub]").record, "Aromi is a pub."
    [anyones], [own] = (
        EntailmentChecker(Schema(), model=Doubting(doubt), own_texts=own_texts).check([record], [text])
        for own_texts in (False, True)
    )
    assert anyones.faithful and own.faithful == faithful and not own.faulty


@pytest.mark.parametrize(
    ("text", "doubt", "faithful"),
    [("Aromi is in Ely.", 0.2, True), ("Aromi is in town.", 0.2, False), ("Aromi is in town.", 0.01, True)],
)
def test_a_name_that_leaves_no_trace_takes_a_sure_model(text, doubt, faithful):
    [verdict] = EntailmentChecker(Schema(), model=Doubting(doubt)).check([as_row("Aromi | town | Ély").record], [text])
    assert verdict.faithful == faithful and not verdict.faulty


def test_training_has_the_gradient_of_a_plain_layer():
    torch.manual_seed(0)
    weight, bias, wanted = torch.randn(128, 64) / 8, torch.randn(128), torch.randn(2, 5, 128)
    x = torch.randn(2, 5, 64, requires_grad=True)
    layer = LowRank("dense", weight, bias)
    torch.nn.init.normal_(layer.up, std=0.1)
    ours, plain = layer(x), torch.nn.functional.linear(x, weight + layer.up @ layer.down, bias)
    assert torch.allclose(ours, plain, atol=0.1)
    found, exact = (torch.autograd.grad(y, (x, layer.up, layer.down), wanted) for y in (ours, plain))
    assert all((one - other).norm() < 0.03 * other.norm() for one, other in zip(found, exact, strict=True))


@pytest.mark.parametrize("seed", range(10))
def test_a_name_that_the_text_replaces_makes_its_facts_wrong(seed):
    claim = Claim("leader", "Ann Lee", "Norland")
    pieces = [
        Piece("Norland", "subject"),
        Piece(" is led by ", "wording", (claim,)),
        Piece("Ann Lee", "value", (claim,)),
    ]
    assert Spoiler(Random(seed), [])._misname(Passage([claim], pieces), claim)
    [changed] = [piece for piece in pieces[::2] if piece.text not in ("Norland", "Ann Lee")]
    assert changed.tag == claim.fact_tag == Tag.WRONG
