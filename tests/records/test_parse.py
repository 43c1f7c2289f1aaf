import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from beamwright.errors import InputError
from beamwright.limits import MAX_CELL_CHARACTERS
from beamwright.records import ASKED, Fact, Record, parse_record


@pytest.mark.parametrize(
    ("text", "act", "facts"),
    [
        ("name[Aromi], customer rating[4 out of 5]", None, [("name", "Aromi"), ("customer rating", "4 out of 5")]),
        (" name [ Aromi ] area[x], ", None, [("name", "Aromi"), ("area", "x")]),
        ("inform(name[A (new)], area[x])", "inform", [("name", "A (new)"), ("area", "x")]),
        ('name[Bar [2], "Jo\'s" 🍕], near[a | b | c]', None, [("name", 'Bar [2], "Jo\'s" 🍕'), ("near", "a | b | c")]),
        ("Price (£)[3], note[]", None, [("Price (£)", "3")]),
        ("name[Cafe\u0301], kids[TRUE]", None, [("name", "Cafe\u0301"), ("kids", "TRUE")]),
        ("inform(name=चाय घर;kidsallowed=yes)", "inform", [("name", "चाय घर"), ("kidsallowed", "yes")]),
        ("inform(नाम=चाय घर, क्षेत्र=कटरा)", "inform", [("नाम", "चाय घर"), ("क्षेत्र", "कटरा")]),
        ("?request(near )", "?request", [("near", ASKED)]),
        ("?request(near, food)", "?request", [("near", ASKED), ("food", ASKED)]),
        ("goodbye()", "goodbye", []),
        ("request(near[])", "request", [("near", "?")]),
        ("inform(near[])", "inform", []),
        ("inform(name='jo's bar',area=\"a; b\")", "inform", [("name", "jo's bar"), ("area", "a; b")]),
        ("inform(address=2, High St, Ely, phone=01)", "inform", [("address", "2, High St, Ely"), ("phone", "01")]),
        ("?select(meal=lunch;meal=dinner')", "?select", [("meal", "lunch"), ("meal", "dinner'")]),
        ('inform(name=A (new);size=12")', "inform", [("name", "A (new)"), ("size", '12"')]),
        ("Ayam (dish) | region | Java (island)", None, [("region", "Java (island)", "Ayam (dish)")]),
        ("a|b|c && d | e | f\r\ng | h | i_j", None, [("b", "c", "a"), ("e", "f", "d"), ("h", "i_j", "g")]),
        ("\x1b[32mname[Aromi\x00]\x1b[0m", None, [("name", "Aromi")]),
    ],
)
def test_records_as_typed(text, act, facts):
    assert parse_record(text) == Record(tuple(Fact(*fact) for fact in facts), act)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no facts"),
        ("just some words", r"expected slot\[value\]"),
        ("name[Aromi, area[riverside]", "after 'name' is never closed"),
        ("name[Aromi]], area[x]", "expected a slot's name"),
        ("name[Aromi], riverside", "at 'riverside'"),
        ("[Aromi]", "expected a slot's name"),
        ("inform(name=Aromi", "parenthesis"),
        ("inform(name[Aromi]", "parenthesis"),
        ("inform(name='Aromi)", "quote after 'name' is never closed"),
        ("Aromi | area", "subject . predicate . object"),
        ("a | b | c, d | e | f", "subject . predicate . object"),
    ],
)
def test_malformed_records_name_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_record(text)


def test_a_huge_record_is_refused():
    with pytest.raises(InputError, match="1,000,000 characters"):
        parse_record("a[" + "x" * MAX_CELL_CHARACTERS + "]")


def phrases(alphabet):
    return st.text(alphabet, min_size=1, max_size=12).map(str.strip).filter(bool)


AWKWARD = phrases("ab é\u0301कि🍕[](),;='\"|&?\\\n")
WORDS = phrases("ab é\u0301कि🍕")
ACTS = st.none() | st.sampled_from(["inform", "?request", "give opinion"])


@given(st.lists(st.builds(Fact, AWKWARD, AWKWARD), min_size=1, max_size=4), ACTS)
def test_any_slots_and_values_survive_printing(facts, act):
    record = Record(tuple(facts), act)
    assert parse_record(str(record)) == record


@given(st.lists(st.builds(Fact, WORDS, phrases("ab ,()'"), WORDS), min_size=1, max_size=4), ACTS)
def test_triples_survive_printing(facts, act):
    record = Record(tuple(facts), act)
    assert parse_record(str(record)) == record


@given(st.lists(st.builds(Fact, WORDS, WORDS), max_size=5), st.sampled_from([";", ",", "; ", " , "]), st.data())
def test_acts_with_any_separator_and_quotes(facts, separator, choices):
    quotes = [choices.draw(st.sampled_from(["", "'", '"'])) for _ in facts]
    body = separator.join(f"{fact.slot}={quote}{fact.value}{quote}" for fact, quote in zip(facts, quotes, strict=True))
    assert parse_record(f"inform({body})") == Record(tuple(facts), "inform")


@given(st.text("ab [](),;='\"|&\n", max_size=30))
def test_any_text_gives_a_record_or_a_one_line_message(text):
    try:
        record = parse_record(text)
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert all(fact.slot and fact.value for fact in record.facts)


def test_importing_records_loads_nothing_heavy():
    code = "import sys, beamwright.records; print({'torch', 'numpy', 'pooch', 'openpyxl', 'pyarrow'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
