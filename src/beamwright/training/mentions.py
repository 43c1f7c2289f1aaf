"""Training the network that finds values said in the texts' own words."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from beamwright.checking.learned.mentions import Labels, MentionFinder
from beamwright.checking.learned.network import MentionNetworkWithPrior
from beamwright.fitting import Run, Schedule, fit
from beamwright.layers import padded
from beamwright.text.alignment import Aligned
from beamwright.text.schema import ENTITY, FLAGS, NON_VALUES, Schema
from beamwright.text.tokens import END, Vocabulary, to_tokens
from beamwright.training.valueless import Heard, find_cues, telling_words, with_slots_swapped

SURE = 4.0  # the most that a yes or a no must lead by, as a logit


def _signatures(schema: Schema, examples: Sequence[Aligned]) -> dict[str, str]:
    """For a slot said only in the texts' own words, a word that nearly all its texts have, and nearly no others."""
    texts = [(set(example.template()), {item.slot for item in example.frame.items}) for example in examples]
    anywhere, signatures = Counter(word for words, _ in texts for word in words), {}
    for key in (key for key, slot in schema.slots.items() if slot.use == "paraphrased"):
        own = [words for words, slots in texts if key in slots]
        for word, count in sorted(
            Counter(word for words in own for word in words).items(), key=lambda pair: pair[::-1]
        ):
            if (
                word.isalpha()
                and len(own) < 0.8 * len(texts)
                and count >= max(10, 0.9 * len(own), 0.9 * anywhere[word])
            ):
                signatures[key] = word
    return signatures


def train_finder(
    schema: Schema, words: Vocabulary, examples: Sequence[Aligned], valid: Sequence[Aligned], run: Run
) -> MentionFinder | None:
    """None if every value is copied. Values that prove to need no words are noted in the schema."""
    slots = ((key, slot) for key, slot in schema.slots.items() if key != ENTITY)
    if not (labels := [(key, value) for key, slot in slots for value in sorted(slot.worded | slot.familiar)]):
        return None
    torch.manual_seed(run.seed)
    finder = MentionFinder(Labels(words.entries, labels, signatures=_signatures(schema, examples[:10_000])))
    acts, telling = Vocabulary(["", *schema.acts]), telling_words(finder, examples[:10_000])

    def heard(example: Aligned, in_words: float, generator: random.Random) -> Heard:
        """The model copies a familiar value, but other texts say it, or a wrong one, in words: show both ways."""
        items = example.frame.items
        worded = [item for item in items if not item.placeholder or (item.value and generator.random() < in_words)]
        copied = example.frame.fillers.keys() - {item.placeholder for item in worded}
        tokens = [*words.encode(to_tokens(example.words(copied))), END]
        labels = [finder.label_ids[key] for item in worded if (key := (item.slot, item.value)) in finder.label_ids]
        context = [*acts.encode([example.frame.act]), *(len(acts) + at for at in words.encode(sorted(copied)))]
        return Heard(tokens, labels, context, find_cues(finder, telling, tokens, labels), {i.slot for i in items})

    def loss(batch: list[Heard]) -> Tensor:
        labels = np.zeros((len(batch), len(finder.label_slots)), np.float32)
        for row, example in zip(labels, batch, strict=True):
            row[example.labels] = 1
        tokens = padded([example.tokens for example in batch], run.device, -1)
        context = padded([example.context for example in batch], run.device)
        cues = [(row, at, int(finder.label_slots[label])) for row, one in enumerate(batch) for at, label in one.cues]
        return network.loss(tokens, torch.from_numpy(labels).to(run.device), context, cues)

    generator, small = random.Random(run.seed), len(examples) < 2000
    variants = [[heard(example, share, generator) for example in examples] for share in (0.3, 0.9)]
    choices = [*zip(*variants, strict=True), *zip(with_slots_swapped(finder, variants[0], generator))]
    network = MentionNetworkWithPrior(finder.network, len(acts) + len(words), word_dropout=0.1 if small else 0.02)
    epochs = min(60, max(1, round(min(250_000, 2000 * len(examples) ** 0.45) / len(examples))))
    fit(
        "checker",
        network,
        loss,
        lambda generator: [generator.choice(pair) for pair in choices],
        [heard(example, 0.5, generator) for example in valid if not small],  # A few examples pick an epoch by chance.
        Schedule(
            epochs, 16 if small else 64, 4e-3, weight_decay=float(np.clip(200 / len(examples), 0.1, 0.7)), bf16=True
        ),
        run,
        length=lambda example: len(example.tokens),
    )
    finder.network.half().float()  # as it will be stored
    _compare_values(finder, variants[0][:20_000])
    _mark_implied(schema, finder, examples[:3000])
    return finder


def _compare_values(finder: MentionFinder, examples: Sequence[Heard]) -> None:
    """Two values are alike if texts often say the one for the other. Yes and no never are, however noisy the texts.

    They must instead lead by half as much as they usually do in training, which is little if its texts are noisy.
    """
    labels = finder.labels.labels
    heard_for = np.zeros((len(labels), len(labels)))  # [value in the record, value heard]
    leads = defaultdict[int, list[float]](list)
    for start in range(0, len(examples), 1024):
        chunk = examples[start : start + 1024]
        texts, _, logits = finder.logits(padded([example.tokens for example in chunk], fill=-1).numpy())
        mentions = {(text, int(row.argmax())): row for text, row in zip(texts.tolist(), logits, strict=True)}
        for (text, heard), rivals in mentions.items():
            own = [label for label in chunk[text].labels if labels[label][0] == labels[heard][0]]
            heard_for[own, heard] += len(own) == 1
            if own == [heard] and labels[heard][1] in FLAGS:
                leads[heard].append(rivals[heard] - np.delete(rivals, heard).max(initial=-np.inf))
    finder.labels.margins = {label: round(min(SURE, float(np.median(found)) / 2), 2) for label, found in leads.items()}
    often = heard_for >= np.maximum(20, 0.08 * heard_for.sum(1, keepdims=True))
    for one, other in np.argwhere(often | often.T).tolist():
        if one != other and {labels[one][1], labels[other][1]}.isdisjoint([*FLAGS, *NON_VALUES]):
            finder.labels.alike.append((one, other))


def _mark_implied(schema: Schema, finder: MentionFinder, examples: Sequence[Aligned]) -> None:
    """A value that all records of an act share (type[laptop]) gives the network nothing to tell apart."""
    given, acts = defaultdict[tuple[str, str], Counter[str]](Counter), Counter[str]()
    missed = Counter[tuple[str, str]]()
    frames = [example.frame for example in examples]
    for frame, mentions in zip(
        frames, finder.mentions(frames, [one.template() for one in examples], False), strict=True
    ):
        acts[frame.act] += 1
        for item in (item for item in frame.items if not item.placeholder):
            given[item.slot, item.value][frame.act] += 1
            missed[item.slot, item.value] += all(mention.column != item.slot for mention in mentions)
    for label in finder.labels.labels:
        count = given[label].total()
        if count and count >= 0.9 * sum(acts[act] for act in given[label]) and missed[label] > 0.2 * count:
            schema.slots[label[0]].silent.add(label[1])
