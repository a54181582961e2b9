"""Dates, ordered categories, what every domain offers, and DataFrames read as files are."""

import datetime
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from synrd_pytest import Categorical, Continuous, Date, Integer, Study, SynrdError
from synrd_pytest.domains.schema import Schema
from synrd_pytest.files import read_frame, read_table
from synrd_pytest.scaffold.guessing import propose
from tests.domains.strategies import plain

YEAR = Date("2020-01-01", "2020-12-31")
SCALE = Categorical(["never", "rarely", "often", "always"], ordered=True)


def read(tmp_path, cells, domain):
    pd.DataFrame({"x": cells, "y": 1}).to_csv(tmp_path / "t.csv", index=False)
    return read_table(tmp_path / "t.csv", Schema({"x": domain}))["x"]


@pytest.mark.parametrize(
    "cell",
    [
        *("2020-02-13", "2020/2/13", "20200213", "13.02.2020", "13/2/2020", "2/13/2020"),
        *("13feb2020", "13-Feb-20", "13 February 2020", "Feb 13, 2020", "13FEB2020:10:30:00"),
        *("2020-02-13T23:30:00-05:00", "2/13/20 1:05 PM"),
    ],
)
def test_spellings_of_a_day(tmp_path, cell):
    assert read(tmp_path, [cell], YEAR).tolist() == [pd.Timestamp("2020-02-13")]


@pytest.mark.parametrize(
    ("cells", "domain", "first"),
    [
        (["01/02/2020", "13/02/2020", "14/02/2020"], YEAR, "2020-02-01"),
        (["01/02/2020", "02/13/2020", "02/14/2020"], YEAR, "2020-01-02"),
        (["01/02/2020"], Date("2020-02-01", "2020-03-01"), "2020-02-01"),
        (["01.02.55"], Date("1930-01-01", "2005-01-01"), "1955-02-01"),
    ],
)
def test_the_column_or_the_domain_settles_a_day(tmp_path, cells, domain, first):
    assert read(tmp_path, cells, domain)[0] == pd.Timestamp(first)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["01/02/2020"], "row 2: '01/02/2020' could be 2020-01-02 or 2020-02-01"),
        (["13/02/2020", "02/13/2020"], "row 3: '02/13/2020' has the month first"),
        (["2020-02-30"], "is not a date"),
        (["43874"], "is not a date"),
        (["2021-01-01"], r"2021-01-01 is outside the domain Date\('2020-01-01', '2020-12-31'\)"),
        ([""], "does not say missing=True"),
    ],
)
def test_an_unclear_day_is_refused(tmp_path, cells, cause):
    with pytest.raises(SynrdError, match=cause):
        read(tmp_path, cells, YEAR)


@pytest.mark.parametrize("low", ["01/02/2020", 2020, None, pd.NaT])
def test_a_bound_must_be_a_day(low):
    with pytest.raises(SynrdError, match="low must be a day such as"):
        Date(low, "2020-12-31")


def test_days_keep_their_bins_and_spikes():
    domain = Date(datetime.date(2020, 1, 1), "2029-12-31", spikes=["9999-12-31"], missing=True)
    days = domain.conform(pd.Series(["2020-01-01", "9999-12-31", None]))
    drawn = pd.Series(domain.decode(domain.encode(days), np.random.default_rng(0)))
    assert domain.encode(drawn).tolist() == [0, 20, 21]
    assert drawn.dtype == days.dtype and drawn[1] == days[1]
    assert domain.describe()["spikes"] == ["9999-12-31"]


def test_a_time_zone_keeps_the_local_day():
    late = pd.Series(pd.to_datetime(["2020-06-01 23:30-05:00"]))
    assert YEAR.conform(late).tolist() == [pd.Timestamp("2020-06-01")]


def test_an_ordered_scale_compares_in_its_order(tmp_path):
    how = read(tmp_path, ["never", "Rarely", "often", "always"], SCALE)
    assert (how >= "rarely").mean() == 0.75
    assert read(tmp_path, [1, 3], Categorical([1, 2, 3], ordered=True)).mean() == 2
    assert read(tmp_path, [1, 3], Categorical([3, 2, 1], ordered=True)).max() == 1
    assert "ordered" not in Categorical(SCALE.values).describe()


def test_init_takes_the_order_and_the_unused_levels_from_parquet(tmp_path):
    sizes = pd.Categorical(["S", "L"] * 5, ["S", "M", "L"], ordered=True)
    pd.DataFrame({"size": sizes}).to_parquet(tmp_path / "t.parquet")
    pd.testing.assert_extension_array_equal(propose(tmp_path / "t.parquet")[1]["size"].array, sizes)


