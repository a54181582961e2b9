"""The HTML view, as Chromium shows it from a file."""

import json
import re

import pytest

from synrd_pytest.results.side_by_side import side_by_side
from tests.report import documents
from tests.report.pages import A4, LAPTOP, PHONE, findings, in_sight, overflows, settle, texts

pytestmark = pytest.mark.browser

GAP = "[id='toy::gap']"
SCREENS = pytest.mark.parametrize("screen", [LAPTOP, PHONE], ids=["laptop", "phone"])


def grid():
    return documents.whole_grid(2, 40, synthesizers=("mst", "independent"))


@SCREENS
def test_the_first_screen_has_the_reason_of_a_failure_and_the_answer(show, screen):
    page = show(documents.league, viewport=screen)
    for part in ("#gate1 h2", "#gate1 .item", "#headline", "#answer .warn", "#answer .bad"):
        assert in_sight(page, part), part
    assert in_sight(page, "#board td") or screen is PHONE
    assert not overflows(page) and not overflows(page, ".scroll:has(#board)")
    assert not texts(page, "#routine .item")
    page.click("#routine > summary")
    assert "synrd fetch" in texts(page, "#routine code")
    assert not re.search(r"`|(?<!--)\beps\b", page.inner_text("body"))


@SCREENS
def test_a_comparison_shows_the_broken_column_and_marks_what_moved(show, screen):
    page = show(documents.comparison, viewport=screen)
    (cause,) = texts(page, "#gate1 .item")
    assert in_sight(page, "#gate1 > .item > div") and "column score" in cause
    assert in_sight(page, "#changes td, #featured svg") or screen is PHONE
    assert texts(page, "#changes tbody th") == ["▼ toy.score", "▼ toy::gap"]
    assert [name.split()[-1] for name in texts(page, "#map .names th")] == ["(before)", "(after)"]
    assert texts(page, "#map .moved") == texts(page, "[data-finding='toy::gap'] .fell") == ["5"]
    page.select_option("[name=verdict]", "moved")
    assert findings(page) == ["gap"] and not overflows(page)

    page.select_option("[name=verdict]", "reproduced")
    page.fill("[name=search]", "hours")
    page.click("#gate1 > .item > div .aside a")
    assert in_sight(page, "[id='toy/score'] > summary, [id='toy/score'] figure:first-child svg")


def test_each_column_is_drawn_to_scale_the_worst_first_and_can_be_found(show):
    page = show(documents.comparison)
    assert texts(page, ".column > summary > b:first-child")[0] == "score"
    bars = page.eval_on_selector_all(
        "[id='toy/score'] figure:last-child path",
        """all => all.map(path => [...path.getAttribute("d").matchAll(/v-([\\d.]+)/g)]
            .map(found => found[1] / 100))""",
    )
    real, synthetic = ([0.7 * height for height in each] for each in bars)
    assert real == pytest.approx([0.1, 0.7, 0.2], abs=0.005)
    assert synthetic == pytest.approx([0.2, 0.11, 0.69], abs=0.005)

    page.fill("[name=search]", "HOURS")
    assert texts(page, ".column[open] > summary > b") == ["hours"] and not findings(page)
    assert not texts(page, "#no-match")
    page.fill("[name=search]", "score")
    assert findings(page) == ["gap"] and len(texts(page, ".column")) == 1
    page.locator(f"{GAP} .advice a:visible", has_text="group").first.click()
    assert in_sight(page, "[id='toy/group'] > summary")


@SCREENS
def test_no_table_hides_a_column_without_a_sign_and_no_number_is_cut(show, screen):
    page = show(documents.sample, viewport=screen)
    page.eval_on_selector_all("details", "all => all.forEach(each => each.open = true)")
    settle(page)
    wide = "all => all.filter(each => each.scrollWidth > each.clientWidth).length"
    assert page.eval_on_selector_all(".scroll:not(.heat-frame)", wide) == 0 and not overflows(page)
    assert bool(page.locator(".statistic.stacked").count()) == (screen is PHONE)
    assert (
        bool(texts(page, "#map .sideways")) == overflows(page, "#map .scroll") == (screen is PHONE)
    )
    cut = """frame => [...frame.querySelectorAll("tbody td")].filter(cell => {
        const [box, edge] = [cell.getBoundingClientRect(), frame.getBoundingClientRect().right];
        const isCut = box.left < edge - 1 && box.right > edge + 1;
        return isCut && getComputedStyle(cell).color != "rgba(0, 0, 0, 0)";
    }).length"""
    assert page.eval_on_selector("#map .scroll", cut) == 0
    heights = "all => all.map(each => each.getBoundingClientRect().height)"
    assert min(page.eval_on_selector_all("#chart text", heights)) >= 11


def test_every_part_is_there_without_scripts(browser, saved):
    page = browser.new_page(java_script_enabled=False)
    page.goto(saved(documents.sample))
    expected = {
        "#gate1": "conclusion rate of at least 0.6",
        "#partial": "shard 1 of 1",
        "#errors": "MemoryError: the model is too large",
        "#warnings": "copies real rows",
        "#map": "gap 100 100 100 ! 0 0",
        "#kinds": "between class 2 findings 100 100 50",
        GAP: "gap published 2, real",
        "#findings": "far from normal",
    }
    for selector, part in expected.items():
        assert part in " ".join(page.inner_text(selector).split())
    assert page.locator("#chart").is_visible()
    page.close()


