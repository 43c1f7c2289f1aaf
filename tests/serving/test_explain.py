import html
import re
import subprocess
import sys
import zlib
from itertools import pairwise

import numpy as np
import pytest
import torch
from typer.testing import CliRunner

import beamwright
from beamwright import Generator, InputError
from beamwright.checking.verdict import Unsupported, Verdict
from beamwright.cli import app
from beamwright.models.recurrent import RecurrentDecoder, shifted
from beamwright.records import as_row
from beamwright.report.marks import runs
from beamwright.report.page import MOST_SEARCHES
from beamwright.search import FinishedPool

STEERED = {"effort": "normal", "greedy_first": False, "consensus": 0, "fallback": False}


def shown(page, section):
    marked = re.search(rf'id="{section}">.*?class="sentence"[^>]*>(.*?)</p>', page, re.DOTALL)[1]
    return html.unescape(re.sub("</?mark.*?>", "", marked))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"effort": "fast"},
        {"consensus": 16},
        {"beam": 20, "steps": [2], "margin": 0.5},
        {"horizon": 3, "order": "quartile"},
        {"ranker": lambda record, text: -len(text)},
        {"max_tokens": 4},
        {"search": "greedy"},
        {"search": "beam"},
        {"search": "best-first"},
        {"search": "sample"},
    ],
)
def test_the_page_shows_what_generate_gives(generator, full, options):
    explanation = beamwright.explain(generator, full, **options)
    [result] = generator.generate([full], **options)
    assert explanation.result == result
    assert shown(explanation.html, "chosen") == result.text
    assert len(explanation.searches) <= MOST_SEARCHES
    if result.way in ("search", "wider"):
        assert explanation.searches[-1].finalists[0].scored.whole.text == result.text
    for search in explanation.searches:
        assert all(row.reason for row in search.finalists[1:])
        for row in (row for strip in search.strips for row in strip.rollouts):
            assert row.fate != "dropped" or (row.reason and row.scored.whole != search.finalists[0].scored.whole)


def why(explanation):
    return html.unescape(re.search(r'id="why">(.*?)</h1>', explanation.html)[1])


class Unsaid:
    """Finds the first fact missing from every text but one."""

    def __init__(self, spared):
        self.spared = spared

    def check(self, records, texts):
        statuses = ("said" if text == self.spared else "missing" for text in texts)
        return [Verdict(((record.facts[0], status),)) for record, status in zip(records, statuses, strict=True)]


class UnsaidAtLast(Unsaid):
    """While steering, it finds nothing."""

    finalists = 4

    def ranker(self, frames, words):
        return lambda pools: np.zeros(len(pools.nodes))


@pytest.mark.parametrize("checker", [Unsaid, UnsaidAtLast])
def test_the_page_begins_with_the_runner_ups_flaw(generator, checker):
    record, options = "name[Aromi], eatType[pub], area[riverside]", {"search": "beam", "beam": 4}
    third = generator.generate(record, n_best=3, **options)[0].candidates[2].text
    explanation = beamwright.explain(generator, record, ranker="facts", checker=checker(third), **options)
    assert explanation.result.text == explanation.searches[0].finalists[0].scored.whole.text == third
    assert why(explanation) == "This text won because the runner-up leaves out name[Aromi]."


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"search": "beam"}, "the runner-up is less likely under the model"),
        ({"search": "beam", "consensus": 16}, "the runner-up is worded less like the model's own samples"),
        ({"search": "beam", "ranker": lambda record, text: -zlib.crc32(text.encode())}, "more with the ranker"),
        ({"search": "greedy"}, "the search found no other"),
    ],
)
def test_the_page_names_what_decided(generator, full, options, cause):
    assert cause in why(beamwright.explain(generator, full, **options))


def test_editorial_options_are_given_as_reasons(generator, full):
    assert "--variety picks" in beamwright.explain(generator, full, variety=True).html
    assert "It is longer." in beamwright.explain(generator, "name[A], eatType[pub], food[Italian]", max_chars=5).html


