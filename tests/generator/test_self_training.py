"""The last stages of training, and the sample that a very large table is cut down to."""

import random

import pytest
import torch

from beamwright import Generator, Record
from beamwright.fitting import Run
from beamwright.records import as_row
from beamwright.training import self_training, validation
from beamwright.training.wording import sampling

VALUES = {"food": ["French", "Indian"], "area": ["riverside", "city centre"], "familyFriendly": ["yes", "no"]}


def records(count):
    generator = random.Random(0)
    slots = (generator.sample(sorted(VALUES), 2) for _ in range(count))
    return [
        as_row(
            {"name": f"Place {at}", "eatType": "pub", **{slot: generator.choice(VALUES[slot]) for slot in some}}
        ).record
        for at, some in enumerate(slots)
    ]


@pytest.mark.parametrize(("before", "after", "kept"), [(50, 51, True), (50, 49, False)])
def test_self_training_is_kept_only_if_validation_gains(monkeypatch, before, after, kept):
    generator, pairs, scores = Generator.load(), [(record, "A text.") for record in records(30)], iter([before, after])
    monkeypatch.setattr(validation, "FEWEST_RECORDS", 10)
    monkeypatch.setattr(validation, "evaluate", lambda *_: {"bleu": next(scores)})
    weights = generator.voice.network.out.weight.clone()
    self_training.self_train(generator, generator.voice, pairs, validation.Validation(pairs), Run())
    assert torch.equal(weights, generator.voice.network.out.weight) != kept
    (result,) = generator.generate(["name[Aromi], eatType[pub], area[Old Town]"])
    assert result.way == "search" and "Old Town" in result.text


def test_rows_with_nothing_to_say_are_not_trained_on(monkeypatch):
    pairs, seen = [(record, "A text.") for record in records(12)], []
    monkeypatch.setattr(validation, "FEWEST_RECORDS", 10)
    monkeypatch.setattr(self_training, "fit", lambda _, __, ___, examples, *rest: seen.extend(examples(None)))
    self_training.self_train(
        (generator := Generator.load()),
        generator.voice,
        [*pairs, (Record(()), "A text.")],
        validation.Validation(pairs),
        Run(),
    )
    assert seen and all(tokens for _, tokens in seen)


def test_a_few_validation_records_decide_nothing(bundled, monkeypatch):
    pairs, trained = [(record, "A text.") for record in records(30)], []
    monkeypatch.setattr(self_training, "fit", lambda *_: trained.append(True))
    self_training.self_train(bundled, bundled.voice, pairs, validation.Validation(pairs), Run())
    assert not trained


@pytest.mark.parametrize(("count", "gain", "consensus"), [(12, 1, "learned"), (12, -1, 0), (5, 1, 0)])
def test_consensus_is_on_only_where_validation_allows(monkeypatch, count, gain, consensus):
    generator, scores = Generator.load(), iter([50 + gain, 50])
    monkeypatch.setattr(validation, "FEWEST_RECORDS", 10)
    monkeypatch.setattr(validation, "evaluate", lambda *_: {"bleu": next(scores)})
    generator.defaults = validation.Validation([(record, "A text.") for record in records(count)]).defaults(generator)
    assert generator.options().consensus == generator.options(effort="best").consensus == consensus
    assert generator.options(consensus="learned").consensus == "learned"


def test_a_sample_of_too_many_texts_keeps_the_rare_ones(bundled, monkeypatch):
    monkeypatch.setattr(sampling, "ENOUGH", 0.03)
    rare = [(as_row(f"name[A{number}], priceRange[high]").record, "") for number in range(3)]
    sample = sampling.sample(bundled.voice.schema, [*((record, "") for record in records(2000)), *rare], 100)
    assert len(sample) == 100 and set(rare) <= set(sample)
