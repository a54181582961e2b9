"""The HTML view, as Chromium shows it from a file."""

import re
import shutil

import pytest

from synrd_pytest import Results
from tests.report import documents

pytestmark = pytest.mark.browser

A4_WIDTH, A4_HEIGHT = 703, 1032  # in CSS pixels, inside the margins


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("install Chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def show(browser, tmp_path):
    """Open a document's report, and fail if it asks for another file or logs anything."""
    faults, pages = [], []

    def show(document, **options):
        path = tmp_path / "report.html"
        Results(document).save(path)
        page = browser.new_page(viewport={"width": 1366, "height": 800}, offline=True, **options)
        pages.append(page)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        own = (path.as_uri(), "data:")
        page.on("request", lambda asked: asked.url.startswith(own) or faults.append(asked.url))
        page.goto(path.as_uri())
        return page

    yield show
    for page in pages:
        page.close()
    assert not faults


def texts(page, selector):
    """The text of each visible match."""
    script = "all => all.filter(each => each.checkVisibility()).map(each => each.innerText)"
    return [" ".join(text.split()) for text in page.eval_on_selector_all(selector, script)]


def findings(page):
    return texts(page, "#map tr[data-finding] a")


def overflows(page, selector="html"):
    return page.eval_on_selector(selector, "each => each.scrollWidth > each.clientWidth")


def test_every_part_is_there_without_scripts(show):
    page = show(documents.sample(), java_script_enabled=False)
    expected = {
        ".gate": "Gate failed: conclusion rate of at least 0.6",
        "#partial": "shard 1 of 1",
        "#errors": "MemoryError: the model is too large",
        "#warnings": "copies real rows",
        "#skipped": "absent",
        "#overall": "toys:Meddler 0.33 [0.14, 0.61] - 0.31 [0.19, 0.43]",
        "#map": "gap 100 100 100 ! 0 0",
        "#kinds": "between class 2 findings 100 100 50",
        "#never-kept": "The groups are of the same age. 0.00",
        "#floor-keeps": "The groups are of the same age. 0.96",
        "#discoveries": "score × hours reversed on 100% (0.53 → -0.50)",
        "#f0": "The second group scores higher. gap published 2, real",
        "#findings": "far from normal",
        "#times": "toys:Meddler e",
        "#synthesizers": "Caveat: It keeps no association between columns.",
    }
    for selector, part in expected.items():
        assert part in " ".join(page.inner_text(selector).split())
    assert page.eval_on_selector("#overall img", "image => image.naturalWidth") > 0


def test_a_statistic_is_drawn_to_scale_against_its_band(show):
    document = documents.sample()
    gap = document["results"][0]["statistics"]["gap"]
    page = show(document)
    script = "(cell, keys) => keys.map(k => parseFloat(getComputedStyle(cell).getPropertyValue(k)))"
    keys = ["--from", "--to", "--real", "--published", "--l", "--m", "--h"]
    start, end, real, *places = page.eval_on_selector("#f0 .band", script, keys)
    drawn = [gap["real"] + (place - real) / (end - start) * 2 * gap["alpha"] for place in places]
    assert drawn == pytest.approx([gap[k] for k in ("published", "low", "mean", "high")], abs=0.01)
    combined = gap["combined"]
    assert "{:.3g} to {:.3g}".format(*combined["interval"]) in page.inner_text("#f0")


def test_filters(show):
    page = show(documents.sample())
    page.fill("[name=search]", "SAME groups")
    assert findings(page) == texts(page, ".finding > summary > b") == ["same_age"]
    assert page.inner_text("[name=shown]") == "1 of 4 findings"
    page.click("[name=clear]")
    page.select_option("[name=kind]", label="descriptive")
    assert findings(page) == ["top_pupils", "youngest"]
    page.click("[name=clear]")

    page.select_option("[name=verdict]", "lost")
    assert findings(page) == ["gap", "same_age"]
    page.select_option("[name=synthesizer]", label="toys:Meddler")
    assert findings(page) == ["same_age"]
    page.select_option("[name=verdict]", "")
    page.select_option("[name=epsilon]", label="1")
    assert texts(page, "#map .names th") == ["toys:Meddler"]
    assert texts(page, "#map [data-finding='0'] td") == ["100"]
    page.select_option("[name=rate]", "tolerance")
    assert texts(page, "#map [data-finding='0'] td") == ["92"]

    page.emulate_media(media="print")
    assert len(texts(page, "#filters label")) == 2


def test_the_whole_grid_fits_the_screen_and_the_paper(show):
    page = show(documents.whole_grid())
    assert len(findings(page)) == 170
    assert not overflows(page) and not overflows(page, "#map .scroll")
    assert "patectgan at ε = 1 lacks author2001findings" in page.inner_text("#gaps")
    page.evaluate("document.querySelector('#map [data-finding=\"100\"]').scrollIntoView()")
    assert 0 < page.locator("#map thead").bounding_box()["y"] < 100

    page.select_option("[name=study]", label="author2001findings")
    assert len(findings(page)) == 12
    assert texts(page, "#map .study td").count("·") == 3
    page.locator("#map a:visible").first.click()
    assert len(texts(page, ".finding[open]")) == 1

    page.emulate_media(media="print")
    page.set_viewport_size({"width": A4_HEIGHT, "height": A4_WIDTH})  # it prints in landscape
    assert not overflows(page)


def test_paper_holds_every_column_and_every_warning(show):
    document = documents.sample()
    document["warnings"] = [f"Warning {at}" for at in range(9)]
    page = show(document)
    assert len(texts(page, "#warnings li")) < 9
    assert page.pdf(format="A4", page_ranges="1").startswith(b"%PDF")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": A4_WIDTH, "height": A4_HEIGHT})
    assert texts(page, "#warnings li") == document["warnings"]
    assert not overflows(page)


def test_shades_differ_in_lightness_and_their_numbers_stand_out(show):
    def luminance(colour):
        channels = (int(part) / 255 for part in re.findall(r"\d+", colour))
        linear = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
        return 0.05 + sum(w * c for w, c in zip((0.2126, 0.7152, 0.0722), linear, strict=True))

    script = "all => all.map(e => getComputedStyle(e)).map(s => [s.backgroundColor, s.color])"
    colours = show(documents.one_cell()).eval_on_selector_all(".scale span", script)
    shades = [(luminance(ground), luminance(ink)) for ground, ink in colours]
    assert len(shades) == 5
    assert all(shades[at][0] > 1.15 * shades[at + 1][0] for at in range(4))
    assert all(max(pair) / min(pair) >= 4.5 for pair in shades)  # WCAG AA


@pytest.mark.parametrize(
    ("shape", "part"),
    [
        (documents.one_cell, "the floor was not scored"),
        (documents.errors_only, "the model is too large"),
        (documents.one_fit, "One fit gives no interval"),
        (documents.no_results, "No finding was scored"),
    ],
)
def test_small_runs_say_what_they_lack(show, shape, part):
    text = show(shape()).inner_text("body")
    assert part in text
    assert not re.search(r"(?<!is )\bnan\b|\bNone\b(?!:)", text)


def test_users_text_stays_text(show):
    count = "document.querySelectorAll('*').length"
    plain = show(documents.odd_text("x" * len(documents.ODD))).evaluate(count)
    page = show(documents.odd_text())
    assert page.evaluate(count) == plain
    shown = documents.ODD.partition("\x1b")[0] + r"\x1b[31m\x00"
    assert texts(page, "#f0 .claim") == [f"The second group scores higher.{shown}"]
    assert page.get_attribute("#map th[scope=row]", "title").endswith(shown)
    assert not overflows(page)
