from pathlib import Path
from typing import Annotated

import typer

from beamwright.training.entailment.fitting import fit


def main(
    data: Annotated[Path, typer.Argument(help="Holds the corpora that the model card lists.", exists=True)],
    folder: Annotated[Path, typer.Argument(help="Gets adapter.safetensors and a checkpoint.")],
    steps: int = 3000,
    seed: int = 0,
) -> None:
    """Train the entailment checker's adapter."""
    folder.mkdir(parents=True, exist_ok=True)
    fit(data, folder, steps, seed)


if __name__ == "__main__":  # The processes that make examples may import this module again.
    typer.run(main)
