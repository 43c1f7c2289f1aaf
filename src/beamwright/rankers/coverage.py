"""Rankers that need no training: phrases are covered, and nothing is repeated."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from beamwright.checking.values import repetitions
from beamwright.text.mentions import find

PromptPhrases = Collection[str] | Mapping[Any, Collection[str]] | Callable[[Any], Collection[str]]
"""Phrases that are the same for all prompts, or a mapping or a function that gives each prompt's."""


def phrases_for(phrases: PromptPhrases, prompt: Any) -> Collection[str]:
    own = phrases(prompt) if callable(phrases) else phrases[prompt] if isinstance(phrases, Mapping) else phrases
    return [own] if isinstance(own, str) else own


def unrepetitive(phrases: PromptPhrases = ()) -> Callable[[Any, str], float]:
    """A ranker of a prompt and a text: -0.5 for each repetition. Each of the phrases counts as one word."""
    return lambda prompt, text: -0.5 * repetitions(text, phrases_for(phrases, prompt))


def covering(required: PromptPhrases = ()) -> Callable[[Any, str], float]:
    """A ranker of a prompt and a text: -1 for each missing phrase, and -0.5 for each repetition."""
    repeating = unrepetitive(required)

    def score(prompt: Any, text: str) -> float:
        return repeating(prompt, text) - sum(not find(text, phrase) for phrase in phrases_for(required, prompt))

    return score
