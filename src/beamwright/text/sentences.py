"""Where the sentences of an English text end."""

from itertools import pairwise

import regex

from beamwright.text.tokens import Span

# A full stop after an initial or a title ('J.', 'Dr.'), or before a small letter, ends nothing.
_END = regex.compile(r"(?<!\b\p{Lu}\p{Ll}?)[.!?][\"')]?(?=\s+[^\p{Ll}\s])|\S(?=[^\S\n]*\n)")


def sentence_spans(text: str) -> list[Span]:
    """They cover the text, and each begins with the space before it."""
    return list(pairwise(sorted({0, *(found.end() for found in _END.finditer(text)), len(text)})))
