import gzip
import io
import json
import re
import tracemalloc
import zipfile
from datetime import date

import openpyxl
import pandas as pd
import pytest

from beamwright.errors import InputError
from beamwright.records import read_rows

TABLE = 'name,price,text\nCafé,007,"Café, at 007."\nBorea,,Borea.\n'
OBJECTS = [{"name": "Café", "price": "007", "text": "Café, at 007."}, {"name": "Borea", "text": "Borea."}]
EXPECTED = [("name[Café], price[007]", ("Café, at 007.",)), ("name[Borea]", ("Borea.",))]


def contents(path):
    return [(str(row.record), row.references) for row in read_rows(path)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", TABLE),
        ("T.CSV", TABLE.encode("utf-8-sig")),
        ("t.csv", TABLE.encode("utf-16")),
        ("t.csv", TABLE.encode("cp1252")),
        ("t.CSV.GZ", gzip.compress(TABLE.encode("utf-8-sig"), mtime=0)),
        ("t.jsonl.gz", gzip.compress("\n".join(map(json.dumps, OBJECTS)).encode(), mtime=0)),
        *[("t.csv", TABLE.replace("\n", end)) for end in ("\r\n", "\r", "\r\r\n", " \n", ",\n", "\n,,\n")],
        ("t.csv", "name;price;text\nCafé;007;Café, at 007.\nBorea;;Borea."),
        ("t.csv", "sep=|\nname|price|text\nCafé|007|Café, at 007.\nBorea||Borea."),
        ("t.tsv", "name\tprice\ttext\nCafé\t007\tCafé, at 007.\nBorea\t\tBorea."),
        ("t.tsv", "name\tprice\ttext\n'Café'\t'007'\t'Café, at 007.'\n'Borea'\t''\t'Borea.'"),
        ("t.txt", "name\tprice\ttext\nCafé\t007\tCafé, at 007.\nBorea\t\tBorea.".encode("utf-16")),
        ("t.csv", 'name , price , text\nCafé, 007, "Café, at 007."\nBorea, , Borea.'),
        ("t.csv", "Lamps of 2024\n" + TABLE),
        ("t.csv", "Lamps,,\n,,\n" + TABLE),
        ("t.csv", "Exported:,today\nBy,Ann\n\n" + TABLE),
        ("t.csv", "Product,,Copy\n" + TABLE),
        ("t.csv", "```csv\n" + TABLE + "```\n"),
        ("t.csv", TABLE + "Total,7,\n\n"),
        ("t.csv", TABLE.replace("text\n", "text\n,EUR,\n")),
        ("t.json", json.dumps(OBJECTS)),
        ("t.json", "// lamps\n" + json.dumps(OBJECTS, indent=2).replace("\n", "\r")),
        ("t.json", json.dumps({"lamps": OBJECTS}, indent=1)),
        ("t.json", json.dumps({"count": 2, "data": OBJECTS})),
        ("t.json", "\n".join(map(json.dumps, OBJECTS))),
        ("t.jsonl", "\n\n".join(map(json.dumps, OBJECTS)).encode("utf-8-sig")),
        ("t.jsonl", json.dumps(OBJECTS)),
    ],
)
def test_a_table_however_it_was_saved(saved, name, content):
    assert contents(saved(name, content)) == EXPECTED


@pytest.mark.parametrize(
    ("content", "records"),
    [
        ("name\nA\nB\n", ["name[A]", "name[B]"]),
        ("MR\na[1], b[2]\na[3], b[4]\n", ["a[1], b[2]", "a[3], b[4]"]),
        ('"MR"\n"a[1], b[2]"\n', ["a[1], b[2]"]),
        ("a;b\n1,5;x, y, z\n2,5;x, y, z\n", ["a[1,5], b[x, y, z]", "a[2,5], b[x, y, z]"]),
        (",name,kind\n0,A,text\n", ["column 1[0], name[A], kind[text]"]),
        ("a,b,\n1,2,see me\n3,4,\n", ["a[1], b[2], column 3[see me]", "a[3], b[4]"]),
        ("a,b,c\n1,,\n\n2,3,4\n", ["a[1]", "a[2], b[3], c[4]"]),
        ("name,staff\nShell,9\nTotal,8\n", ["name[Shell], staff[9]", "name[Total], staff[8]"]),
        ("n,s,c\nA,9,UK\nTotal,8,\nB,7,US\n", ["n[A], s[9], c[UK]", "n[Total], s[8]", "n[B], s[7], c[US]"]),
    ],
)
def test_no_row_is_taken_for_a_header_or_lost(saved, content, records):
    assert [record for record, _ in contents(saved("t.csv", content))] == records


