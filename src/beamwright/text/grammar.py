"""Putting values into wording, so that the words around each agree: 'an oven', '1 window', '-$40', "d'Angers"."""

import unicodedata
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from typing import Any, Literal, NamedTuple

import regex

from beamwright.text.languages import Language, language
from beamwright.text.spelling import NUMBER_WORDS, ordinal_suffix
from beamwright.text.tokens import SENTENCE_ENDS, UNSPACED

Template = tuple[str, ...]
"""Wording and placeholders by turns, with wording (perhaps empty) first and last."""
Side = Literal["before", "after"]

# Capitals are read letter by letter (an RFID, an EV) unless they make a syllable (a SIM, a NATO).
_INITIALS = regex.compile(
    r"(?!(?:[B-DF-HJ-NP-TV-Z]|S[CHKMNPTW]|[BCFGP][LR])[AEIOU][A-Z]|[AEIO][A-Z]{4})\p{Lu}+(?!\p{Ll})|\p{L}(?!\p{L})"
)
_SPELLED_OUT = frozenset({"LED", "SUV", "HOA", "SEO", "REI", "MIT", "MOT", "FAQ", "SOS", "FAA", "NEC", "SEC", "ROI"})
_VOWEL_SOUND = regex.compile(
    r"""(?ix) 8 | 1[18](?:,?\d{3})*(?!,?\d) | h(?:our|eir|onest|ono)
    | (?!eu|ewe|one\b|once|u[^aeioun][aeiou]|uni(?![nmd])|u[ks])[aeiouàáâäéèêíóöü]"""
)
_CURRENCY_BEFORE = regex.compile(r"(?:\b\p{Lu}{1,2})?\p{Sc} ?$")
_CURRENCY_AFTER = regex.compile(r"^\s?\p{Sc}")
_SIGN, _SIGN_OR_CODE = regex.compile(r"\p{Sc}"), regex.compile(r"\p{Sc}|\b[A-Z]{3}\b")
_OWN_UNIT = regex.compile(r"[-−+]?\d[\d.,]*\s?([^\d\s.,:/–-][^\d]{0,11}\d?)")
_WORD_EDGE = regex.compile(rf"(?V1)[[\p{{L}}\p{{M}}\d]--[{UNSPACED}]]{{2}}")
_VOWELS = frozenset("aeiouœæαεηιουωаеиоуэ")


def _vowel_sound(value: str, code: str) -> str:
    if code != "en":
        return "vowel" if unicodedata.normalize("NFD", value[:1].lower())[:1] in _VOWELS else "consonant"
    if value.partition(" ")[0].partition("-")[0] in _SPELLED_OUT or _INITIALS.match(value):
        return "vowel" if value[0].upper() in "AEFHILMNORSX" else "consonant"
    return "vowel" if _VOWEL_SOUND.match(value) else "consonant"


def _whole(value: str) -> int | None:
    digits = value.removeprefix("-")
    if digits.isdecimal() and len(digits) < 18:
        return int(digits)
    return NUMBER_WORDS.index(value) if value in NUMBER_WORDS else None


@cache
def locale(code: str) -> Any:
    from babel import Locale  # It is slow to import.

    return Locale(code or "en")


def _plural(value: str, code: str) -> str:
    return "other" if (number := _whole(value)) is None else locale(code).plural_form(number)


def _ordinal(value: str, code: str) -> str:
    return "" if (number := _whole(value)) is None else locale(code).ordinal_form(number)


def _ending(value: str, code: str) -> str:
    last = value[-1]
    if "가" <= last <= "힣":
        return {0: "vowel", 8: "l"}.get((ord(last) - ord("가")) % 28, "consonant")  # by the syllable's last sound
    if code == "ko" and last.isdecimal():
        return "vowel" if last in "2459" else "l" if last in "178" else "consonant"
    return "possessive" if value.endswith(("'s", "’s", "s'", "s’")) else "s" if last in "sS" else "other"


def _harmony(value: str, code: str) -> str:
    last = regex.search(r"(?r)[aıoueiöüä]", value.lower())
    return f"{'back' if last and last[0] in 'aıou' else 'front'} {'hard' if value[-1] in 'çfhkpsşt' else 'soft'}"


TRAITS: dict[str, Callable[[str, str], str]] = {
    "plural": _plural,
    "ordinal": _ordinal,
    "first sound": _vowel_sound,
    "ending": _ending,
    "harmony": _harmony,
    "value": lambda value, _: value.casefold(),
}
"""What neighbouring words may depend on: each sorts a value, in a language, into a class."""


