"""The report of a reproduction. Each section asks the trials for what it needs, which decodes it if need be."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from beamwright.experiments.paper import ORDER, SYSTEMS, plain, systems
from beamwright.experiments.plots import plot_bleu, plot_fallout
from beamwright.experiments.trials import Trials
from beamwright.files import replacing
from beamwright.generator.options import Options

EXPONENTS = (0.35, 0.65, 1.0)
WIDEST_FOR_ALL = 10  # A wider beam is slow: it is never the chosen one, and skips Default and unseen categories.
CONTRASTS = (("BM", "Vanilla"), ("BM", "Rerank"), ("BM", "Roll-outs"), ("BM", "LN"), ("LN+BM", "LN"), ("Default", "LN"))
Grid = dict[str, dict[int, Options]]  # system -> beam size -> options


def write_report(trials: Trials, beams: Sequence[int], folder: Path, quick: bool) -> Path:
    """Write report.md, its figures, and each system's test outputs."""
    grid = _grid(trials, beams)
    narrow = [beam for beam in beams if beam <= WIDEST_FOR_ALL] or beams[:1]
    chosen = {
        name: _best_on_valid(trials, map(row.__getitem__, narrow)) for name, row in grid.items() if name != "Default"
    }
    chosen["Default"] = trials.generator.options()
    sections = [_tables(trials, grid, chosen, folder), _significance(trials, chosen), _other_searches(trials)]
    if trials.recipe.studies:
        sections += [_fallout(trials, folder), _rankers(trials, beams, folder), _orders(trials)]
    sections += [_examples(trials, chosen), _costs(trials)]
    heading = [f"# Incremental beam manipulation on {trials.recipe.title}"]
    heading += ["A quick run on a small sample: its figures show only that the recipe works."] * quick
    _write(folder / "report.md", "\n\n".join(chain(heading, *sections)) + "\n")
    (folder / "outputs").mkdir(exist_ok=True)
    for name, row in grid.items():
        for beam, options in row.items():
            texts = trials.texts(options, *_test_splits(trials, beam))
            _write(folder / "outputs" / f"{name.lower()}-{beam}.txt", "".join(f"{text}\n" for text in texts))
    return folder / "report.md"


def _grid(trials: Trials, beams: Sequence[int]) -> Grid:
    grid: Grid = {}
    for beam in beams:
        normalised = _best_on_valid(trials, (plain(beam, length_exponent=exponent) for exponent in EXPONENTS))
        for name, options in systems(trials.recipe, beam, normalised.length_exponent or 0).items():
            # With one hypothesis there is nothing to rank.
            grid.setdefault(name, {})[beam] = options if beam > 1 else plain(1)
        if beam <= WIDEST_FOR_ALL:
            grid.setdefault("Default", {})[beam] = trials.generator.options(beam=beam)
    return grid


def _best_on_valid(trials: Trials, candidates: Iterable[Options]) -> Options:
    """Greedy search is no system's own, so it counts only if there is nothing else."""
    return max(candidates, key=lambda options: (options.beam > 1, trials.bleu(options, "valid")))


def _test_splits(trials: Trials, beam: int) -> list[str]:
    return ["test", "unseen"] if "unseen" in trials.splits and beam <= WIDEST_FOR_ALL else ["test"]


