"""Which encoding a text has that does not say so."""

import codecs
import re

from beamwright.errors import InputError

_WESTERN = "cp1252"
# What Excel saves as plain "CSV", by the language of Windows.
_WINDOWS = (_WESTERN, *"cp1250 cp1251 cp1253 cp1254 cp1255 cp1256 cp1257 cp932 cp949 gb18030 big5hkscs".split())  # noqa: SIM905
# On a few words chardet's first guess is often wrong, so it needs some confidence and a lead over any other reading.
# Western text needs less of both: its only sign may be a £. benchmarks/code_pages.py measures the outcome.
_LEAST_CONFIDENCE, _LEAD = 0.01, 2
_LEAST_WESTERN_CONFIDENCE, _WESTERN_WEIGHT = 0.0005, 2
_CELL = re.compile(rb'[^,;"\t\r\n]+')


def known_encoding(name: str) -> str:
    try:
        io_name = codecs.lookup(name).name
        "".encode(io_name)  # Codecs such as base64 are not for text.
    except (LookupError, ValueError):
        raise InputError(f"there is no encoding '{name}': name one such as utf-8, cp1252 or shift_jis") from None
    return io_name


def code_page(sample: bytes) -> str:
    """The Windows code page of text that is not UTF-8. Raises InputError where the sample leaves doubt."""
    import chardet

    # Numbers and English column names would drown the few telling words.
    words = b" ".join(cell for cell in _CELL.findall(sample) if not cell.isascii()) + b"\n"
    guesses = chardet.detect_all(words, ignore_threshold=True, include_encodings=_WINDOWS, no_match_encoding=None)
    readings: dict[str, tuple[float, str]] = {}  # By text, as several code pages may give the same.
    for guess in guesses:
        name, confidence = codecs.lookup(guess["encoding"] or "ascii").name, guess["confidence"]
        if confidence >= (_LEAST_WESTERN_CONFIDENCE if name == _WESTERN else _LEAST_CONFIDENCE):
            text, score = words.decode(name, "replace"), confidence * (_WESTERN_WEIGHT if name == _WESTERN else 1)
            readings[text] = max(readings.get(text, (0, "")), (score, name))
    ranked = sorted(readings.items(), key=lambda reading: reading[1], reverse=True)[:2]
    scores = [score for _, (score, _) in ranked]
    if len(ranked) == 1 or (ranked and scores[0] >= _LEAD * scores[1]):
        return ranked[0][1][1]
    hints = " or ".join(f"{name} ({text[:30].strip()!r})" for text, (_, name) in ranked) or "cp1252, cp1251 or cp932"
    raise InputError(f"this is not UTF-8, and its encoding is unclear: name it with --encoding, such as {hints}")
