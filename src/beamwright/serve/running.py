"""The application on a port."""

import asyncio
import ipaddress
import socket
import time
from collections.abc import Callable, Collection
from contextlib import suppress

import uvicorn
from starlette.exceptions import HTTPException
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from beamwright.errors import InputError
from beamwright.limits import MAX_SHUTDOWN_SECONDS, MAX_UPLOAD_SECONDS

POLL_SECONDS = 0.5  # how often a stalled upload looks whether its time is up


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"cannot listen on {host}, port {port}: {str(error.strerror).split(' (')[0]}") from None
    # Connections inherit this. Without it, each answer's body waits 40 ms for its header to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url(listener: socket.socket) -> str:
    return f"http://{_host(listener)}:{listener.getsockname()[1]}"


def server(app: ASGIApp, listener: socket.socket, names: Collection[str] = ()) -> uvicorn.Server:
    """Its `run([listener])` serves until SIGINT or SIGTERM, and then answers the requests that it has accepted.

    On loopback, other host names than `names` are refused, so that no web page can reach the model by DNS rebinding.
    """
    if names or ipaddress.ip_address(listener.getsockname()[0]).is_loopback:
        app = TrustedHostMiddleware(app, ["localhost", "127.0.0.1", _host(listener), *names], www_redirect=False)
    config = uvicorn.Config(
        _with_upload_deadline(app, lambda: running.should_exit),
        log_level="warning",
        access_log=False,
        ws="none",
        lifespan="off",
        timeout_graceful_shutdown=MAX_SHUTDOWN_SECONDS,  # A client may also stall by not reading its answer.
    )
    running: uvicorn.Server = uvicorn.Server(config)
    return running


def _with_upload_deadline(app: ASGIApp, stopping: Callable[[], bool]) -> ASGIApp:
    """Refuse a body that is still unfinished at its deadline, or when the server is told to stop."""

    async def timed(scope: Scope, receive: Receive, send: Send) -> None:
        deadline, uploading = time.monotonic() + MAX_UPLOAD_SECONDS, True

        async def receive_in_time() -> Message:
            nonlocal uploading
            while uploading:
                if stopping() or time.monotonic() > deadline:
                    raise HTTPException(408, "the request did not arrive in time", {"Connection": "close"})
                with suppress(TimeoutError):
                    async with asyncio.timeout(POLL_SECONDS):
                        message = await receive()
                    uploading = message.get("more_body", False)
                    return message
            return await receive()

        await app(scope, receive_in_time, send)

    return timed


def _host(listener: socket.socket) -> str:
    address = listener.getsockname()[0]
    return f"[{address}]" if ":" in address else address
