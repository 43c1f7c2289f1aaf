"""`generate` at a terminal: a record per line, and its best texts."""

import contextlib
from collections.abc import Collection
from typing import Any

from beamwright.errors import InputError
from beamwright.generator.generator import Generator
from beamwright.progress import console
from beamwright.records import as_row


def converse(generator: Generator, ignore: Collection[str], options: dict[str, Any]) -> None:
    with contextlib.suppress(ImportError):
        import readline  # noqa: F401 (gives `input` editing and history)

    if options.get("search") != "greedy":
        options = {"n_best": 5, **options}
    generator.options(**options)
    console.print("Type a record, such as name[Aromi], area[riverside] or inform(name=Aromi;area=north). Ctrl-D ends.")
    while True:
        try:
            if line := input("> ").strip():
                for candidate in generator.generate([as_row(line)], ignore=ignore, **options)[0].candidates:
                    score = "" if candidate.score is None else f"{candidate.score:.3f}"
                    note = f"  [{candidate.verdict}]" if str(candidate.verdict) != "ok" else ""
                    print(f"{score:>8}  {candidate.verdict.errors} slot errors  {candidate.text}{note}")
        except InputError as error:
            console.print(str(error))
        except KeyboardInterrupt:
            print()
        except EOFError:
            print()
            return
