"""The routes."""

from collections.abc import Collection, Mapping
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from pydantic import BaseModel

from beamwright.errors import InputError
from beamwright.generator.generator import Generator
from beamwright.limits import MAX_REQUEST_BYTES, MAX_REQUEST_RECORDS, MAX_TABLE_BYTES, MAX_UPLOAD_SECONDS
from beamwright.serve import messages
from beamwright.serve.batching import Abandoned, Busy
from beamwright.serve.playground import playground
from beamwright.serve.service import BadFact, Service

EXPLAIN_RECORDS = 50  # The places that an explanation takes in the queue: it shares its search with no one.
TABLE_BODY_BYTES = MAX_TABLE_BYTES * 4 // 3 + 10_000  # Base64, and the other fields.
_REFUSALS: dict[int | str, dict[str, Any]] = {
    400: {"description": "The body cannot be decoded."},
    408: {"description": f"The body did not arrive within {MAX_UPLOAD_SECONDS} seconds."},
    413: {"description": f"The body has more than {MAX_REQUEST_BYTES:,} bytes, or a table {MAX_TABLE_BYTES:,}."},
    422: {"description": "A bad request; `detail` names the record and the cause.", "model": messages.Refusal},
    503: {"description": "The queue is full: try again after Retry-After seconds.", "model": messages.Refusal},
}


def create_app(generator: Generator, *, ignore: Collection[str] = (), **options: Any) -> FastAPI:
    """An ASGI application. `ignore` and `options` are those of `Generator.generate`, and hold for every request."""
    service = Service(generator, ignore, options)
    batcher, front_page = service.batcher, playground(generator.voice.schema, ignore)
    # FastAPI's own documentation pages load scripts from other hosts.
    app = FastAPI(
        title="Beamwright",
        version=version("beamwright"),
        docs_url=None,
        redoc_url=None,
        max_body_size=MAX_REQUEST_BYTES,
        exception_handlers=dict.fromkeys((InputError, RequestValidationError, Busy, Abandoned), _refuse),
    )

    @app.post("/generate", response_model=messages.GenerateAnswer, responses=_REFUSALS)
    async def generate(body: messages.GenerateRequest, request: Request) -> Response:
        """Write a text for each record."""
        with batcher.room_for(len(body.records)):
            return _results(await service.generate(body.records, request.is_disconnected))

    @app.post("/check", response_model=messages.CheckAnswer, responses=_REFUSALS)
    async def check(body: messages.CheckRequest, request: Request) -> Response:
        """Check one text against each record."""
        if len(body.records) != len(body.texts):
            raise InputError(f"there are {len(body.records)} records but {len(body.texts)} texts")
        with batcher.room_for(len(body.records)):
            return _results(await service.check(body, request.is_disconnected))

    @app.post("/explain", response_model=messages.ExplainAnswer, responses=_REFUSALS)
    async def explain(body: messages.ExplainRequest, request: Request) -> Response:
        """A record's text, and the page that shows why it won."""
        with batcher.room_for(EXPLAIN_RECORDS):
            return _json(await service.explain(body.record, request.is_disconnected))

    @app.post("/table", response_model=messages.TableAnswer, responses=_REFUSALS, max_body_size=TABLE_BODY_BYTES)
    async def table(body: messages.TableRequest, request: Request) -> Response:
        """Write a text for each row of a file, in any format that the command reads."""
        with batcher.room_for(MAX_REQUEST_RECORDS):
            return _json(await service.table(body, request.is_disconnected))

    @app.get("/health")
    async def health() -> messages.Health:
        return messages.Health(queued=batcher.accepted)

    @app.get("/", include_in_schema=False)
    async def front() -> HTMLResponse:
        return HTMLResponse(front_page)

    return app


def _json(body: BaseModel, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(messages.encoded(body), status, headers, "application/json")


def _results(encoded: list[bytes]) -> Response:
    return Response(b'{"results": [%b]}' % b", ".join(encoded), media_type="application/json")


async def _refuse(request: Request, error: Exception) -> Response:
    match error:
        case Abandoned():
            return Response(status_code=499)  # as nginx logs it; no one is there to read it
        case Busy():
            return _json(messages.Refusal(detail="the queue is full: try again shortly"), 503, {"Retry-After": "1"})
        case RequestValidationError():
            return _json(messages.Refusal(detail=_cause(error)), 422)
        case BadFact(slot=slot):
            return _json(messages.Refusal(detail=str(error), slot=slot), 422)
    return _json(messages.Refusal(detail=str(error)), 422)


def _cause(error: RequestValidationError) -> str:
    first = error.errors()[0]
    if isinstance(error.body, bytes):
        return "send JSON, with the header Content-Type: application/json"
    if first["type"] == "json_invalid":
        return f"not valid JSON at character {first['loc'][1]}: {first['ctx']['error'].lower()}"
    field, *within = first["loc"][1:] or ["the body"]
    place = f"{field}, number {within[0] + 1}" if within else field
    return f"{place}: {first['msg'][:1].lower()}{first['msg'][1:]}"
