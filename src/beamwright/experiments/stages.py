"""Long runs in stages, each kept on disk so that a rerun takes up where the last one stopped."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from beamwright.files import replacing
from beamwright.progress import console


class Stages:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def run(self, name: str, compute: Callable[[], Any]) -> Any:
        """The result of `compute` as JSON gives it back, computed only if no earlier run stored it under `name`."""
        path = self.folder / f"{name}.json"
        if not path.exists():
            started = time.process_time()
            result = compute()
            cost = {"cpu_seconds": round(time.process_time() - started, 2), "peak_megabytes": _peak_megabytes()}
            self.folder.mkdir(parents=True, exist_ok=True)
            with replacing(path) as scratch:
                scratch.write_text(json.dumps(cost | {"result": result}, ensure_ascii=False), "utf-8")
            console.print(f"{name}: {cost['cpu_seconds']:.1f} CPU seconds")
        return json.loads(path.read_bytes())["result"]

    def costs(self) -> dict[str, tuple[float, int | None]]:
        """Each stored stage's CPU seconds, and the process's peak memory in megabytes by its end."""
        stored = ((path.stem, json.loads(path.read_bytes())) for path in sorted(self.folder.glob("[!.]*.json")))
        return {name: (stage["cpu_seconds"], stage["peak_megabytes"]) for name, stage in stored}


def _peak_megabytes() -> int | None:
    if sys.platform == "win32":  # It has no module `resource`.
        return None
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)
