"""The real model and its training data. These download the base, so they run only with BEAMWRIGHT_DATA."""

from itertools import islice
from random import Random

import pytest
import torch
import transformers

import beamwright
from beamwright import Fact
from beamwright.checking.entailment import model, network
from beamwright.checking.entailment.encoding import Tag, encode, pad
from beamwright.training.entailment.inventing import invented
from beamwright.training.entailment.passages import Claim, Passage, Piece
from beamwright.training.entailment.spoiling import Spoiler, negated

TRAIN = "origin[Ashby], destination[Elmton], direct[yes]"
HOME = "type[house], bedrooms[3], amenities[garden], amenities[garage]"
CASES = [
    ("name[Aromi], eatType[pub], near[Zizzi]", "Aromi is a pub near Zizzi.", True),
    ("name[Aromi], eatType[pub]", "Aromi is not a pub.", False),
    ("name[Aromi], near[Zizzi]", "Aromi is far from Zizzi.", False),
    ("name[Aromi], priceRange[more than £30]", "At Aromi, meals cost less than £30.", False),
    ("name[Aromi], food[non vegetarian]", "Aromi serves vegetarian food.", False),
    ("name[Aromi], eatType[pub], area[city centre]", "Aromi is a city-centre pub.", True),
    (TRAIN, "There is a direct train from Ashby to Elmton.", True),
    (TRAIN, "There is a direct train from Elmton to Ashby.", False),
    (TRAIN, "It runs from Ashby to Elmton. It isn't a direct train.", False),
    (f"{TRAIN}, fare_gbp[40]", "A ticket to Elmton from Ashby costs £40. It is a direct train.", True),
    ("name[Garton], balance[-$40]", "The balance at Garton is -$40.", True),
    (HOME, "This house has three bedrooms. It comes with a garden and a garage.", True),
    (HOME, "This house has 3 bedrooms. It comes with a garden, a garage and a pool.", False),
    (HOME, "This house has 3 bedrooms. It comes with a garden but no garage.", False),
    ("name[Aromi], kids[no]", "Aromi welcomes children, no doubt.", False),
    ("name[Aromi], kids[no]", "Aromi does not welcome children.", True),
    ("name[𓀀𓀁], type[pub]", "𓀀𓀁 is a pub.", True),
    ("name[𓀀𓀁], type[pub]", "𓀂𓀃 is a pub.", False),
    ("name[𓀀], type[pub]", "𓀂 is a pub.", False),
    ("Ada Quill | teacher | Bo Lund", "Ada Quill was taught by Bo Lund.", True),
    ("Ada Quill | teacher | Bo Lund", "Ada Quill taught Bo Lund.", False),
]


def test_meaning_decides(data):
    records, texts, _ = zip(*CASES, strict=True)
    verdicts = beamwright.check(records, texts)
    assert [text for (_, text, true), verdict in zip(CASES, verdicts, strict=True) if verdict.faithful != true] == []
    assert beamwright.check(records[3:5], texts[3:5]) == verdicts[3:5]


def test_the_network_is_the_base_model(data):
    def plain(name, weight, bias):
        layer = torch.nn.Linear(1, 1)
        layer.weight.data, layer.bias.data = weight, bias
        return layer

    row = encode(model.bundled().tokenizer, [Fact("name", "Aromi")], "Aromi is a pub by the river. " * 20)
    base = transformers.AutoModelForSequenceClassification.from_pretrained(network.BASE, revision=network.REVISION)
    with torch.no_grad():
        ours, _ = network.Tagger(network.base_file("model.safetensors"), plain)(pad([row], multiple=8))
        assert torch.allclose(ours[0, 0], base(torch.tensor([row.tokens])).logits[0], atol=1e-3)


def test_the_adapter_is_small():
    assert model.ADAPTER.stat().st_size < 10_000_000


@pytest.mark.parametrize("wording", ["is in ", "has a pool", "passes through ", "played for "])
def test_predicates_can_be_denied(wording):
    denial = negated(wording, Random(0))
    assert denial != wording and negated(denial, Random(0)) is None


def test_a_dropped_fact_leaves_the_rest_of_its_list_true():
    oats, rice = Claim("has", "oats"), Claim("has", "rice")
    pieces = [Piece("has ", "wording", (oats, rice)), Piece("oats", "value", (oats,)), Piece("rice", "value", (rice,))]
    passage = Passage([oats, rice], pieces)
    assert Spoiler(Random(0), [])._drop(passage, rice)
    assert (passage.example().facts, [piece.tag for piece in pieces]) == (
        [Fact("has", "oats")],
        [Tag.SUPPORTED, Tag.SUPPORTED, Tag.ABSENT],
    )


def test_invented_examples_are_whole_and_of_both_kinds():
    random, true = Random(0), 0
    for passage in islice(iter(lambda: invented(random), None), 300):
        Spoiler(random, ["colour"]).spoil(passage)
        example = passage.example()
        assert not set("{}<^@|") & set(example.text) and example.facts
        true += set(example.character_tags) == {Tag.SUPPORTED}
    assert 60 < true < 180
