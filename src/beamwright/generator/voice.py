"""What the generator asks of a kind of model, and where it finds each kind."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterable, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, ClassVar, Self

from beamwright.checking.kinds import load_checker
from beamwright.checking.protocol import Checker
from beamwright.errors import InputError
from beamwright.generator.style import Style, Variety
from beamwright.records import Fact
from beamwright.search import KeepSlots, Plan, Policy, Problem, Ranker
from beamwright.text.grammar import Template
from beamwright.text.patterns import Pattern
from beamwright.text.schema import Frame, Schema
from beamwright.text.surface import Surface
from beamwright.text.tokens import Vocabulary

if TYPE_CHECKING:
    from beamwright.models.pretrained.model import LanguageModel

# The built-in kinds are imported when they are first needed. Any subclass of Voice adds itself.
_VOICES: dict[str, str | type[Voice]] = {
    "phrasebook": "beamwright.generator.phrasebook.voice:BookVoice",
    "patterns": "beamwright.generator.pattern_voice:PatternVoice",
    "recurrent": "beamwright.generator.recurrent_voice:RecurrentVoice",
    "pretrained": "beamwright.generator.pretrained_voice:PretrainedVoice",
}
# Where to steer, as shares of the length limit, which is about three times a usual text's length.
_STEPS = {"normal": (0.07, 0.14, 0.21, 0.28), "best": (0.015, 0.06, 0.115, 0.17, 0.23, 0.315)}


class Voice(ABC):
    """A model with its way from records to tokens and back. It writes; a checker judges."""

    kind: ClassVar[str]  # what a model folder calls it
    identity = ""  # what besides its folder decides its texts
    schema: Schema
    surface: Surface
    max_tokens: int
    words: Vocabulary | None = None  # its tokens, if they are words and placeholders
    exhaustive = False  # Its search always finds its best text, so a wider one is of no use.
    writes_templates = False  # its tokens are wording and placeholders, which are filled in afterwards
    patterns: Sequence[Pattern] = ()  # if its tokens are whole sentences
    order: Sequence[str] = ()  # the slots' keys as its texts bring them up, if it knows
    derails = False  # after one unlikely token it may write nonsense that its checker passes ('located in X' for near)
    variety = Variety()
    batch_rows = 50_000  # about how many of the model's rows one batch of searches may compute
    batch_records = 50_000  # and how many records it may have

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            _VOICES[cls.kind] = cls

    @abstractmethod
    def problem(self, frames: Sequence[Frame], plan: Plan | None = None) -> Problem:
        """Its inputs are the frames' records. `plan` is the search that it is for."""

    @abstractmethod
    def realise(self, frames: Sequence[Frame], tokens: Sequence[list[int]]) -> list[str]:
        """The text for one token list per frame."""

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write into an empty folder."""

    @classmethod
    @abstractmethod
    def load(cls, folder: Path, device: str | None, precision: str | None) -> Self:
        """Read what `save` wrote."""

    def default_checker(self) -> Checker:
        """For a model that has no checker stored beside it."""
        return load_checker("values", None, self.schema, None)

    def policy(self, length_exponent: float | None) -> Policy:
        """With None, the model's own way of counting length."""
        return KeepSlots(length_exponent or 0.0)

    def steps(self, effort: str) -> tuple[int, ...]:
        """The steps at which to steer."""
        shares = _STEPS["best" if effort == "best" else "normal"]
        return tuple(dict.fromkeys(round(share * self.max_tokens) for share in shares))

    def shape(self, frame: Frame) -> Hashable:
        """Frames of equal shape get the same tokens, and the same scores from the model's own checker."""
        return frame.record

    def styled(self, style: Style) -> Self:
        """The model, proposing texts in this style if it knows how. The search sees to it in any case."""
        return self

    def chosen(self, tokens: Sequence[int]) -> list[Pattern]:
        """Those of `patterns` that the tokens stand for."""
        return []

    def wording(self, tokens: Sequence[int]) -> Template:
        """For a model that `writes_templates`: what `Grammar.fill` makes the text of."""
        return self.surface.template(self.template(tokens))

    def admit(self, columns: Iterable[str], ignore: Collection[str], table: bool = False) -> None:  # noqa: B027
        """Raises InputError if a row with these columns, or a `table` with this header, is not meant for the model."""

    def fits(self, frame: Frame) -> bool:
        """False if no text of this model can state the whole frame."""
        return True

    def forced(self, frame: Frame, text: str, missing: Sequence[Fact]) -> Sequence[str]:
        """If the model can be made to write values that the text misses: the phrases to require of a new text."""
        return ()

    def garbled(self, tokens: Sequence[list[int]]) -> list[bool]:
        """Which texts show that the model was forced off its ground, so that they may be no sentences."""
        return [False] * len(tokens)

    def flaws(self) -> Ranker | None:
        """What steering should take off a text's score for reasons of the model's own, such as being garbled."""
        return None

    def consensus(self, frames: Sequence[Frame]) -> Ranker | None:
        """Scores from 0 to 1 for how typical a text is, if the model has learned that."""
        return None

    @property
    def has_consensus(self) -> bool:
        return False

    def language_model(self) -> LanguageModel:
        """What answers prompts."""
        raise InputError("prompts need a Hugging Face model: name one with --model")

    def template(self, tokens: Sequence[int]) -> list[str]:
        """The words and placeholders that the tokens stand for."""
        raise InputError("this needs a model that writes placeholders")

    def unsaid(self, frame: Frame, tokens: Sequence[int]) -> dict[Fact, list[float]]:
        """How much of each fact is still unsaid as each token is proposed, if the model keeps count."""
        return {}


def voice_class(kind: str) -> type[Voice]:
    if kind not in _VOICES:
        raise InputError(f"the model is of the kind '{kind}': import the module that defines it before loading")
    return resolve_name(found) if isinstance(found := _VOICES[kind], str) else found
