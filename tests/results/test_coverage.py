"""Coverage, from a run through its file to every report."""

import json
import re

import pytest

from synrd_pytest import Results, SynrdError
from synrd_pytest.report import markdown, words
from synrd_pytest.report.views import render
from synrd_pytest.results import file
from synrd_pytest.results.side_by_side import side_by_side
from tests.report import documents
from tests.results.runs import run


@pytest.fixture
def document():
    return run("resample,independent", bootstraps=30)


def gap(document, synthesizer):
    (result,) = (
        r for r in document["results"] if (r["synthesizer"], r["finding"]) == (synthesizer, "gap")
    )
    return result["statistics"]["gap"]


def coverages(document):
    return {each["synthesizer"]: each["coverage"] for each in document["summary"]}


@pytest.mark.slow
def test_resampled_rows_cover_and_independent_columns_do_not(document):
    expected = {"resample": pytest.approx(0.95, abs=0.045), "independent": 0}
    assert coverages(document) == expected
    assert {name: gap(document, name)["coverage"] for name in expected} == expected
    assert gap(document, "resample")["combined"]["confidence"] > 0.8
    lost = gap(document, "independent")["combined"]
    assert lost["confidence"] < 0.001 and not lost["is_95_percent"]


def test_every_view_gives_the_overall_share_and_the_fuller_ones_each_statistics(document):
    share = words.whole_percent(coverages(document)["resample"])
    texts = [
        " ".join(repr(Results(document)).split()),
        *(render(v, document) for v in ("markdown", "html")),
    ]
    assert all(f"on {share} of tables under resample, 0% under independent." in t for t in texts)
    assert all(
        words.coverage(gap(document, "independent")) in text.replace("\\", "") for text in texts[1:]
    )


@pytest.mark.parametrize(
    ("confidence", "is_95_percent", "shown"),
    [
        (0.97, True, "95%"),
        (0.25, False, "only 25%"),
        (0.9449, False, "only 94%"),
        (0.95, False, "in doubt"),
        (None, False, "not checked"),
    ],
)
def test_the_label_of_a_combined_interval_follows_its_fields(confidence, is_95_percent, shown):
    document = run()
    fields = {"confidence": confidence, "is_95_percent": is_95_percent}
    gap(document, "resample")["combined"] |= fields | {"interval": [7, 8]}
    assert f"| 7 to 8 | {shown} |" in render("markdown", document)
    assert re.search(f">7 to 8</small><td>{shown}[< ]", render("html", document))
    assert Results(document).to_frame("statistics").combined_is_95_percent[0] == is_95_percent


def test_frames_hold_it(document):
    frame = Results(document).to_frame("statistics").set_index(["synthesizer", "statistic"])
    row, record = frame.loc["resample", "gap"], gap(document, "resample")
    assert [row.coverage_low, row.coverage_high] == record["coverage_interval"]
    assert row.coverage == record["coverage"]
    assert row.combined_confidence == record["combined"]["confidence"]
    assert frame.coverage.isna().equals(frame.se.isna())
    assert list(Results(document).to_frame("summary").coverage) == [*coverages(document).values()]


def test_an_older_file_has_none_and_none_of_its_intervals_is_labelled():
    old = documents.sample()
    assert set(coverages(old).values()) == {None}
    frame = Results(old).to_frame("statistics")
    assert frame.combined_low.notna().any() and not frame.combined_is_95_percent.any()
    assert "<td>not checked" in render("html", old) and "<td>95%" not in render("html", old)


def test_runs_side_by_side_keep_it():
    first, second = run(), run("mst", seed=1)
    joined = side_by_side([("a.json", first), ("b.json", second)])
    assert coverages(joined) == coverages(first) | coverages(second)
    assert None not in coverages(joined).values()


def test_an_interval_with_swapped_ends_is_damage(document, tmp_path):
    gap(document, "resample")["coverage_interval"].reverse()
    (tmp_path / "r.json").write_text(json.dumps(document))
    with pytest.raises(SynrdError, match="ends are in the wrong order"):
        file.load(tmp_path / "r.json")


@pytest.mark.parametrize("longest", [65_000, 25_000])
def test_a_long_markdown_table_keeps_the_lowest_and_fits_the_room_left(longest, monkeypatch):
    monkeypatch.setattr(markdown, "_LONGEST_VIEW", longest)
    document = documents.whole_grid(studies=4, findings=12)
    for at, result in enumerate(reversed(document["results"])):
        measured = {"coverage": at % 100 / 100}
        result["statistics"] = {k: each | measured for k, each in result["statistics"].items()}
    text = render("markdown", document)
    section = text.partition("Coverage of intervals")[2].partition("</details>")[0]
    shown = [float(each) for each in re.findall(r"\| (0\.\d\d) \|", section)]
    assert shown[0] == 0 and shown == sorted(shown) and "more in the HTML report" in section
    assert len(text) < longest + 500
