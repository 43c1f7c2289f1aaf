"""`explain`: generate a text, watch every search on the way, and write them up."""

import os
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import jinja2

from beamwright.errors import InputError
from beamwright.files import replacing
from beamwright.generator.generator import Generator
from beamwright.generator.options import Options
from beamwright.generator.result import Result
from beamwright.generator.searching import Searcher
from beamwright.records import as_rows
from beamwright.report.marks import runs
from beamwright.report.reasons import own_flaws, quoted
from beamwright.report.searches import Search, describe
from beamwright.search import Found
from beamwright.text.schema import Frame

MOST_SEARCHES = 12  # A long record that is split again and again can take hundreds.

templates = jinja2.Environment(
    loader=jinja2.PackageLoader("beamwright.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.globals.update(runs=runs, quoted=quoted)


@dataclass(frozen=True)
class Explanation:
    result: Result
    plain: Result | None  # beam search's, with no ranker; None if the model cannot read the whole record
    searches: Sequence[Search] = field(repr=False)
    html: str = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        with replacing(Path(path)) as scratch:
            scratch.write_text(self.html, "utf-8", "replace")

    def _repr_html_(self) -> str:
        """A frame keeps the page's styles and the notebook's apart."""
        return templates.get_template("notebook.html").render(page=self.html)


def explain(
    generator: Generator,
    record: Any,
    *,
    ignore: Collection[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
    **options: Any,
) -> Explanation:
    """Why `generator.generate([record], ...)` gives the text that it does."""
    rows = list(islice(as_rows(record, slots=generator.slots, sheet=sheet, encoding=encoding), 2))
    if len(rows) != 1:
        raise InputError("explain takes one record")
    return explain_frame(generator, generator.frame(rows[0], ignore), generator.options(**options))


def explain_frame(generator: Generator, frame: Frame, options: Options) -> Explanation:
    watched = _Notes()
    [result] = generator.speak([frame], options, watcher=watched)
    searches, deciding = watched.described(result)
    unranked = Options(search="beam", **options.model_dump(include={"beam", "max_tokens", "length_exponent"}))
    try:
        plain = generator.speak([frame], unranked)[0]
    except InputError:
        plain = None
    html = templates.get_template("explain.html").render(
        record=frame.record,
        options=options,
        result=result,
        plain=plain,
        why=_why(frame, result, searches, deciding),
        searches=searches,
        deciding=deciding,
        unshown=watched.count - len(searches),
    )
    return Explanation(result, plain, searches, html)


def _why(frame: Frame, result: Result, searches: Sequence[Search], deciding: Search | None) -> str:
    if not result.text and not searches:
        return "The record has nothing that this model speaks of."
    if result.unmet:
        return f"This is the shortest faithful text that was found, but it is {result.unmet}."
    if deciding is None and result.way in ("search", "wider"):
        return "This text lacks the sentences that held an avoided phrase, because no search found other words."
    if deciding is None:
        remedy = "states some facts plainly" if result.way == "plain" else "joins texts for parts of the record"
        flaws = searches and searches[0].record == frame.sayable().record and own_flaws(searches[0].best)
        failure = f"the best single text {flaws}" if flaws else "no single text for all the facts passed the fact check"
        return f"This text {remedy}, because {failure}."
    if deciding.options.variety and deciding.options.search == "sample":
        return "This text won because the record's own values picked it from among the flawless samples, for variety."
    if len(deciding.finalists) > 1:
        return f"This text won because the runner-up {deciding.finalists[1].reason}."
    if deciding.options.search == "greedy" and deciding.options.greedy_first:
        return "This text won because it was the model's first try and passed the fact check, so no search followed."
    return "This text won because the search found no other."


class _Notes:
    def __init__(self) -> None:
        self._describers: list[Callable[..., Search]] = []
        self.count = 0

    def __call__(
        self, searcher: Searcher, frames: Sequence[Frame], options: Options, found: Found, trace: list
    ) -> None:
        sources = [at for at, nodes in enumerate(found.candidates.nodes) if nodes.any()]  # Constraints may forbid all.
        for source in sources[: MOST_SEARCHES - len(self._describers)]:
            self._describers.append(partial(describe, searcher, frames, options, found, trace, source))
        self.count += len(sources)

    def described(self, result: Result) -> tuple[list[Search], Search | None]:
        """The searches, and the one that gave the whole text if one did."""
        searches = [describer() for describer in self._describers]
        for search in reversed(searches):
            if search.best.text == result.text:
                return searches, search
        if result.way not in ("search", "wider"):
            return searches, None
        for at in reversed(range(len(searches))):  # The check of the finished texts overruled a search's first choice.
            if (overruled := self._describers[at](result.text)).best.text == result.text:
                searches[at] = overruled
                return searches, overruled
        return searches, None
