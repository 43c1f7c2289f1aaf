"""`beamwright serve`."""

import sys
from typing import Annotated, Any

import typer

from beamwright.cli.options import Device, Ignore, Model, Precision, names, with_generation_options
from beamwright.errors import InputError, import_extra


@with_generation_options
def serve(
    model: Model = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where to listen. There is no login: keep others out yourself.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free port.")] = 8000,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME,...", help="Host names that clients use, as behind a proxy.")
    ] = None,
    ignore: Ignore = None,
    device: Device = None,
    precision: Precision = None,
    *,
    options: dict[str, Any],
) -> None:
    """Generate and check texts over HTTP, with a playground for the browser."""
    for module in ("fastapi", "uvicorn"):
        import_extra(module, "serve")
    from beamwright.serve.running import listen, server, url

    if any("*" in name for name in names(allow_host)):
        raise InputError("--allow-host takes whole names, without *")
    with listen(host, port) as listener:
        from beamwright.generator.generator import Generator
        from beamwright.progress import console
        from beamwright.serve.app import create_app

        generator = Generator.load(model, device=device, precision=precision)
        app = create_app(generator, ignore=names(ignore), **options)
        # PyTorch's threads wait for one another at each step, so one that shares the event loop's core stalls all.
        if torch := sys.modules.get("torch"):  # Not every model needs it.
            torch.set_num_threads(max(1, torch.get_num_threads() - 1))
        console.print(f"Serving at {url(listener)} (Ctrl-C stops)")
        server(app, listener, names(allow_host)).run([listener])