def _tables(trials: Trials, grid: Grid, chosen: dict[str, Options], folder: Path) -> Iterator[str]:
    published, halves = trials.recipe.published, "unseen" in trials.splits
    paper = {name: {beam: row[at] for beam, row in published.items()} for at, name in enumerate(SYSTEMS)}

    def by_beam(cell: Callable[[str, Options], str], widest: int = 1000) -> str:
        beams = [beam for beam in grid["Vanilla"] if beam <= widest]
        rows = (
            [beam, *(cell(name, row[beam]) if beam in row else "–" for name, row in grid.items())] for beam in beams
        )
        return _table(["Beam", *grid], rows)

    def beside_paper(name: str, options: Options) -> str:
        theirs = f" ({paper[name][options.beam]:.2f})" if options.beam in paper.get(name, ()) else ""
        return f"{trials.bleu(options, 'test'):.2f}{'*' * (options == chosen[name])}{theirs}"

    yield f"## Test BLEU{', seen categories' * halves}"
    yield "The paper's figure is in brackets. A star marks the beam size chosen on validation data, or the default one."
    yield by_beam(beside_paper)
    ours = {name: {beam: trials.bleu(options, "test") for beam, options in row.items()} for name, row in grid.items()}
    figure = f"figure-{trials.recipe.figure}.png"
    plot_bleu(folder / figure, {f"{trials.recipe.title} test set{', seen' * halves}": ours, "The paper": paper})
    yield f"![BLEU by beam size]({figure})"
    exponents = (f"{one.length_exponent} at beam {beam}" for beam, one in grid["LN"].items() if beam > 1)
    yield f"Length exponents, chosen on validation data: {', '.join(exponents) or 'none'}."
    if halves:
        yield "## Test BLEU, unseen categories / all"
        yield by_beam(
            lambda _, one: f"{trials.bleu(one, 'unseen'):.2f} / {trials.bleu(one, 'test', 'unseen'):.2f}",
            WIDEST_FOR_ALL,
        )
    yield "## Fact errors per hundred facts"
    yield "By the generator's own checker, which TGen and Default search with: it flatters those two."
    yield by_beam(lambda _, options: f"{trials.fact_errors(options, 'test'):.2f}")


def _significance(trials: Trials, chosen: dict[str, Options]) -> Iterator[str]:
    yield "## Significance at the chosen beam sizes"
    yield _table(
        ["Contrast", "BLEU", "p"],
        (
            [f"{a} ({chosen[a].beam}) - {b} ({chosen[b].beam})", *_contrast(trials, chosen[a], chosen[b])]
            for a, b in CONTRASTS
        ),
    )


def _contrast(trials: Trials, a: Options, b: Options) -> list[str]:
    return [f"{trials.bleu(a, 'test') - trials.bleu(b, 'test'):+.2f}", f"{trials.p_value(a, b):.4f}"]


def _scores(trials: Trials, rows: dict[str, Options]) -> str:
    return _table(
        ["Search", *(f"BLEU {split}" for split in trials.splits), "Fact errors, test"],
        (
            [
                name,
                *(f"{trials.bleu(one, split):.2f}" for split in trials.splits),
                f"{trials.fact_errors(one, 'test'):.2f}",
            ]
            for name, one in rows.items()
        ),
    )


def _other_searches(trials: Trials) -> Iterator[str]:
    options = trials.generator.options
    yield "## Nucleus sampling, and Beamwright's own presets"
    yield _scores(
        trials,
        {
            "Greedy": plain(1),
            "Nucleus sampling, p = 0.9": Options(search="sample", beam=50, top_p=0.9, overgenerate=1),
            "Steering by facts alone": options(consensus=0, fallback=False),
            "Effort fast": options(effort="fast"),
            "Effort normal": options(),
        },
    )


def _manipulation(trials: Trials, beam: int, **changes: object) -> Options:
    return plain(
        beam, **{"search": "steered", "steps": trials.recipe.steps, "ranker": "pointwise", "order": ORDER} | changes
    )


def _orders(trials: Trials) -> Iterator[str]:
    orders = ("quartile", "threshold", "total")
    pairs = {
        order: [_manipulation(trials, 5, ranker=ranker, order=order) for ranker in ("pointwise", "stepwise")]
        for order in orders
    }
    yield "## Orders and the step-conditioned ranker, at beam 5"
    yield _scores(
        trials,
        {f"Rerank, {order}": plain(5, ranker="pointwise", order=order) for order in orders}
        | {f"BM, {one.ranker}, {order}": one for order, pair in pairs.items() for one in pair},
    )
    yield _table(
        ["Stepwise - pointwise", "BLEU test", "p"],
        ([order, *_contrast(trials, stepwise, pointwise)] for order, (pointwise, stepwise) in pairs.items()),
    )


