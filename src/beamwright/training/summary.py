"""What a training learned, in plain words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from beamwright.generator.generator import Generator
from beamwright.text.learning import Pair
from beamwright.text.schema import ENTITY
from beamwright.training.data import MOST_VALID_RECORDS
from beamwright.training.wording.learning import Wording

MOST_CONDITIONS, MOST_EXAMPLES = 12, 5
FEW_TEXTS = 30
MEANINGS = {
    "copied": "Copied word for word",
    "mixed": "Paraphrased, with new values copied",
    "paraphrased": "Paraphrased, known values only",
    "banded": "Paraphrased by bands",
    "unspoken": "Never spoken",
}


def summary(generator: Generator, wording: Wording, pairs: Sequence[Pair], valid_pairs: Sequence[Pair]) -> str:
    slots = [slot for slot in generator.voice.schema.slots.values() if slot.name != ENTITY]
    lines = [f"Trained on {len(pairs):,} text{'s' * (len(pairs) != 1)}."]
    for use, meaning in MEANINGS.items():
        if names := [slot.name for slot in slots if slot.use == use]:
            uncovered = " (no example covers them)" * (use == "unspoken" and len(pairs) < FEW_TEXTS)
            lines.append(f"{meaning}{uncovered}: {', '.join(names)}")
    if wording.twins:
        lines.append(
            "Some wording fits two columns equally, so neither is spoken: choose one with --slots or --ignore."
        )
    if wording.schema.closed:
        lines += [*_conditions(wording), *_unsupported(wording)]
    records = list(dict.fromkeys(record for record, _ in valid_pairs or pairs))[:MOST_VALID_RECORDS]
    results = generator.generate(records, effort="fast")
    ways = Counter(result.way if result.faithful else "marked" for result in results)
    lines.append(
        f"Of {len(records)} {'validation' if valid_pairs else 'training'} records, "
        f"{ways['search'] / len(records):.1%} passed the fact check at once; {ways['wider']} needed a wider search, "
        f"{ways['split']} a split and {ways['plain']} plain facts, and {ways['marked']} are marked."
    )
    return "\n".join(lines)


def _conditions(wording: Wording) -> Iterator[str]:
    """The commonest phrases under each condition."""
    schema, counts = wording.schema, wording.support.corpus.word_counts
    phrases = [("not " * bool(cue.denied) + " ".join(cue.words), cue.when) for cue in wording.lexicon.cues]
    cued = {word for cue in wording.lexicon.cues for word in cue.words}
    rules = [
        (key, rule.when) for key, rule in wording.lexicon.rules.items() if rule.sure and rule.when[0].test != "given"
    ]
    phrases += sorted(
        (one for one in rules if one[0].isalpha() and one[0] not in cued), key=lambda one: -counts[one[0]]
    )
    phrases += [one for one in rules if one[1][0].other and one[0].count(" ") == 1]
    grouped: dict[str, list[str]] = {}
    for words, when in phrases:
        grouped.setdefault(schema.describe(when), []).append(f'"{words.removeprefix("⟨ ")}"')
    for condition, own in list(grouped.items())[:MOST_CONDITIONS]:
        yield f"Only if {condition}: {', '.join(own[:3])}"
    if len(grouped) > MOST_CONDITIONS:
        yield f"... and wording for {len(grouped) - MOST_CONDITIONS} more conditions."


def _unsupported(wording: Wording) -> Iterator[str]:
    support, runs, total = wording.support, Counter[tuple[str, ...]](), 0
    for example in support.corpus.examples[:2000]:
        states = wording.schema.states(example.aligned.frame.record)
        for sentence in example.sentences:
            words = support.wording(sentence, states)
            total += sum(word.key[-1].isalnum() or bool(word.column) for word in words)
            found = groupby(
                words, lambda word: word.unsupported and not (wording.varied and word.key in wording.lexicon.words)
            )
            runs.update(tuple(word.text.lower() for word in run) for unsupported, run in found if unsupported)
    if share := sum(len(run) * count for run, count in runs.items()) / max(total, 1):
        commonest = sorted(runs, key=lambda run: -runs[run] * min(len(run), 2))[:MOST_EXAMPLES]
        examples = ", ".join(f'"{wording.spec.surface.space.join(run)}"' for run in commonest)
        yield f"No column supports {share:.1%} of the words, such as {examples}."
        yield "They are left out: add a column to have them said."
