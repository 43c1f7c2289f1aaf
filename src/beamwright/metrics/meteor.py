"""METEOR 1.5 (Denkowski and Lavie, 2014) for English, by the Java program that pycocoevalcap carries."""

import shutil
from collections.abc import Sequence

from beamwright.errors import InputError, import_extra
from beamwright.metrics.tokens import treebank_tokens


def meteor(outputs: Sequence[str], references: Sequence[Sequence[str]]) -> tuple[float, list[float]]:
    """The corpus's score and each output's, from 0 to 100."""
    module = import_extra("pycocoevalcap.meteor.meteor", "meteor")
    if not shutil.which("java"):
        raise InputError("METEOR needs Java, and there is no java on the PATH")

    def lines(groups: Sequence[Sequence[str]], blank: str) -> dict[int, list[str]]:
        # The program takes one request a line, with | between fields, and these tokens hold neither.
        # It fails on an empty last field, so a text without words goes as a mark that matches nothing.
        return {n: [" ".join(treebank_tokens(text)) or blank for text in texts] for n, texts in enumerate(groups)}

    corpus, sentences = module.Meteor().compute_score(lines(references, "."), lines([[text] for text in outputs], ","))
    return 100 * corpus, [100 * score for score in sentences]
