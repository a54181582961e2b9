"""Released weights add up to the population."""

import numpy as np
import pandas as pd
import pytest

from synrd_pytest import Categorical, Integer, Study, SynrdError, Unit, Weight
from synrd_pytest.fitting.store import DrawStore
from synrd_pytest.study.weights import calibrated, missed_totals
from synrd_pytest.synthesizers.builtin import BuiltIn
from synrd_pytest.synthesizers.controls import Control
from tests.households.families import job_of, released

AREAS = {1: "north", 2: "south", 3: "west"}
BY_AREA = {"north": 500_000, 2: 300_001, "west": 200_000}
BY_SEX = {0: 480_000, 1: 520_001}


def survey(weight, rows=6000, unit=None, **keywords):
    rng = np.random.default_rng(0)
    home = np.arange(rows) // 2
    area = rng.integers(1, 4, rows)[home]
    weights = np.ceil(60 * area * rng.lognormal(0, 0.5, rows)[home])
    frame = pd.DataFrame(
        {"home": home, "area": area, "sex": rng.integers(2, size=rows), "w": weights}
    )
    columns = {"area": Categorical(AREAS), "sex": Categorical([0, 1]), "w": weight}
    return Study("survey", data=frame, columns=columns, unit=unit, **keywords)


def design_effect(table):
    return (table.w**2).mean() / table.w.mean() ** 2


@pytest.mark.parametrize("method", ["moments", "mst", "privbayes"])
def test_with_no_public_totals_the_total_is_measured_whatever_the_number_of_rows(method):
    study = survey(Weight(99_999))
    table, real = released(study, method, 3, units=2000), study.load()
    assert table.w.sum() == pytest.approx(real.w.sum(), rel=0.01)
    assert design_effect(table) == pytest.approx(design_effect(real), rel=0.15)
    assert table.w[table.area == 3].sum() == pytest.approx(real.w[real.area == 3].sum(), rel=0.08)


def test_public_totals_of_two_columns_are_met_in_whole_numbers_under_a_rule():
    weight = Weight(9999, {"area": BY_AREA, "sex": BY_SEX}, step=1)
    table = released(survey(weight, rules={"all count": lambda t: t.w > 0}), "mst")
    assert table.w.dtype == np.int64 and table.w.min() > 0
    for name, totals in (("area", BY_AREA), ("sex", BY_SEX)):
        assert table.groupby(name).w.sum().tolist() == pytest.approx([*totals.values()], abs=3)


def test_a_fixed_weight_counts_once_for_each_household():
    unit = Unit("home", max_rows=2, fixed=["area", "w"])
    table = released(survey(Weight(9999, {"area": BY_AREA}), unit=unit), "mst")
    assert table.groupby("home").w.nunique().max() == 1
    sums = table.drop_duplicates("home").groupby("area").w.sum()
    assert sums.tolist() == pytest.approx([*BY_AREA.values()])


def test_an_evaluation_scores_calibrated_tables_from_the_cache_too(tmp_path):
    study = survey(Weight(9999, {"area": {"west": 7e5}}))
    job, real = job_of(study, 3, bootstraps=2), study.load()
    for run in "ab":
        draw, is_cached = DrawStore(tmp_path, run, 10**8).draw(BuiltIn("mst", {}), job)
        assert is_cached == (run == "b")
        for table in draw.tables(job):
            sums = table.groupby("area").w.sum()
            assert sums[3] == pytest.approx(7e5)
            assert sums[1] == pytest.approx(real.w[real.area == 1].sum(), rel=0.1)
    assert set(Control("resample", {}).draw(job).table(job, 0).w) <= set(real.w)


def test_a_total_that_the_rows_cannot_reach_is_named_and_no_weight_passes_its_limit():
    study = survey(Weight(9999, {"area": {1: 90, 2: 50_000, 3: 400}}, missing=True))
    rows = pd.DataFrame({"area": [1, 1, 1, 1, 2], "sex": 0, "w": [1, 2, 0, np.nan, 5]})
    table = calibrated(rows, study.columns, None, {})
    assert table.w.fillna(-1).tolist() == [30, 60, 0, -1, 9999]
    assert missed_totals(table, study.columns, None, {}) == [
        "w in area level 'south': 9,999 for 50,000",
        "w in area level 'west': 0 for 400",
    ]


def test_a_measured_total_that_too_few_rows_cannot_reach_is_named():
    columns, rows = (
        survey(Weight(200)).columns,
        pd.DataFrame({"area": 1, "sex": 0, "w": [5.0, 9.0]}),
    )
    for total, missed in ((300, []), (1000, ["w: 400 for 1,000"])):
        table = calibrated(rows, columns, None, {"w": total})
        assert missed_totals(table, columns, None, {"w": total}) == missed


@pytest.mark.parametrize(
    ("declare", "message"),
    [
        (lambda: Weight(0), "above 0"),
        (lambda: Weight(9, {"area": 5}), "a dict from its levels to totals"),
        (lambda: Weight(9, {"area": {1: -5}}), "not negative"),
        (lambda: survey(Weight(9, {"town": {1: 5}})), "'town', which columns= does not declare"),
        (lambda: survey(Weight(9, {"area": {"east": 5}})), "has no level 'east'"),
        (lambda: survey(Weight(9, {"area": {1: 5, "north": 5}})), "'north' twice"),
        (lambda: survey(Weight(9, {"area": BY_AREA, "sex": {0: 1, 1: 1}})), "must agree"),
        (
            lambda: survey(Weight(9, {"sex": BY_SEX}), unit=Unit("home", max_rows=2, fixed=["w"])),
            "by a fixed column",
        ),
        (
            lambda: Study(
                "s", data=list, columns={"a": Integer(0, 999), "w": Weight(9, {"a": {1: 1}})}
            ),
            "in bins",
        ),
        (
            lambda: released(survey(Weight(9999), rules={"floor": lambda t: t.w >= 2})),
            "depends on the size of a weight",
        ),
        (
            lambda: released(survey(Weight(9999), rules={"cap": lambda t: t.w < 5000})),
            "depends on the size of a weight",
        ),
    ],
)
def test_a_mistake_is_named(declare, message):
    with pytest.raises(SynrdError, match=message):
        declare()
