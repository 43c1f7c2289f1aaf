"""The routes."""

import json
from collections.abc import Collection, Mapping, Sequence
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from pydantic import BaseModel

from beamwright.checking.verdict import Verdict
from beamwright.errors import InputError
from beamwright.generator.generator import Generator
from beamwright.generator.memory import Memory
from beamwright.generator.result import Result
from beamwright.limits import MAX_QUEUED_RECORDS, MAX_REQUEST_BYTES
from beamwright.records import Record, as_rows
from beamwright.report.page import Explanation, explain_frame
from beamwright.serve import messages
from beamwright.serve.batching import BATCH_COST, Batcher, Busy
from beamwright.serve.playground import playground
from beamwright.text.schema import Frame

EXPLAIN_RECORDS = 50  # The places that an explanation takes in the queue: it shares its search with no one.
_REFUSALS: dict[int | str, dict[str, Any]] = {
    400: {"description": "The body cannot be decoded."},
    413: {"description": f"The body has more than {MAX_REQUEST_BYTES:,} bytes."},
    422: {"description": "A bad request; `detail` names the record and the cause.", "model": messages.Refusal},
    503: {"description": "The queue is full: try again after Retry-After seconds.", "model": messages.Refusal},
}


def create_app(generator: Generator, *, ignore: Collection[str] = (), **options: Any) -> FastAPI:
    """An ASGI application. `ignore` and `options` are those of `Generator.generate`, and hold for every request."""
    settings, schema = generator.options(**options), generator.voice.schema
    # Options that cannot work fail here, and no client pays for the first search.
    generator.search([schema.frame(Record((), next(iter(schema.acts.values()), None)))], settings)
    batcher, memory, front_page = Batcher(MAX_QUEUED_RECORDS), Memory(), playground(schema, ignore)
    # FastAPI's own documentation pages load scripts from other hosts.
    app = FastAPI(
        title="Beamwright",
        version=version("beamwright"),
        docs_url=None,
        redoc_url=None,
        max_body_size=MAX_REQUEST_BYTES,
        exception_handlers=dict.fromkeys((InputError, RequestValidationError, Busy), _refuse),
    )

    def framed(records: list[Any]) -> list[Frame]:
        return [generator.frame(row, ignore) for row in as_rows(records, slots=generator.slots)]

    def speak(frames: list[Frame]) -> list[Result]:
        return generator.speak(frames, settings, memory)

    def judge(pairs: list[tuple[Frame, str]]) -> list[Verdict]:
        return generator.judge([frame for frame, _ in pairs], [text for _, text in pairs], settings.checker)

    def write_up(frames: list[Frame]) -> list[Explanation]:
        return [explain_frame(generator, frame, settings) for frame in frames]

    @app.post("/generate", response_model=messages.GenerateAnswer, responses=_REFUSALS)
    async def generate(body: messages.GenerateRequest) -> Response:
        """Write a text for each record."""
        with batcher.room_for(len(body.records)):
            frames = framed(body.records)
            results = await batcher.map(speak, frames, _costs(frames))
        return _json(messages.GenerateAnswer(results=list(map(messages.generated, results))))

    @app.post("/check", response_model=messages.CheckAnswer, responses=_REFUSALS)
    async def check(body: messages.CheckRequest) -> Response:
        """Check one text against each record."""
        if len(body.records) != len(body.texts):
            raise InputError(f"there are {len(body.records)} records but {len(body.texts)} texts")
        with batcher.room_for(len(body.records)):
            frames = framed(body.records)
            costs = [cost + len(text) // 100 for cost, text in zip(_costs(frames), body.texts, strict=True)]
            verdicts = await batcher.map(judge, list(zip(frames, body.texts, strict=True)), costs)
        return _json(messages.CheckAnswer(results=list(map(messages.checked, body.texts, verdicts))))

    @app.post("/explain", response_model=messages.ExplainAnswer, responses=_REFUSALS)
    async def explain(body: messages.ExplainRequest) -> Response:
        """A record's text, and the page that shows why it won."""
        with batcher.room_for(EXPLAIN_RECORDS):
            [explanation] = await batcher.map(write_up, framed([body.record]), [BATCH_COST])
        return _json(messages.ExplainAnswer(result=messages.generated(explanation.result), html=explanation.html))

    @app.get("/health")
    async def health() -> messages.Health:
        return messages.Health(queued=batcher.accepted)

    @app.get("/", include_in_schema=False)
    async def front() -> HTMLResponse:
        return HTMLResponse(front_page)

    return app


def _costs(frames: Sequence[Frame]) -> list[int]:
    return [1 + len(frame.items) for frame in frames]


def _json(body: BaseModel, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    """A request's JSON may hold half of an emoji, which UTF-8 cannot."""
    content = json.dumps(body.model_dump(), ensure_ascii=False).encode("utf-8", "replace")
    return Response(content, status, headers, "application/json")


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, Busy):
        return _json(messages.Refusal(detail="the queue is full: try again shortly"), 503, {"Retry-After": "1"})
    return _json(
        messages.Refusal(detail=_cause(error) if isinstance(error, RequestValidationError) else str(error)), 422
    )


def _cause(error: RequestValidationError) -> str:
    first = error.errors()[0]
    if isinstance(error.body, bytes):
        return "send JSON, with the header Content-Type: application/json"
    if first["type"] == "json_invalid":
        return f"not valid JSON at character {first['loc'][1]}: {first['ctx']['error'].lower()}"
    field, *within = first["loc"][1:] or ["the body"]
    place = f"{field}, number {within[0] + 1}" if within else field
    return f"{place}: {first['msg'][:1].lower()}{first['msg'][1:]}"
