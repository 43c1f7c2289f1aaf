"""The slot-error ranker of over-generation and reranking (Wen et al., 2015)."""

from collections.abc import Callable, Sequence

import numpy as np

from beamwright.metrics.slot_errors import SlotKeywords
from beamwright.records import slot_key
from beamwright.search import Floats, Pools, Ranker, judging_once
from beamwright.text.schema import placeholder_kind
from beamwright.text.tokens import GLUE, is_placeholder, join


def keyword_template(tokens: Sequence[str], keywords: SlotKeywords) -> str:
    """A model's tokens as text, with placeholders spelled as in the keyword file (SLOT_NAME)."""
    names = {f"<{slot_key(slot)}>": placeholder for slot, placeholder in keywords.general.items()}
    kinds = (placeholder_kind(token) if is_placeholder(token) else None for token in tokens)
    words = [
        f" {names.get(kind, f'SLOT_{kind[1:-1].upper()}')} " if kind else token.strip(GLUE)
        for kind, token in zip(kinds, tokens, strict=True)
    ]
    return " ".join(join(tokens, words).split())


def slot_error_ranker(keywords: SlotKeywords, template: Callable[[list[int]], list[str]]) -> Ranker:
    """Scores -ERR: the placeholders and keywords missing or too many, over those that the record calls for."""

    def rank(pools: Pools) -> Floats:
        texts = (keyword_template(template(tokens), keywords) for tokens in pools.tokens.tolist())
        errors = map(keywords.errors, texts, pools.inputs)
        return np.array([-e.total / max(e.expected_categorical + e.expected_binary, 1) for e in errors])

    return judging_once(rank)
