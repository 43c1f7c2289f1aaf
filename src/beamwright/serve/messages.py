"""The bodies of requests and answers."""

import json
from typing import Annotated, Any

from pydantic import Base64Bytes, BaseModel, ConfigDict, Field

from beamwright.checking.verdict import Kind, Status, Verdict
from beamwright.generator.result import Result, Way
from beamwright.limits import MAX_REQUEST_RECORDS, MAX_TEXT_CHARACTERS

RecordJson = Annotated[
    Any,  # `as_row` judges it, and words its objections as the command does.
    Field(
        description="An object with a key for each slot, or a text such as name[Aromi], area[riverside].",
        json_schema_extra={"anyOf": [{"type": "object"}, {"type": "string"}]},
    ),
]
_FEW = Field(max_length=MAX_REQUEST_RECORDS, fail_fast=True)


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class GenerateRequest(_Request):
    records: Annotated[list[RecordJson], _FEW]


class CheckRequest(GenerateRequest):
    texts: Annotated[list[Annotated[str, Field(max_length=MAX_TEXT_CHARACTERS)]], _FEW]
    allow_missing: bool = Field(default=False, description="Let the texts leave facts unsaid, as summaries do.")


class ExplainRequest(_Request):
    record: RecordJson


class TableRequest(_Request):
    content: Base64Bytes
    name: str = Field(default="", description="The file's name, whose ending tells its format.")
    ignore: list[Annotated[str, Field(max_length=200)]] = Field(
        default_factory=list, max_length=200, description="Columns to leave unspoken."
    )
    text_column: str | None = None
    sheet: str | None = None
    encoding: str | None = None


class FactStatus(BaseModel):
    slot: str
    value: str
    subject: str | None
    status: Status


class Span(BaseModel):
    """Offsets count Unicode code points, as Python does, and not UTF-16 units."""

    start: int
    end: int
    text: str
    kind: Kind


class Checked(BaseModel):
    text: str
    faithful: bool
    fact_check: str = Field(description="'ok', or the findings in one line.")
    facts: list[FactStatus]
    added: list[str] = Field(description="What the text says beyond the record.")
    unsupported: list[Span] = Field(description="The words that the record does not support.")


class Generated(Checked):
    way: Way
    alternatives: list[str] = Field(default_factory=list, description="The next best texts, with --n-best.")


class GenerateAnswer(BaseModel):
    results: list[Generated]


class CheckAnswer(BaseModel):
    results: list[Checked]


class ExplainAnswer(BaseModel):
    result: Generated
    html: str


class TableRow(BaseModel):
    place: str
    text: str
    faithful: bool
    fact_check: str
    way: Way
    unsupported: list[Span]


class TableAnswer(BaseModel):
    results: list[TableRow]
    notes: list[str] = Field(description="What the reader skipped or chose.")
    name: str
    content: str = Field(description="In Base64, the table with its texts, as `generate -o` writes it.")


class Health(BaseModel):
    status: str = "ok"
    queued: int = Field(description="Records accepted and not yet answered.")


class Refusal(BaseModel):
    detail: str
    slot: str | None = Field(default=None, description="The slot at fault, where there is one.")


def encoded(body: BaseModel) -> bytes:
    """A request's JSON may hold half of an emoji, which UTF-8 cannot."""
    return json.dumps(body.model_dump(), ensure_ascii=False).encode("utf-8", "replace")


def checked(text: str, verdict: Verdict) -> Checked:
    return Checked(text=text, faithful=verdict.faithful, fact_check=str(verdict), **_findings(verdict))


def generated(result: Result) -> Generated:
    return Generated(**result.columns(), **_findings(result.verdict))


def table_row(place: str, result: Result) -> TableRow:
    return TableRow(place=place, **result.columns(), unsupported=_spans(result.verdict))


def _spans(verdict: Verdict) -> list[Any]:
    return [span.as_json() for span in verdict.unsupported]


def _findings(verdict: Verdict) -> dict[str, Any]:
    facts = [FactStatus(slot=f.slot, value=f.value, subject=f.subject, status=status) for f, status in verdict.facts]
    return {"facts": facts, "added": verdict.added, "unsupported": _spans(verdict)}
