"""Workbooks and the files of statistics packages."""

import datetime
import zipfile
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
from hypothesis import given

from synrd_pytest import Categorical, Continuous, Date, Integer, SynrdError
from synrd_pytest.domains.schema import Schema
from synrd_pytest.files import SUFFIXES, is_table, read_table
from synrd_pytest.scaffold.guessing import propose
from tests.domains.strategies import plain, tables
from tests.files.survey import REGIONS, save, survey

COUNT = Integer(0, 9)


def read(path, domain):
    return plain(read_table(path, Schema({"x": domain})))["x"]


def workbook(path, **sheets):
    book = openpyxl.Workbook(write_only=True)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet", ".dta", ".sav", ".xpt"])
@pytest.mark.parametrize("regions", [REGIONS, list(REGIONS.values())], ids=["codes", "text"])
def test_every_format_gives_the_same_table(tmp_path, suffix, regions):
    frame = survey(60)
    schema = Schema(
        {
            "wage": Continuous(0, 99, missing=True),
            "region": Categorical(regions, missing=True),
            "sex": Categorical(["female", "male"]),
            "school": Integer(0, 20),
        }
    )
    table = read_table(save(frame, tmp_path / f"survey{suffix}"), schema)
    frame["region"] = frame["region"].map(dict(zip(REGIONS.values(), regions, strict=True)))
    pd.testing.assert_frame_equal(table, schema.conform(frame, "frame"))


@given(tables())
def test_any_table_comes_back_from_parquet(tmp_path_factory, case):
    schema, table = case
    path = tmp_path_factory.getbasetemp() / "any.parquet"
    schema.conform(table, "table").to_parquet(path)
    assert plain(read_table(path, schema)) == plain(table)


@pytest.mark.parametrize(
    ("cells", "domain", "expected"),
    [
        (np.float32([0.1]), Continuous(0, 0.1), [0.1]),
        ([Decimal("1.10")], Categorical([1.1]), [1.1]),
        (pd.Categorical(["b", None]), Categorical(["b"], missing=True), ["b", None]),
        ([True, False], Integer(0, 1), [1, 0]),
        ([None], Continuous(0, 1, missing=True), [None]),
        ([datetime.date(2020, 1, 2)], Categorical(["2020-01-02"]), ["2020-01-02"]),
        (pd.to_timedelta(["25h", None]), Integer(0, 10**5, missing=True), [90_000, None]),
        (
            pd.array([2**53 + 1, None]),
            Categorical([2**53, 2**53 + 1], missing=True),
            [2**53 + 1, None],
        ),
    ],
)
def test_parquet_types(tmp_path, cells, domain, expected):
    pd.DataFrame({"x": cells}).to_parquet(tmp_path / "t.parquet")
    assert read(tmp_path / "t.parquet", domain) == expected


def test_spss_missing_codes_are_missing_unless_the_domain_lists_them(tmp_path):
    path = tmp_path / "t.sav"
    pyreadstat.write_sav(
        pd.DataFrame({"x": [1, 98, 99, -1]}),
        str(path),
        variable_value_labels={"x": {1: "Yes", 99: "Refused"}},
        missing_ranges={"x": [{"lo": 97, "hi": 99}, -1]},
    )
    assert read(path, Integer(-5, 99, missing=True)) == [1, None, None, None]
    assert read(path, Categorical([1, 99], missing=True)) == [1, None, 99, None]
    assert read(path, Categorical(["Yes"], missing=True)) == ["Yes", None, None, None]


def test_stata_lettered_missing_values_and_single_precision(tmp_path):
    path = tmp_path / "t.dta"
    pd.DataFrame({"x": np.int8([1, 2])}).to_stata(path, write_index=False, version=118)
    # In a column of bytes, 102 is .a, which pandas cannot write.
    path.write_bytes(path.read_bytes().replace(b"<data>\x01\x02", b"<data>\x01\x66"))
    assert read(path, Integer(0, 1, missing=True)) == [1, None]
    assert "merged into one missing value: .a" in propose(path)[0].columns["x"].notes[0]
    pd.DataFrame({"x": np.float32([0.1])}).to_stata(path)
    assert read(path, Continuous(0, 0.1)) == [0.1]


def replace_bytes(path, old, new):
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new))


