"""One record's part of a search tree, in words."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from beamwright.checking.verdict import Verdict
from beamwright.generator.searching import Searcher
from beamwright.search import NONE, Found
from beamwright.text.schema import Frame

# What a token adds to the word before it, as when 'a' becomes 'an'. A part of a word has no space after it.
_GROWN_WORD = re.compile(r"(?<=\w)\w+(?=\s+\S)")


class Text(NamedTuple):
    text: str
    verdict: Verdict
    log_prob: float
    cut: bool
    garbled: bool


class Prefixes:
    def __init__(self, searcher: Searcher, frame: Frame, found: Found, source: int, chosen: str | None) -> None:
        """`chosen` is the text that won, if that is not the search's first choice."""
        self.voice, self.checker = searcher.voice, searcher.checker
        self.frame, self.tree, self.source = frame, found.tree, source
        self.root = int(self.tree.roots[source])
        self._known: dict[int, tuple[list[int], str]] = {self.root: ([], ""), NONE: ([], "")}
        nodes = found.candidates.nodes[source].tolist()
        self.winner = next((node for node in nodes if chosen and self._realised([node]) == [chosen]), nodes[0])
        self.winning = {self.root, *self.path(self.winner)}

    def path(self, node: int) -> list[int]:
        return self.tree.paths(np.array([node]))[0].tolist()

    def possible(self, nodes: np.ndarray) -> list[int]:
        return nodes[self.tree.log_prob[nodes] > -np.inf].tolist()

    def parent(self, node: int) -> int:
        return int(self.tree.parent(np.array(node)))

    def tokens(self, node: int) -> list[int]:
        return self._spelled(node)[0]

    def text(self, node: int) -> str:
        return self._spelled(node)[1]

    def word(self, node: int) -> str:
        """What the node's token adds to the text, so that a placeholder shows as its value."""
        return self.text(node)[self._start(node) :].strip() or ("∎" if self.tree.ended[node] else "·")

    def around(self, node: int, leaf: int, text: str) -> tuple[str, str, str]:
        """A leaf's text in three parts: before, of and after the token of a node on its path."""
        path = self.path(leaf)
        after = path[path.index(node) + 1 :]
        start = self._start(node)
        end = max(start, self._start(after[0])) if after else len(text)
        return text[:start], text[start:end], text[end:]

    def checked(self, nodes: Sequence[int]) -> list[Text]:
        texts = self._realised(nodes)
        verdicts = self.checker.check([self.frame.record] * len(texts), texts)
        garbled = self.voice.garbled([self.tokens(node) for node in nodes])
        return [
            Text(text, verdict, float(self.tree.log_prob[node]), not self.tree.ended[node], flag)
            for node, text, verdict, flag in zip(nodes, texts, verdicts, garbled, strict=True)
        ]

    def _realised(self, nodes: Sequence[int]) -> list[str]:
        return self.voice.realise([self.frame] * len(nodes), [self.tokens(node) for node in nodes])

    def _start(self, node: int) -> int:
        """Where the node's own token starts in its text."""
        before, text = self.text(self.parent(node)), self.text(node)
        while not text.startswith(before):  # The token changed the word before it, as when "de" becomes "d'".
            before = before[: before.rfind(" ", 0, -1) + 1]
        grown = _GROWN_WORD.match(text, len(before))
        return grown.end() if grown else len(before)

    def _spelled(self, node: int) -> tuple[list[int], str]:
        if node not in self._known:
            above = self._known.get(self.parent(node))
            tokens = (
                [*above[0], int(self.tree.token[node])] if above else self.tree.tokens(np.array([node]))[0].tolist()
            )
            self._known[node] = tokens, self.tree.problem.render(self.source, tokens)
        return self._known[node]
