import pytest

from beamwright.errors import InputError
from beamwright.records import read_rows

READ = {
    "cp1252": ["Crème", "Müller", "Baker’s", "São João", "Smørrebrød", "It costs £20."],
    "cp1251": ["Чайник", "Москва", "Иван Петров"],
    "cp932": ["東京", "電気ケトル", "やかん"],
    "cp1250": ["Dvořák a červená růže"],
    "gbk": ["电热水壶"],
    "big5": ["我們的電熱水壺是紅色的"],
    "cp949": ["주전자"],
}
DOUBTFUL = {
    "cp1252": ["£29.99", "naïve", "½", "à la carte"],
    "cp1251": ["Уют", "Київ", "да"],
    "cp932": ["赤", "ﾔｶﾝ", "ウクライナ", "①番"],
}


def cases(names_by_encoding):
    return [(encoding, name) for encoding, names in names_by_encoding.items() for name in names]


def names(path, encoding=None):
    return [row.columns["name"] for row in read_rows(path, encoding=encoding)]


@pytest.fixture
def table(saved):
    return lambda name, encoding, before="": saved("t.csv", f"name,power\r\n{before}{name},900\r\n".encode(encoding))


@pytest.mark.parametrize(("encoding", "name"), cases(READ))
def test_excels_plain_csv_is_read_and_its_encoding_named(table, capsys, encoding, name):
    assert names(table(name, encoding)) == [name]
    assert name.encode(encoding).decode(capsys.readouterr().err.split("read as ")[1].split(";")[0]) == name


@pytest.mark.parametrize(("encoding", "name"), cases(DOUBTFUL))
def test_a_doubtful_file_is_read_rightly_or_refused(table, encoding, name):
    path = table(name, encoding)
    try:
        assert names(path) == [name]
    except InputError as error:
        assert "--encoding" in str(error)
    assert names(path, encoding) == [name]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1251", "utf-16"])
def test_the_first_telling_character_may_come_late(table, encoding):
    assert names(table("Москва", encoding, before=f"{'A' * 900},1\r\n" * 100))[100:] == ["Москва"]


def test_a_byte_order_mark_counts_for_more_than_the_option(table):
    assert names(table("Crème", "utf-8-sig"), "cp1251") == ["Crème"]


@pytest.mark.parametrize(
    ("encoding", "message"), [("utf-8", ":2: this is not utf-8"), ("nope", "no encoding"), ("hex", "no encoding")]
)
def test_a_wrong_encoding(table, command, encoding, message):
    status, _, err = command("generate", table("Crème", "cp1252"), "--encoding", encoding)
    assert status == 2 and message in err
