"""The HTML view, as Chromium shows it from a file."""

import re

import pytest

from synrd_pytest.results.notices import notice
from tests.report import documents
from tests.report.pages import A4, LAPTOP, PHONE, findings, in_sight, overflows, texts

pytestmark = pytest.mark.browser

GAP = "[id='toy::gap']"
SCREENS = pytest.mark.parametrize("screen", [LAPTOP, PHONE], ids=["laptop", "phone"])


@SCREENS
def test_the_first_screen_has_the_verdict_the_answer_and_the_rates(show, screen):
    document = documents.league()
    document["warning_details"] += [notice("copies", f"Warning {at}.") for at in range(3)]
    page = show(document, viewport=screen)
    for part in (".gate", ".flag", "#headline", ".caveat", "#context", "#audited", "#board td"):
        assert in_sight(page, part), part
    assert texts(page, ".gate")[0].startswith("✗ Gate failed")
    assert texts(page, "#headline")[0].startswith("At ε = 1, tuned keeps the most: 75%")
    assert texts(page, "#board tbody th") == ["top ceiling", "tuned caveat", "weak", "bottom floor"]
    assert in_sight(page, "#alarm")
    assert texts(page, "#answer .bad") == ["The audit found a privacy violation in weak."]
    assert texts(page, "#board tbody tr")[2].endswith("0.50 (0.20) violation 12 s")
    assert not overflows(page)
    if screen is LAPTOP:
        assert in_sight(page, "#terms li, #chart .tick, #warnings li, .reasons li")
    heights = "all => all.map(each => each.getBoundingClientRect().height)"
    assert min(page.eval_on_selector_all("#chart text", heights)) >= 12

    page = show(documents.whole_grid(studies=2, findings=2), viewport=screen)
    assert in_sight(page, "#headline, #audited, #board td") and not overflows(page)


def test_routine_notices_are_folded_and_nothing_shows_raw_markup(show):
    page = show(documents.league())
    assert "repaired before scoring" in texts(page, "#warnings li")[0]
    assert not texts(page, "#routine li")
    page.click("#routine > summary")
    assert "synrd fetch" in texts(page, "#routine code")
    assert not re.search(r"`|\beps\b", page.inner_text("body"))


def test_a_finding_begins_with_what_to_do_and_the_tables_have_their_errors(show):
    page = show(documents.league())
    assert texts(page, f"{GAP} > summary + .advice > *") == [
        "Reproduced by tuned at ε = 1.",
        "Columns furthest off under weak at ε = 1: score 5%, group 2%; in pairs, score 10%.",
        "synrd plan 'my findings/test_toy.py' --finding=gap --synth=dpmm-mst@0.1.9",
    ]
    assert "0.41" in texts(page, f"{GAP} .statistic [data-run='1'] td")
    assert texts(page, "#tables [data-run='1'] td")[1:] == [
        *("20%", "7.6%", "not checked", "no idle hours: 25%")
    ]
    assert texts(page, "#tables [data-run='1'] td")[0].startswith("hours 30%, score 5%, group 2%")
    assert "ε is per pupil" in page.inner_text("#findings")


def test_the_chart_puts_each_rate_at_its_height(show):
    page = show(documents.league())
    frame = page.locator(".panel .rule").evaluate_all(
        "all => all.map(e => e.getBoundingClientRect().y)"
    )
    top, bottom = frame[0], frame[4]
    for line, rate in ((".line0", 0.375), (".line1", 0.75)):
        box = page.locator(f".panel {line} path").first.bounding_box()
        assert (bottom - box["y"] - box["height"] / 2) / (bottom - top) == pytest.approx(
            rate, abs=0.01
        )


def test_every_part_is_there_without_scripts(show):
    page = show(documents.sample(), java_script_enabled=False)
    expected = {
        ".gate": "Gate failed: conclusion rate of at least 0.6",
        "#partial": "shard 1 of 1",
        "#errors": "MemoryError: the model is too large",
        "#warnings": "copies real rows",
        "#routine": "1 routine notice",
        "#overall": "toys:Meddler 0.33 [0.14, 0.61] - 0.31 [0.19, 0.43]",
        "#map": "gap 100 100 100 ! 0 0",
        "#kinds": "between class 2 findings 100 100 50",
        "#never-kept": "The groups are of the same age. 0.00",
        "#floor-keeps": "The groups are of the same age. 0.96",
        "#discoveries": "score × hours reversed on 100% (0.53 → -0.50)",
        GAP: "gap published 2, real",
        "#findings": "far from normal",
        "#times": "toys:Meddler ε = e",
        "#synthesizers": "Caveat: It keeps no association between columns.",
    }
    for selector, part in expected.items():
        assert part in " ".join(page.inner_text(selector).split())
    assert page.locator("#chart").is_visible()


def test_a_statistic_is_drawn_to_scale_against_its_band(show):
    document = documents.sample()
    gap = document["results"][0]["statistics"]["gap"]
    page = show(document)
    script = "(cell, keys) => keys.map(k => parseFloat(getComputedStyle(cell).getPropertyValue(k)))"
    keys = ["--from", "--to", "--real", "--published", "--l", "--m", "--h"]
    start, end, real, *places = page.eval_on_selector(f"{GAP} .band", script, keys)
    drawn = [gap["real"] + (place - real) / (end - start) * 2 * gap["alpha"] for place in places]
    assert drawn == pytest.approx([gap[k] for k in ("published", "low", "mean", "high")], abs=0.01)
    combined = gap["combined"]
    assert "{:.3g} to {:.3g}".format(*combined["interval"]) in page.inner_text(GAP)