@pytest.mark.parametrize("suffix", [".dta", ".xpt"])
def test_one_stray_byte_neither_refuses_a_file_nor_garbles_the_rest(tmp_path, suffix):
    path = tmp_path / f"t{suffix}"
    write = {".dta": "write_dta", ".xpt": "write_xport"}[suffix]
    frame = pd.DataFrame({"x": ["Malmö", "LundQ"]})
    getattr(pyreadstat, write)(frame, str(path), column_labels=["Iron (Qg)"])
    replace_bytes(path, b"(Qg)", b"(\xb5g)")
    replace_bytes(path, b"LundQ", b"Lund\xe9")
    assert read(path, Categorical(["Malmö", "Lundé"])) == ["Malmö", "Lundé"]


@pytest.mark.parametrize(
    ("suffix", "old", "new", "message"),
    [
        (".sav", b"LundQ", b"L\xe9und", "column 'x' has text that is not in the encoding"),
        (".sav", b"(Qg)", b"(\xb5g)", "a name or a label has text that is not in the encoding"),
        (".dta", b"LundQ", b"L\xc3\xb6d\xe9", "'Löd.' is neither UTF-8 nor Windows-1252"),
    ],
)
def test_text_in_two_encodings_is_refused(tmp_path, suffix, old, new, message):
    path = tmp_path / f"t{suffix}"
    frame = pd.DataFrame({"y": ["Malmö"], "x": ["LundQ"]})
    getattr(pyreadstat, f"write_{suffix[1:]}")(frame, str(path), column_labels=["Iron (Qg)", ""])
    replace_bytes(path, old, new)
    with pytest.raises(SynrdError, match=message):
        propose(path)


@pytest.mark.parametrize("stored", ["Malmö".encode(), "Malmö\0".encode("cp1252")])
@pytest.mark.parametrize("version", [114, 117])
def test_old_stata_files_state_no_encoding(tmp_path, version, stored):
    path = tmp_path / "t.dta"
    pd.DataFrame({"x": ["MalmQQ"]}).to_stata(path, version=version)
    replace_bytes(path, b"MalmQQ", stored)
    assert read(path, Categorical(["Malmö"])) == ["Malmö"]


def test_durations_are_seconds(tmp_path):
    path = tmp_path / "t.sav"
    frame = pd.DataFrame({"x": [600, 3600, 90_000]})
    pyreadstat.write_sav(frame, str(path), variable_format={"x": "TIME8"})
    assert read(path, Integer(0, 10**5)) == [600, 3600, 90_000]
    clocks = ["00:10:00", "01:00:00", "25:00:00"]
    assert read(path, Categorical(clocks)) == clocks
    rows = [["x"], [datetime.timedelta(hours=25)]]
    assert read(workbook(tmp_path / "t.xlsx", data=rows), Integer(0, 10**5)) == [90_000]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet", ".dta", ".sav", ".xpt"])
@pytest.mark.parametrize("day", [datetime.date(1959, 2, 1), datetime.datetime(1959, 2, 1, 23, 59)])
def test_every_format_gives_the_same_days(tmp_path, suffix, day):
    frame = pd.DataFrame({"x": [day, None], "region": "Nord"})
    days = read(
        save(frame, tmp_path / f"t{suffix}"), Date("1959-01-01", "1959-12-31", missing=True)
    )
    assert days == [pd.Timestamp("1959-02-01"), None]


def test_a_number_that_is_no_date_stops_only_its_own_column(tmp_path):
    path = tmp_path / "t.dta"
    frame = pd.DataFrame({"x": [22_000, 9_999_999], "y": [1, 2]})
    pyreadstat.write_dta(frame, str(path), variable_format={"x": "%td"})
    with pytest.raises(SynrdError, match="column 'x', row 2: 9999999 is not a date"):
        read(path, Date("2020-01-01", "2020-12-31"))
    assert read(path, Integer(0, 10**7)) == [22_000, 9_999_999]
    assert list(propose(path)[0].columns) == ["y"]


def test_a_strict_workbook(tmp_path):
    usual = workbook(tmp_path / "usual.xlsx", data=[["x"], [1], [2]])
    with zipfile.ZipFile(usual) as source, zipfile.ZipFile(tmp_path / "t.xlsx", "w") as strict:
        for name in source.namelist():
            text = source.read(name).decode()
            for part in ("spreadsheetml", "officeDocument"):
                namespace = f"schemas.openxmlformats.org/{part}/2006"
                text = text.replace(namespace, f"purl.oclc.org/ooxml/{part}")
            strict.writestr(name, text)
    assert read(tmp_path / "t.xlsx", COUNT) == [1, 2]


