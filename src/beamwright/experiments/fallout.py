"""When the references fall out of the beam (Hargreaves et al., 2021, sections 1 and 4.3)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from beamwright.errors import InputError
from beamwright.generator.generator import Generator
from beamwright.generator.options import Options
from beamwright.search import BeamStep, Flags, Tree
from beamwright.text.alignment import align
from beamwright.text.schema import Frame
from beamwright.text.tokens import END


class Fallout(NamedTuple):
    """How many records' beams, after each step, can still lead to a reference, and how many hold a whole one."""

    possible: list[int]
    complete: list[int]
    records: int


def fallout(
    generator: Generator, frames: Sequence[Frame], references: Sequence[Sequence[str]], options: Options
) -> Fallout:
    """References are compared as the model would write them: lower-cased tokens, with placeholders."""
    voice = generator.voice
    if voice.words is None or options.search not in ("beam", "steered"):
        raise InputError("fallout is measured on the beam search of a seq2seq or an SC-LSTM")
    wanted = [
        {(*voice.words.encode(align(voice.schema, frame, text).template()), END) for text in texts}
        for frame, texts in zip(frames, references, strict=True)
    ]
    counts = np.zeros((2, options.max_tokens or voice.max_tokens), int)
    for batch in generator.batches(range(len(frames)), options):
        trace: list[BeamStep] = []
        tree = generator.search([frames[at] for at in batch], options, trace).tree
        counts += in_beam(tree, trace, [wanted[at] for at in batch]).sum(1)
    possible, complete = counts.tolist()
    return Fallout(possible, complete, len(frames))


def in_beam(tree: Tree, trace: Sequence[BeamStep], wanted: Sequence[set[tuple[int, ...]]]) -> Flags:
    """[2, inputs, steps]: whether the beam holds the start of a wanted text, and whether it holds a whole one."""
    starts = [{text[:end] for text in texts for end in range(1, len(text) + 1)} for texts in wanted]
    held = np.zeros((2, len(wanted), tree.max_tokens), bool)
    for step in trace:
        live = np.flatnonzero(held[0, step.sources, step.step - 1] | (step.step == 0))
        for source, nodes in zip(step.sources[live], step.kept[live], strict=True):
            beam = {tuple(tokens[tokens >= 0].tolist()) for tokens in tree.tokens(nodes)}
            # A search that has ended keeps its last beam.
            held[:, source, step.step :] = [[bool(beam & starts[source])], [bool(beam & wanted[source])]]
    return held
