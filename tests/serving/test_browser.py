import csv
import re
import shutil

import pytest

import beamwright
from beamwright.checking.verdict import Unsupported, Verdict
from beamwright.serve.app import create_app

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
MARKUP = '<script>window.ran = 1</script>"><img src=x>'
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no chromium on PATH")
playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", *OFFLINE])


@pytest.fixture
def phone(browser):
    """A narrow page. It may raise no error, and ask only the test's own server for anything."""
    page, faults = browser.new_page(viewport={"width": 375, "height": 700}), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda asked: asked.url.startswith(("file:", "http://127.0.0.1:")) or faults.append(asked.url))
    yield page
    page.close()
    assert faults == []


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_markup_stays_text_on_the_page(phone, generator, full, tmp_path):
    explanation = beamwright.explain(generator, {**full, "name": MARKUP}, greedy_first=False)
    explanation.save(tmp_path / "page.html")
    phone.goto((tmp_path / "page.html").as_uri())
    assert MARKUP in phone.inner_text("#chosen .sentence") == explanation.result.text
    assert phone.locator("script, img").count() == 0
    assert phone.locator(".finalists").bounding_box()["y"] < 700
    assert phone.locator("details[open], [title]").count() == 0
    phone.locator(".search summary").last.click()
    assert phone.locator("details[open] .steering .dropped").first.is_visible()
    assert fits(phone)


def test_a_hindi_page_with_a_heat_map(phone, hindi):
    explanation = beamwright.explain(hindi, "नाम[अमन], खाना[खीर]", search="best-first", max_tokens=30, beam=2)
    phone.set_content(explanation.html)
    assert phone.locator(".heat td").count() == 2 * len(explanation.searches[0].words)
    phone.click(".search summary")
    assert phone.locator(".expansions").is_visible()
    assert fits(phone)


@pytest.fixture(scope="module")
def site(generator, serving):
    with serving(create_app(generator)) as (url, _):
        yield url


@pytest.fixture
def page(phone, site):
    phone.goto(site)
    return phone


def shows(page, text):
    expect(page.locator("#result:not(.old) output")).to_contain_text(text)


def test_a_first_visit(phone, shop, serving):
    with serving(create_app(shop)) as (url, _):
        phone.goto(url)
        assert phone.locator("form label:has([data-slot])").all_inner_texts() == ["Name", "Made in", "Price"]
        expect(phone.get_by_label("Price")).to_have_accessible_description("such as 31")
        assert phone.get_by_label("Made in").evaluate("field => field.list.options[0].value") == "New Zealand"
        phone.click("#example")
        shows(phone, "Ash Desk is made in Peru. It costs £31.")
    expect(phone.locator("#verdict")).to_have_text("✓ Faithful")
    phone.context.grant_permissions(["clipboard-read", "clipboard-write"])
    phone.click("#copy")
    expect(phone.locator("#copy")).to_have_text("Copied")
    assert phone.evaluate("navigator.clipboard.readText()") == phone.inner_text("output")
    assert fits(phone)


def test_markup_stays_text_in_the_playground(page, generator):
    record = {"name": MARKUP, "near": 'Joe\'s; [Old] "Mill", Ltd'}
    for slot, value in record.items():
        page.fill(f"[data-slot={slot}]", value)
    page.click("#go")
    shows(page, text := generator.generate([record])[0].text)
    page.click("#why summary")
    expect(page.frame_locator("iframe").locator("#chosen .sentence")).to_have_text(text)
    assert page.locator("img").count() == 0
    assert fits(page)


def test_a_changed_form_marks_its_result_as_old(page):
    page.fill("[data-slot=name]", "Aromi")
    page.click("#go")
    shows(page, "Aromi")
    expect(page.locator("#go")).to_be_focused()
    page.fill("[data-slot=name]", "Zizzi")
    expect(page.locator("#result.old")).to_be_visible()
    expect(page.locator("#status")).to_contain_text("old")


