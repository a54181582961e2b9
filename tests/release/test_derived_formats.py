"""A column with no domain is written by the type of its values, which are never refused."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from pyarrow import parquet

from synrd_pytest import Categorical, Continuous, Date, Integer, SynrdError
from synrd_pytest.domains.schema import Schema
from synrd_pytest.files import read_table
from synrd_pytest.files.sheet import Variable
from synrd_pytest.files.writing import write_table

SUFFIXES = ["csv", "parquet", "dta", "sav"]


def written(folder, suffix, columns, dictionary=None):
    path, table = folder / f"table.{suffix}", pd.DataFrame({"n": [1, 2, 3], **columns})
    write_table(path, table, {"n": Integer(1, 3)}, name=path, dictionary=dictionary)
    return path


def listed(column):
    return [None if pd.isna(value) else value for value in column]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_each_type_is_read_back_as_it_was(tmp_path, suffix):
    day, texts = pd.Timestamp("2020-02-29"), ["=1+1", "Größe", None]
    columns = {
        "amount": ([0.125, -2731.2, np.nan], Continuous(-3000, 1, missing=True)),
        "whole": (pd.array([3 * 10**9, None, -1], "Int64"), Integer(-1, 10**10, missing=True)),
        "text": (texts, Categorical(texts[:2], missing=True)),
        "level": (pd.Categorical(texts), Categorical(texts[:2], missing=True)),
        "rate": (pd.Categorical([2.5, 7.0, None]), Continuous(0, 9, missing=True)),
        "flag": ([True, False, True], Categorical([False, True])),
        "maybe": ([True, False, np.nan], Categorical([False, True], missing=True)),
        "stamp": ([day, pd.NaT, day], Date("2020-01-01", "2020-12-31", missing=True)),
        "nothing": ([None] * 3, Categorical([], missing=True)),
    }
    path = written(tmp_path, suffix, {name: values for name, (values, _) in columns.items()})
    table = read_table(path, Schema({name: domain for name, (_, domain) in columns.items()}))
    for name, (values, _) in columns.items():
        assert listed(table[name]) == listed(values), name


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([np.inf, 1.0, -np.inf], [None, "1", None]),
        ([1, "unsure", None], ["1", "unsure", None]),
        ([2**60 + 1, 0, 1], [str(2**60 + 1), "0", "1"]),
        ([10**30, 0, 1], [str(10**30), "0", "1"]),
        (np.array(["1500-01-01"] * 3, "datetime64[us]"), ["1500-01-01"] * 3),
        (pd.to_timedelta([1, 2, None], unit="D"), ["1", "2", None]),
        (pd.cut([1, 5, 50], [0, 2, 9]), ["(0, 2]", "(2, 9]", None]),
        (pd.Categorical(["é" * 70] * 3), ["é" * 70] * 3),
        (["x" * 3000, "y", None], ["x" * 3000, "y", None]),
    ],
)
def test_no_value_is_refused(tmp_path, suffix, values, expected):
    path = written(tmp_path, suffix, {"x": values})
    read = {
        "csv": lambda: pd.read_csv(path, dtype=str),
        "parquet": lambda: pd.read_parquet(path),
        "dta": lambda: pd.read_stata(path),
        "sav": lambda: pyreadstat.read_sav(str(path), apply_value_formats=True)[0],
    }
    cells = [None if cell in (None, "") else str(cell) for cell in listed(read[suffix]().x)]
    assert [
        cell and cell.removesuffix(".0").removesuffix(" 00:00:00") for cell in cells
    ] == expected


def test_text_is_kept_from_running_as_a_formula(tmp_path):
    columns = {"=x": ["=1+1", "-9", None], "y": pd.Categorical(["@a", "b", "b"])}
    lines = written(tmp_path, "csv", columns).read_text().splitlines()
    assert lines == ["n,'=x,y", "1,'=1+1,'@a", "2,-9,b", "3,,b"]


@pytest.mark.parametrize("suffix", ["dta", "sav"])
def test_a_name_is_checked(tmp_path, suffix):
    with pytest.raises(SynrdError, match="does not allow the column name 'per km'"):
        written(tmp_path, suffix, {"per km": [1, 2, 3]})


def test_labels_orders_and_decimals_are_kept(tmp_path):
    band = pd.Categorical(["low", "high", "low"], ["low", "high"], ordered=True)
    columns = {"density": [2731.2, 5.0, 0.1], "band": band}
    dictionary = {"density": Variable("People per square mile")}
    paths = {suffix: written(tmp_path, suffix, columns, dictionary) for suffix in SUFFIXES}
    spss, stata = (
        pyreadstat.read_sav(str(paths["sav"]))[1],
        pyreadstat.read_dta(str(paths["dta"]))[1],
    )
    for about in (spss, stata):
        assert about.column_names_to_labels["density"] == "People per square mile"
        assert about.variable_value_labels["band"] == {1: "low", 2: "high"}
    assert spss.original_variable_types["density"] == "F8.1"
    assert spss.variable_measure["band"] == "ordinal"
    schema = parquet.read_schema(paths["parquet"])
    assert schema.field("density").metadata == {b"label": b"People per square mile"}
    assert schema.field("band").type.ordered
