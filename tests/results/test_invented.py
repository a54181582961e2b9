import json

import pytest

from synrd_pytest.report import glossary
from synrd_pytest.report.grid import Grid
from synrd_pytest.results import file
from synrd_pytest.results.assemble import assemble
from synrd_pytest.results.side_by_side import side_by_side
from tests.report import documents

KEYS = ("unassociated_pairs", "invented_rate", "resample_invented_rate")


def meaning(document):
    return glossary.terms(Grid(document))["Invented"]


def pooled(*scans):
    """The summary of a run whose studies had these scans."""
    document = documents.whole_grid(studies=3, findings=3)
    own = [s for s in document["invented"] if (s["synthesizer"], s["epsilon"]) == ("mst", 1)]
    pairs = zip(own, scans, strict=False)
    document["invented"] = [each | dict(zip(KEYS, scan, strict=True)) for each, scan in pairs]
    summaries = assemble(document["settings"], [document])["summary"]
    (summary,) = (s for s in summaries if (s["synthesizer"], s["epsilon"]) == ("mst", 1))
    return [summary[key] for key in KEYS]


def test_studies_weigh_the_same_and_one_with_no_unrelated_pair_is_left_out():
    assert pooled((100, 0.2, 0.1), (1, 0.8, 0.3), (0, None, None)) == pytest.approx([101, 0.5, 0.2])


def test_no_rate_is_given_for_only_some_of_a_runs_studies():
    assert pooled((100, 0.2, 0.1), (1, 0.8, 0.3)) == [None] * 3


@pytest.fixture
def unscanned(tmp_path):
    released = json.loads(documents.SAMPLE.read_text("utf-8")) | {"discoveries": []}
    (tmp_path / "old.json").write_text(json.dumps(released))
    return file.load(tmp_path / "old.json")


def test_an_older_file_says_that_it_was_not_measured(unscanned):
    assert {each[key] for each in unscanned["summary"] for key in KEYS} == {None}
    assert meaning(unscanned).endswith("It was not measured.")


def test_an_older_file_with_the_full_scan_has_its_rates():
    document = documents.sample()
    rates = {(s["synthesizer"], s["epsilon"]): s["rate"] for s in document["discoveries"]}
    assert any(rates.values())
    for each in [*document["summary"], *document["by_study"]]:
        assert each["invented_rate"] == rates.get((each["synthesizer"], each["epsilon"]))
    assert "not measured" not in meaning(document)


def test_a_joined_report_names_the_runs_that_were_not_measured(unscanned):
    joined = side_by_side([("new.json", documents.sample()), ("old.json", unscanned)])
    rates = {s["synthesizer"]: s["invented_rate"] for s in joined["summary"] if s["epsilon"] == 1}
    assert rates["toys:Meddler (old)"] is None and rates["toys:Meddler (new)"] > 0
    assert "not measured for toys:Meddler (old)" in meaning(joined)
