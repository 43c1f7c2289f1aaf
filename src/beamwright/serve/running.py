"""The application on a port."""

import ipaddress
import socket
from collections.abc import Collection

import uvicorn
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.types import ASGIApp

from beamwright.errors import InputError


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
    return uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False, ws="none", lifespan="off"))


def _host(listener: socket.socket) -> str:
    address = listener.getsockname()[0]
    return f"[{address}]" if ":" in address else address