def test_consensus_is_shown_apart_from_the_ranker(generator, full):
    [search] = beamwright.explain(generator, full, ranker=lambda record, text: -2.0, consensus=16).searches
    assert all(row.scored.ranker == -2 and 0 < row.scored.typical <= 1 for row in search.finalists)


def test_an_article_is_not_split(generator):
    record = "name[Aromi], eatType[pub], food[Ethiopian]"
    [search] = beamwright.explain(generator, record, **STEERED, steps=range(8), beam=5).searches
    rows = [row.parts for strip in search.strips for row in strip.rollouts]
    assert {" an", " Ethiopian"} <= {token for _, token, _ in rows}
    assert not [part for parts in rows for part in parts if part.startswith("n ")]
    assert "n Ethiopian" not in [twig.word for strip in search.strips for col in strip.columns for twig in col.twigs]


def test_overlapping_spans_are_marked_once():
    spans = [Unsupported(2, 3, "c", "wrong"), Unsupported(1, 4, "bcd", "added")]
    assert list(runs("abcde", spans)) == [("a", None), ("b", "added"), ("c", "wrong"), ("d", "added"), ("e", None)]


def test_plain_beam_search_stands_beside_it(generator, full):
    page = beamwright.explain(generator, full, beam=4).html
    assert shown(page, "plain") == generator.generate([full], search="beam", beam=4)[0].text


def test_steering_steps_list_each_rollout_with_its_score(generator, full):
    options = {"ranker": lambda record, text: -len(text), "beam": 3, "steps": [2, 6], "consensus": 0}
    [search] = beamwright.explain(generator, full, **options).searches
    steered = [strip for strip in search.strips if strip.rollouts]
    assert [strip.columns[-1].step for strip in steered] == [2, 6]
    for strip in steered:
        rows = strip.rollouts
        assert [row.scored.ranker for row in rows] == sorted(
            (-len(row.scored.whole.text) for row in rows), reverse=True
        )
        assert [bool(row.reason) for row in rows] == [False] * 3 + [True] * 6
        assert sorted(row.likeliest for row in rows) == list(range(1, 10))
        assert ["".join(row.parts) for row in rows] == [row.scored.whole.text for row in rows]
        assert [row.parts[1].strip() for row in rows[:3]] == [twig.word for twig in strip.columns[-1].twigs]


@pytest.mark.parametrize("pooled", [False, True])
def test_the_marked_path_is_connected_and_spells_the_winner(generator, full, pooled, monkeypatch):
    if pooled:  # The way of Hugging Face models.
        monkeypatch.setattr(generator.voice, "policy", lambda _: FinishedPool())
    explanation = beamwright.explain(generator, full, search="beam", beam=4)
    [search] = explanation.searches
    words = []
    for before, column in (pair for strip in search.strips for pair in pairwise(strip.columns)):
        assert all(twig.parent is not None for twig in column.twigs)
        for twig in (twig for twig in column.twigs if twig.winning):
            assert before.twigs[twig.parent].winning
            words += filter(None, [twig.word])
    assert words == search.words
    assert words[-1] == "∎"
    assert all(word in explanation.result.text for word in words if word not in ("a", "∎", "·"))


def test_each_fact_is_marked(generator, full):
    explanation = beamwright.explain(generator, full, max_tokens=4, **STEERED)
    chosen = explanation.html.partition('id="chosen"')[2].partition("</section>")[0]
    marks = re.findall(r"<b>(\w+)</b> <bdi>(.*?)</bdi>", chosen)
    assert marks == [(status, str(fact)) for fact, status in explanation.result.verdict.facts]
    assert "missing" in dict(marks)
    assert "cut short" in chosen


class FewAtATime:
    """Finds every text wrong for a record of more than three facts."""

    def check(self, records, texts):
        return [Verdict(tuple((f, "said" if len(r.facts) < 4 else "wrong") for f in r.facts)) for r in records]


