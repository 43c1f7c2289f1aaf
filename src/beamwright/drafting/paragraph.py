"""From clauses to a paragraph: which share a sentence, in what order, and how they are joined."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from math import inf

from beamwright.drafting.clauses import Clause, attribute
from beamwright.drafting.columns import Column
from beamwright.drafting.english import ARTICLES, PREPOSITIONS, conjugated, is_participle, listed
from beamwright.drafting.topic import Topic

MOST_CLAUSES, MOST_COLUMNS, MOST_FLAGS = 4, 5, 2  # in a sentence; each yes/no column doubles its patterns
# What makes a paragraph read worse. Each sentence costs 1.
STUB, LONG, NEW_THEME, NEW_FORM, PARTED_FAMILY, PARTED_RUN = 1.4, 1.1, 0.7, 0.6, 2.0, 0.5


def plan(clauses: Sequence[Clause]) -> list[list[Clause]]:
    """The clauses of each sentence, cut where the paragraph reads best."""
    families = sorted(_families(clauses), key=lambda family: min((_theme(one), _form(one)) for one in family))
    ordered = [clause for family in families for clause in family]
    family_starts = {family[0] for family in families}
    best: list[tuple[float, list[list[Clause]]]] = [(0.0, [])]  # by how many clauses are placed
    for end in range(1, len(ordered) + 1):
        options = []
        for start in range(max(end - MOST_CLAUSES, 0), end):
            (cost, earlier), own = best[start], ordered[start:end]
            cost += PARTED_FAMILY * (own[0] not in family_starts)
            cost += PARTED_RUN * bool(start and len(_runs([ordered[start - 1], own[0]])) == 1)
            options.append((cost + _cost(own), [*earlier, own]))
        best.append(min(options, key=lambda option: option[0]))
    sentences = best[-1][1]
    for before, own in pairwise(sentences):
        if all(clause.verb == "has" for clause in before) and all(
            map(_has_a_measure, own)
        ):  # Not 'It has... It has...'
            own[:] = [attribute(clause.columns[0]) for clause in own]
    return sentences


def sentence(clauses: Sequence[Clause], topic: Topic, subject: str = "", time: Column | None = None) -> str:
    """With no `subject`, a pronoun stands for it."""
    plural = topic.is_person and not subject
    possessive = "the" if not topic.has_subject else "their" if topic.is_person else "its"
    attribute_leads = not (subject or clauses[0].is_predicate)
    clauses = sorted(clauses, key=lambda clause: (not clause.is_predicate, clause.answer is False))
    predicates = [_joined(run, plural, topic.is_past) for run in _runs(clauses) if run[0].is_predicate]
    if len(predicates) > 1 and clauses[0].classifies and _owns(clauses[1]):
        predicates[:2] = [f"{predicates[0]} with {predicates[1].partition(' ')[2]}"]
    parts = [f"{subject or ('they' if plural else 'it')} {listed(predicates)}"] if predicates else []
    for clause in (clause for clause in clauses if not clause.is_predicate):
        owner = f"{subject}'s" if subject and not parts else possessive
        verb = conjugated(clause.verb, False, topic.is_past)
        thing = clause.subject or f"{owner} {clause.attribute.removeprefix(f'{topic.noun} ')}"
        parts.append(f"{thing} {verb} {clause.rest}")
    parts = [*parts[1:], parts[0]] if predicates and attribute_leads else parts
    text = ", and ".join(parts) if predicates and len(parts) == 2 else listed(parts)
    text = f"{'in' if time.kind == 'year' else 'on'} {time.placeholder}, {text}" if time else text
    return f"{text[0].upper()}{text[1:]}."


def _families(clauses: Sequence[Clause]) -> list[list[Clause]]:
    families: list[list[Clause]] = []
    for clause in clauses:
        if family := next((one for one in families if any(_related(clause, other) for other in one)), None):
            family.append(clause)
        else:
            families.append([clause])
    return families


def _related(clause: Clause, other: Clause) -> bool:
    """Columns of one kind belong together if their headers share a word or a unit. So do the sides of a match."""
    if clause.subject or other.subject:
        return bool(clause.subject and other.subject)
    one, two = clause.columns[0], other.columns[0]
    shared = (set(one.words) & set(two.words)) - ARTICLES - PREPOSITIONS
    return one.kind == two.kind != "flag" and bool(shared or one.with_unit("") == two.with_unit("") != "")


def _theme(clause: Clause) -> int:
    """What a row is comes first; then where and whose, its numbers, its dates, and its yes/no facts."""
    kind = clause.columns[0].kind
    if clause.subject or clause.classifies:
        return 0
    describes = kind == "text" or (kind == "number" and clause.is_predicate and clause.verb in ("is", "lies"))
    return 1 if describes else {"number": 2, "year": 3, "date": 3, "flag": 4}[kind]


def _form(clause: Clause) -> tuple[bool, bool]:
    """'It weighs', then 'it has', then 'its price is'."""
    return not clause.is_predicate, _owns(clause)


def _cost(clauses: Sequence[Clause]) -> float:
    columns = [column for clause in clauses for column in clause.columns]
    runs = _runs(clauses)
    if len(clauses) > 1 and (
        len(columns) > MOST_COLUMNS
        or sum(column.kind == "flag" for column in columns) > MOST_FLAGS
        or len({bool(clause.subject) for clause in clauses}) > 1
        or len(runs) == MOST_CLAUSES
    ):
        return inf
    themes = [_theme(clause) for clause in clauses if not clause.classifies] or [0]
    forms = {clause.is_predicate for clause in clauses}
    nested = 1 < len(runs) < len(clauses) or (len(forms) > 1 and len(clauses) > 2)  # two levels of 'and'
    cost = 1 + STUB * (len(columns) == 1) + LONG * (nested + (len(clauses) == MOST_CLAUSES))
    return cost + NEW_THEME * (max(themes) - min(themes)) + NEW_FORM * (len(forms) - 1)


def _runs(clauses: Sequence[Clause]) -> list[list[Clause]]:
    """Neighbours that can share their verb: 'has A and B', 'was directed by A and released in B'."""

    def shared_verb(clause: Clause) -> object:
        participle = is_participle(clause.rest.partition(" ")[0])
        shares = clause.verb == "has" or (clause.verb == "was" and participle) or clause.answer is not None
        return (
            (clause.verb, participle and clause.verb == "has")
            if clause.is_predicate and clause.rest and shares
            else clause
        )

    return [list(run) for _, run in groupby(clauses, shared_verb)]


def _joined(run: Sequence[Clause], plural: bool, past: bool) -> str:
    """Bare numbers come first, so that none follows another as in 'a length of 40, 3 spans'."""
    rests = sorted((clause.rest for clause in run), key=lambda rest: not rest.startswith("{"))
    conjunction = "or" if run[0].answer is False else "and"
    return f"{conjugated(run[0].verb, plural, past)} {listed(rests, conjunction)}".strip()


def _owns(clause: Clause) -> bool:
    """'Has 3 rooms', but not 'has won 3 games'."""
    return clause.verb == "has" and not is_participle(clause.rest.partition(" ")[0])


def _has_a_measure(clause: Clause) -> bool:
    return clause.verb == "has" and f" {clause.columns[0].label} of {clause.columns[0].placeholder}" in clause.rest
