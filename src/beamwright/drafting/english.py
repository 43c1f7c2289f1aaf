"""The little English grammar that drafting needs."""

from collections.abc import Sequence

import lemminflect as lexicon

from beamwright.text.grammar import Grammar


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


ARTICLES = frozenset({"a", "an", "the"})
PREPOSITIONS = frozenset({"of", "in", "on", "at", "to", "from", "for", "by", "with", "per", "after", "near", "as"})
_AUXILIARIES = frozenset({"is", "was", "are", "were", "can", "could"})
# (verb, past tense) -> its forms for "it" and for "they", where the lexicon would offer several.
_IRREGULAR = {
    ("is", False): ("is", "are"),
    ("is", True): ("was", "were"),
    ("are", False): ("are", "are"),
    ("are", True): ("were", "were"),
    ("was", False): ("was", "were"),
    ("was", True): ("was", "were"),
}


def lemmas(word: str, part: str | None = None) -> set[str]:
    """The dictionary forms of a word, as a NOUN, VERB or ADJ if `part` says so. An unknown word has none."""
    return {lemma for found in lexicon.getAllLemmas(word.lower(), part).values() for lemma in found}


def is_english(word: str) -> bool:
    return bool(lemmas(word)) or word.lower() in ARTICLES | PREPOSITIONS


def is_plural(word: str) -> bool:
    nouns, has_ending = lemmas(word, "NOUN"), word.endswith("s") and not word.endswith(("ss", "us", "is"))
    if not nouns:
        return has_ending
    return bool(nouns - {word.lower()}) and (has_ending or word.lower() not in nouns)


def is_countable(word: str) -> bool:
    """'Kettle', but not 'water', 'kettles' or 'red'."""
    word = word.lower()
    return word in lemmas(word, "NOUN") and not lemmas(word, "ADJ") and word not in lexicon.getInflection(word, "NNS")


def has_no_plural(word: str) -> bool:
    """'Traffic', which takes no 'a'."""
    return lexicon.getInflection(word, "NNS", inflect_oov=False) == (word,)


def singular(word: str) -> str:
    return min(lemmas(word, "NOUN") - {word}, default=word.removesuffix("s")) if is_plural(word) else word


def is_verb_form(word: str, tag: str) -> bool:
    """`tag` is VBZ (weighs), VBD (wrote) or VBN (written)."""
    return any(word.lower() in lexicon.getInflection(verb, tag) for verb in lemmas(word, "VERB"))


def is_participle(word: str) -> bool:
    """'Built' and 'founded', but not 'cost' or 'set', which are more often nouns."""
    return is_verb_form(word, "VBN") and word.lower() not in lemmas(word, "VERB")


def head_word(words: Sequence[str]) -> str:
    """The noun that a phrase is about: 'days' in 'working days per week'."""
    end = next((at for at, word in enumerate(words) if at and word in PREPOSITIONS), len(words))
    return words[end - 2 if end > 1 and is_participle(words[end - 1]) else end - 1]


def conjugated(verb: str, plural: bool, past: bool) -> str:
    """A verb as said of 'it', such as 'weighs' or 'does not', for 'they' or in the past. A past verb stays past."""
    first, *others = verb.split()
    if (first, past) in _IRREGULAR:
        first = _IRREGULAR[first, past][plural]
    elif is_verb_form(first, "VBZ") and (plural or past):
        first = lexicon.getInflection(_infinitive(first), "VBD")[0] if past else _infinitive(first)
    return " ".join([first, *others])


def negated(verb: str) -> str:
    if verb in _AUXILIARIES:
        return "cannot" if verb == "can" else f"{verb} not"
    return f"{'does' if is_verb_form(verb, 'VBZ') else 'did'} not {_infinitive(verb)}"


def is_finite_verb(word: str) -> bool:
    return word in _AUXILIARIES or is_verb_form(word, "VBZ") or is_verb_form(word, "VBD")


def with_article(noun: str) -> str:
    return Grammar("en").fill(("a ", "<noun>", ""), {"<noun>": noun})


def listed(parts: Sequence[str], conjunction: str = "and") -> str:
    """'A, B and C', with a last comma too where the parts have an 'and' or a comma of their own."""
    *others, last = parts
    comma = "," if any(" and " in part or "," in part for part in parts) else ""
    return f"{', '.join(others)}{comma} {conjunction} {last}" if others else last


def _infinitive(verb: str) -> str:
    return lexicon.getAllLemmas(verb, "VERB")["VERB"][0]