def test_enter_answers_the_latest_input_while_the_server_stalls(page):
    page.route("**/explain", lambda route: "Stalled" in route.request.post_data or route.continue_())
    page.clock.install()
    page.fill("#record", "name[Stalled], food[Thai]")
    page.keyboard.press("Enter")
    expect(page.locator("#status")).to_have_text("Working…")
    page.clock.fast_forward(6000)
    expect(page.locator("#status")).to_contain_text("stalled")
    page.fill("#record", "name[Latest], food[Thai]")
    page.keyboard.press("Enter")
    shows(page, "Latest")
    assert page.input_value("#record") == "name[Latest], food[Thai]"
    expect(page.locator("#status")).to_be_empty()


def test_reload_and_back_restore_the_record(page):
    page.fill("#record", "name[Typed & Co #1], food[Thai]")
    page.click("#go")
    shows(page, "Typed & Co #1")
    page.click("#clear")
    page.fill("[data-slot=name]", "Filled")
    page.click("#go")
    shows(page, "Filled")
    page.reload()
    shows(page, "Filled")
    page.go_back()
    shows(page, "Typed & Co #1")
    assert page.input_value("[data-slot=name]") == ""


def test_a_problem_is_told_plainly_at_its_field(page):
    page.fill("[data-slot=near]", "x" * 1001)
    page.click("#go")
    expect(page.locator("div:has(> label [data-slot=near]) > #problem")).to_have_text(re.compile("^'near' has 1001"))
    expect(page.locator("[data-slot=near]")).to_be_focused()
    page.fill("#record", "<b>nmae</b>[Aromi]")
    page.click("#go")
    expect(page.locator("div:has(> label #record) > #problem")).to_contain_text("unknown slot '<b>nmae</b>'")
    page.route("**/explain", lambda route: route.abort())
    page.click("#go")
    expect(page.locator("#problem")).to_contain_text("The server does not answer")
    expect(page.locator("#go")).to_be_enabled()


class Picky:
    """Finds fault with one word."""

    def check(self, records, texts):
        found = (re.finditer("Flagged", text) for text in texts)
        return [Verdict((), tuple(Unsupported(*word.span(), word[0], "added") for word in words)) for words in found]


@pytest.fixture(scope="module")
def picky_site(generator, serving):
    with serving(create_app(generator, checker=Picky(), search="greedy")) as (url, _):
        yield url


def test_a_checked_text_has_its_unsupported_words_marked(phone, picky_site):
    text = "😀😀 Aromi is a Flagged <i>pub</i>."
    phone.goto(picky_site)
    phone.click("nav >> text=Check a text")
    phone.fill("#record", "name[Aromi]")
    phone.fill("#text", text)
    phone.click("#go")
    expect(phone.locator("#verdict")).to_contain_text("Not faithful")
    assert phone.locator("output mark").all_text_contents() == ["Flagged"]
    assert phone.inner_text("output") == text


def test_a_table_lists_its_flagged_rows_first_and_can_be_downloaded(phone, picky_site):
    phone.goto(f"{picky_site}/#view=table")
    phone.fill("#pasted", f"name\tfood\nCafé Ōkami\tThai\nFlagged\tThai\n{MARKUP}\tThai")
    phone.click("#go")
    expect(phone.locator("#summary")).to_contain_text("1 of 3 texts flagged")
    assert phone.locator("#rows td:first-child").all_inner_texts() == ["line 3", "line 2", "line 4"]
    assert phone.locator("img").count() == 0
    assert fits(phone)
    with phone.expect_download() as download:
        phone.click("#download")
    rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    assert [row["name"] for row in rows] == ["Café Ōkami", "Flagged", MARKUP]
    assert "Café Ōkami" in rows[0]["text"]

    phone.set_input_files("#file", {"name": "a.csv", "mimeType": "text/csv", "buffer": b"nmae,food\nA,Thai\n"})
    phone.click("#go")
    expect(phone.locator("div:has(> label #file) > #problem")).to_contain_text("line 2: unknown slot 'nmae'")


def test_the_playground_has_a_hindi_models_own_slots(phone, hindi, serving):
    with serving(create_app(hindi, max_tokens=8)) as (url, _):
        phone.goto(url)
        phone.get_by_label("नाम").fill("चाय घर")
        phone.click("#go")
        shows(phone, "चाय घर")
