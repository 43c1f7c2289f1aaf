import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from beamwright.errors import InputError
from beamwright.records import corpora, corpus_file, corpus_rows, group_references, load_rows, parse_record, read_rows

SAMPLE = b"mr,ref\nname[Lumo],Lumo is a lamp.\n"


@pytest.fixture
def publisher(monkeypatch, tmp_path):
    """A local server in the publishers' place."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            self.send_response(200 if server.content else 404)
            self.end_headers()
            self.wfile.write(server.content)

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.asked, server.content = [], SAMPLE
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    checksums = dict.fromkeys(corpora._checksums(), hashlib.sha256(SAMPLE).hexdigest())
    monkeypatch.setattr(corpora, "_HOST", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setattr(corpora, "_checksums", lambda: checksums)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("BEAMWRIGHT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("BEAMWRIGHT_DATA", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)
    yield server
    server.shutdown()
    server.server_close()


def test_a_corpus_is_downloaded_once(publisher):
    for source in ("e2e:valid", "e2e"):
        assert [row.references for row in load_rows(source, "valid")] == [("Lumo is a lamp.",)]
    assert publisher.asked == ["/tuetschek/e2e-dataset/ab0d967dd5729ce455ef14ba9ffafc456a335264/devset.csv"]


@pytest.mark.parametrize(
    ("path", "published"),
    [
        ("rnnlg/resource/mapping.pair", "utils/nlp/mapping.pair"),
        ("rnnlg/resource/detect.pair", "resource/detect.pair"),
        ("rnnlg/tv/test.json", "data/original/tv/test.json"),
        ("hindi/valid.json", "data/original/restaurant/valid.json"),
        ("webnlg2017/test/testdata_with_lex.xml", "webnlg_challenge_2017/test/testdata_with_lex.xml"),
    ],
)
def test_paths_at_the_publishers(publisher, path, published):
    assert corpus_file(path).read_bytes() == SAMPLE
    assert publisher.asked[0].split("/", 4)[4] == published


@pytest.mark.parametrize(("content", "cause"), [(b"changed", "checksum is wrong"), (b"", "HTTPError")])
def test_a_bad_download_is_not_kept(publisher, tmp_path, content, cause):
    publisher.content = content
    with pytest.raises(InputError, match=f"{cause}.*BEAMWRIGHT_DATA/e2e/trainset.csv"):
        corpus_rows("e2e", "train")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_local_data_comes_first(publisher, tmp_path):
    (tmp_path / "data/e2e").mkdir(parents=True)
    (tmp_path / "data/e2e/trainset.csv").write_text("mr\na[1]\n")
    (tmp_path / "e2e").mkdir()  # A model folder of the same name does not hide the corpus.
    (tmp_path / "hindi").write_text("b[2]\n")
    assert [str(load_rows(source)[0].record) for source in ("e2e", "hindi")] == ["a[1]", "b[2]"]
    assert publisher.asked == []


@pytest.mark.parametrize(("source", "cause"), [("e2e:dev", "train, valid, test"), ("e3e", "nor a corpus .e2e, ")])
def test_wrong_names_list_the_right_ones(publisher, source, cause):
    with pytest.raises(InputError, match=cause):
        load_rows(source)


def test_checksums_match_the_published_files(data):
    found = {path: hashlib.sha256((data / path).read_bytes()).hexdigest() for path in corpora._checksums()}
    assert found == corpora._checksums()


@pytest.mark.parametrize(
    ("name", "count", "references"),
    [
        ("e2e", 4693, 4693),
        ("webnlg", 1862, 4928),
        ("rnnlg-restaurant", 1039, 1039),
        ("rnnlg-tv", 1407, 1407),
        ("hindi", 597, 597),
    ],
)
def test_published_counts(data, name, count, references):
    rows = corpus_rows(name, "test")
    groups = group_references(rows)
    assert (len(rows), sum(map(len, groups.values()))) == (count, references)
    assert all(parse_record(str(record)) == record for record in groups)


def test_webnlg_in_its_published_forms(data):
    assert [row.columns["seen"] for row in corpus_rows("webnlg", "test")] == [True] * 971 + [False] * 891
    assert len(list(read_rows(data / "webnlg2017/test"))) == 1862
    from_json = read_rows(data / "webnlg-samples/webnlg_challenge_2017/dev.json")
    assert group_references(from_json).keys() == group_references(corpus_rows("webnlg", "valid")).keys()
