"""The mention network's training examples, with help for facts without a value: 'no information on the price'.

Such facts are few, and a text says one by naming its slot. Left to itself, training settles on the words that they
all share, so it is shown the likely word, and more texts are made by swapping one slot's word for another's.
"""

import random
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from beamwright.checking.learned.mentions import MentionFinder
from beamwright.search import Floats
from beamwright.text.alignment import Aligned
from beamwright.text.schema import NON_VALUES
from beamwright.text.tokens import END, is_placeholder

TELLING = 0.4  # the least that makes a cue, and what a word gains by being part of the slot's name
SWAPS = 4  # new texts for each that has cues


class Heard(NamedTuple):
    tokens: list[int]
    labels: list[int]
    context: list[int]
    cues: list[tuple[int, int]]  # (position, label)
    slots: set[str]  # all of the record's, the copied ones too


def telling_words(finder: MentionFinder, examples: Sequence[Aligned]) -> Floats:
    """[words, slots]: how far a word raises the chance that its text's record has the slot, with any value."""
    together, texts = np.zeros((len(finder.words), len(finder.slot_ids))), np.zeros((len(finder.words), 1))
    for example in examples:
        ids = list({END, *finder.words.encode(token for token in example.template() if not is_placeholder(token))})
        slots = list({finder.slot_ids[item.slot] for item in example.frame.items if item.slot in finder.slot_ids})
        together[np.ix_(np.array(ids), np.array(slots, int))] += 1
        texts[ids] += 1
    usual = together[END] / texts[END]
    named = [[len(word) > 2 and word in slot for slot in finder.slot_ids] for word in finder.words.entries]
    return (together - texts * usual) / (texts + 5) / (1.01 - usual) + TELLING * np.array(named)


def find_cues(finder: MentionFinder, telling: Floats, tokens: list[int], labels: list[int]) -> list[tuple[int, int]]:
    valueless = (label for label in labels if finder.labels.labels[label][1] in NON_VALUES)
    strengths = ((telling[tokens, finder.label_slots[label]], label) for label in dict.fromkeys(valueless))
    return [(int(strength.argmax()), label) for strength, label in strengths if strength.max() > TELLING]


def with_slots_swapped(finder: MentionFinder, examples: Sequence[Heard], generator: random.Random) -> list[Heard]:
    """New examples, at most as many as there are."""
    labels, cued = finder.labels.labels, [example for example in examples if example.cues]
    words = defaultdict[str, list[tuple[int, int]]](list)  # value -> (label, the word that named its slot)
    for example in cued:
        for position, label in example.cues:
            words[labels[label][1]].append((label, example.tokens[position]))
    swapped = []
    for example in (cued * SWAPS)[: len(examples)]:
        tokens, own, slots, cues = list(example.tokens), list(example.labels), set(example.slots), dict(example.cues)
        for position, label in cues.items():
            other, word = generator.choice(words[labels[label][1]])
            if labels[other][0] not in slots:
                tokens[position], own[own.index(label)], cues[position] = word, other, other
                slots.add(labels[other][0])
        swapped.append(Heard(tokens, own, example.context, list(cues.items()), slots))
    return swapped
