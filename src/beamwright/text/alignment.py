"""A text laid against its record: where each value is said, and the text with placeholders in those places."""

from collections.abc import Container
from typing import NamedTuple

import regex

from beamwright.text.mentions import Phrase, Searchable, Span, Wanted, locate, phrase, substitute
from beamwright.text.schema import FLAGS, NON_VALUES, Frame, Schema, placeholder_for, placeholder_kind
from beamwright.text.tokens import Words, split, to_tokens


class Aligned(NamedTuple):
    frame: Frame
    text: Words
    spans: dict[str, list[Span]]  # placeholder -> the spans of words that say its value

    def words(self, placeholders: Container[str]) -> Words:
        """The text, with these placeholders in place of their values."""
        chosen = {span: name for name, spans in self.spans.items() if name in placeholders for span in spans}
        return substitute(self.text, chosen)

    def template(self) -> list[str]:
        """The text's tokens as a model would write them."""
        known = {item.predicate for item in self.frame.items if item.slot}
        return to_tokens(self.words(self.frame.fillers.keys() - known))


def align(schema: Schema, frame: Frame, text: str | Words) -> Aligned:
    """Worded values are looked for too, under their slot's placeholder: training sometimes swaps them for it."""
    values = dict(frame.fillers)
    for item in frame.items:
        if not (item.placeholder or item.subject or item.value in FLAGS or item.value in NON_VALUES):
            values.setdefault(placeholder_for(item.slot), item.fact.value)
    wanted = [Wanted(placeholder_kind(name)[1:-1], spellings(schema, name, value)) for name, value in values.items()]

    def fit(slot: str, around: list[str]) -> float:
        known = schema.slots.get(slot)
        return known.copy_rate / 100 + sum(known.neighbours.get(word, 0.0) for word in around) if known else 0.0

    words = split(text) if isinstance(text, str) else text
    searchable = Searchable(words, [value.spellings[0] for value in wanted])
    found = locate(searchable, wanted, fit, schema.everyday.issuperset)
    spans = {name: [searchable.in_words(span) for span in at] for name, at in zip(values, found, strict=True) if at}
    return Aligned(frame, searchable.text, spans)


def spellings(schema: Schema, placeholder: str, value: str) -> tuple[Phrase, ...]:
    whole = phrase(value)
    shorter = [whole[1:]] if len(whole) > 1 and whole[0] in schema.articles else []
    if placeholder_kind(placeholder) == "<entity>":
        # Texts write 'A.F.C.' without stops, '17.3 metres' with other units, and cut 'Abilene, Texas' (but no list).
        shorter += [phrase(regex.sub(marks, "", value)) for marks in (r"(?<=\p{L})\.", ",", r"(?<=\p{L})[.,]")]
        shorter += [whole[:1] if regex.fullmatch(r"[\d.]+ \p{Ll}\w+", value) else whole]
        shorter += [] if regex.search(r", \p{Ll}", value) else [phrase(value.split(", ")[0])]
    return tuple(dict.fromkeys([whole, *shorter]))
