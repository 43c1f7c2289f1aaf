"""Which encoding a text has that does not say so."""

import codecs
import re

from beamwright.errors import InputError

# What Excel saves as plain "CSV", by the language of Windows, and the confidence that a guess of it needs.
# On a few words chardet's first guess is often wrong. Western text needs least, as its only sign may be a £.
# benchmarks/code_pages.py measures the outcome of these numbers.
_LEAST_CONFIDENCE = {"cp1252": 0.0005, "cp1251": 0.01, "cp932": 0.01} | dict.fromkeys(
    ["cp1250", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp949", "gb18030", "big5hkscs"], 0.04
)
_WEIGHT = {"cp1252": 2}
_RIVAL_CONFIDENCE, _LEAD = 0.01, 2  # The first guess must be this far ahead of any other reading this good.
_UNCLEAR = "this is not UTF-8, and its encoding is unclear: name it with --encoding, such as"
_CELL = re.compile(rb'[^,;"\t\r\n]+')


def known_encoding(name: str) -> str:
    try:
        codec = codecs.lookup(name).name
        "".encode(codec)  # Codecs such as base64 are not for text.
    except LookupError, ValueError:
        raise InputError(f"there is no encoding '{name}': name one such as utf-8, cp1252 or shift_jis") from None
    return codec


def code_page(sample: bytes) -> str:
    """The Windows code page of text that is not UTF-8. Raises InputError where the sample leaves doubt."""
    import chardet

    # Numbers and English column names would drown the few telling words.
    words = b" ".join(cell for cell in _CELL.findall(sample) if not cell.isascii()) + b"\n"
    guesses = chardet.detect_all(
        words, ignore_threshold=True, include_encodings=_LEAST_CONFIDENCE, no_match_encoding=None, compat_names=False
    )
    confidence = {codecs.lookup(guess["encoding"]).name: guess["confidence"] for guess in guesses if guess["encoding"]}
    score = {name: confidence[name] * _WEIGHT.get(name, 1) for name in confidence}
    reading = {name: words.decode(name, "replace").strip() for name in confidence}
    best = max(score, key=score.__getitem__, default=None)
    if best is None or confidence[best] < _LEAST_CONFIDENCE[best]:
        raise InputError(f"{_UNCLEAR} cp1252 (Western), cp1251 (Cyrillic) or cp932 (Japanese)")
    for name in confidence:
        if (
            reading[name] != reading[best]
            and score[name] * _LEAD > score[best]
            and confidence[name] >= _RIVAL_CONFIDENCE
        ):
            raise InputError(f"{_UNCLEAR} {best} ({reading[best][:30]!r}) or {name} ({reading[name][:30]!r})")
    return best
