"""Learning how the words beside a value change with it, which units follow it, and how lists are joined."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from os.path import commonprefix

import numpy as np
import regex

from beamwright.text.alignment import LIST_MARKS, Aligned
from beamwright.text.grammar import TRAITS, Fitted, Form, Grammar, Side, english_plurals
from beamwright.text.languages import Language, language
from beamwright.text.patterns import Pattern, pattern_text
from beamwright.text.schema import Listing, Schema, placeholder_for, value_key
from beamwright.text.spelling import NUMBER_WORDS
from beamwright.text.tokens import UNSPACED, Span, Words, fold
from beamwright.training.wording.evidence import gain

LONGEST_FORM, SHORT_WORD, SURE = 3, 3, 6.0  # words; letters; nats
MOST_USES = 3000
_LETTERS = rf"[[\p{{L}}\p{{M}}]--[{UNSPACED}]]+"
_NEIGHBOURS: dict[Side, list[regex.Pattern]] = {
    "before": [regex.compile(rf"(?V1r)\b(?:{_LETTERS} ){{{n}}}{_LETTERS}['’ ]$") for n in range(LONGEST_FORM - 1)],
    "after": [regex.compile(rf"(?V1)^['’ ]?{_LETTERS}(?: {_LETTERS}){{{n}}}\b") for n in range(LONGEST_FORM)],
}
_UNIT = regex.compile(
    rf"(?V1)^(?:[{UNSPACED}]| ?[%°\p{{Sc}}]\p{{L}}?\b| ?[%°\p{{Sc}}]| ?{_LETTERS}(?:/\p{{L}}+|[²³])?)"
)
_LONG_UNITS = regex.compile(
    r"(kilo|milli|centi|mega|giga)?(watt|gram|met(re|er)|lit(re|er)|byte|volt)s?|(mile|inche?|pound|euro|dollar|degree"
    r"|hour|minute|second|day|week|month|year|ounce|knot|calorie|tonne)s?|feet|kcal|percent|thousand|[mb]illion|\w+/\w+"
)
_NUMBER = regex.compile(r"[-−]?\d[\d\s.,']*")
_IRREGULAR = [{"is", "are"}, {"was", "were"}, {"has", "have"}, {"person", "people"}, {"foot", "feet"}, {"est", "sont"}]


def uses(aligned: Iterable[Aligned]) -> dict[str, list[Fitted]]:
    """Each placeholder's values, with the wording on either side."""
    found: defaultdict[str, list[Fitted]] = defaultdict(list)
    for example in aligned:
        text = example.delexicalised()
        parts = Pattern(pattern_text(text.words, text.spaced)).template
        for at in range(1, len(parts), 2):
            if len(found[parts[at]]) < MOST_USES:
                found[parts[at]].append(Fitted(parts[at - 1], example.frame.fillers[parts[at]], parts[at + 1]))
    return found


def learn_grammar(schema: Schema, aligned: Sequence[Aligned]) -> Grammar:
    grammar = Grammar(schema.grammar.language, keeps_case={placeholder_for(schema.anchor)} if schema.anchor else set())
    for name, own in uses(aligned).items() if schema.closed else ():
        openings = [one.value for one in own if not one.before]
        if openings and not any(value[0].isupper() for value in openings):
            grammar.keeps_case.add(name)
        numbers = sum(bool(_NUMBER.fullmatch(one.value)) or one.value in NUMBER_WORDS for one in own)
        if is_number := 2 * numbers > len(own):
            grammar.units[name] = _units(own, grammar.known)
        forms = [form for side in _NEIGHBOURS for form in _forms(name, side, own, grammar.known, is_number)]
        if is_number and grammar.language in ("en", "fr"):
            plurals = english_plurals if grammar.language == "en" else _french_plurals
            learned = {words for form in forms for words in form.spellings}
            places = dict.fromkeys((one.before, one.after) for one in own)
            regular = {form.usual: form for before, after in places for form in plurals(before, name, after)}
            forms += [form for usual, form in regular.items() if usual not in learned]
        grammar.forms += forms
    return grammar


def _french_plurals(before: str, name: str, after: str) -> list[Form]:
    noun = regex.match(r" \p{Ll}{2,}[^\Wiaosu]s\b", after)
    is_noun = noun and language("fr").is_content(noun[0].strip())
    return [Form("after", "plural", noun[0], {"one": noun[0][:-1]}, name)] if noun and is_noun else []


def _units(own: Sequence[Fitted], language: Language) -> list[str]:
    units = Counter(sign[0] for one in own if (sign := regex.search(r"\p{Sc}$", one.before)))
    for unit in (found[0] for one in own if (found := _UNIT.match(one.after))):
        word = unit.strip().lower()
        if (
            unit[0] != " "
            or _LONG_UNITS.fullmatch(word)
            or (len(word) <= SHORT_WORD and word not in language.small_words)
        ):
            units[unit] += 1
    return [unit for unit, count in units.most_common(6) if count >= 0.02 * len(own)]