def _rankers(trials: Trials, beams: Sequence[int], folder: Path) -> Iterator[str]:
    rankers = {
        "Vanilla": {},
        f"Pointwise, {ORDER}": {"ranker": "pointwise", "order": ORDER},
        "Pointwise, total": {"ranker": "pointwise", "order": "total"},
        "Pairwise, Copeland": {"ranker": "pairwise", "order": "total"},
    }
    curves = {
        name: {beam: trials.bleu(plain(beam, **ranked), "valid") for beam in beams} for name, ranked in rankers.items()
    }
    plot_bleu(folder / "figure-9.png", {"Reranking the final beam, validation set": curves})
    yield "## Pointwise and pairwise rankers"
    yield _table(["Beam", *curves], ([beam, *(f"{curve[beam]:.2f}" for curve in curves.values())] for beam in beams))
    yield "![Pointwise and pairwise rankers](figure-9.png)"


def _fallout(trials: Trials, folder: Path) -> Iterator[str]:
    steps = trials.recipe.steps
    plotted = {"Vanilla, beam 3": plain(3), "BM, beam 3": _manipulation(trials, 3), "Vanilla, beam 10": plain(10)}
    plot_fallout(folder / "figures-1-6-8.png", {name: trials.fallout(options) for name, options in plotted.items()})
    schedules = dict.fromkeys([*((step,) for step in steps), *(steps[:count] for count in range(2, len(steps)))])
    rows = plotted | {"Roll-outs, beam 3": plain(3, search="steered", steps=steps)}
    rows |= {f"BM, beam 3, at {', '.join(map(str, some))}": _manipulation(trials, 3, steps=some) for some in schedules}

    def row(name: str, options: Options) -> list[object]:
        _, complete, records = trials.fallout(options)
        return [
            name,
            f"{complete[-1]} of {records} ({complete[-1] / records:.1%})",
            f"{trials.bleu(options, 'valid'):.2f}",
        ]

    yield "## Fallout, on validation data"
    yield "![When the references leave the beam](figures-1-6-8.png)"
    yield _table(["Search", "Final beams with a reference", "BLEU"], map(row, rows, rows.values(), strict=True))


def _examples(trials: Trials, chosen: dict[str, Options], count: int = 3) -> Iterator[str]:
    outputs = {name: trials.texts(chosen[name], "test") for name in ("BM", "LN", "Rerank", "Default")}
    frames = trials.splits["test"].frames
    differing = [at for at in range(len(frames)) if len({texts[at] for texts in outputs.values()}) >= 3]
    yield "## Examples"
    yield "Evenly spaced among the test records on which these systems write at least three different texts."
    for at in dict.fromkeys(
        differing[(2 * part + 1) * len(differing) // (2 * count)] for part in range(count) if differing
    ):
        yield _table(["Input", frames[at].record], ([name, texts[at]] for name, texts in outputs.items()))


def _costs(trials: Trials) -> Iterator[str]:
    seconds, megabytes = Counter[str](), Counter[str]()
    for name, (cpu, peak) in trials.stages.costs().items():
        decoding = "sampling" if "-sample-" in name else f"decoding at beam {name.rsplit('-', 2)[-2:][0]:>2}"
        group = decoding if name.count("-") > 1 else name.replace("-", ", ")
        seconds[group] += round(cpu * 10)
        megabytes[group] = max(megabytes[group], peak or 0)
    yield "## Cost"
    yield _table(
        ["Stage", "CPU seconds", "Peak memory so far, MB"],
        (
            [group, round(seconds[group] / 10), megabytes[group] or ""]
            for group in sorted(seconds)
            if group != "settings"
        ),
    )


def _table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(str(cell).replace('|', chr(92) + '|') for cell in line)} |" for line in lines)


def _write(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, "utf-8")