def test_places_count_lines(saved):
    path = saved("t.csv", 'Title\n\nname,text\nA,"two\r\nlines"\n\nB,b\n')
    rows = list(read_rows(path))
    assert [row.place for row in rows] == [f"{path}:4", f"{path}:7"]
    assert rows[0].columns == {"name": "A", "text": "two\r\nlines"}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        *[(name, "", "has no records") for name in ("t.csv", "t.txt", "t.json", "t.jsonl")],
        ("t.csv", "name,text\n\n", "has no records"),
        ("t.csv", TABLE.encode() + b"Cr\xe8me,1,\n", ":4: this is not utf-8"),
        ("t.csv.gz", gzip.compress(TABLE.encode(), mtime=0)[:-9], "not a whole gzip file"),
        ("t.csv.gz", TABLE, "not a whole gzip file"),
        ("t.xlsx.gz", "", "unpack it"),
        ("t.csv", "name,text\nA,a\nB,b, and more\n", ":3: 3 cells under 2 column names"),
        ("t.csv", "name,area\nA,a\nB,b, and more\n", ":3: 3 cells under 2 column names"),
        ("t.csv", 'name,text\nA,"open\nB,b\n', ":2: a quoted cell"),
        ("t.csv", "name,Name\nA,B\n", ":1: the columns 'name' and 'Name'"),
        ("t.csv", "name,name\nA,B\n", ":1: the columns 'name' and 'name'"),
        ("t.csv", '"a[1], b[2]",Hi.\n"a[3], b[4]",Ho.\n', ":1: the first row holds a record"),
        ("t.csv", "a[1], b[2]\na[3], b[4]\n", ":1: the first row holds a record"),
        ("t.csv", "mr,ref\na[1],x\na[2,y\n", ":3: cannot read the record"),
        ("t.txt", "a[1]\n\nnot a record\n", ":3: cannot read the record"),
        ("t.jsonl", '{"a": 1}\n{"a": }\n{"a": 3}\n', ":2: not valid JSON"),
        ("t.jsonl", '{"a": 1}\n{"a": "cut', ":2: not valid JSON"),
        ("t.jsonl", '{"a": 1, "a": 2}', ":1: the key 'a' occurs twice"),
        ("t.json", '[{"a": 1},\n{"a": 2}', ":2: the file ends before"),
        ("t.json", '{"a": {"0": 1}, "b": {"0": 2}}', "orient='records'"),
        pytest.param("t.json", "[" * 100_000, "nested more than", id="deep"),
        pytest.param("t.txt", "a" * 10_000_001, ":1: a line may have", id="long"),
        ("t.xml", "<benchmark>\n<entry>", ":2: not well-formed XML"),
        ("t.xml", '<!DOCTYPE b [<!ENTITY a "aaaa">]><b>&a;</b>', "declares entities"),
        ("t.xlsx", "name,text", "not a readable xlsx"),
        ("t.parquet", "name,text", "not a readable Parquet"),
        ("t.xls", "", "save the table as .xlsx"),
    ],
)
def test_bad_files_name_cause_and_place(saved, name, content, message):
    with pytest.raises(InputError) as error:
        contents(saved(name, content))
    assert name in str(error.value) and message in str(error.value) and "\n" not in str(error.value)


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx", "t.xml", "t.parquet"])
def test_a_missing_file(tmp_path, name):
    with pytest.raises(InputError, match="No such file"):
        contents(tmp_path / name)


