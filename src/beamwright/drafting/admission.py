"""Which of a writer's sentences may enter a phrasebook: those that say the header again, and nothing more.

A small writer and a small checker both err, so truth rests on neither. Each word must come from the header or be
neutral, and no verb may turn the relation round: a manager does not make a row one that manages.
"""

from collections.abc import Sequence

import regex

from beamwright.drafting.clauses import PLACES, Clause, attribute
from beamwright.drafting.columns import Column
from beamwright.drafting.english import (
    ARTICLES,
    PREPOSITIONS,
    has_no_plural,
    head_word,
    is_finite_verb,
    is_participle,
    is_plural,
    is_verb_form,
    lemmas,
    word_set,
)

VALUE = "{}"

_NEUTRAL = ARTICLES | {"is", "are", "was", "has", "gets", "of", "in", "on", "at"}
_LINKS = ("is", "are", "was")
# A value shows that it is one of these, so a sentence need not say so.
_EVIDENT = {"year": {"year", "date"}, "date": {"date"}, "flag": {"flag"}}
_KIN = {"born": "birth", "died": "death", "published": "publication", "registered": "registration"}
_STATES = word_set("rated ranked seeded aged priced valued numbered sized graded rounded weighted adjusted")
_AMOUNTS = word_set("sales earnings savings emissions exports imports charges costs assets wages fees taxes profits")
_SENTENCE = regex.compile(
    r"(?:Its (?P<attribute>[^{}]+?) (?P<verb>is|are|was)|It (?P<verb>\w+))(?: (?P<rest>[-\w {}]+))?\.?"
)


def admit(column: Column, sentence: str) -> Clause | None:
    """The sentence as a clause, if it is safe. It holds VALUE, or for a yes/no column states the answer yes."""
    spellings = {word.lower(): word for word in column.words}
    sentence = regex.sub(r"(?<= )[-\w]+", lambda word: spellings.get(word[0].lower(), word[0]), sentence)
    parts = _SENTENCE.fullmatch(sentence)
    if not parts or not is_finite_verb(parts["verb"]) or sentence.count(VALUE) != (column.kind != "flag"):
        return None
    words = sentence.removesuffix(".").replace(" belongs to the ", " is in the ").split()[1:]
    if not _restates(column, words):
        return None
    name, rest = parts["attribute"] or "", parts["rest"] or ""
    if column.kind == "flag":
        return None if name or not _answers(column, words) else Clause((column,), parts["verb"], rest, answer=True)
    if not (_is_attribute(column, name, rest) if name else _BINDS[column.kind](column, words)):
        return None
    if name and rest == VALUE and len(name.split()) == len(column.words):
        return attribute(column)
    return Clause((column,), parts["verb"], rest.replace(VALUE, column.placeholder), name)


def _restates(column: Column, words: Sequence[str]) -> bool:
    """All the header's words are said, once, and no others but neutral ones."""
    optional = _EVIDENT.get(column.kind, set()) | _NEUTRAL
    said = [word for word in words if word != VALUE and word not in _NEUTRAL]
    if not all(any(_related(word, own) for own in column.words) or _is_agents_by(column, word) for word in said):
        return False
    counts = {own: sum(_related(word, own) for word in said) for own in column.words}
    return all(count == 1 or (own in optional and not count) for own, count in counts.items())


def _related(word: str, own: str) -> bool:
    """The same word, or a verb made of the header's noun: 'directed' of 'director', but not 'marked' of 'market'."""
    if word.lower() == own.lower() or _KIN.get(word) == own or lemmas(word, "VERB") & lemmas(own, "VERB"):
        return True
    stems = (verb.rstrip("ey") for verb in lemmas(word, "VERB") if not lemmas(word, "NOUN"))
    return any(regex.fullmatch(rf"{regex.escape(stem)}(?:i?er|or|y|ure|al|(?:at)?ion)", own) for stem in stems)


def _is_agents_by(column: Column, word: str) -> bool:
    return word == "by" and len(column.words) == 1 and column.label.endswith(("er", "or"))


def _is_attribute(column: Column, name: str, rest: str) -> bool:
    bare = [word for word in name.split() if word not in ARTICLES]
    values = (VALUE, f"in {VALUE}", f"on {VALUE}") if column.kind in ("year", "date") else (VALUE,)
    return (
        bare == list(column.words) and rest in values and not is_participle(bare[-1]) and bare[-1] not in PREPOSITIONS
    )


def _answers(column: Column, words: Sequence[str]) -> bool:
    """The header's own verb stays: `has_children` is not 'is a child'. Only 'pets allowed' becomes 'allows pets'."""
    first = column.words[0]
    if first in ("is", "has", "was"):
        return words[0] == first
    if first in PREPOSITIONS:  # `at_risk` is not 'is a risk'.
        return list(words[1:]) == list(column.words) and words[0] in _LINKS
    if words[0] == "has" and is_participle(words[-1]):  # 'It has oak aged'
        return False
    return words[0] in ("is", "has", "was", *column.words) or is_participle(column.words[-1])


def _binds_text(column: Column, words: Sequence[str]) -> bool:
    """'Is in the {} sector' and 'was directed by {}', but not 'is the capital of {}' or 'directed {}'."""
    said, label = " ".join(words), regex.escape(column.label)
    if column.label in PLACES:  # A wine is not in its region.
        return False
    if column.words[-1] in PREPOSITIONS:
        return bool(regex.fullmatch(rf"(?:is |was )?{label} {{}}", said))
    if _is_agents_by(column, "by") and len(words) == 4 and words[2:] == ["by", VALUE]:
        return words[0] in _LINKS and is_verb_form(words[1], "VBN")
    return bool(regex.fullmatch(rf"(?:is (?:in|on|of) the|is on|has an?) {{}} {label}|is (?:in|on) {label} {{}}", said))


def _binds_number(column: Column, words: Sequence[str]) -> bool:
    said, label = " ".join(words), " (?:of |the )?".join(map(regex.escape, column.words))
    head = head_word(column.words)
    if is_participle(head):  # 'Has won {}', but not 'has rated {}'
        return said == f"has {column.label} {VALUE}" and head not in _STATES
    counted = (is_plural(head) or column.words[0] == "years") and head not in _AMOUNTS and not column.has_unit
    shapes = [
        (not is_plural(head) and not has_no_plural(head), rf"has an? {label} of {{}}"),
        (is_plural(head) and not counted, rf"has {label} of {{}}"),
        (counted, rf"(?:has|gets) {{}} {label}"),
        (counted and len(column.words) > 1, rf"has a {regex.escape(column.words[0])} of {{}} [\w ]+"),
        (counted and is_participle(column.words[-1]), r"has \w+ {} [\w ]+"),
        (column.has_unit, rf"has {{}} of {label}"),
        (not column.has_unit, rf"is (?:in|on) {label} {{}}"),
    ]
    return any(fits and regex.fullmatch(shape, said) for fits, shape in shapes)


def _binds_time(column: Column, words: Sequence[str]) -> bool:
    """'Was founded in {}', 'expires on {}'."""
    preposition = "in" if column.kind == "year" else "on"
    if len(words) < 3 or list(words[-2:]) != [preposition, VALUE]:
        return False
    verb = words[-3]
    has_happened = column.is_past or verb in column.words  # A renewal date may be still to come.
    return is_verb_form(verb, "VBZ") or (has_happened and (is_finite_verb(verb) or is_participle(verb)))


_BINDS = {"text": _binds_text, "number": _binds_number, "year": _binds_time, "date": _binds_time}
