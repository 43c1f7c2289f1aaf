"""A ranker that needs no training: required phrases are covered, and nothing is repeated."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from beamwright.checking.values import missing, repetitions


def covering(required: Collection[str] | Mapping[Any, Collection[str]] | Callable[[Any], Collection[str]] = ()) -> Any:
    """A ranker of a prompt and a text: -1 for each missing phrase, and -0.5 for each repetition.

    The phrases are the same for all prompts, or a mapping or a function gives each prompt's.
    """

    def score(prompt: Any, text: str) -> float:
        wanted = (
            required(prompt) if callable(required) else required[prompt] if isinstance(required, Mapping) else required
        )
        wanted = [wanted] if isinstance(wanted, str) else wanted
        return -len(missing(text, wanted)) - 0.5 * repetitions(text, wanted)

    return score
