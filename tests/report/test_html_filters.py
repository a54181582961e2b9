"""The HTML view's filters, its links, and the address that holds both."""

import pytest

from synrd_pytest.gates import Demands, judge
from synrd_pytest.report import words
from synrd_pytest.report.grid import Grid
from synrd_pytest.report.html import marks
from tests.report import documents
from tests.report.pages import address, findings, in_sight, settle, texts

pytestmark = pytest.mark.browser


def test_filters_narrow_the_findings_and_the_runs(show):
    page = show(documents.sample())
    for typed in ("SAME groups", "toy::same_age", "toy::test_same_age"):
        page.fill("[name=search]", typed)
        assert findings(page) == texts(page, ".finding > summary > b") == ["same_age"]
    assert page.inner_text("[name=shown]") == "1 of 4 findings"
    page.select_option("[name=kind]", label="descriptive")
    assert in_sight(page, "#no-match") and not texts(page, "#map, #kinds, #findings")
    page.fill("[name=search]", "")
    assert findings(page) == ["top_pupils", "youngest"] and not texts(page, "#no-match")
    assert texts(page, "#floor-keeps .none-match")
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
    document = documents.whole_grid(studies=3, findings=11)
    for at, scan in enumerate(document["discoveries"]):
        scan["rate"] = at / 200
    page = show(document)
    for study in ("", "author2001findings"):
        page.select_option("[name=study]", study)
        results = [each for each in document["results"] if study in each["study"]]
        grid = Grid(document | {"results": results})
        assert texts(page, "#kinds tbody th") == [
            f"{words.kind(kind)} {words.counting(count, 'finding')}"
            for kind, (count, _) in grid.by_kind().items()
        ]
        assert [text for text in texts(page, "#kinds tbody td") if text.isdigit()] == [
            str(marks.cell_percent(cells[run]["conclusion_rate"]))
            for _, cells in grid.by_kind().values()
            for run in grid.runs
            if run in cells
        ]

    for name in ("aim", "independent"):
        page.select_option("[name=synthesizer]", name)
        own = (
            s for s in document["discoveries"] if (s["study"], s["synthesizer"]) == (study, name)
        )
        rates = sorted(scan["rate"] for scan in own)
        (line,) = texts(page, "#discoveries summary")
        assert line.startswith(study) and f"invented {rates[0]:.2f} to {rates[-1]:.2f} (" in line
    page.select_option("[name=synthesizer]", "patectgan")
    assert texts(page, "#discoveries :is(summary, .none-match)") == ["No scan matches the filters."]


def test_the_address_holds_the_filters_and_the_open_finding(show):
    page = show(documents.whole_grid(studies=2, findings=8))
    page.fill("[name=search]", "the groups")
    page.select_option("[name=epsilon]", label="e⁻¹")
    page.locator(".finding:visible > summary").first.click()
    assert address(page) == "#author2001findings::same_age_1?search=the+groups&epsilon=e%5E-1"
    page.reload()
    assert findings(page) == ["same_age_1", "same_age_5"]
    assert set(texts(page, "#map th[data-run]")) == {"e⁻¹"}
    assert in_sight(page, ".finding[open] > summary")
    page.click(".finding[open] > summary")
    assert address(page) == "#?search=the+groups&epsilon=e%5E-1"


def test_a_link_opens_its_finding_where_a_filter_hid_it(show):
    document = documents.whole_grid(studies=2, findings=8)
    for result in document["results"]:
        result["finding"] += "[a b?#%]"
    document["gates"] = list(judge(document, Demands(strict=True)))
    # The filters take two rows at this width.
    narrow = {"width": 1040, "height": 700}
    page = show(document, "#?search=top_pupils&epsilon=1", viewport=narrow)
    page.locator(".reasons a", has_text="author2000findings::gap_0").first.click()
    assert address(page) == "#author2000findings::gap_0%5Ba%20b%3F%23%25%5D?epsilon=1"
    assert texts(page, ".finding[open] > summary > b") == ["gap_0[a b?#%]"]
    assert in_sight(page, ".finding[open] > summary > b, .finding[open] .advice")
    page.go_back()
    settle(page)
    assert page.input_value("[name=search]") == "top_pupils"


def test_an_address_from_another_report_says_what_is_not_here(show):
    page = show(documents.sample(), "#other::gap?synthesizer=aim&verdict=lost")
    assert in_sight(page, "#no-such")
    assert "no finding “other::gap” and no synthesizer “aim”" in page.inner_text("#no-such")
    assert findings(page) == ["same_age", "top_pupils"]


def test_the_red_box_holds_only_failures_and_each_leads_to_its_run(show):
    page = show(documents.league())
    assert texts(page, ".reasons li") == ["weak at ε = 1: the conclusion rate is 0.375, below 0.6"]
    page.click(".reasons a")
    assert in_sight(page, "#map h2") and texts(page, "#map .names th") == ["weak"]
