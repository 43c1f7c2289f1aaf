import asyncio
import json
import re
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import beamwright
from beamwright import Generator, InputError
from beamwright.checking.verdict import Verdict
from beamwright.generator.result import Candidate, Result
from beamwright.limits import MAX_FACTS, MAX_REQUEST_BYTES, MAX_REQUEST_RECORDS, MAX_TEXT_CHARACTERS
from beamwright.serve import app as routes
from beamwright.serve import running, service
from beamwright.serve.batching import LARGEST_TURN, SMALLEST_TURN, Batcher
from beamwright.serve.messages import GenerateAnswer
from beamwright.serve.running import listen

JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def client(generator, serving):
    with serving(routes.create_app(generator)) as (url, _), httpx.Client(base_url=url, trust_env=False) as client:
        yield client


class Held(Generator):
    """Works only once its gate is open, and fails on the name 'Faulty'."""

    def __init__(self, generator):
        super().__init__(generator.voice, generator.defaults, checker=generator.checker)
        self.gate, self.sizes = threading.Event(), []

    def speak(self, frames, options, memory):
        self.sizes.append(len(frames))
        self.gate.wait(30)
        if any("Faulty" in str(frame.record) for frame in frames):
            raise InputError("the model cannot read this")
        return super().speak(frames, options, memory)


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextmanager
def queued(generator, serving, names):
    """A server whose model is busy with the first name while the others wait."""
    held = Held(generator)
    with (
        serving(routes.create_app(held)) as (url, server),
        httpx.Client(base_url=url, trust_env=False, timeout=60) as client,
        ThreadPoolExecutor(len(names)) as pool,
    ):
        answers = []
        for name in names:
            answers.append(pool.submit(client.post, "/generate", json={"records": [{"name": name}]}))
            wait_until(lambda: held.sizes)
        wait_until(lambda: client.get("/health").json()["queued"] == len(names))
        try:
            yield held, client, answers, server
        finally:
            held.gate.set()


def test_generate_gives_the_librarys_texts_and_checks(client, generator, full):
    records = [full, "name[चाय घर], area[riverside]", {}]
    answer = client.post("/generate", json={"records": records})
    results = GenerateAnswer.model_validate_json(answer.content).results
    for got, result in zip(results, generator.generate(records), strict=True):
        assert (got.text, got.faithful, got.way) == (result.text, result.faithful, result.way)
        assert [(f.slot, f.value, f.status) for f in got.facts] == [
            (f.slot, f.value, s) for f, s in result.verdict.facts
        ]
    assert "चाय घर" in answer.text


def test_check(client):
    records = ["name[Aromi], near[Zizzi]"] * 2
    texts = ["Aromi is near Zizzi.", "Aromi is a venue."]
    good, bad = client.post("/check", json={"records": records, "texts": texts}).json()["results"]
    assert (good["faithful"], good["fact_check"]) == (True, "ok")
    assert not bad["faithful"]
    assert {"slot": "near", "value": "Zizzi", "subject": None, "status": "missing"} in bad["facts"]


def test_check_may_allow_missing_facts(client):
    body = {"records": ["name[Aromi], eatType[pub], near[Zizzi]"], "texts": ["Aromi is a pub."]}
    for allowed in (False, True):
        [result] = client.post("/check", json=body | {"allow_missing": allowed}).json()["results"]
        assert result["faithful"] == allowed


def test_check_gives_the_librarys_unsupported_spans(client, generator):
    record, text = "name[😀 Aromi], eatType[pub]", "😀 Aromi is a pub that serves Italian food."
    [result] = client.post("/check", json={"records": [record], "texts": [text]}).json()["results"]
    assert result["unsupported"] == [span.as_json() for span in generator.check([record], [text])[0].unsupported] != []