@dataclass
class Form:
    """Words beside a value that change with it. Each is given with the space, if any, that parts it from the value."""

    side: Side
    trait: str
    usual: str
    variants: dict[str, str]  # by the trait's class
    placeholder: str = ""  # "" for any

    def chosen(self, value: str, code: str) -> str:
        words = self.variants.get(TRAITS[self.trait](value, code), self.usual)
        # An article that goes by the value still follows the language's own rule: "l'", 'an'.
        rules = BUILT_IN.get(code, ()) if self.trait == "value" else ()
        return next(
            (rule.chosen(value, code) for rule in rules if (rule.side, rule.usual) == (self.side, words)), words
        )

    @cached_property
    def spellings(self) -> list[str]:
        """The longest first."""
        return sorted({self.usual, *self.variants.values()} - {""}, key=lambda words: (-len(words), words))


def _elided(word: str) -> Form:
    return Form("before", "first sound", f"{word} ", {"vowel": f"{word[:-1]}'"})


def _particle(closed: str, open_: str) -> Form:
    return Form("after", "ending", open_, {"consonant": closed, "l": open_ if open_ == "로" else closed})


BUILT_IN: dict[str, list[Form]] = {
    "en": [
        Form("before", "first sound", "a ", {"vowel": "an "}),
        Form("after", "ending", "'s", {"s": "'", "possessive": ""}),
        Form("after", "ending", "’s", {"s": "’", "possessive": ""}),
        Form("after", "ordinal", "th", {kind: ordinal_suffix(n) for n, kind in enumerate(("one", "two", "few"), 1)}),
    ],
    "fr": [_elided(word) for word in ("de", "le", "la", "que")],
    "ko": [_particle(*pair) for pair in (("은", "는"), ("이", "가"), ("을", "를"), ("과", "와"), ("으로", "로"))],
}


def english_plurals(before: str, placeholder: str, after: str) -> list[Form]:
    """The singular of a regular noun after a number, and of 'are' beside it. In 'Route 1 runs' the number is a name."""
    english = language("en")
    label = regex.search(r"(\p{L}+) $", before)
    noun = regex.match(r"( \p{Ll}+)??( \p{Ll}+[^\Wsui]s)\b( are\b)?", after)
    if not noun or not all(english.is_content(word) for word in f"{noun[1] or ''}{noun[2]}".split()):
        return []
    if label and english.is_content(label[1].lower()) and noun[2].strip()[:4] not in placeholder:
        if not label[1].endswith(("s", "ed")):
            return []
    one = regex.sub(r"(?<=[^aeiou])ies$", "y", noun[2])
    one = (noun[1] or "") + regex.sub(r"(?<=ch|sh|x|ss)es$|s$", "", one) + " is" * bool(noun[3])
    forms = [Form("after", "plural", noun[0], {"one": one}, placeholder)]
    return forms + [Form("before", "plural", "are ", {"one": "is "}, placeholder)] * before.endswith(" are ")


class Fitted(NamedTuple):
    before: str
    value: str
    after: str


@dataclass
class Grammar:
    language: str = ""
    forms: list[Form] = field(default_factory=list)  # learned ones, which come before the language's own
    units: dict[str, list[str]] = field(default_factory=dict)  # placeholder -> units after it, each with its space
    keeps_case: set[str] = field(default_factory=set)  # placeholders that get no capital at the start of a sentence

    @property
    def known(self) -> Language:
        return language(self.language)

    def fill(self, template: Template, fillers: Mapping[str, str]) -> str:
        fitted = [one for _, one in self.fitted(template, fillers)]
        return "".join([one.before + one.value for one in fitted]) + (fitted[-1].after if fitted else template[0])

    def fitted(self, template: Template, fillers: Mapping[str, str]) -> list[tuple[Gap, Fitted]]:
        """Each value in its gap. What is left of the wording after one value stands before the next."""
        found, before = [], template[0]
        for at in range(1, len(template), 2):
            opens = template[at - 1].rstrip("\"'”») \n")[-1:] in SENTENCE_ENDS or (at == 1 and not template[0])
            gap = self.gap(before, template[at], template[at + 1], opens)
            found.append((gap, gap.fit(fillers.get(template[at], template[at]))))
            before = found[-1][1].after
        return found

    @cached_property
    def gap(self) -> Callable[[str, str, str, bool], Gap]:
        """The Gap of a placeholder between two stretches of wording, which may open a sentence."""
        return lru_cache(maxsize=1 << 13)(lambda *place: Gap(self, *place))

    def forms_at(self, placeholder: str, side: Side) -> list[Form]:
        forms = (*self.forms, *BUILT_IN.get(self.language, ()))
        return [form for form in forms if form.side == side and form.placeholder in ("", placeholder)]

    def absorbed(self, placeholder: str, value: str) -> Iterator[tuple[str, str]]:
        """Wording before and after a value that `fill` would leave out, because the value holds it already."""
        words = value.split()
        if _SIGN.search(value):
            yield from ((unit, "") if unit[0] != " " else ("", unit) for unit in self.units.get(placeholder, ()))
        elif _OWN_UNIT.fullmatch(value):
            yield from (("", unit) for unit in self.units.get(placeholder, ()))
        if len(words) > 1:
            if not _OWN_UNIT.fullmatch(value):
                yield "", f" {words[-1]}"
            if words[0].lower() in self.known.articles:
                yield f"{words[0].lower()} ", ""
        if _ending(value, self.language) == "possessive":
            yield "", "'s"


