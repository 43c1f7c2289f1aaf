"""One record's part of a search tree, in words."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from beamwright.checking.verdict import Verdict
from beamwright.generator.searching import Searcher
from beamwright.search import NONE, Found
from beamwright.text.schema import Frame


class Text(NamedTuple):
    text: str
    verdict: Verdict
    log_prob: float
    cut: bool


class Prefixes:
    def __init__(self, searcher: Searcher, frame: Frame, found: Found, source: int) -> None:
        self.voice, self.checker = searcher.voice, searcher.checker
        self.frame, self.tree, self.source = frame, found.tree, source
        self.root, self.winner = int(self.tree.roots[source]), int(found.candidates.nodes[source, 0])
        self.path: list[int] = self.tree.paths(np.array([self.winner]))[0].tolist()
        self.winning = {self.root, *self.path}
        self._known: dict[int, tuple[list[int], str]] = {self.root: ([], ""), NONE: ([], "")}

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
        return self.cut_at(self.text(node), self.parent(node))[1].strip() or ("∎" if self.tree.ended[node] else "·")

    def cut_at(self, text: str, node: int) -> tuple[str, str]:
        """The part of a text that a prefix wrote, and the rest."""
        before = self.text(node)
        while not text.startswith(before):  # A token may change the word before it, as when 'a' becomes 'an'.
            before = before[: before.rfind(" ", 0, -1) + 1]
        return before, text[len(before) :]

    def checked(self, nodes: Sequence[int]) -> list[Text]:
        texts = self.voice.realise([self.frame] * len(nodes), [self.tokens(node) for node in nodes])
        verdicts = self.checker.check([self.frame.record] * len(texts), texts)
        return [
            Text(text, verdict, float(self.tree.log_prob[node]), not self.tree.ended[node])
            for node, text, verdict in zip(nodes, texts, verdicts, strict=True)
        ]

    def _spelled(self, node: int) -> tuple[list[int], str]:
        if node not in self._known:
            above = self._known.get(self.parent(node))
            tokens = (
                [*above[0], int(self.tree.token[node])] if above else self.tree.tokens(np.array([node]))[0].tolist()
            )
            self._known[node] = tokens, self.tree.problem.render(self.source, tokens)
        return self._known[node]
