"""Which tokens end a text: the model's end tokens, and those that complete a stop string."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from beamwright.models.pretrained.slots import Slots
from beamwright.search import Flags, Ints


class Stopping:
    def __init__(self, tokenizer: Any, end_tokens: Sequence[int], stops: Sequence[str]) -> None:
        self._tokenizer, self.end_tokens, self.stops = tokenizer, end_tokens, stops
        self._reach = max((len(stop.encode()) for stop in stops), default=0) + 1  # tokens that a stop string can span
        self._may_stop = cache(self._holds_last_character)
        specials = {token: added.content for token, added in tokenizer.added_tokens_decoder.items() if added.special}
        specials |= zip(tokenizer.all_special_ids, tokenizer.all_special_tokens, strict=True)
        self._hidden = {token for token, piece in specials.items() if not any(piece in stop for stop in stops)}

    def ends(self, slots: Slots, rows: Ints, tokens: Ints) -> Flags:
        """Which of `tokens` [rows, width] would end their row's text. A stop string in the prompt does not count."""
        ends = np.isin(tokens, self.end_tokens)
        if self.stops:
            suspects = np.isin(tokens, list(filter(self._may_stop, np.unique(tokens).tolist()))) & ~ends
            before = slots.token[slots.lineage(rows)[:, -self._reach :]].tolist()
            generated = slots.depth(rows)
            for row, column in np.argwhere(suspects).tolist():
                tail = before[row][-generated[row] :] if generated[row] else []
                text = self._decode([*tail, int(tokens[row, column])])
                ends[row, column] = any(stop in text for stop in self.stops)
        return ends

    def text(self, tokens: list[int]) -> str:
        """The text up to and including the first stop string, less the first bytes of an unfinished character."""
        text = self._decode(tokens[:-1] if tokens and tokens[-1] in self.end_tokens else tokens).rstrip("\ufffd")
        return text[: min((text.find(stop) + len(stop) for stop in self.stops if stop in text), default=None)]

    def _holds_last_character(self, token: int) -> bool:
        piece = self._decode([token, token])  # Twice, since a tokenizer may drop the space that starts a text.
        return "\ufffd" in piece or any(stop[-1] in piece for stop in self.stops)

    def _decode(self, tokens: list[int]) -> str:
        """Special tokens are left out, unless a stop string holds them."""
        return self._tokenizer.decode([token for token in tokens if token not in self._hidden])