class Gap:
    """A placeholder in its wording. What does not depend on the value is worked out once."""

    def __init__(self, grammar: Grammar, before: str, placeholder: str, after: str, opens: bool) -> None:
        self.before, self.placeholder, self.after, self.language = before, placeholder, after, grammar.known
        self.capital = opens and placeholder not in grammar.keeps_case
        self.left = _standing(grammar.forms_at(placeholder, "before"), before, "before")
        self.right = _standing(grammar.forms_at(placeholder, "after"), after, "after")
        self.currency = _CURRENCY_BEFORE.search(before)
        units = sorted(grammar.units.get(placeholder, ()), key=len, reverse=True)
        self.unit = next((unit for unit in units if _touches(after, unit, "after")), "")
        article, noun = regex.search(r"(\w+) $", before), regex.match(r" (\w+)", after)
        self.article = article if article and article[1].lower() in self.language.articles else None
        self.noun = noun[0].lower() if noun and self.language.is_content(noun[1].lower()) else ""
        self.fit = lru_cache(maxsize=64)(self._fit)  # Most columns have few values.

    @cached_property
    def kind(self) -> Hashable:
        """Two values that one gap treats alike are treated alike by all gaps of its kind."""
        forms = [own and (id(own[0]), own[1]) for own in (self.left, self.right)]
        article, signs = self.article and self.article[1].lower(), bool(_CURRENCY_AFTER.match(self.after))
        return *forms, article, bool(self.currency), signs, self.unit, self.noun, self.capital

    @cached_property
    def leaves(self) -> tuple[str, str]:
        """Tests for `re`, at a value's start and its end. If it passes them, `fit` changes nothing.

        This holds for a plain number, and for a value that starts with a letter and has no currency sign or last stop.
        """
        start = "(?!)" if self.left or self.right else r"(?=\d)" if self.currency else "(?=[A-Z0-9])" * self.capital
        start += f"(?!(?i:{self.article[1]}) )" if self.article else ""
        return start, f"(?<!(?i:{self.noun}))" if self.noun else ""

    def _fit(self, value: str) -> Fitted:
        before, after = self._left(value), self._right(value)
        if self.currency and value[0] in "-−" and before is self.before:
            before, value = before[: self.currency.start()], value[0] + self.currency[0] + value[1:]
        if self.capital and value.islower():
            value = value[0].upper() + value[1:]
        return Fitted(before, value, after)

    def _left(self, value: str) -> str:
        before = self.before
        if self.currency and _SIGN_OR_CODE.search(value):
            return before[: self.currency.start()]
        if self.article and " " in value and value.partition(" ")[0].lower() == self.article[1].lower():
            return before[: self.article.start()]  # 'the The Mill'
        if self.left:
            form, size = self.left
            chosen = form.chosen(value, self.language.code)
            return before[:-size] + cased_like(chosen, before[-size:])
        return before

    def _right(self, value: str) -> str:
        after = self.after
        if self.unit and (_OWN_UNIT.fullmatch(value) or _SIGN.match(value)):
            after = after[len(self.unit) :]
        elif (sign := _CURRENCY_AFTER.match(after)) and _SIGN.search(value):
            after = after[sign.end() :]
        elif self.noun and value.lower().endswith(self.noun):  # 'Fast food food'
            after = after[len(self.noun) :]
        elif self.right:
            form, size = self.right
            after = cased_like(form.chosen(value, self.language.code), after[:size]) + after[size:]
        return after[1:] if after[:1] == "." and value[-1] in SENTENCE_ENDS else after


def cased_like(wording: str, replaced: str) -> str:
    """Forms are kept in lower case. Each word gets a capital if the one in its place had one."""
    capitals = iter([word[:1].isupper() for word in replaced.split(" ")])
    return " ".join(word[:1].upper() + word[1:] if next(capitals, False) else word for word in wording.split(" "))


def _standing(forms: Sequence[Form], wording: str, side: Side) -> tuple[Form, int] | None:
    """The form that stands beside the value, and its length. A lone apostrophe may be a closing quote."""
    found = [
        (form, len(words))
        for form in forms
        for words in ([form.usual] if form.trait == "plural" else form.spellings)  # 'a 3 bedroom house' is right.
        if words not in "'’" and _touches(wording.lower(), words.lower(), side)
    ]
    return max(found, key=lambda pair: pair[1], default=None)


def _touches(wording: str, words: str, side: Side) -> bool:
    """Whether these whole words are the ones beside the value."""
    if side == "after":
        return wording.startswith(words) and not _WORD_EDGE.match(wording[len(words) - 1 :])
    return wording.endswith(words) and not _WORD_EDGE.fullmatch(wording[-len(words) - 1 :][:2] * (wording != words))
