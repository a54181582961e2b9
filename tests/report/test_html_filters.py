"""The HTML view's filters, its links, and the address that holds both."""

import pytest

from synrd_pytest.gates import Demands, judge
from synrd_pytest.report import words
from synrd_pytest.report.grid import Grid
from synrd_pytest.report.html import marks
from tests.report import documents
from tests.report.pages import PHONE, address, findings, in_sight, settle, texts

pytestmark = pytest.mark.browser


def grid():
    return documents.whole_grid(3, 11, synthesizers=("aim", "patectgan", "independent"))


def test_filters_narrow_the_findings_and_the_runs(show):
    page = show(documents.sample)
    for typed in ("SAME groups", "toy::same_age", "toy::test_same_age"):
        page.fill("[name=search]", typed)
        assert findings(page) == texts(page, ".finding > summary > b") == ["same_age"]
    assert page.inner_text("[name=shown]") == "1 of 4 findings"
    page.select_option("[name=kind]", label="descriptive")
    assert in_sight(page, "#no-match") and not texts(page, "#map, #kinds, #findings")
    page.fill("[name=search]", "")
    assert findings(page) == ["top_pupils", "youngest"] and not texts(page, "#no-match")
    assert not texts(page, "#floor-keeps")
    page.click("[name=clear]")

    # A fragile finding at 0% is lost too, and what only the floor loses is not.
    page.select_option("[name=verdict]", "lost")
    assert findings(page) == ["same_age", "top_pupils"]
    page.select_option("[name=synthesizer]", label="independent")
    assert findings(page) == ["gap", "top_pupils"]

    page.select_option("[name=verdict]", "")
    page.select_option("[name=synthesizer]", label="toys:Meddler")
    page.select_option("[name=epsilon]", label="1")
    assert texts(page, "#map .names th") == ["toys:Meddler"]
    assert texts(page, "#map [data-finding='toy::gap'] td") == ["100"]
    page.select_option("[name=rate]", "tolerance")
    assert texts(page, "#map [data-finding='toy::gap'] td") == ["92"]
    page.emulate_media(media="print")
    assert len(texts(page, "#filters label")) == 3


def test_means_and_false_discoveries_follow_the_filters(show):
    document, page = grid(), show(grid)
    for study in ("", "author2001findings"):
        page.select_option("[name=study]", study)
        results = [each for each in document["results"] if study in each["study"]]
        own = Grid(document | {"results": results})
        assert texts(page, "#kinds tbody th") == [
            f"{words.kind(kind)} {words.counting(count, 'finding')}"
            for kind, (count, _) in own.by_kind().items()
        ]
        assert [text for text in texts(page, "#kinds tbody td") if text.isdigit()] == [
            str(marks.cell_percent(cells[run]["conclusion_rate"]))
            for _, cells in own.by_kind().values()
            for run in own.runs
            if run in cells
        ]

    page.click("#discoveries > summary")
    page.select_option("[name=synthesizer]", "aim")
    assert [row.split(" at ")[0] for row in texts(page, "#discoveries tbody th")] == [
        f"{study}, aim"
    ] * 4
    page.select_option("[name=synthesizer]", "patectgan")
    assert not texts(page, "#discoveries")


def test_advice_is_about_the_synthesizer_that_the_filter_chose(show):
    page = show(documents.league)
    advice = "[id='toy::same_age'] .advice > div"
    for name, spec in (("", "aim-findings"), ("weak", "dpmm-mst@0.1.9"), ("tuned", "aim-findings")):
        page.select_option("[name=synthesizer]", name)
        (shown,) = texts(page, advice)
        assert f"under {name or 'tuned'} at" in shown and shown.endswith(f"--synth={spec}")


def test_a_link_moves_the_focus_and_back_returns_to_the_place_in_the_heat_map(show):
    page = show(grid, "#?synthesizer=aim", viewport=PHONE)
    page.focus("nav a[href='#findings']")
    page.keyboard.press("Enter")
    assert address(page) == "#findings?synthesizer=aim"
    page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.id") == "unfold"

    page.click("[name=clear]")
    link = page.locator("#map tr[data-finding] a").last
    link.scroll_into_view_if_needed()
    page.eval_on_selector("#map .scroll", "frame => frame.scrollLeft = 70")
    place = link.bounding_box()
    link.click()
    assert in_sight(page, ".finding[open] > summary > b")
    page.go_back()
    settle(page)
    assert link.bounding_box() == pytest.approx(place, abs=1)
    assert page.eval_on_selector("#map .scroll", "frame => frame.scrollLeft") == 70
    assert link.evaluate("each => each === document.activeElement")


def test_a_link_may_name_a_finding_as_pytest_does(show):
    page = show(documents.sample)
    for name in ("toy::test_same_age", "a/test_toy.py::test_same_age[mst-eps1]", "test_same_age"):
        page.evaluate("name => { location.hash = name }", name)
        assert address(page) == "#toy::same_age"


def test_a_link_finds_a_finding_whose_own_name_begins_with_test(show):
    def renamed():
        document = documents.one_cell()
        document["results"][0]["finding"] = "test_score"
        return document

    page = show(renamed)
    for name in ("test_score", "test_test_score"):
        page.evaluate("name => { location.hash = name }", name)
        assert address(page) == "#toy::test_score"


def test_the_address_holds_the_filters_and_the_open_finding(show):
    page = show(grid)
    page.fill("[name=search]", "the groups")
    page.select_option("[name=epsilon]", label="e⁻¹")
    page.locator(".finding:visible > summary").first.click()
    assert address(page) == "#author2000findings::same_age_9?search=the+groups&epsilon=e%5E-1"
    page.reload()
    assert findings(page) == ["same_age_9", "same_age_1", "same_age_5"]
    assert set(texts(page, "#map th[data-run]")) == {"e⁻¹"}
    assert in_sight(page, ".finding[open] > summary")
    page.click(".finding[open] > summary")
    assert address(page) == "#?search=the+groups&epsilon=e%5E-1"


def test_a_link_opens_its_finding_where_a_filter_hid_it(show):
    document = documents.whole_grid(2, 8, synthesizers=("mst",))
    for result in document["results"]:
        result["finding"] += "[a b?#%]"
        result["verdict"] = "lost"
    document["gates"] = list(judge(document, Demands(strict=True)))
    # The filters take two rows at this width.
    narrow = {"width": 1040, "height": 700}
    page = show(lambda: document, "#?search=top_pupils&epsilon=1", viewport=narrow)
    page.locator("#gate1 a", has_text="author2000findings::gap_0").first.click()
    assert address(page) == "#author2000findings::gap_0%5Ba%20b%3F%23%25%5D?epsilon=1"
    assert texts(page, ".finding[open] > summary > b") == ["gap_0[a b?#%]"]
    assert in_sight(page, ".finding[open] > summary > b, .finding[open] .advice")
    page.go_back()
    settle(page)
    assert page.input_value("[name=search]") == "top_pupils"


def test_an_address_from_another_report_says_what_is_not_here(show):
    page = show(documents.sample, "#other::gap?synthesizer=aim&verdict=lost")
    assert in_sight(page, "#no-such")
    assert "no finding “other::gap” and no synthesizer “aim”" in page.inner_text("#no-such")
    assert findings(page) == ["same_age", "top_pupils"]


def test_the_red_box_holds_only_failures_and_each_leads_to_its_run(show):
    page = show(documents.league)
    assert texts(page, "#gate1 .item") == ["weak at ε = 1: the conclusion rate is 0.375, below 0.6"]
    page.click("#gate1 a")
    assert in_sight(page, "#map h2") and texts(page, "#map .names th") == ["weak"]
