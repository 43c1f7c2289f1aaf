"""A true text whose words are tied to its facts, so that a change to either tells which words become false."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from beamwright.checking.entailment.encoding import Tag
from beamwright.records import Fact


@dataclass(eq=False)
class Claim:
    """A fact, and the tags of the three things that stand for it. A tag of None is not known, and is not learned."""

    slot: str
    value: str
    subject: str | None = None
    others: tuple[str, ...] = ()  # values that the slot has elsewhere
    fact_tag: Tag | None = Tag.SUPPORTED
    value_tag: Tag | None = Tag.SUPPORTED
    wording_tag: Tag | None = Tag.SUPPORTED


@dataclass(eq=False)
class Piece:
    """A stretch of text. One that is `near` its claims may or may not be about them."""

    text: str
    role: Literal["value", "wording", "near", "subject", "free"] = "free"
    claims: tuple[Claim, ...] = ()
    own_tag: Tag | None = Tag.SUPPORTED

    @property
    def tag(self) -> Tag | None:
        if self.own_tag != Tag.SUPPORTED or not self.claims:
            return self.own_tag
        if self.role == "value":
            return self.claims[0].value_tag
        if self.role == "wording":  # The values of a list share their wording, which stands while any of them does.
            tags = [claim.wording_tag for claim in self.claims]
            return Tag.SUPPORTED if Tag.SUPPORTED in tags else tags[0]
        intact = all(claim.value_tag == claim.wording_tag == Tag.SUPPORTED for claim in self.claims)
        return Tag.SUPPORTED if intact else None


class Example(NamedTuple):
    facts: list[Fact]
    fact_tags: list[Tag | None]
    text: str
    character_tags: list[Tag | None]


@dataclass
class Passage:
    record: list[Claim]
    pieces: list[Piece]
    spare: list[Claim] = field(default_factory=list)  # facts that would fit the record, and that the text does not say

    def of(self, claim: Claim, role: str) -> list[Piece]:
        return [piece for piece in self.pieces if claim in piece.claims and piece.role == role]

    def example(self) -> Example:
        return Example(
            [Fact(claim.slot, claim.value, claim.subject) for claim in self.record],
            [claim.fact_tag for claim in self.record],
            "".join(piece.text for piece in self.pieces),
            [piece.tag for piece in self.pieces for _ in piece.text],
        )
