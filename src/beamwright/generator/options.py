"""The options of generation: their defaults, their presets, and which search each belongs to."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, ValidationError

from beamwright.errors import InputError
from beamwright.limits import MAX_BEAM, MAX_PHRASES, MAX_TOKENS, MAX_VALUE_CHARACTERS

if TYPE_CHECKING:
    from beamwright.generator.voice import Voice


_Phrase = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_VALUE_CHARACTERS)]


def _as_phrases(phrases: Any) -> Any:
    return (phrases,) if isinstance(phrases, str) else phrases


class Options(BaseModel):
    """docs/generating.md explains each."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    search: Literal["steered", "beam", "greedy", "best-first", "sample"] = "steered"
    effort: Literal["fast", "normal", "best"] = "normal"
    beam: int = Field(default=3, ge=1, le=MAX_BEAM)
    n_best: int = Field(default=1, ge=1, le=MAX_BEAM)
    max_tokens: int | None = Field(default=None, ge=1, le=MAX_TOKENS)
    length_exponent: float | None = Field(default=None, ge=0, le=5)
    margin: float | None = Field(default=None, gt=0)
    ranker: str | Callable[..., Any] = "none"
    keywords: Path | None = None
    order: Literal["total", "quartile", "threshold", "penalty"] = "total"
    penalty: float = Field(default=10.0, ge=0)
    steps: tuple[Annotated[int, Field(ge=0)], ...] = ()
    horizon: int | None = Field(default=None, ge=1)
    final: bool = True
    keep_rollouts: bool = True
    greedy_first: bool = False
    consensus: Annotated[int, Field(ge=0, le=1024)] | Literal["learned"] = 0
    overgenerate: int = Field(default=20, ge=1, le=1000)
    queue_limit: int = Field(default=10_000, ge=1, le=1_000_000)
    top_p: float = Field(default=1.0, gt=0, le=1)
    seed: int = Field(default=0, ge=0, lt=2**32)
    fallback: bool = False
    variety: bool = False
    avoid: Annotated[tuple[_Phrase, ...], BeforeValidator(_as_phrases)] = Field(default=(), max_length=MAX_PHRASES)
    max_chars: int | None = Field(default=None, ge=1)
    checker: Any = None  # a name or a Checker; None for the model's own

    @property
    def samples(self) -> int:
        """How many consensus draws."""
        return 0 if self.consensus == "learned" else self.consensus


EFFORTS: dict[str, dict[str, Any]] = {
    "fast": {"greedy_first": True},
    "normal": {"consensus": "learned"},
    "best": {"beam": 5, "consensus": "learned"},
}
_OVERGENERATING = {"beam": 10, "ranker": "facts", "order": "penalty"}
_DEFAULTS: dict[str, dict[str, Any]] = {
    "steered": {"ranker": "facts", "fallback": True},
    "beam": {"beam": 10},
    "greedy": {},
    "best-first": _OVERGENERATING,
    "sample": _OVERGENERATING,
}
_ALWAYS = {"search", "effort", "max_tokens", "fallback", "checker", "variety", "avoid", "max_chars"}
_RANKING = {"beam", "n_best", "ranker", "keywords", "order", "penalty", "consensus", "seed"}
_BEAMS = _RANKING | {"length_exponent", "margin"}
_USED = {
    "steered": _BEAMS | {"steps", "horizon", "final", "keep_rollouts", "greedy_first"},
    "beam": _BEAMS,
    "greedy": set(),
    "best-first": _RANKING | {"overgenerate", "queue_limit"},
    "sample": _RANKING | {"overgenerate", "top_p"},
}


def resolve(given: Mapping[str, Any], saved: Mapping[str, Any], voice: Voice | None = None) -> Options:
    """What is given overrides the effort's preset, then the model's saved options, then the search's defaults."""
    given = {name: value for name, value in given.items() if value is not None}
    asked = _validated(given)
    values = dict(_DEFAULTS[asked.search])
    if "keywords" in given:
        values["ranker"] = "slots"
    if "penalty" in given:
        values["order"] = "penalty"
    if asked.search == "steered":
        preset = EFFORTS[asked.effort] | ({"steps": voice.steps(asked.effort)} if voice else {})
        values |= {**saved, **preset} if asked.effort == "best" else {**preset, **saved}
        if "consensus" in saved:  # Training found that it does this model no good, at any effort.
            values["consensus"] = saved["consensus"]
        if given.get("ranker", values["ranker"]) != "facts":  # These would overrule the user's own ranker.
            values |= {"fallback": False, "greedy_first": False, "consensus": 0}
        if asked.n_best > 1:
            values["greedy_first"] = False
        if not asked.final:
            values |= {"consensus": 0, "keep_rollouts": False}
    if not (voice and voice.has_consensus):
        if asked.consensus == "learned":
            raise InputError("this model has no learned consensus: give 'consensus' a number of samples")
        values = {name: value for name, value in values.items() if (name, value) != ("consensus", "learned")}
    ranker = given.get("ranker", values.get("ranker"))
    if isinstance(ranker, str) and ranker not in ("facts", "slots", "none"):  # Trained to spot the worst quarter.
        values = {"order": "quartile"} | values | {"consensus": 0}
    options = _validated(values | given)
    for name in given:
        if reason := _without_effect(name, options):
            raise InputError(f"the option '{name}' has no effect {reason}")
    return options


def _without_effect(name: str, options: Options) -> str | None:
    value = getattr(options, name)
    if name not in _ALWAYS | _USED[options.search] and (name, value) not in (("n_best", 1), ("beam", 1)):
        return f"with the search '{options.search}'"
    if name in ("order", "penalty") and options.ranker == "none":
        return "without a ranker"
    if name in ("order", "penalty") and options.consensus and options.search != "steered":
        return "with consensus, which makes the final choice"
    if name == "penalty" and options.order != "penalty":
        return f"with the order '{options.order}'"
    if name == "keywords" and options.ranker != "slots":
        return "without the ranker 'slots'"
    if name == "variety" and value and (options.search, options.ranker, options.n_best) != ("steered", "facts", 1):
        return "with another search or ranker, or with n_best"
    if name == "seed" and not options.samples and not options.variety and options.search != "sample":
        return "without sampling or consensus"
    if name == "consensus" and value and not options.final:
        return "without a final choice"
    return None


def _validated(values: Mapping[str, Any]) -> Options:
    try:
        return Options(**values)
    except ValidationError as error:
        first = error.errors()[0]
        cause = "there is no such option" if first["type"] == "extra_forbidden" else first["msg"].lower()
        raise InputError(f"the option '{first['loc'][0]}': {cause}") from None