def test_a_statistic_is_drawn_to_scale_against_its_band(show):
    document = documents.sample()
    gap = document["results"][0]["statistics"]["gap"]
    page = show(documents.sample)
    script = "(cell, keys) => keys.map(k => parseFloat(getComputedStyle(cell).getPropertyValue(k)))"
    keys = ["--from", "--to", "--real", "--published", "--l", "--m", "--h"]
    start, end, real, *places = page.eval_on_selector(f"{GAP} .band", script, keys)
    drawn = [gap["real"] + (place - real) / (end - start) * 2 * gap["alpha"] for place in places]
    assert drawn == pytest.approx([gap[k] for k in ("published", "low", "mean", "high")], abs=0.01)
    combined = gap["combined"]
    assert "{:.3g} to {:.3g}".format(*combined["interval"]) in page.inner_text(GAP)


@SCREENS
def test_headings_labels_and_the_keyboards_focus_stay_in_sight(show, screen):
    page = show(grid, viewport=screen)
    assert len(findings(page)) == 40 and not overflows(page)
    row = "#map tbody:last-child tr:nth-child(15)"
    page.eval_on_selector(f"{row} td:last-child", "each => each.scrollIntoView({block: 'center'})")
    page.evaluate("scrollBy(0, 150)")
    assert in_sight(page, f"{row} a, {row} td:last-child, #map .names th:last-child")

    for start in (f"{row} a", "#findings div:last-child > .finding:last-child > summary"):
        page.eval_on_selector(start, "each => { each.scrollIntoView(); scrollBy(0, -130) }")
        page.focus(start)
        for _ in range(5):
            page.keyboard.press("Shift+Tab")
            assert in_sight(page, ":focus")

    page.emulate_media(media="print")
    page.set_viewport_size({"width": A4["height"], "height": A4["width"]})  # it prints in landscape
    assert not overflows(page)


def test_paper_holds_the_false_discoveries_and_every_notice_in_dark_ink(show):
    page = show(documents.sample, viewport=A4, color_scheme="dark")
    assert not texts(page, "#routine .item, #discoveries tr")
    page.emulate_media(media="print")
    assert texts(page, "#routine .item") and not overflows(page)
    assert len(texts(page, "#discoveries tbody tr")) == len(documents.sample()["discoveries"])
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_shades_differ_in_lightness_and_all_text_stands_out(show, theme):
    def luminance(colour):
        channels = (int(part) / 255 for part in re.findall(r"\d+", colour))
        linear = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
        return 0.05 + sum(w * c for w, c in zip((0.2126, 0.7152, 0.0722), linear, strict=True))

    script = """all => all.map(each => {
        let ground = each;
        while (getComputedStyle(ground).backgroundColor == "rgba(0, 0, 0, 0)")
            ground = ground.parentElement;
        return [getComputedStyle(ground).backgroundColor, getComputedStyle(each).color];
    })"""
    page = show(documents.league, color_scheme=theme)

    def pairs(selector):
        return [list(map(luminance, pair)) for pair in page.eval_on_selector_all(selector, script)]

    assert (pairs("body")[0][0] < 0.1) == (theme == "dark")
    shades = [ground for ground, _ in pairs(".scale span")][:: 1 if theme == "light" else -1]
    assert len(shades) == 5 and all(shades[at] > 1.15 * shades[at + 1] for at in range(4))
    everything = pairs("a, p, .item, small, th, td, select, h2, .scale span")
    assert all(max(pair) / min(pair) >= 4.5 for pair in everything)  # WCAG AA


def test_users_text_stays_text(show):
    count = "document.querySelectorAll(':not(code, wbr, data)').length"
    plain = show(lambda: documents.odd_text("x" * len(documents.ODD))).evaluate(count)
    page = show(documents.odd_text)
    assert page.evaluate(count) == plain
    shown = documents.ODD.partition("\x1b")[0] + r"\x1b[31m\x00"
    assert texts(page, ".claim")[0] == f"The second group scores higher.{shown}"
    assert page.get_attribute("#map th[scope=row]", "title").endswith(shown)
    assert not overflows(page)


def test_an_option_is_not_folded_after_its_dashes(show):
    page = show(documents.league, viewport=PHONE)
    tall = "all => all.filter(each => each.getBoundingClientRect().height > 25).length"
    for width in (320, 350, 390):
        page.set_viewport_size(PHONE | {"width": width})
        assert page.eval_on_selector_all(".command span", tall) == 0
    page.click(f"{GAP} .command:visible")
    assert page.evaluate("getSelection().toString()") == (
        "synrd plan 'my findings/test_toy.py' --finding=gap --synth=dpmm-mst@0.1.9"
    )


def two_versions_of_a_class():
    text = json.dumps([documents.version(seed) for seed in range(2)])
    versions = json.loads(text.replace("a_long_package_name.methods", "mypackage"))
    return side_by_side(list(zip(("baseline.json", "new.json"), versions, strict=True)))


def test_a_phone_shows_both_runs_of_a_comparison_in_the_heat_map(show):
    page = show(two_versions_of_a_class, viewport=PHONE)
    assert len(texts(page, "#map .names th")) == 2 and not overflows(page, "#map .scroll")