@pytest.mark.parametrize(
    ("content", "records"),
    [
        ("a[1], b[2]\n\nbye()\n", ["a[1], b[2]", "bye()"]),
        ("customer rating [high]\n", ["customer rating[high]"]),
        ("\n?request(near)\n", ["?request(near[?])"]),
        ("Ely, UK | in | Fens\n", ["Ely, UK | in | Fens"]),
        ("a=1, b=2\n", ["a[1], b[2]"]),
        ('{"a": 1}\n{"a": 2}\n', ["a[1]", "a[2]"]),
        ("Price (£),name\n3,A\n", ["Price (£)[3], name[A]"]),
        ("Size [cm],Weight [kg]\n3,4\n", ['"Size [cm]"[3], "Weight [kg]"[4]']),
        ('MR\n"a[1], b[2]"\n', ["a[1], b[2]"]),
    ],
)
def test_standard_input(monkeypatch, content, records):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content.encode()), "ascii"))
    assert [record for record, _ in contents("-")] == records


@pytest.mark.parametrize(
    ("name", "start", "line", "end"), [("t.csv", "a\n", "{}\n", ""), ("t.json", "[", '{{"a": "{}"}},\n', "]")]
)
def test_reading_holds_little_of_the_file(saved, name, start, line, end):
    path = saved(name, start + line.format("x" * 2000) * 2000 + end)
    tracemalloc.start()
    count = sum(1 for _ in read_rows(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 2000 and peak < path.stat().st_size / 4


def test_rnnlg_json(saved):
    items = [["inform(name='a b')", "a b is nice", "a b is a place"]]
    (row,) = read_rows(saved("t.json", "#####\n# Banner #\n#####\n" + json.dumps(items, indent=4)))
    assert (str(row.record), row.references) == ("inform(name[a b])", ("a b is nice",))
    assert row.columns == dict(zip(("mr", "ref", "baseline"), items[0], strict=True))


def entry_xml(*texts, triple='Lumo_One | burn_time | "5.0"(hours)'):
    return f"""<benchmark><entries><entry category="Lamp">
        <originaltripleset><otriple>x | y | z</otriple></originaltripleset>
        <modifiedtripleset><mtriple>{triple}</mtriple></modifiedtripleset>{"".join(texts)}
        </entry></entries></benchmark>"""


def test_webnlg_xml_and_json(saved):
    triple = {"subject": "Lumo_One", "property": "burn_time", "object": '"5.0"(hours)'}
    entry = {"category": "Lamp", "modifiedtripleset": [triple], "lexicalisations": [{"lex": "A."}, {"lex": "B."}]}
    (from_json,) = read_rows(saved("t.json", json.dumps({"entries": [{"1": entry}]})))
    (from_xml,) = read_rows(saved("t.xml", entry_xml("<lex>A.</lex>", "<lex>B.</lex>")))
    for row in (from_json, from_xml):
        assert (str(row.record), row.references) == ("Lumo One | burn time | 5.0 (hours)", ("A.", "B."))
        assert (row.columns["category"], row.columns["triples"]) == ("Lamp", [str(row.record)])
    russian = saved("ru.xml", entry_xml('<lex lang="en">A.</lex>', '<lex lang="ru">Б.</lex>'))
    assert contents(russian)[0][1] == ("Б.",)


def test_a_folder_is_read_in_order_without_repeats(saved):
    saved("all/a_no_texts.xml", entry_xml(triple="a | b | c"))
    saved("all/c.xml", entry_xml("<lex>D.</lex>", triple='d | e | "f"'))
    saved("all/copy.xml", entry_xml("<lex>D.</lex>", triple="d | e | f"))
    folder = saved("all/b.xml", entry_xml("<lex>A.</lex>", triple="a | b | c")).parent
    assert contents(folder) == [("a | b | c", ("A.",)), ("d | e | f", ("D.",))]


@pytest.fixture
def workbook(tmp_path):
    def save(formats=(), **sheets):
        book = openpyxl.Workbook()
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        for cell, number_format in dict(formats).items():
            sheet[cell].number_format = number_format
        book.save(tmp_path / "t.xlsx")
        return tmp_path / "t.xlsx"

    return save


def test_a_workbook_as_it_is_shown(workbook):
    table = [
        ["Lamps"],
        [],
        [None, "code", "price", "new", "day", "ports"],
        [None, 7, 19.9, True, date(2024, 3, 1), 4.0],
    ]
    path = workbook({"B4": "000", "C4": "0.00"}, Notes=[["Read me"], ["first"]], Data=table)
    (row,) = read_rows(path)
    assert str(row.record) == "code[007], price[19.90], new[yes], day[2024-03-01], ports[4]"
    assert row.place == f"{path}:4"


def test_workbooks_that_would_lose_facts_are_refused(workbook):
    with pytest.raises(InputError, match=":2: the formula in B2 has no stored result"):
        contents(workbook(Data=[["name", "price"], ["A", "=1+1"]]))
    with pytest.raises(InputError, match="'May' and 'June' hold like tables"):
        contents(workbook(May=[["name", "price"], ["A", 1]], June=[["name", "price"], ["B", 2]]))


def test_a_formula_gives_its_stored_result(workbook, tmp_path):
    with (
        zipfile.ZipFile(workbook(Data=[["name", "price"], ["A", 1], ["B", "=1+1"], ["C", 3]])) as plain,
        zipfile.ZipFile(tmp_path / "calculated.xlsx", "w") as calculated,
    ):
        for name in plain.namelist():
            calculated.writestr(name, re.sub(rb"</f><v ?/>|</f><v></v>", b"</f><v>2</v>", plain.read(name)))
    assert [row.columns["price"] for row in read_rows(tmp_path / "calculated.xlsx")] == [1, 2, 3]


def test_the_sheet_with_the_models_columns_is_chosen_and_named(workbook, capsys):
    notes = [["name", "description"], *[["foo", "bar"]] * 9]
    path = workbook(Notes=notes, Products=[["name", "type", "price"], ["A", "kettle", 9]])
    (row,) = read_rows(path, slots=frozenset({"name", "type", "price"}))
    assert row.columns["type"] == "kettle"
    assert capsys.readouterr().err == f"{path}: read the sheet 'Products'; --sheet names another\n"
    assert len(list(read_rows(path, sheet="notes"))) == 9 and not capsys.readouterr().err
    with pytest.raises(InputError, match="no sheet 'Prices'; it has 'Sheet', 'Notes', 'Products'"):
        list(read_rows(path, sheet="Prices"))


def test_every_command_takes_a_sheet(workbook, command, bundled, tmp_path):
    header, text = ["name", "area", "text"], "{} is by the river."
    sheets = {name: [header, [name, "riverside", text.format(name)]] for name in ("Aromi", "Cotto")}
    path, outputs = workbook(**sheets), tmp_path / "outputs.txt"
    outputs.write_text(text.format("Cotto"))
    for line in (
        ["generate", path],
        ["check", path],
        ["explain", path, "-o", tmp_path / "why.html"],
        ["evaluate", outputs, "--refs", path],
    ):
        assert "name one with --sheet" in command(*line)[2]
        status, out, _ = command(*line, "--sheet", "Cotto")
        assert status == 0 and "Aromi" not in out
    for name in ("train", "tune", "train-ranker"):
        assert "no sheet 'June'" in command(name, path, "--sheet", "June", "-o", tmp_path / "model")[2]
    assert "Cotto" in bundled.generate(path, sheet="Cotto")[0].text


def test_parquet_from_pandas(tmp_path):
    frame = pd.DataFrame({"name": ["A", "B"], "kg": [1.1, None], "tags": [["x", "y"], []]}, index=["i", "j"])
    frame.astype({"kg": "float32"}).to_parquet(tmp_path / "t.parquet")
    assert contents(tmp_path / "t.parquet") == [("name[A], kg[1.1], tags[x], tags[y]", ()), ("name[B]", ())]