def test_a_fallback_shows_the_searches_that_failed(generator):
    record = "name[Aromi], eatType[pub], area[riverside], near[Alpha], food[Italian]"
    explanation = beamwright.explain(generator, record, checker=FewAtATime())
    assert explanation.result.way == "split"
    assert "joins texts for parts of the record, because the best single text contradicts" in why(explanation)
    assert all(len(search.record.facts) == 3 for search in explanation.searches[-2:])


def test_best_first_lists_expansions_in_order(hindi):
    [search] = beamwright.explain(hindi, "नाम[अमन], खाना[खीर]", search="best-first", max_tokens=8, beam=3).searches
    expansions = [one for dive in search.dives for one in dive.expansions]
    assert [one.number for one in expansions] == list(range(1, search.expansions + 1))
    assert [one.word for one in expansions if one.winning] == ["start", *search.words[:-1]]


def test_the_heat_map_is_the_slot_vector_even_if_rows_were_reused(hindi, monkeypatch):
    monkeypatch.setattr(RecurrentDecoder, "row_budget", 1)
    record, voice = as_row("नाम[अमन], खाना[खीर]"), hindi.voice
    explanation = beamwright.explain(hindi, record, search="beam", max_tokens=8)
    bags = voice.feature_ids(hindi.frame(record))
    expected = []
    with torch.inference_mode():
        context, state = voice.network.begin(voice.inputs([bags]))
        for token in shifted(torch.tensor([explanation.result.candidates[0].tokens])).T:
            state = voice.network.advance(context, torch.tensor([0]), state, token).state
            expected.append(state[0, -len(voice.network.slot_ids) :])
    heat = explanation.searches[0].heat
    assert {str(fact) for fact, _ in heat.facts} == {"नाम[अमन]", "खाना[खीर]"}
    for (_, values), [feature] in zip(heat.facts, bags[1:], strict=True):
        column = voice.network.slot_ids.index(feature)
        assert values == pytest.approx([float(vector[column]) for vector in expected], abs=1e-5)


def test_a_record_with_nothing_to_say(generator):
    explanation = beamwright.explain(generator, {"name": "Aromi"}, ignore=["name"])
    assert (explanation.result.text, explanation.searches) == ("", [])


def test_a_notebook_gets_the_page_in_a_frame(generator):
    explanation = beamwright.explain(generator, {"name": '"><script>'})
    assert html.unescape(re.search(r'srcdoc="([^"]*)"', explanation._repr_html_())[1]) == explanation.html
    assert "<script" not in explanation.html


def test_only_one_record(generator):
    with pytest.raises(InputError, match="one record"):
        beamwright.explain(generator, ["name[A]", "name[B]"])


def test_the_command(generator, tmp_path, monkeypatch):
    monkeypatch.setattr(Generator, "load", lambda *_, **__: generator)
    (table := tmp_path / "places.csv").write_text("name,area\nAromi,riverside\nZizzi,city centre\n")
    page = tmp_path / "page.html"

    def run(*arguments):
        return CliRunner().invoke(app, ["explain", str(table), *map(str, arguments)])

    assert "choose one with --row" in str(run("-o", page).exception)
    assert "no record 3" in str(run("-o", page, "--row", 3).exception)
    assert "must end in .html" in str(run("-o", table).exception)
    text = generator.generate(table)[1].text
    assert run("-o", page, "--row", 2).stdout == text + "\n"
    assert shown(page.read_text("utf-8"), "chosen") == text


def test_a_model_of_sentences_is_explained_and_served_without_pytorch(shop):
    record = "name[Fir Cot], madeIn[Chad], price[5]"
    explanation = beamwright.explain(shop, record)
    assert explanation.searches[0].words == ["Fir Cot is made in Chad.", "It costs £5.", "∎"]
    assert "Typical" not in explanation.html
    code = (
        "import sys, beamwright, beamwright.serve.app as routes; generator = beamwright.Generator.load(sys.argv[1]); "
        "routes.create_app(generator); beamwright.explain(generator, sys.argv[2]); print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code, shop.folder, record], text=True).strip() == "False"


def test_help_imports_no_extra():
    code = "import sys, beamwright.cli; print({'torch', 'fastapi', 'uvicorn', 'ray', 'jinja2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
