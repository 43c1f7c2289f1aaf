"""Training a ranker on a frozen generator's own candidates, labelled by a metric against the references."""

import os
import random
from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from beamwright.errors import InputError
from beamwright.fitting import Run, Schedule, chosen_device, fit
from beamwright.generator.generator import Generator
from beamwright.generator.options import Options
from beamwright.limits import MAX_BEAM
from beamwright.metrics.scoring import metric_names, sentence_scores
from beamwright.progress import progress_bar
from beamwright.rankers.kinds import TRAINED
from beamwright.rankers.pairwise import Pairwise
from beamwright.rankers.pointwise import LOSSES, Pointwise
from beamwright.rankers.trained import Pool, Setup, TrainedRanker, input_words
from beamwright.records import Row, as_rows, load_rows
from beamwright.search import Floats, Pools
from beamwright.text.alignment import align
from beamwright.text.schema import Frame

BEAM, STEPWISE_BEAM = 50, 5
STEPS = (5, 10, 15, 20)
INPUTS, EPOCHS = 3000, 4
SMALLEST_POOL = 4  # A smaller one has no worst quarter.


class Labelled(NamedTuple):
    """Each input's pools, and the setup of a ranker for them."""

    pools: list[list[Pool]]
    setup: Setup


def train_ranker(
    generator: Generator,
    data: Any,
    kind: str = "pointwise",
    *,
    metric: str = "bleu",
    loss: str | None = None,
    beam: int | None = None,
    steps: Sequence[int] | None = None,
    inputs: int = INPUTS,
    epochs: int = EPOCHS,
    seed: int = 0,
    text_column: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    ignore: Collection[str] = (),
    device: str | None = None,
    verbose: bool = False,
) -> TrainedRanker:
    """Give `generator` the ranker `kind`, which `generator.save` then stores with the model.

    'pointwise' and 'pairwise' learn from final beams. 'stepwise' is pointwise, but is told the step and also learns
    from the roll-outs at each of `steps`. At most `inputs` distinct inputs of `data` are searched.
    """
    if kind not in TRAINED:
        raise InputError(f"unknown kind of ranker '{kind}'; there are: {', '.join(TRAINED)}")
    if loss is not None and kind == "pairwise":
        raise InputError("the pairwise ranker has no choice of loss")
    if loss is not None and loss not in LOSSES:
        raise InputError(f"unknown loss '{loss}'; there are: {', '.join(LOSSES)}")
    if steps is not None and kind != "stepwise":
        raise InputError("only the stepwise ranker is trained at steps")
    steps = tuple(sorted(set(steps or STEPS))) if kind == "stepwise" else ()
    beam, least = beam or (STEPWISE_BEAM if steps else BEAM), 2 if steps else SMALLEST_POOL
    if not least <= beam <= MAX_BEAM:
        raise InputError(f"the {kind} ranker needs a beam of {least} to {MAX_BEAM}")
    if len(names := metric_names(metric)) > 1:
        raise InputError("a ranker learns from one metric")
    run = Run(seed, chosen_device(device), verbose=verbose)
    rows = rows_with_texts(data, "train", text_column, sheet=sheet, encoding=encoding)
    labelled = label_pools(generator, rows, run, names[0], beam, steps, inputs, ignore)
    generator.rankers[kind] = fit_ranker(kind, labelled, run, epochs, loss or "rmae")
    return generator.rankers[kind]


def rows_with_texts(
    data: Any, split: str, text_column: str | None = None, *, sheet: str | None = None, encoding: str | None = None
) -> list[Row]:
    named = isinstance(data, str | os.PathLike)
    rows = (
        load_rows(data, split, text_column, sheet=sheet, encoding=encoding)
        if named
        else as_rows(data, text_column=text_column)
    )
    if kept := [row for row in rows if row.references]:
        return kept
    raise InputError(
        f"{data if named else 'the data'}: no row has a text; "
        "if the texts' column has an unusual name, give it with --text-column"
    )