def test_a_named_checker_takes_any_record(generator, serving):
    records = [{"planet": "Mars", "moons": 2, "cost": 5}, "name[Aromi], eatType[pub]", "Mars | moon | Phobos"]
    texts = ["Mars has 3 moons.", "Aromi is a pub.", "Phobos is a moon of Mars."]
    with serving(routes.create_app(generator, checker="values", ignore=["cost"])) as (url, _):
        results = httpx.post(f"{url}/check", json={"records": records, "texts": texts}, trust_env=False).json()[
            "results"
        ]
    wanted = beamwright.check(records, texts, checker="values", ignore=["cost"])
    assert [result["fact_check"] for result in results] == list(map(str, wanted))
    assert [len(result["facts"]) for result in results] == [2, 2, 1]


def test_a_refusal_names_the_slot_at_fault(client):
    assert client.post("/explain", json={"record": {"name": "A", "near": "x" * 2000}}).json()["slot"] == "near"
    assert client.post("/explain", json={"record": "greet(name=A)"}).json()["slot"] is None


def test_a_string_is_never_taken_for_a_file(client, tmp_path):
    (path := tmp_path / "records.txt").write_text("name[Secret]\n")
    for answer in (
        client.post("/generate", json={"records": [str(path)]}),
        client.post("/explain", json={"record": str(path)}),
    ):
        assert answer.status_code == 422
        assert "Secret" not in answer.text


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("/generate", {"records": ["name[A]", {"nmae": "B"}]}, "record 2: unknown slot 'nmae'; did you mean 'name'?"),
        ("/generate", {"records": ["name[A"]}, "record 1: cannot read the record"),
        ("/generate", {"records": [7]}, "record 1: a record is a text or an object"),
        ("/generate", {"records": [{"\ud83d": "x"}]}, "record 1: unknown slot"),
        ("/generate", {"records": {"name": "A"}}, "records: input should be a valid list"),
        ("/generate", {"records": [], "beam": 5}, "beam: extra inputs"),
        ("/generate", {"records": ["name[A]"] * (MAX_REQUEST_RECORDS + 1)}, "at most 1000"),
        ("/generate", {"records": [{"near": [str(n) * 500 for n in range(20)]}]}, "the limit here is 10,000"),
        ("/explain", {"record": {"near": [str(n) * 500 for n in range(7)]}}, "the limit here is 3,000"),
        ("/generate", [], "the body: "),
        ("/check", {"records": ["name[A]"], "texts": []}, "1 records but 0 texts"),
        ("/check", {"records": ["name[A]"], "texts": ["x" * 10_001]}, "texts, number 1: "),
    ],
)
def test_a_bad_request_is_told_why(client, path, body, cause):
    answer = client.post(path, content=json.dumps(body), headers=JSON)
    assert answer.status_code == 422
    assert cause in answer.json()["detail"]


def test_bodies_that_are_not_json(client):
    assert "Content-Type" in client.post("/generate", data={"records": "x"}).json()["detail"]
    assert "at character 12" in client.post("/generate", content='{"records": ', headers=JSON).json()["detail"]
    for content in (b'{"records": ["\xff"]}', "[" * 100_000):
        assert client.post("/generate", content=content, headers=JSON).status_code == 400


def test_a_large_body_is_refused_with_or_without_a_length(client):
    body = b" " * (MAX_REQUEST_BYTES + 1)
    assert client.post("/generate", content=body, headers=JSON).status_code == 413
    assert client.post("/generate", content=iter([body]), headers=JSON).status_code == 413


_TEXT = st.text(st.characters(codec=None), max_size=8)
_VALUES = st.recursive(st.none() | st.booleans() | st.integers() | st.floats() | _TEXT, st.lists, max_leaves=3)
_KEYS = st.sampled_from(["name", "near", "food", "familyFriendly", "mr", "act", "triples", "text"]) | _TEXT


@given(st.dictionaries(_KEYS, _VALUES, max_size=2) | _VALUES, _TEXT)
def test_any_record_is_answered_or_refused(client, record, text):
    for path, body in ("/generate", {"records": [record]}), ("/check", {"records": [record], "texts": [text]}):
        assert client.post(path, content=json.dumps(body), headers=JSON).status_code in (200, 422)


