"""The slot-error ranker of over-generation and reranking (Wen et al., 2015)."""

import warnings
from collections.abc import Callable, Sequence

import numpy as np

from beamwright.metrics.slot_errors import SlotKeywords
from beamwright.records import Row, slot_key
from beamwright.search import Floats, Pools, Ranker, judging_once
from beamwright.text.alignment import align
from beamwright.text.schema import Schema, placeholder_kind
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


def warn_if_references_fail(rows: Sequence[Row], schema: Schema, keywords: SlotKeywords) -> None:
    """People's texts have few slot errors, so many mean that the placeholders or keywords do not match them."""
    errors = expected = 0
    for row in rows:
        for text in row.references:
            template = align(schema, schema.frame(row.record, row.place), text).template()
            found = keywords.errors(keyword_template(template, keywords), row.record)
            errors, expected = errors + found.total, expected + found.expected_categorical + found.expected_binary
    if errors > max(3, 0.15 * expected):
        warnings.warn(
            f"the references themselves have {errors} slot errors in {expected} slots: "
            "the keyword file's placeholders or keywords do not match the texts",
            stacklevel=2,
        )


def slot_error_ranker(keywords: SlotKeywords, template: Callable[[list[int]], list[str]]) -> Ranker:
    """Scores -ERR: the placeholders and keywords missing or too many, over those that the record calls for."""

    def rank(pools: Pools) -> Floats:
        texts = (keyword_template(template(tokens), keywords) for tokens in pools.tokens.tolist())
        errors = map(keywords.errors, texts, pools.inputs, strict=True)
        return np.array([-e.total / max(e.expected_categorical + e.expected_binary, 1) for e in errors])

    return judging_once(rank)
