"""Each format keeps the declared labels, order and dates, and is read back as the same table."""

import csv

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from synrd_pytest import Categorical, Continuous, Date, Integer, SynrdError
from synrd_pytest.domains.schema import Schema
from synrd_pytest.files import read_table
from synrd_pytest.files.atomic import creating
from synrd_pytest.files.writing import write_table
from tests.release.surveys import COLUMNS

AWKWARD = {
    "flag": Categorical([False, True], missing=True),
    "agrees": Categorical({False: "no", True: "yes"}),
    "falling": Categorical({3: "low", 2: "middle", 1: "high"}, ordered=True, missing=True),
    "swapped": Categorical({1: "2", 2: "1"}),
    "twice": Categorical({8: "other", 9: "other", -1: "refused"}),
    "halves": Categorical({0.5: "half", 1: "whole"}),
    "long_code": Categorical([2**60, 2**60 + 1], missing=True),
    "mixed": Categorical([1, 2, "unsure"], missing=True),
    "named": Categorical({"F": 'Frau, "Größe"', "M": "男"}),
    "postcode": Categorical(["007", "010"]),
    "large": Integer(0, 10**12),
    "born": Date("1600-01-01", "2400-01-01"),
    "price": Continuous(0, 270, step=0.01, spikes=[9999], missing=["N", -9]),
    "month": Date("2019-01-31", "2040-12-31", step="month", spikes=["9999-12-31"]),
    "empty": Categorical([], missing=True),
    "refused": Categorical({-9: "-9 refused", 1: "+ yes", 2: "'s no"}, missing=True),
}


def written(folder, suffix, columns, rows=80):
    schema, rng = Schema(columns), np.random.default_rng(0)
    table = schema.decode([rng.integers(size, size=rows) for size in schema.sizes], rng)
    path = folder / f"table.{suffix}"
    write_table(path, table, schema, name=path)
    return path, table


@pytest.mark.parametrize("suffix", ["csv", "parquet", "dta", "sav"])
def test_a_table_is_read_back_as_it_was(tmp_path, suffix):
    path, table = written(tmp_path, suffix, COLUMNS | AWKWARD)
    pd.testing.assert_frame_equal(read_table(path, Schema(COLUMNS | AWKWARD)), table)


@pytest.mark.parametrize(
    ("suffix", "read"),
    [
        ("csv", pd.read_csv),
        ("parquet", pd.read_parquet),
        ("dta", pd.read_stata),
        ("sav", pd.read_spss),
    ],
)
def test_pandas_sees_labels_and_dates(tmp_path, suffix, read):
    path, table = written(tmp_path, suffix, COLUMNS)
    seen = read(path)
    assert list(seen) == list(COLUMNS)
    assert seen.sex.tolist() == table.sex.map({1: "male", 2: "female"}).tolist()
    assert seen.health.dropna().tolist() == table.health.dropna().tolist()
    assert pd.to_datetime(seen.seen).dropna().tolist() == table.seen.dropna().tolist()
    assert seen.isna().equals(table.isna())
    if suffix in ("parquet", "dta"):
        assert seen.health.dtype == table.health.dtype


def test_spss_gets_codes_in_order_and_no_file_tells_the_time(tmp_path):
    _, about = pyreadstat.read_sav(written(tmp_path, "sav", COLUMNS)[0])
    assert about.variable_value_labels["health"] == {1: "poor", 2: "fair", 3: "good"}
    assert about.variable_value_labels["sex"] == {1: "male", 2: "female"}
    assert [about.variable_measure[name] for name in ("health", "sex")] == ["ordinal", "nominal"]
    assert b"00:00:00" in (tmp_path / "table.sav").read_bytes()[:120]
    assert b" 00:00</timestamp>" in written(tmp_path, "dta", COLUMNS)[0].read_bytes()


def test_a_formula_stays_text_and_a_number_stays_a_number(tmp_path):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1"]
    plain = ["-9", "a=b", "a\r=1"]
    columns = {"=name": Categorical(formulas + plain), "number": Integer(-2, -1, missing=True)}
    with written(tmp_path, "csv", columns)[0].open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    assert header == ["'=name", "number"]
    assert {row[0] for row in rows} == {*(f"'{text}" for text in formulas), *plain}
    assert {row[1] for row in rows} == {"-2", "-1", ""}


@pytest.mark.parametrize("names", [["=a"], ["-a", "a", "+a"], ["@a", "b"], ["'=a", "b"]])
def test_the_apostrophe_before_a_formula_is_not_read_back(tmp_path, names):
    levels = ["=1+1", "-", "+A1", "+a1", "@x", "\t=1", " =1", "'quoted", "quoted"]
    columns = dict.fromkeys(names, Categorical(levels, missing=True))
    path, table = written(tmp_path, "csv", columns)
    pd.testing.assert_frame_equal(read_table(path, Schema(columns)), table)


@pytest.mark.parametrize(
    ("suffix", "columns", "message"),
    [
        ("xlsx", COLUMNS, r"must end in \.csv, \.parquet, \.dta or \.sav"),
        ("csv", {"a": Categorical(["=1", "'=1"])}, "would be the same text in a CSV file"),
        ("dta", {"net pay": Integer(0, 1)}, "does not allow the column name 'net pay'"),
        ("sav", {"net pay": Integer(0, 1)}, "net pay"),
        (
            "sav",
            {"a": Categorical({1: "x" * 120, 7: "é" * 61, 9: "z" * 121})},
            r"in 'a', the label of the code 7, 'é+\.\.\.', is longer than 120 bytes.*those of 9\)",
        ),
    ],
)
def test_what_a_format_cannot_hold_is_refused(tmp_path, suffix, columns, message):
    with pytest.raises(SynrdError, match=message):
        written(tmp_path, suffix, columns)


def test_new_files_appear_together_or_not_at_all(tmp_path):
    paths = [tmp_path / "table", tmp_path / "statement"]

    def write(meanwhile):
        with creating(paths) as drafts:
            for draft in drafts:
                draft.write_text("ours")
            meanwhile()

    with pytest.raises(ZeroDivisionError):
        write(lambda: 1 / 0)
    assert list(tmp_path.iterdir()) == []
    with pytest.raises(FileExistsError):
        write(lambda: paths[1].write_text("theirs"))
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"statement": "theirs"}
