"""Every row is read as it was meant, skipped with a report, or refused with its line."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from beamwright.errors import InputError
from beamwright.records import read_rows
from beamwright.records.cells import amount
from beamwright.records.read import open_table

HEADER = "name,type,colour,power,price\n"
KETTLES = HEADER + "A,kettle,red,900,29.99\nB,kettle,red,1100,30\n"


def cells(path):
    return [list(row.columns.values()) for row in read_rows(path)]


@pytest.mark.parametrize(
    ("content", "names", "report"),
    [
        (KETTLES + "Total,,,2000,59.99\n", "AB", "line 4 (totals)"),
        (KETTLES + "Total,all,any,2000,59.99\n", "AB", "line 4 (totals)"),
        (KETTLES + ",Sum:,-,2000,30.00\n\n", "AB", "line 4 (totals)"),
        ("name,power,price\nA,900,29.99\nB,900,29.99\nTOTAL,1800,59.98\n", "AB", "line 4 (totals)"),
        ("name;price\nA;1.200,50 €\nB;-0,50 €\nSumme;1.200,00 €\n", "AB", "line 4 (totals)"),
        ("name,n\nA,1\nB,2\nSubtotal,3\nC,4\nSubtotal,4\nGrand total,7\n", "ABC", "lines 4, 6, 7 (totals)"),
        ("name,n\n" + "A,2\n" * 500 + "Total,1000\n", "A" * 500, "line 502 (totals)"),
        (KETTLES + HEADER + "C,fan,red,9,9\n", "ABC", "line 4 (the header again)"),
        (KETTLES + "\ufeff" + HEADER.upper() + "C,fan,red,9,9\n", "ABC", "line 4 (the header again)"),
        ("name,n\nA,1\n" * 8, "A" * 8, "lines 3, 5, 7, 9, 11 and 2 more (the header again)"),
        ("Stock\nMay\n\n" + KETTLES, "AB", "lines 1, 2 (above the header)"),
        (KETTLES.replace("price\n", "price\n,,,W,GBP\n"), "AB", "line 2 (units)"),
    ],
    ids=lambda value: value[-30:],
)
def test_what_is_skipped_is_reported_in_one_line(saved, capsys, content, names, report):
    path = saved("t.csv", content)
    assert "".join(row[0] for row in cells(path)) == names
    assert capsys.readouterr().err == f"{path}: skipped {report}\n"


@pytest.mark.parametrize(
    "last",
    [
        "Total,fan,,2000,9",
        "Total,,,70,8\nC,fan,red,9,9",
        "Colgate Total,,,2000,59.99",
        "name,fan,red,9,9",
        "C,kettle,blue,700",
        "C,kettle,blue",
        "C,fan,,N/A",
        "C",
    ],
)
def test_a_record_is_kept_whatever_its_name_and_though_its_end_is_empty(saved, capsys, last):
    written = last.split("\n")[0].split(",")
    assert cells(saved("t.csv", KETTLES + last))[2] == written + [None] * (5 - len(written))
    assert ("kept line 4" in capsys.readouterr().err) == last.startswith("Total")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (KETTLES + "Total,,,70,8\n", ":4: the last row looks like totals"),
        ("n,a,b,c\nA,1,1,1\nB,1,1,1\nTotal,2,7,7\n", ":4: this row looks like totals"),
        (KETTLES + "C,kettle,900,29.99\n", ":4: 4 cells under 5 column names, and '900' does not fit under 'colour'"),
        (KETTLES + "C,red\n", ":4: 2 cells under 5 column names, and 'red' does not fit under 'type'"),
        ("name,type,text\nA,fan,The A is a very good fan.\nB,The B is a very good one.\n", ":3: 2 cells under 3"),
        (KETTLES + "type,name,colour,power,price\n", ":4: the header comes again with its columns in another order"),
        ('name,type,n\n"Big Joe,fan,1\nB,fan,2\nPan 12",pan,3\n', ":2: quotes join 3 rows into one"),
    ],
)
def test_what_is_unclear_is_refused_with_its_line(saved, content, message):
    with pytest.raises(InputError, match=message):
        cells(saved("t.csv", content))


@given(st.lists(st.tuples(*[st.sampled_from(['"Big Joe', 'Pan 12"', '"A" grade', "B", 'a "b" c'])] * 2), min_size=1))
def test_stray_quotes_in_a_tsv_are_text(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "stray.tsv"
    path.write_text("name\ttype\n" + "".join(f"{a}\t{b}\n" for a, b in rows))
    assert cells(path) == list(map(list, rows))


def test_stray_quotes_are_reported_once(saved, capsys):
    path = saved("t.tsv", "name\ttype\n" + '"Big Joe\tfan\nPan 12"\tpan\n' * 2)
    assert len(cells(path)) == 4
    assert capsys.readouterr().err == f"{path}: took the stray quotes of line 2, and any later ones, as text\n"


def test_a_tsv_may_quote_as_excel_does(saved):
    path = saved("t.tsv", 'name\tnote\n"A ""1"""\t"two\nlines"\nB\t"a\tb"\nC\t"one\n\ttwo\nthree"\nD\td\n')
    assert cells(path) == [['A "1"', "two\nlines"], ["B", "a\tb"], ["C", "one\n\ttwo\nthree"], ["D", "d"]]


def test_a_leading_space_is_kept_unless_the_table_is_padded(saved):
    assert cells(saved("t.csv", "a,b\n1, x\n")) == [["1", " x"]]
    assert cells(saved("t.csv", "a, b\n1, x\n")) == cells(saved("t.csv", 'a,b\n1, "x"\n')) == [["1", "x"]]


@pytest.mark.parametrize("batch_rows", [1, 2, 7, 1000])
def test_the_size_of_a_batch_changes_nothing(saved, batch_rows):
    block = 'A,"two\nlines",red,1,2\n\nB,fan\n' + HEADER + "'=C,fan,red,3,4\n"
    path = saved("t.csv", "Title\n" + HEADER + block * 40 + "Total,,,160,240\n")
    items = list(open_table(path, batch_rows=batch_rows).items())
    assert [place for place, _ in items] == [f"{path}:{3 + 6 * n + k}" for n in range(40) for k in (0, 3, 5)]
    assert [columns["name"] for _, columns in items] == ["A", "B", "=C"] * 40


@pytest.mark.parametrize(
    ("text", "number"),
    [
        *[(text, 1234.5) for text in ("1,234.5", "1.234,5", "1 234,50 kr", "£1234.50", "1'234.5")],
        *[(text, -40) for text in ("-40", "-$40", "(40)")],
        ("1,200", 1200),
        ("12,34,567", 1234567),
        *[(text, None) for text in ("A4", "2024-01-31", "1.2.3", "", "3 bedrooms")],
    ],
)
def test_amounts(text, number):
    assert amount(text) == number