def _forms(name: str, side: Side, own: Sequence[Fitted], language: Language, is_number: bool) -> Iterator[Form]:
    """Neighbours that are alike, and that never meet the same class of value, are forms of one."""
    traits = ["plural", "ordinal", "first sound"] if is_number else ["first sound", "ending", "harmony", "value"]
    classes = {trait: [TRAITS[trait](one.value, language.code) for one in own] for trait in traits}
    for pattern in _NEIGHBOURS[side]:
        beside = [found[0].lower() if (found := pattern.search(getattr(one, side))) else "" for one in own]
        places: defaultdict[str, list[int]] = defaultdict(list)
        for at, words in enumerate(beside):
            places[words].append(at)
        left = [words for words, _ in Counter(filter(None, beside)).most_common(40)]
        while left:
            usual = left.pop(0)
            for trait in traits:
                met = {words: Counter(classes[trait][at] for at in places[words]) for words in (usual, *left)}
                others = [one for one in left if _alternate(usual, one, met, side, trait, language)]
                if others:
                    variants = {kind: words for words in others[::-1] for kind in met[words] if kind not in met[usual]}
                    yield Form(side, trait, usual, variants, name)
                    left = [words for words in left if words not in others]
                    break


def _alternate(
    usual: str, other: str, met: Mapping[str, Counter[str]], side: Side, trait: str, language: Language
) -> bool:
    ours, theirs = (regex.findall(r"\p{L}+", words) for words in (usual, other))
    shared = sum(min(met[usual][kind], count) for kind, count in met[other].items())
    outermost = 0 if side == "before" else -1
    if shared > 0.05 * met[other].total() or ours[outermost] == theirs[outermost]:
        return False
    if trait == "plural" and all(map(_same_word, ours, theirs, strict=False)):
        return True
    kinds = list(met[usual] | met[other])
    counts, totals = (
        np.array([sum(met[w][kind] for w in among) for kind in kinds]) for among in ([other], [usual, other])
    )
    evidence = float(gain(counts, totals))
    if trait == "value":  # An article goes by the noun's gender.
        return language.articles.issuperset(map(fold, ours + theirs)) and evidence > SURE + 0.7 * len(kinds)
    short = len(ours) == 1 and max(len(ours[0]), len(theirs[0])) <= SHORT_WORD + (usual[0] != " " and side == "after")
    fits = side == "before" and usual[0] == other[0] if trait == "first sound" else " " not in usual + other
    return short and (fits or trait == "plural") and evidence > SURE and language.negators.isdisjoint(ours + theirs)


def _same_word(one: str, other: str) -> bool:
    stem = len(commonprefix([fold(one), fold(other)]))
    return one == other or {one, other} in _IRREGULAR or (stem >= 3 and stem >= max(len(one), len(other)) - 3)


def learn_listing(key: str, schema: Schema, aligned: Sequence[Aligned]) -> Listing | None:
    """None if texts say the column's several values apart, as when they compare two things."""
    language = schema.grammar.known
    joints: defaultdict[str, Counter[str]] = defaultdict(Counter)
    articles: defaultdict[str, Counter[str]] = defaultdict(Counter)
    together = Counter[bool]()
    for example in aligned:
        items = [item for item in example.frame.items if item.slot == key and item.placeholder]
        if len(items) < 2 or any(item.placeholder not in example.spans for item in items):
            continue
        mentions = sorted((example.spans[item.placeholder][0], value_key(item.fact.value)) for item in items)
        gaps = [(first[1], second[0]) for (first, _), (second, _) in pairwise(mentions)]
        words = [fold(word) for start, end in gaps for word in example.text.words[start:end]]
        is_list = all(
            w in LIST_MARKS or w in language.small_words or (not language.articles and len(w) < 5) for w in words
        )
        together[is_list := is_list and language.verbs.isdisjoint(words) and len(words) <= 4 * len(gaps)] += 1
        for at, ((start, end), (_, value)) in enumerate(zip(gaps, mentions[1:], strict=True)) if is_list else ():
            cut = next((on for on in range(start, end) if fold(example.text.words[on]) in language.articles), end)
            place = "pair" if len(gaps) == 1 else "last" if at == len(gaps) - 1 else "between"
            joints[place][_between(example.text, (start, cut))] += 1
            article = _between(example.text, (cut, end)).lstrip() if cut < end else ""
            articles[value]["a " if article == "an " else article] += 1
    if together and (
        together[False] > 0.2 * together.total() or (len(schema.acts) > 1 and " or " in joints.get("pair", ()))
    ):
        return None
    if key == schema.anchor:
        return None
    usual = Listing.usual(language.code)
    learned = {place: counts.most_common(1)[0][0] for place, counts in joints.items()}
    pair = learned.get("pair", learned.get("last", usual.pair))
    by_value = {value: counts.most_common(1)[0][0] for value, counts in articles.items()}
    commonest = Counter(by_value.values()).most_common(1)[0][0] if by_value else ""
    by_value = {value: article for value, article in by_value.items() if article != commonest}
    by_value |= {"": commonest} if commonest or by_value else {}
    return Listing(learned.get("between", usual.between), learned.get("last", pair), pair, by_value)


def _between(text: Words, span: Span) -> str:
    """These words, with the spaces before and after them."""
    words = "".join(" " * text.spaced[at] + text.words[at] for at in range(*span))
    return words + " " * text.spaced[span[1]]
