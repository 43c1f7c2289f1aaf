"""Whether a text is in the one language that the tagger reads."""

from functools import cache
from typing import Any

import regex

from beamwright.errors import import_extra
from beamwright.records import Record

MARGIN = 12.0  # in log-probability. A few English words look like many languages, so another must lead by this much.


@cache
def _identifier() -> Any:
    langid = import_extra("py3langid.langid", "hf")
    return langid.LanguageIdentifier.from_model_file(langid.MODEL_FILE)


def is_english(record: Record, text: str) -> bool:
    """Names may be of any language, so the words of the record's values do not count. Others count once."""
    given = set(regex.findall(r"\w+", " ".join(f"{f.subject} {f.value}" for f in record.facts).lower()))
    own = dict.fromkeys(word for word in regex.findall(r"[\p{L}\p{M}]+", text.lower()) if word not in given)
    scores = dict(_identifier().rank(f" {' '.join(own)} "))
    return max(scores.values()) - scores["en"] < MARGIN