def test_only_local_names_reach_a_loopback_server(client):
    assert client.get("/health", headers={"Host": "localhost:1"}).json() == {"status": "ok", "queued": 0}
    assert client.get("/health", headers={"Host": "elsewhere.example"}).status_code == 400


def test_openapi_lists_the_routes(client):
    assert set(client.get("/openapi.json").json()["paths"]) == {"/generate", "/check", "/explain", "/table", "/health"}


def test_waiting_requests_share_a_batch(generator, serving):
    names = [f"Place {number}" for number in range(6)]
    with queued(generator, serving, names) as (held, _, answers, _):
        held.gate.set()
        texts = [answer.result().json()["results"][0]["text"] for answer in answers]
    assert texts == [result.text for result in generator.generate([{"name": name} for name in names])]
    assert held.sizes == [1, 5]


def test_a_record_that_fails_in_a_batch_fails_alone(generator, serving):
    with queued(generator, serving, ["A", "B", "Faulty", "C"]) as (held, _, answers, _):
        held.gate.set()
        assert [answer.result().status_code for answer in answers] == [200, 200, 422, 200]


def test_a_full_queue_refuses_and_recovers(generator, serving, monkeypatch):
    monkeypatch.setattr(service, "MAX_QUEUED_RECORDS", 2)
    with queued(generator, serving, ["A", "B"]) as (held, client, answers, _):
        refused = client.post("/generate", json={"records": ["name[C]"]})
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
        held.gate.set()
        assert [answer.result().status_code for answer in answers] == [200, 200]
        assert client.post("/generate", json={"records": ["name[C]"]}).status_code == 200


def test_shutdown_finishes_accepted_work(generator, serving):
    with queued(generator, serving, ["A", "B", "C"]) as (held, _, answers, server):
        server.should_exit = True
        wait_until(lambda: not server.servers[0].is_serving())
        held.gate.set()
        assert [answer.result().status_code for answer in answers] == [200] * 3


def sent(url, path, body, length=None):
    """A connection on which a request has been written."""
    connection = socket.create_connection(("127.0.0.1", httpx.URL(url).port), timeout=10)
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    connection.sendall(f"{head}Content-Length: {length or len(body)}\r\n\r\n{body}".encode())
    return connection


def test_a_client_that_has_left_costs_nothing_more(generator, serving):
    with queued(generator, serving, ["A"]) as (held, client, _, server):
        connections = len(server.server_state.connections)
        with sent(client.base_url, "/generate", json.dumps({"records": ["name[B]"] * 500})):
            wait_until(lambda: client.get("/health").json()["queued"] == 501)
        wait_until(lambda: len(server.server_state.connections) == connections)
        held.gate.set()
        wait_until(lambda: client.get("/health").json()["queued"] == 0)
    assert held.sizes == [1]


def test_a_stalled_upload_is_refused_at_its_deadline(generator, serving, monkeypatch):
    monkeypatch.setattr(running, "MAX_UPLOAD_SECONDS", 0.1)
    with serving(routes.create_app(generator)) as (url, _), sent(url, "/generate", "{", 100) as connection:
        assert connection.recv(12) == b"HTTP/1.1 408"


def test_a_stalled_upload_does_not_hold_up_shutdown(generator, serving):
    with serving(routes.create_app(generator)) as (url, server), sent(url, "/generate", "{", 100) as connection:
        wait_until(lambda: server.server_state.tasks)
        server.should_exit = True
        assert connection.recv(12) == b"HTTP/1.1 408"


class Turns(Held):
    """Notes the records of each call, and does no work on them."""

    def speak(self, frames, options, memory):
        return [Result((Candidate("", verdict),)) for verdict in self.judge(frames, [""] * len(frames))]

    def judge(self, frames, texts, checker=None):
        self.sizes.append([len(str(frame.record)) + len(text) for frame, text in zip(frames, texts, strict=True)])
        self.gate.wait(30)
        return [Verdict()] * len(frames)


