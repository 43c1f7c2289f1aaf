"""Generation on Ray Data. This process reads and writes the rows; actors, each with the model, write the texts."""

import logging
import os
import pickle
import secrets
import socket
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any
from unittest import mock
from urllib.parse import urlsplit

from beamwright.errors import InputError, import_extra
from beamwright.generator.folder import MANIFEST, read_manifest
from beamwright.generator.generator import CHUNK, Generator, chunks
from beamwright.generator.jobs import Job
from beamwright.generator.loading import is_phrasebook

LOCAL = "local"
BOOK = "phrasebook.toml"  # what an actor calls its copy of one
FEWEST_RECORDS = 64  # in a block
BLOCKS_PER_ACTOR = 4  # so that actors finish together, and a killed one loses little


@contextmanager
def connected(address: str = LOCAL) -> Iterator[Any]:
    """The module `ray`, connected to a cluster or to a new Ray that only this user of this machine can reach."""
    private = {
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On every system, this keeps Ray on loopback.
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(),
    }
    with mock.patch.dict(os.environ, {"RAY_USAGE_STATS_ENABLED": "0", **(private if address == LOCAL else {})}):
        ray = import_extra("ray", "ray")
        if ray.is_initialized():
            yield ray
            return
        _start(ray, address)
        try:
            yield ray
        finally:
            ray.shutdown()


def _start(ray: Any, address: str) -> None:
    quiet = {"logging_level": logging.ERROR, "log_to_driver": False}
    if address == LOCAL:
        # With the dashboard and usage reports both off, Ray would still start the process that serves them, and that
        # asks the metadata addresses of three clouds which one it runs in. Ray has no setting against it.
        with (
            mock.patch("ray._private.node.Node.start_api_server"),
            mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),  # in case Ray was imported earlier
        ):
            ray.init(LOCAL, include_dashboard=False, **quiet)
        return
    try:
        if (place := urlsplit(f"//{address.removeprefix('ray://')}")).port:  # Ray itself would keep trying for minutes.
            socket.create_connection((place.hostname, place.port), timeout=10).close()
        ray.init(address, **quiet)
    except (OSError, ValueError, ray.exceptions.RayError) as error:
        raise InputError(f"cannot use Ray at {address}: {str(error).splitlines()[0]}") from None


class RayJob(Job):
    """A job whose texts are written by Ray's actors. Use it inside `connected`."""

    def __init__(self, job: Job, model: str | None, loading: Mapping[str, Any]) -> None:
        """`model` and `loading` are the arguments that `Generator.load` got."""
        vars(self).update(vars(job))
        self.model, self.loading = model, loading

    def results(self, start: int = 0) -> Iterator[dict[str, Any]]:
        import pyarrow
        import ray.data

        if start == self.size:
            return
        resources = ray.cluster_resources()
        gpus = 0 if self.loading.get("device") == "cpu" else int(resources.get("GPU", 0))
        actors = gpus or max(1, int(resources.get("CPU", 0)))
        size = min(CHUNK, max(FEWEST_RECORDS, -(-(self.size - start) // (actors * BLOCKS_PER_ACTOR))))
        # Only the facts that are spoken leave this process. A block is one row; Ray spills blocks to disk as needed.
        records = (self.generator.frame(row, self.ignore).record for row in islice(self.rows(), start, None))
        blocks: list[Any] = [
            ray.put(pyarrow.table({"number": [number], "records": [pickle.dumps(chunk)]}))
            for number, chunk in enumerate(chunks(records, size))
        ]
        dataset = ray.data.from_arrow_refs(blocks)
        dataset.context.execution_options.preserve_order = True
        dataset.context.enable_progress_bars = False
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        spoken = dataset.map(
            Speaker,
            fn_constructor_args=(self.model, ray.put(self._files()), self.loading, self.options),
            compute=ray.data.ActorPoolStrategy(size=min(actors, len(blocks)), max_tasks_in_flight_per_actor=2),
            num_cpus=1,
            num_gpus=min(gpus, 1),
        )
        for number, block in zip(range(len(blocks)), spoken.iter_rows(), strict=True):
            if block["number"] != number:
                raise RuntimeError(f"Ray gave block {block['number']} in the place of block {number}")
            if isinstance(results := pickle.loads(block["results"]), InputError):
                raise results
            yield from results

    def _files(self) -> dict[str, bytes]:
        """What actors need of this machine's disk, which they may not share."""
        files = {"keywords": Path(path).read_bytes()} if (path := self.options.get("keywords")) else {}
        if self.model and is_phrasebook(self.model):
            files[BOOK] = self.generator.voice.identity.encode()  # Its text as it was loaded: the file may be edited.
        if folder := self.generator.folder:
            parts = read_manifest(folder).parts.values()
            for name in (MANIFEST, *(f"{part.folder}/{file}" for part in parts for file in part.files)):
                files[name] = (folder / name).read_bytes()
        return files


class Speaker:
    """An actor. Ray starts it again if it dies, and repeats the blocks that it had not finished."""

    def __init__(self, model: str | None, files: Any, loading: Mapping[str, Any], options: Mapping[str, Any]) -> None:
        import ray

        self.scratch = tempfile.TemporaryDirectory(prefix="beamwright-")
        folder = Path(self.scratch.name)
        for name, content in ray.get(files).items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(content)
        shipped = folder if (folder / MANIFEST).exists() else folder / BOOK if (folder / BOOK).exists() else None
        self.generator = Generator.load(shipped or model, **loading)
        self.options = {**options, "keywords": folder / "keywords"} if options.get("keywords") else options

    def __call__(self, block: dict[str, Any]) -> dict[str, Any]:
        results: list[dict[str, Any]] | InputError
        try:
            results = [one.columns() for one in self.generator.stream(pickle.loads(block["records"]), **self.options)]
        except InputError as error:  # Raised here, it would reach the user inside Ray's traceback.
            results = error
        return {"number": block["number"], "results": pickle.dumps(results)}
