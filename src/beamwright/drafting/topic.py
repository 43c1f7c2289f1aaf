"""What each row of a table is about."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import regex

from beamwright.drafting.columns import Column, is_id
from beamwright.drafting.english import is_english, is_plural, lemmas, singular, word_set
from beamwright.drafting.headers import read_header
from beamwright.records import slot_key

MATCH = "match"
MOSTLY_DISTINCT = 0.5  # the variety of a column that names its rows

_PEOPLE = word_set("""person employee worker student pupil teacher patient doctor customer client user member player
    athlete runner driver rider passenger author artist actor candidate applicant respondent participant donor""")
# A file or an id may be named after these, but a row is no one of them.
_NO_THINGS = word_set("""data datum result record row entry item value stat statistic detail number figure total score
    price sale metric measurement export table sheet list sample example test input output feature rate count
    ranking rating review""")
_NAME_WORDS = ("name", "title")
_GIVEN_NAMES = ("first name", "given name", "firstname", "forename")
_FAMILY_NAMES = ("last name", "family name", "lastname", "surname")
_TIME_LABELS = ("date", "day", "year", "timestamp", "datetime", "date time", "time")
_WORDY = regex.compile(r".*\p{L}{2}.*\p{Ll}.*|\p{Lu}\p{Ll}|[\p{L} .'-]{4,}|\p{Lo}.*")


@dataclass(frozen=True)
class Topic:
    """With neither a name nor a noun, a text has no subject: 'The wind was 4.7.'"""

    names: tuple[Column, ...] = ()  # together they name the row
    noun: str = ""
    is_person: bool = False
    time: Column | None = None  # when all the row's facts hold

    @property
    def has_subject(self) -> bool:
        return bool(self.names or self.noun)

    @property
    def introducing(self) -> tuple[Column, ...]:
        """The columns that the first words of a text say."""
        return (*self.names, self.time) if self.time else self.names

    @property
    def name(self) -> str:
        """A code needs its header: 'flight {flight}'."""
        said = " ".join(column.placeholder for column in self.names)
        return (
            said if not self.names or self.names[0].usually(_WORDY) else f"{_named_thing(self.names[0])} {said}".strip()
        )

    @property
    def is_past(self) -> bool:
        return bool(self.time and self.time.is_past)

    def __str__(self) -> str:
        parts = [
            f"one {self.noun or ('person' if self.is_person else 'thing' if self.names else 'set of facts')}",
            f"named by {' and '.join(column.name for column in self.names)}" if self.names else "",
            f"at the time in {self.time.name}" if self.time else "",
        ]
        return ", ".join(filter(None, parts))


def find_topic(
    columns: Sequence[Column],
    spoken: Sequence[Column],
    source: str,
    about: str | None,
    is_person: Callable[[Column | str], bool],
) -> Topic:
    """`source` is the file's name. `about` is the user's choice of a naming column or of a noun.

    `is_person` judges the names in a column, or a noun.
    """
    time = next((column for column in spoken if column.label in _TIME_LABELS and column.kind in ("year", "date")), None)
    if sides(spoken) and all(column.key != slot_key(about or "") for column in spoken):
        return Topic(noun=about or MATCH, time=time)
    names = tuple(column for column in spoken if column.key == slot_key(about or ""))
    noun, listed = about if about and not names else _noun_of_id(columns[0]), _noun_of_file(source)
    if any(column.kind == "number" and column.words[-1] == listed for column in spoken):
        listed = ""  # salaries.csv lists people.
    names = names or _names(spoken, noun, listed, time)
    is_series = time is spoken[0] and time.variety == 1 and not names
    noun = noun or ("" if is_series else listed)
    own_noun = _named_thing(names[0]) if len(names) == 1 else ""
    noun = own_noun or noun
    person = len(names) > 1 or noun in _PEOPLE or (is_person(noun) if noun else bool(names) and is_person(names[0]))
    if names and not (own_noun or person or about) and any(column.kind == "date" for column in spoken):
        noun = ""  # In inspections.csv, the name may be that of what was inspected.
    # A thing that has one row has its facts at all times: a film's rating is not that of the year when it was made.
    changes = (names[0].variety <= MOSTLY_DISTINCT and len(names) == 1) if names else not noun
    return Topic(names, noun, person, time if changes else None)


def sides(columns: Sequence[Column]) -> list[tuple[Column, Column]]:
    """The home and the away team of a match, each with its score. A text calls neither of them the winner."""
    by_label = {column.label: column for column in columns}
    found = [
        (by_label[f"{side} team"], by_label[f"{side} {score}"])
        for side in ("home", "away")
        for score in ("score", "goals")
        if f"{side} team" in by_label and f"{side} {score}" in by_label
    ]
    return found if len({team for team, _ in found}) == len(found) == 2 else []


def _names(spoken: Sequence[Column], noun: str, listed: str, time: Column | None) -> tuple[Column, ...]:
    """`noun` is what a row is known to be, and `listed` what its file's name says that it lists."""
    by_label = {column.label: column for column in reversed(spoken) if column.kind == "text"}
    full_name = tuple(by_label[label] for label in (*_GIVEN_NAMES, *_FAMILY_NAMES) if label in by_label)
    if len(full_name) == 2 and (not noun or noun in _PEOPLE):
        return full_name
    own = [f"{thing} {word}".strip() for thing in (noun, listed) if thing for word in (*_NAME_WORDS, "")]
    for column in filter(None, map(by_label.get, ("full name", *_NAME_WORDS, *own))):
        if column.words[-1] != "title" or column.variety > MOSTLY_DISTINCT:  # 'Mr' and 'Nurse' name nobody.
            return (column,)
    if noun:  # The customer's name does not name an order.
        return ()
    leading = [column for column in spoken if column is not time and column.label != "rank"][:2]
    for column in (column for column in leading if column.kind == "text"):
        is_panel = time and column is leading[0] and _is_key(column, time)
        if is_panel or (column.variety > MOSTLY_DISTINCT and (column is leading[0] or column.variety == 1)):
            return (column,)
    return tuple(column for column in by_label.values() if column.words[-1] in _NAME_WORDS and column.variety == 1)[:1]


def _is_key(column: Column, time: Column) -> bool:
    """Each time has several rows, and each of them another value."""
    return time.variety <= MOSTLY_DISTINCT and column.pairs_with(time) == len(time.values)


def _named_thing(column: Column) -> str:
    """'Product name' names a product."""
    return " ".join(word for word in column.words if word not in (*_NAME_WORDS, "full", "common"))


def _noun_of_id(first: Column) -> str:
    """A table that starts with a different `order_id` in each row lists orders."""
    noun = " ".join(first.words[:-1])
    is_noun = all(map(is_english, noun.split())) and lemmas(noun.rpartition(" ")[2], "NOUN")
    return noun if is_id(first) and first.variety == 1 and is_noun and noun not in _NO_THINGS else ""


def _noun_of_file(stem: str) -> str:
    """Only a plural says that each row is one of them: penguins.csv, but not titanic.csv."""
    words = [word for word in read_header(stem, numeric=False).words if word.isalpha()]
    noun = singular(words[-1]) if words and is_plural(words[-1]) else ""
    return "" if noun in _NO_THINGS else noun