_MOST_FACTS = ", ".join(f"near[{number}]" for number in range(MAX_FACTS))


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/check", {"records": ["name[Aromi]"] * 99, "texts": ["a." * (MAX_TEXT_CHARACTERS // 2)] * 99}),
        ("/generate", {"records": [_MOST_FACTS] * 100}),
        ("/generate", {"records": [f"name[{'x' * 900}]"] * MAX_REQUEST_RECORDS}),
    ],
)
def test_the_worst_legal_request_holds_up_a_small_one_for_one_short_turn(generator, serving, path, body):
    held = Turns(generator)
    with (
        serving(routes.create_app(held)) as (url, _),
        httpx.Client(base_url=url, trust_env=False, timeout=60) as client,
        ThreadPoolExecutor(2) as pool,
    ):
        large = pool.submit(client.post, path, json=body)
        wait_until(lambda: held.sizes)
        small = pool.submit(client.post, "/generate", json={"records": ["name[B]"]})
        wait_until(lambda: client.get("/health").json()["queued"] == len(body["records"]) + 1)
        held.gate.set()
        assert small.result().status_code == large.result().status_code == 200
    assert held.sizes[1][0] == len("name[B]")
    assert max(map(sum, held.sizes)) <= LARGEST_TURN


@pytest.mark.parametrize(("turn_seconds", "largest"), [(1e-9, SMALLEST_TURN), (1e9, LARGEST_TURN)])
def test_turns_are_small_for_a_slow_model_and_large_for_a_quick_one(monkeypatch, turn_seconds, largest):
    monkeypatch.setattr("beamwright.serve.batching.TURN_SECONDS", turn_seconds)
    turns = []

    def doubled(items):
        turns.append(1000 * len(items))
        return [2 * item for item in items]

    async def stays():
        return False

    assert asyncio.run(Batcher(1).map(doubled, range(50), [1000] * 50, stays)) == list(range(0, 100, 2))
    assert (turns[0], max(turns)) == (SMALLEST_TURN, largest)


def test_options_that_cannot_work_fail_at_the_start(generator):
    with pytest.raises(InputError, match="ranker"):
        routes.create_app(generator, ranker="unheard of")


def test_a_port_in_use():
    with listen("127.0.0.1", 0) as taken, pytest.raises(InputError, match="in use"):
        listen(*taken.getsockname())


def test_the_command_serves_on_loopback_until_it_is_stopped():
    command = [sys.executable, "-m", "beamwright", "serve", "--port", "0", "--n-best", "2", "--ignore", "cost"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(found[0] for line in process.stderr if (found := re.search(r"http://127\.0\.0\.1:\d+", line)))
            body = {"records": [{"name": "Aromi", "area": "riverside", "cost": 12345}]}
            [result] = httpx.post(f"{url}/generate", json=body, trust_env=False, timeout=60).json()["results"]
        finally:
            process.send_signal(signal.SIGTERM)
        assert process.stderr.read() == ""
    assert "Aromi" in result["text"]
    assert "12345" not in result["text"]
    assert len(result["alternatives"]) == 1


def test_a_phrasebook_is_served(serving, tmp_path):
    (path := tmp_path / "book.toml").write_text('phrase = [{ text = "{name} costs £{price}." }]', "utf-8")
    app = routes.create_app(Generator.load(path))
    with serving(app) as (url, _), httpx.Client(base_url=url, trust_env=False) as client:
        answer = client.post("/generate", json={"records": [{"name": "Ash", "price": 4, "id": 1}, {"name": "Elm"}]})
        assert "price" in client.get("/").text
    said, lacking = answer.json()["results"]
    assert (said["text"], said["faithful"]) == ("Ash costs £4.", True)
    assert "lacks a phrase with {name} when price is empty" in lacking["fact_check"]