@pytest.mark.parametrize("spelling", ["{}", "{}.0"])
def test_long_codes_stay_apart(tmp_path, spelling):
    codes = [2**53 + 1, 2**53]
    cells = [*map(spelling.format, codes), ""]
    assert read(tmp_path, cells, Categorical(codes, missing=True)).tolist() == [*codes, pd.NA]


def test_spaces_between_columns_are_named_as_the_cause(tmp_path):
    (tmp_path / "t.txt").write_text("  x   y\n  1   2\n")
    with pytest.raises(SynrdError, match="separated by spaces"):
        read_table(tmp_path / "t.txt", Schema({"x": Integer(0, 9)}))


@pytest.mark.parametrize(
    ("domain", "labels"),
    [
        (Categorical({1: "male", 2: "female"}), ["level 'male'", "level 'female'"]),
        (Integer(0, 2, bins=[0, 1, 2], spikes=[2]), ["value 0", "bin 1 to 2", "value 2"]),
        (Date("2020-01-01", "2020-01-02"), ["value 2020-01-01", "value 2020-01-02"]),
    ],
)
def test_a_copy_that_allows_missing_values_has_one_more_code(domain, labels):
    wider = domain.with_missing()
    assert (domain.code_labels(), wider.code_labels()) == (labels, [*labels, "level 'missing'"])
    drawn = pd.Series(wider.decode(np.arange(wider.size), np.random.default_rng(0)))
    assert wider.encode(drawn).tolist() == list(range(wider.size))
    assert domain.outside(drawn).tolist() == drawn.isna().tolist() and drawn.isna().sum() == 1


@pytest.mark.parametrize(
    ("domain", "cells", "clipped"),
    [
        (Integer(0, 9), [-1, 2.6, 4, np.inf, "x"], [0, 3, 4, 9, "x"]),
        (Continuous(0, 1), [1.5, 0.5], [1, 0.5]),
        (YEAR, ["2019-06-01"], [pd.Timestamp("2020-01-01")]),
        (SCALE, ["never", "x"], ["never", "x"]),
    ],
)
def test_clipping_moves_what_has_a_nearest_value(domain, cells, clipped):
    column = domain.clip(pd.Series(cells))
    assert column.tolist() == clipped
    assert domain.outside(column).tolist() == [cell == "x" for cell in clipped]


def test_a_function_gives_the_same_table_as_its_file(tmp_path):
    path = tmp_path / "t.dta"
    frame = pd.DataFrame(
        {
            "sex": pd.Categorical(["female", "male"] * 3),
            "dose": np.float32([0.1, 0.2, 0.3] * 2),
            "wave": pd.to_datetime(["2024-01-01", "2024-07-01"] * 3),
        }
    )
    frame.to_stata(path, write_index=False, convert_dates={"wave": "td"})
    proposal, from_path = propose(path)
    study = Study("t", data=lambda: pd.read_stata(path), columns=proposal.schema())
    pd.testing.assert_frame_equal(study.load(), from_path, check_exact=True)
    assert from_path.dose.max() == 0.3


def test_a_frame_that_conforms_keeps_its_digest():
    schema, frame = Schema({"x": Continuous(0, 1)}), pd.DataFrame({"x": [0.1 + 0.2]})
    assert schema.digest(read_frame(frame, schema, "t")) == schema.digest(frame)


@pytest.mark.parametrize("dtype", ["float32", "Float32", "category"])
def test_single_precision_is_read_as_shown_unless_only_its_long_form_is_declared(dtype):
    long = float(np.float32(0.3))
    frame = pd.DataFrame({"x": np.float32([0.1, 0.3])}).astype(dtype)
    assert read_frame(frame, Schema({"x": Continuous(0, 1)}), "t").x.tolist() == [0.1, 0.3]
    assert read_frame(frame, Schema({"x": Categorical([0.1, long])}), "t").x.tolist() == [0.1, long]


def test_a_bad_cell_of_a_frame_is_placed():
    frame = pd.DataFrame({"Net pay": ["1,5", "NA", "much"]}, index=[7, 8, 9])
    with pytest.raises(SynrdError, match="t: column 'net_pay', row 3: 'much' is not a number"):
        read_frame(frame, Schema({"net_pay": Continuous(0, 9, missing=True)}), "t")


def test_padded_ids_stay_text_and_values_may_be_left_unchecked(tmp_path):
    frame = pd.DataFrame({"x": [1, 2, 30], "person": ["007", "7", None]})
    frame.to_csv(tmp_path / "t.csv", index=False)
    schema, options = Schema({"x": Integer(0, 9)}), {"keep": ["person"], "check": False}
    for table in (
        read_table(tmp_path / "t.csv", schema, **options),
        read_frame(frame.set_index("person"), schema, "t", **options),
    ):
        assert plain(table) == {"person": ["007", 7, None], "x": [1, 2, 30]}


def test_writing_a_file_loads_no_reader():
    code = "import sys, synrd_pytest.files.atomic; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
