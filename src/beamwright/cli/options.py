"""The options that every command which generates text takes."""

import functools
import inspect
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from beamwright.errors import InputError

Model = Annotated[
    str | None,
    typer.Option(
        "--model",
        "-m",
        metavar="DIR|BOOK|NAME",
        help="A folder, a phrasebook or a Hugging Face model. Default: the bundled E2E model.",
    ),
]
Device = Annotated[str | None, typer.Option(metavar="NAME", help="cpu or cuda. Default: cuda if there is one.")]
Precision = Annotated[str | None, typer.Option(metavar="fp32|bf16|int8", help="For a pretrained model.")]
Ignore = Annotated[list[str] | None, typer.Option(metavar="COLUMN,...", help="Columns to leave unspoken.")]
TextColumn = Annotated[str | None, typer.Option(metavar="NAME", help="The column that holds the texts.")]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="The sheet of a workbook that holds the table.")]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="The encoding of a table that is not UTF-8, such as cp1252.")
]

_GENERATION: dict[str, tuple[Any, str | None, str]] = {
    "effort": (str, "fast|normal|best", "A preset for steered search; other options override it."),
    "search": (str, "NAME", "steered (the default), beam, greedy, best-first or sample."),
    "beam": (int, "K", "The beam's size; for best-first and sample, the tokens tried after each prefix."),
    "n_best": (int, "N", "Give the N best distinct texts."),
    "max_tokens": (int, "N", "Cut texts at this length."),
    "length_exponent": (float, "A", "Divide log-probabilities by length to this power."),
    "margin": (float, "X", "Drop hypotheses this far below the beam's best, in log-probability."),
    "ranker": (str, "NAME", "facts, slots, none, or a ranker that was trained for the model."),
    "keywords": (Path, "FILE", "Placeholders and keywords for the ranker 'slots'."),
    "order": (str, "NAME", "How the ranker's scores count: total, quartile, threshold or penalty."),
    "penalty": (float, "X", "The weight of the ranker's score in the order 'penalty'."),
    "steps": (str, "N,...", "The steps at which to steer, from 0."),
    "horizon": (int, "N", "Stop roll-outs after this many tokens."),
    "final": (bool, None, "Whether the ranker also makes the final choice."),
    "keep_rollouts": (bool, None, "Whether finished roll-outs are candidates for the final choice."),
    "greedy_first": (bool, None, "Search only where the greedy text fails the fact check."),
    "consensus": (str, "N|learned", "Of the best-ranked texts, take the most typical: by N samples, or as learned."),
    "overgenerate": (int, "N", "How many texts best-first and sample find before reranking."),
    "queue_limit": (int, "N", "Best-first stops when its queue passes this size."),
    "top_p": (float, "P", "Sample from the likeliest tokens that hold this much probability."),
    "seed": (int, "N", "Draw other samples."),
    "fallback": (bool, None, "If no text passes the fact check: search wider, split, then state facts plainly."),
    "variety": (bool, None, "Vary the wording between rows. A row gets the same text each time."),
    "avoid": (list[str], "PHRASE", "Never write this, except inside a copied value. May be repeated."),
    "max_chars": (int, "N", "Use the shortest faithful wording where a text is longer, and mark it if none fits."),
    "checker": (str, "NAME", "Judge the texts with this checker, in place of the model's own."),
}


def names(values: Iterable[str] | None) -> list[str]:
    """The items of an option that may be repeated or hold commas."""
    return [name.strip() for value in values or () for name in value.split(",") if name.strip()]


def numbers(option: str, value: str) -> list[int]:
    if not all(item.isdecimal() and len(item) < 10 for item in names([value])):
        raise InputError(f"{option} takes whole numbers, as in {option} 5,10,15")
    return list(map(int, names([value])))


def with_generation_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command all the options of generation; it receives those that were given as `options`."""

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        options = {name: value for name in _GENERATION if (value := arguments.pop(name)) not in (None, [])}
        if "steps" in options:
            options["steps"] = numbers("--steps", options["steps"])
        command(**arguments, options=options)

    parameters = [p for p in inspect.signature(command).parameters.values() if p.name != "options"]
    for name, (kind, metavar, text) in _GENERATION.items():
        annotation = Annotated[kind | None, typer.Option(metavar=metavar, help=text)]  # type: ignore[valid-type]
        parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation))
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper
