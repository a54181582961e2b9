"""Steps, codes for "missing", and the gap between a range and a code."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synrd_pytest import (
    Categorical,
    Continuous,
    Date,
    DaysBetween,
    Integer,
    Study,
    SynrdError,
    Unit,
)
from synrd_pytest.domains.schema import Schema
from synrd_pytest.files import read_frame, read_table
from tests.domains.strategies import plain


def drawn(domain, each=300):
    codes = np.repeat(np.arange(domain.size), each)
    return pd.Series(domain.decode(codes, np.random.default_rng(0)))


def conformed(domain, cells):
    return plain(read_frame(pd.DataFrame({"x": cells}), Schema({"x": domain}), "t"))["x"]


@given(
    st.integers(-500, 500),
    st.sampled_from([1, 5, 25]),
    st.integers(2, 150),
    st.none() | st.integers(1, 30),
    st.lists(st.integers(-3, 160), max_size=2, unique=True),
)
def test_the_draws_are_the_steps_less_the_missing_codes(first, cents, count, bins, skipped):
    points = [(first + cents * at) / 100 for at in range(count + 1)]
    codes = [(first + cents * at) / 100 for at in skipped]
    domain = Continuous(points[0], points[-1], step=cents / 100, bins=bins, missing=codes)
    values = drawn(domain, 40 * count)
    assert set(values.dropna()) == set(points) - set(codes)
    assert (domain.encode(values) == np.repeat(np.arange(domain.size), 40 * count)).all()


@pytest.mark.parametrize(
    ("low", "step", "days"),
    [
        ("2020-01-15", "month", ["2020-01-15", "2020-02-15", "2020-03-15"]),
        ("2020-01-30", "month", ["2020-01-30", "2020-02-29", "2020-03-30"]),
        ("2021-02-28", "month", ["2021-02-28", "2021-03-31", "2021-04-30"]),
        ("1969-07-01", "year", ["1969-07-01", "1970-07-01", "1971-07-01"]),
    ],
)
def test_a_date_keeps_its_day_of_the_month(low, step, days):
    for bins in (None, 1):
        domain = Date(low, days[-1], step=step, bins=bins)
        assert sorted(set(drawn(domain).dt.strftime("%Y-%m-%d"))) == days


def test_a_real_value_off_the_step_is_refused_and_a_synthesizers_is_rounded():
    schema = Schema({"x": Continuous(0, 1, step=0.05)})
    assert conformed(schema["x"], [0.1 + 0.2, np.float32(0.35)]) == [0.3, 0.35]
    frame = pd.DataFrame({"x": [0.5, 0.32]})
    with pytest.raises(SynrdError, match=r"row 2: 0\.32 is outside.*nearest value .* is 0\.3\."):
        schema.conform(frame, "t")
    assert schema.rounding().conform(frame, "t").x.tolist() == [0.5, 0.3]
    with pytest.raises(SynrdError, match=r"1\.5 is outside"):
        schema.rounding().conform(frame + 1, "t")


@pytest.mark.parametrize(
    ("domain", "cells", "value"),
    [
        (Integer(-20, 20, missing=["N", -9]), ["4", " n", "-9", "-9.0", ""], 4),
        (Continuous(0, 1, missing=[99.9]), [0.5, 99.9], 0.5),
        (Categorical({1: "yes"}, missing=["N", 9]), ["1", "N", "9"], 1),
        (
            Date("2020-01-01", "2020-12-31", missing=["9999-12-31", 0]),
            ["13/02/2020", "31/12/9999", "0"],
            pd.Timestamp("2020-02-13"),
        ),
    ],
)
def test_a_code_is_missing_in_a_file_and_in_a_frame(tmp_path, domain, cells, value):
    expected = [value] + [None] * (len(cells) - 1)
    pd.DataFrame({"x": cells, "y": 1}).to_csv(tmp_path / "t.csv", index=False)
    assert plain(read_table(tmp_path / "t.csv", Schema({"x": domain})))["x"] == expected
    assert conformed(domain, cells) == expected


def test_the_codes_of_a_second_date_are_no_lengths():
    stays = pd.DataFrame({"in": ["2020-01-01"] * 3, "out": ["2020-01-01", "0", "9999-12-31"]})
    length = DaysBetween("in", "out", 0, 9, missing=[0, "9999-12-31"])
    study = Study("s", data=stays, columns={"in": Date("2020-01-01", "2020-01-31"), "n": length})
    assert plain(study.load())["n"] == [0, None, None]
    assert length.describe()["missing_codes"] == ["9999-12-31", 0]


def test_a_spike_outside_the_range_is_kept_and_nothing_lies_between():
    domain = Integer(0, 500, spikes=[-9, 999])
    assert set(drawn(domain, 1000)) == {-9, *range(501), 999}
    assert domain.outside(pd.Series([-9, -5, 700, 999])).tolist() == [False, True, True, False]


@pytest.mark.parametrize("keyword", ["spikes", "missing"])
def test_a_bin_that_only_reaches_out_to_a_code_is_no_part_of_the_domain(keyword):
    edges = ["2019-01-01", "2021-01-01", "2023-01-01", "9999-12-31"]
    domain = Date(edges[0], edges[-1], bins=edges, **{keyword: ["9999-12-31"]})
    years = set(drawn(domain).dropna().dt.year)
    assert years == {2019, 2020, 2021, 2022, *([9999] if keyword == "spikes" else [])}
    with pytest.raises(SynrdError, match="is taken for an empty gap"):
        Schema({"x": domain}).conform(pd.DataFrame({"x": ["2024-05-05"]}), "t")


def test_a_tail_below_a_top_code_is_no_gap():
    assert drawn(Integer(0, 999, bins=[0, 50, 100, 999], spikes=[999])).between(101, 998).any()


@pytest.mark.parametrize(
    "keywords", [{"step": "month"}, {"days": ["2020-01-15", "2020-02-15", "2020-03-15"]}]
)
def test_a_date_indexes_a_panel(keywords):
    days = ["2020-01-15", "2020-03-15", "2020-02-15"]
    rows = pd.DataFrame({"id": [1, 1, 2], "seen": days, "x": [3, 4, 5]})
    columns = {"seen": Date("2020-01-15", "2020-03-15", **keywords), "x": Integer(0, 9)}
    study = Study("s", data=rows, columns=columns, unit=Unit("id", index="seen"))
    wide = study.to_units(study.load())
    assert wide.filter(like="has_row").to_numpy().tolist() == [[1, 0, 1], [0, 1, 0]]
    pd.testing.assert_frame_equal(study.from_units(wide), study.load())


def test_a_date_with_bins_of_days_is_no_index():
    columns = {"seen": Date("2020-01-01", "2020-12-31")}
    with pytest.raises(SynrdError, match="a Date with step= or days="):
        Study("s", data="s.csv", columns=columns, unit=Unit("id", index="seen"))