def label_pools(
    generator: Generator,
    rows: Iterable[Row],
    run: Run,
    metric: str = "bleu",
    beam: int = BEAM,
    steps: tuple[int, ...] = (),
    inputs: int = INPUTS,
    ignore: Collection[str] = (),
) -> Labelled:
    """The final beam of each distinct input, and its roll-outs at `steps`, with each text's score by `metric`."""
    groups: dict[Hashable, list[tuple[Frame, Row]]] = {}
    for row in rows:
        frame = generator.frame(row, ignore)
        groups.setdefault(generator.voice.shape(frame), []).append((frame, row))
    chosen = random.Random(run.seed).sample(list(groups.values()), min(inputs, len(groups)))
    chosen.sort(key=lambda group: len(group[0][0].items))
    frames = [group[0][0] for group in chosen]
    literal = any(generator.voice.shape(frame) != frame.shape() for frame in frames)
    pools: list[list[Pool]] = [[] for _ in frames]
    texts: list[list[str]] = [[] for _ in frames]

    def note(found: Pools) -> Floats:
        for group in found.groups():
            if group.stop - group.start >= SMALLEST_POOL:
                at = batch[found.sources[group.start]]
                tokens, words = found.tokens[group, : found.lengths[group].max()], input_words(frames[at], literal)
                pools[at].append(Pool(words, tokens.copy(), found.log_probs[group].copy(), found.step, np.zeros(0)))
                texts[at] += found.texts[group]
        return np.zeros(len(found.nodes))

    options = Options(search="steered", beam=beam, steps=steps, ranker=note, length_exponent=0, keep_rollouts=False)
    with progress_bar("Searching the training inputs", len(frames), run.verbose) as advance:
        for batch in generator.batches(range(len(frames)), options):
            generator.search([frames[at] for at in batch], options)
            advance(len(batch))
    if not any(pools):
        raise InputError("the search found too few candidates to learn from: raise the beam, or use earlier steps")

    scores = sentence_scores(metric, texts, [_references(generator, group) for group in chosen])
    scale = np.abs(np.concatenate(scores)).max() or 1.0
    for own, quality in zip(pools, scores, strict=True):
        parts = np.split(quality / scale, np.cumsum([len(pool.tokens) for pool in own], dtype=int))
        own[:] = [pool._replace(quality=part) for pool, part in zip(own, parts, strict=False)]
    words = sorted({word for own in pools for pool in own for word in pool.words})
    tokens = sorted({token for own in pools for pool in own for token in np.unique(pool.tokens).tolist()} - {-1})
    return Labelled(list(filter(None, pools)), Setup(["", *words], tokens, beam**2 if steps else beam, steps, literal))


def fit_ranker(kind: str, labelled: Labelled, run: Run, epochs: int = EPOCHS, loss: str = "rmae") -> TrainedRanker:
    """A twentieth of the inputs is held out to choose the epoch."""
    inputs = random.Random(run.seed).sample(labelled.pools, len(labelled.pools))
    held = len(inputs) // 20
    valid, pools = ([pool for own in part for pool in own] for part in (inputs[:held], inputs[held:]))
    torch.manual_seed(run.seed)
    ranker = Pairwise(labelled.setup) if kind == "pairwise" else Pointwise(labelled.setup, loss)
    # No bf16: the loss ignores what all scores share, so rounding drives that part up until it swamps the rest.
    schedule = Schedule(epochs, max(1, 200 // labelled.setup.ranks), 1e-3, weight_decay=0, anneal=False)
    fit(kind, ranker, ranker.loss, lambda _: pools, valid, schedule, run, lambda pool: pool.tokens.shape[1])
    return ranker


def _references(generator: Generator, group: Sequence[tuple[Frame, Row]]) -> list[str]:
    """The texts of all records of one shape, with the values of the first record, which is the one searched."""
    first, voice = group[0][0], generator.voice
    return [
        text
        if frame.record == first.record
        else voice.surface.realise(align(voice.schema, frame, text).template(), first.fillers, voice.schema.grammar)
        for frame, row in group
        for text in row.references
    ]
