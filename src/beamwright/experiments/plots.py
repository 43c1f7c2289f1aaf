"""The paper's two kinds of figure."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from beamwright.errors import import_extra
from beamwright.experiments.fallout import Fallout
from beamwright.files import replacing

Figure = import_extra("matplotlib.figure", "plot").Figure
Curves = Mapping[str, Mapping[int, float]]  # system -> beam size -> BLEU


def plot_bleu(path: Path, panels: Mapping[str, Curves]) -> None:
    """A system keeps its colour and marker in all panels."""
    figure = Figure((4.2 * len(panels) + 1.4, 3.6), layout="constrained")
    names = list(dict.fromkeys(name for curves in panels.values() for name in curves))
    lines = {}
    for axes, (title, curves) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True):
        for name, curve in curves.items():
            at = names.index(name)
            style = {"color": f"C{at}", "marker": "osD^v<>Px*"[at % 10], "linestyle": "--" if "LN" in name else "-"}
            (lines[name],) = axes.plot(list(curve), list(curve.values()), markersize=4, **style)
        beams = sorted({beam for curve in curves.values() for beam in curve})
        axes.set(title=title, xlabel="Beam size", ylabel="BLEU", xscale="log")
        axes.set_xticks(beams, map(str, beams))
        axes.minorticks_off()
        axes.grid(alpha=0.3)
    figure.legend(list(lines.values()), list(lines), loc="outside right center", frameon=False)
    _save(figure, path)


def plot_fallout(path: Path, panels: Mapping[str, Fallout], steps: int = 40) -> None:
    figure = Figure((3.3 * len(panels), 3.2), layout="constrained")
    row: Sequence = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, (title, counts) in zip(row, panels.items(), strict=True):
        for label, values in (("could lead to a reference", counts.possible), ("holds a reference", counts.complete)):
            shares = 100 * np.array(values[:steps]) / counts.records
            axes.bar(np.arange(len(shares)), shares, 0.85, label=label)
        axes.set(title=title, xlabel="Step", ylim=(0, 100))
    row[0].set_ylabel("Beams (%)")
    row[-1].legend(frameon=False)
    _save(figure, path)


def _save(figure: Any, path: Path) -> None:
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=90)
