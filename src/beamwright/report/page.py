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
templates.globals["runs"] = runs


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
    whole = result.way in ("search", "wider") and bool(watched.searches)  # The last search gave the text.
    if whole and watched.searches[-1].finalists[0].scored.whole.text != result.text:
        watched.searches[-1] = watched.describe_last(0, result.text)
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
        whole=whole,
        why=_why(result, watched.searches),
        searches=watched.searches,
        unshown=watched.count - len(watched.searches),
    )
    return Explanation(result, plain, watched.searches, html)


def _why(result: Result, searches: Sequence[Search]) -> str:
    if result.way in ("split", "plain"):
        remedy = "joins texts for parts of the record" if result.way == "split" else "states some facts plainly"
        return f"No search found one text for all the facts that passed the fact check, so this one {remedy}."
    if not searches:
        return "The record has nothing that this model speaks of."
    _, *others = searches[-1].finalists
    if others:
        return f"This text won because the runner-up {others[0].reason}."
    if searches[-1].options.search == "greedy" and searches[-1].options.greedy_first:
        return "This text won because it was the model's first try and passed the fact check, so no search followed."
    return "This text won because the search found no other."


class _Notes:
    """Each search is described at once, so that the model's states can be freed for all but the last."""

    describe_last: Callable[..., Search]

    def __init__(self) -> None:
        self.searches: list[Search] = []
        self.count = 0

    def __call__(
        self, searcher: Searcher, frames: Sequence[Frame], options: Options, found: Found, trace: list
    ) -> None:
        self.describe_last = partial(describe, searcher, frames, options, found, trace)
        self.searches += map(self.describe_last, range(min(len(frames), MOST_SEARCHES - len(self.searches))))
        self.count += len(frames)
