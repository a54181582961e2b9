"""A release needs a stated limit on rows, and a choice of unit wherever a person's id repeats."""

import numpy as np
import pandas as pd
import pytest

from synrd_pytest import Download, Integer, Study, SynrdError, Unit
from synrd_pytest.release.people import check_unit

ROWS = np.arange(3000)
ONE_REPEAT = np.maximum(ROWS, 1)


def table(**ids):
    return pd.DataFrame({**ids, "age": 20 + ROWS % 50})


def check(data, unit=None, folder=None):
    study = Study("s", data=data, unit=unit, columns={"age": Integer(0, 99)})
    check_unit(study, study.source(folder))


def test_a_limit_must_be_stated():
    frame = table(patient=ROWS // 3)
    with pytest.raises(SynrdError, match=r"max_rows is not stated.*one 'patient'"):
        check(frame, Unit("patient", max_rows=...))
    check(frame, Unit("patient", max_rows=3))


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("patient", np.maximum(ROWS, 119)),
        ("id", ONE_REPEAT),
        ("PatientID", ROWS % 4),
        ("subject", ROWS % 25),
        ("hhid", ROWS // 2),
        ("customer_id", ROWS // 40),
        ("MRN", [f"M{n}" for n in ONE_REPEAT]),
        ("study_id", ONE_REPEAT),
        ("HomePhone", 5_550_000 + ONE_REPEAT),
        ("email_address", [f"{n}@example.org" for n in ONE_REPEAT]),
        ("person_id", 1 + ONE_REPEAT / 10),
        ("person", np.where(ROWS % 7, ROWS // 2, np.nan)),
        ("person", ["7.0", *ROWS[1:]]),
    ],
)
def test_a_repeated_id_needs_a_choice(name, ids):
    frame = table(**{name: ids})
    with pytest.raises(SynrdError, match=rf'unit=Unit\("{name}", max_rows=N\).*unit="row"'):
        check(frame)
    check(frame, "row")


@pytest.mark.parametrize(
    "write", ["to_csv .csv", "to_parquet .parquet", "to_stata .dta", "to_excel .xlsx"]
)
def test_an_undeclared_id_is_found_in_a_file(tmp_path, write):
    method, suffix = write.split()
    getattr(table(patient=ONE_REPEAT)[:50], method)(tmp_path / f"t{suffix}")
    with pytest.raises(SynrdError, match="'patient' has the same value"):
        check(tmp_path / f"t{suffix}")


def test_an_id_is_found_in_an_index_a_function_and_a_download(tmp_path):
    frame = table(patient=ONE_REPEAT, year=ROWS % 2)
    frame.to_csv(tmp_path / "s.tsv", sep="\t")
    download = Download("https://example.org/s.tsv", rows=len(frame))
    for data in (frame.set_index(["patient", "year"]), lambda: frame, download):
        with pytest.raises(SynrdError, match="'patient' has the same value"):
            check(data, folder=tmp_path)


def test_every_id_that_repeats_is_named_and_a_unit_on_any_is_a_choice():
    frame = table(person=ROWS // 2, household=ROWS // 6)
    with pytest.raises(SynrdError, match=r"'person' has the same.*also repeat in 'household'"):
        check(frame)
    check(frame, Unit("person", max_rows=2))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("id", ROWS),
        ("id", np.where(ROWS % 2, ROWS, np.nan)),
        ("id", None),
        ("school_id", ROWS // 20),
        ("county_name", ROWS // 20),
        ("price_index", ROWS // 20),
        ("emp", ROWS % 150),
        ("PctHousNoPhone", ROWS % 100 / 100),
        ("student", ROWS % 100 / 100),
        ("id", ROWS % 100 / 100),
        ("phone_minutes", ROWS % 150),
        ("PID", ROWS % 7),
        ("person_number", ROWS % 6),
        ("household", ROWS % 4),
        ("student", ROWS % 2),
    ],
)
def test_other_columns_need_no_choice(name, values):
    check(table(**{name: values}))


@pytest.mark.parametrize("as_file", [False, True])
@pytest.mark.parametrize(
    "ids",
    [
        pytest.param(ROWS // 20, id="numbers"),
        pytest.param(ONE_REPEAT, id="one repeat"),
        pytest.param(ROWS // 3 * 7919 % 1000, id="in no order"),
        pytest.param([f"A-{n // 3:04}" for n in ROWS], id="codes"),
        pytest.param(np.where(ROWS % 50, ROWS // 3, np.nan), id="with blanks"),
    ],
)
def test_an_id_under_any_name_is_found_by_its_shape(tmp_path, ids, as_file):
    frame = table(emp=ids)
    frame.to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(SynrdError, match="'emp' has the same value"):
        check(tmp_path / "t.csv" if as_file else frame)


@pytest.mark.parametrize(
    "columns",
    [
        pytest.param({"x": ROWS}, id="no repeat"),
        pytest.param({"x": ROWS % 1000}, id="scattered rows"),
        pytest.param({"x": ROWS // 25}, id="long runs"),
        pytest.param({"x": np.where(ROWS < 297, ROWS // 3, np.nan)}, id="99 values"),
        pytest.param({"x": ROWS // 3 / 8}, id="fractions"),
        pytest.param({"x": np.datetime64("2020-01-01") + ROWS // 3}, id="days"),
        pytest.param({"x": [f"Upper Town {n // 3}" for n in ROWS]}, id="words"),
        pytest.param({"income": ROWS // 3, "school": ROWS // 5}, id="named otherwise"),
        pytest.param({**dict.fromkeys("abcdefghijkl", 1), "x": ROWS // 3}, id="13th column"),
    ],
)
def test_other_shapes_are_no_id(tmp_path, columns):
    table(**columns).to_csv(tmp_path / "t.csv", index=False)
    check(table(**columns))
    check(tmp_path / "t.csv")


def test_a_header_that_comes_again_is_no_repeated_id(tmp_path):
    parts = (table(id=ROWS)[start : start + 30].to_csv(index=False) for start in (0, 30, 60))
    (tmp_path / "t.csv").write_text("".join(parts))
    check(tmp_path / "t.csv")
