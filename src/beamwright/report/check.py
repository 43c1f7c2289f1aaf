"""`check -o x.html`: the texts on one page, worst first."""

from collections import Counter
from collections.abc import Iterable
from heapq import nsmallest
from pathlib import Path
from typing import NamedTuple

from beamwright.checking.verdict import Verdict
from beamwright.files import replacing
from beamwright.limits import MAX_REPORTED_TEXTS
from beamwright.report.page import templates

STANDINGS = "false", "incomplete", "unverified", "faithful"


class Checked(NamedTuple):
    place: str
    text: str
    verdict: Verdict

    @property
    def standing(self) -> str:
        verdict = self.verdict
        if verdict.faulty:
            return "false" if verdict.false else "incomplete"
        return "faithful" if verdict.faithful else "unverified"


def write_report(path: Path, checked: Iterable[Checked]) -> None:
    counts = Counter[str]()

    def rank(one: Checked) -> tuple[int, int, int]:
        counts[one.standing] += 1
        return STANDINGS.index(one.standing), -one.verdict.errors, -sum(len(s.text) for s in one.verdict.unsupported)

    shown = nsmallest(MAX_REPORTED_TEXTS, checked, key=rank)
    page = templates.get_template("check.html").render(shown=shown, counts=counts, standings=STANDINGS)
    with replacing(path) as scratch:
        scratch.write_text(page, "utf-8", "replace")