def test_a_workbook_escapes_carriage_returns(tmp_path):
    path = workbook(tmp_path / "t.xlsx", data=[["x_x000D_"], ["a_x000D_\nb"]])
    assert read(path, Categorical(["a\r\nb"])) == ["a\r\nb"]


def test_labels_that_contradict_the_domain_are_refused(tmp_path):
    path = tmp_path / "t.dta"
    labels = {"x": {1: "Male", 2: "Female"}}
    pyreadstat.write_dta(pd.DataFrame({"x": [2, 1]}), str(path), variable_value_labels=labels)
    with pytest.raises(SynrdError, match="row 1: the file labels 2 as 'Female', which is 1 in"):
        read(path, Categorical({1: "Female", 2: "Male"}))


def test_a_workbook_with_notes_gaps_and_numbers_as_text(tmp_path):
    rows = [["Title"], [], [None, "id", "X "], [None, 1, 1.234], [], [None, 2, "2,5"], [None, 3]]
    path = workbook(tmp_path / "t.xlsx", notes=[["Read me"]], data=rows)
    assert read(path, Continuous(0, 9999, missing=True)) == [1.234, 2.5, None]
    with pytest.raises(SynrdError, match=r"sheet 'data': column 'x', row 6: 2\.5 is outside"):
        read(path, Continuous(0, 2, missing=True))


def test_a_merged_cell_fills_all_its_rows(tmp_path):
    frame = pd.DataFrame({"x": [1, 1, 1, 2, 3, 3], "person": range(6), "y": 0})
    frame.set_index(["x", "person"]).to_excel(tmp_path / "t.xlsx", startrow=2)
    assert read(tmp_path / "t.xlsx", Integer(0, 9, missing=True)) == [1, 1, 1, 2, 3, 3]


def test_a_workbook_from_qualtrics(tmp_path):
    rows = [["x"], ["How many?"], ['{"ImportId":"QID1"}'], [1], [2]]
    assert read(workbook(tmp_path / "t.xlsx", data=rows), COUNT) == [1, 2]


@pytest.mark.parametrize(
    ("sheets", "message"),
    [
        ({"a": [["x"], [1]], "b": [["x"], [2]]}, "sheets 'a' and 'b' both have the columns 'x'"),
        ({"a": [["x"], [1], ["=A2+1"]]}, r"row 3: '=A2\+1' is not a number"),
        ({"a": [["x"], [1], [True]]}, "row 3: 'True' is not a number"),
        ({"a": []}, "there is no header"),
    ],
)
def test_an_unclear_workbook_is_refused(tmp_path, sheets, message):
    with pytest.raises(SynrdError, match=message):
        read(workbook(tmp_path / "t.xlsx", **sheets), Integer(0, 9, missing=True))


def test_zstandard(tmp_path):
    with pa.output_stream(tmp_path / "t.csv.zst", compression="zstd") as stream:
        stream.write(b"x\n1\n")
    assert read(tmp_path / "t.csv.zst", COUNT) == [1]


@pytest.mark.parametrize("suffix", [s for s in SUFFIXES if not s.startswith((".ts", ".ta"))])
def test_a_damaged_file_gives_one_line(tmp_path, suffix):
    path = tmp_path / f"t{suffix}"
    path.write_bytes(bytes(range(256)))
    with pytest.raises(SynrdError) as caught:
        read(path, COUNT)
    assert str(caught.value).startswith(f"{path}: ")
    assert "\n" not in str(caught.value)


def test_what_is_not_a_table_is_named(tmp_path):
    (tmp_path / "t.xls").touch()
    (tmp_path / "t.sav").touch()
    causes = {"t.xls": "cannot read .xls", "t.sav": "is empty", "u.csv": "no such", "": "folder"}
    for name, cause in causes.items():
        with pytest.raises(SynrdError, match=cause):
            read(tmp_path / name, COUNT)
    names = ["a.CSV", "a.tsv.gz", "a.v2.sav", "README.txt", "._a.csv", "~$a.xlsx", "a.tar.gz"]
    assert [name for name in names if is_table(Path(name))] == names[:3]
