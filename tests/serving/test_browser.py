import shutil

import pytest

import beamwright
from beamwright.serve.app import create_app

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
MARKUP = '<script>window.ran = 1</script>"><img src=x>'
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no chromium on PATH")
playwright = pytest.importorskip("playwright.sync_api")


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


def test_the_playground(phone, generator, serving):
    with serving(create_app(generator)) as (url, _):
        phone.goto(url)
        slots = phone.eval_on_selector_all("[data-slot]", "fields => fields.map(field => field.dataset.slot)")
        assert sorted(slots) == sorted(slot.name for slot in generator.voice.schema.slots.values())
        phone.fill("[data-slot=name]", MARKUP)
        phone.fill("[data-slot=near]", 'Joe\'s; [Old] "Mill", Ltd')
        phone.click("button")
        text = generator.generate([{"name": MARKUP, "near": 'Joe\'s; [Old] "Mill", Ltd'}])[0].text
        playwright.expect(phone.locator("output")).to_have_text(text, timeout=30_000)
        playwright.expect(phone.frame_locator("iframe").locator("#chosen .sentence")).to_have_text(text)
        assert phone.locator("img").count() == 0
        assert fits(phone)

        phone.fill("textarea", "<b>nmae</b>[Aromi]")
        phone.click("button")
        playwright.expect(phone.locator("output")).to_contain_text("unknown slot '<b>nmae</b>'")
        assert not phone.locator("iframe").is_visible()


def test_the_playground_has_a_hindi_models_own_slots(phone, hindi, serving):
    with serving(create_app(hindi, max_tokens=8)) as (url, _):
        phone.goto(url)
        phone.get_by_label("नाम").fill("चाय घर")
        phone.click("button")
        playwright.expect(phone.locator("output")).to_contain_text("चाय घर", timeout=30_000)