@SCREENS
def test_headings_labels_and_the_keyboards_focus_stay_in_sight(show, screen):
    page = show(documents.whole_grid(studies=2, findings=70), viewport=screen)
    assert len(findings(page)) == 70 and not overflows(page)
    assert "patectgan at ε = 1 lacks author2001findings" in page.inner_text("#gaps")
    row = "#map tbody:last-child tr:nth-child(25)"
    page.eval_on_selector(f"{row} td:last-child", "each => each.scrollIntoView({block: 'center'})")
    page.evaluate("scrollBy(0, 150)")
    assert in_sight(page, f"{row} a, {row} td:last-child, #map .names th:last-child")

    for start in (f"{row} a", "#findings div:last-child > .finding:last-child > summary"):
        page.eval_on_selector(start, "each => { each.scrollIntoView(); scrollBy(0, -130) }")
        page.focus(start)
        for _ in range(8):
            page.keyboard.press("Shift+Tab")
            assert in_sight(page, ":focus")

    page.eval_on_selector(".finding", "each => each.open = true")
    cell = ".finding[open] .statistic tbody tr:first-child"
    page.eval_on_selector(f"{cell} td:last-child", "each => each.scrollIntoView({block: 'center'})")
    assert in_sight(page, f"{cell} th")

    page.emulate_media(media="print")
    page.set_viewport_size({"width": A4["height"], "height": A4["width"]})  # it prints in landscape
    assert not overflows(page)


def test_paper_holds_the_false_discoveries_and_every_notice_in_dark_ink(show):
    document = documents.whole_grid(studies=2, findings=2)
    document["warning_details"] = [notice("rule", f"Warning {at}") for at in range(9)]
    page = show(document, color_scheme="dark")
    assert not texts(page, "#routine li, #discoveries tr")
    assert page.pdf(format="A4", page_ranges="1").startswith(b"%PDF")
    assert not texts(page, "#routine li, #discoveries tr")
    page.emulate_media(media="print")
    assert len(texts(page, "#routine li")) == 9
    assert len(texts(page, "#discoveries tbody tr")) == len(document["discoveries"])
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"

    page = show(documents.sample(), viewport=A4)
    page.emulate_media(media="print")
    assert not overflows(page)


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
    page = show(documents.league(), color_scheme=theme)

    def pairs(selector):
        return [list(map(luminance, pair)) for pair in page.eval_on_selector_all(selector, script)]

    assert (pairs("body")[0][0] < 0.1) == (theme == "dark")
    shades = [ground for ground, _ in pairs(".scale span")][:: 1 if theme == "light" else -1]
    assert len(shades) == 5 and all(shades[at] > 1.15 * shades[at + 1] for at in range(4))
    everything = pairs("a, p, li, small, th, td, select, .gate, .scale span")
    assert all(max(pair) / min(pair) >= 4.5 for pair in everything)  # WCAG AA


@pytest.mark.parametrize(
    ("shape", "part"),
    [
        (documents.one_cell, "the floor was not scored"),
        (documents.errors_only, "the model is too large"),
        (documents.one_fit, "One fit gives no interval"),
        (documents.audits_only, "leaky at ε = 1: violation"),
        (documents.no_results, "No finding was scored"),
    ],
)
def test_small_runs_say_what_they_lack(show, shape, part):
    text = show(shape()).inner_text("body")
    assert part in text
    assert not re.search(r"(?<!is )\bnan\b|\bNone\b(?!:)", text)


def test_users_text_stays_text(show):
    count = "document.querySelectorAll(':not(code, wbr)').length"
    plain = show(documents.odd_text("x" * len(documents.ODD))).evaluate(count)
    page = show(documents.odd_text())
    assert page.evaluate(count) == plain
    shown = documents.ODD.partition("\x1b")[0] + r"\x1b[31m\x00"
    assert texts(page, ".claim")[0] == f"The second group scores higher.{shown}"
    assert page.get_attribute("#map th[scope=row]", "title").endswith(shown)
    assert not overflows(page)


@SCREENS
def test_an_audit_alone_leads_with_its_account_and_gives_each_violation_once(show, screen):
    document = documents.audits_only()
    document["warning_details"] = [notice("audit", f"Warning {at}. " * 30) for at in range(5)]
    document["audits"][1]["violations"] = [
        {"summary": summary} for summary in (document["audits"][1]["summary"], "It saw a range.")
    ]
    page = show(document, viewport=screen)
    assert in_sight(page, "#audits h3")
    page.click("#audits summary")
    assert texts(page, "#audits :is(summary, li)") == ["1 further violation", "It saw a range."]


def test_an_option_is_not_folded_after_its_dashes(show):
    page = show(documents.league(), viewport=PHONE)
    tall = "all => all.filter(each => each.getBoundingClientRect().height > 25).length"
    for width in range(320, 420, 10):
        page.set_viewport_size(PHONE | {"width": width})
        assert page.eval_on_selector_all(".command span", tall) == 0
    page.click(f"{GAP} .command")
    assert page.evaluate("getSelection().toString()") == (
        "synrd plan 'my findings/test_toy.py' --finding=gap --synth=dpmm-mst@0.1.9"
    )
