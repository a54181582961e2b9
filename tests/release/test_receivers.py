"""A released file means to the program that opens it what the source meant."""

import csv
import errno
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from pyarrow import parquet

from synrd_pytest import Categorical, Continuous, Date, Integer, SynrdError
from synrd_pytest.domains.schema import Schema
from synrd_pytest.files import read_table
from synrd_pytest.files.formats import read_dictionary
from synrd_pytest.files.sheet import Variable
from synrd_pytest.files.writing import write_table
from tests.release.test_writing import AWKWARD, COLUMNS, written

SUFFIXES = ["csv", "parquet", "dta", "sav"]
ANSWERS = {1: "low", 2: "middle", 6: "high", 99: "Refused"}
VISITS = ["2020-01-15", "2020-07-15", "2021-01-15", "2021-07-15"]
SURVEY = {
    "plain": Categorical(list(ANSWERS)),
    "labelled": Categorical(ANSWERS),
    "worded": Categorical(["Refused", "low", "middle", "high"]),
    "amount": Integer(1, 6, missing=True),
    "pay": Continuous(0, 250_000),
    "visit": Categorical(VISITS),
}


@pytest.fixture
def source(tmp_path):
    coded = ["plain", "labelled", "worded", "amount"]
    rows = dict.fromkeys(coded, tuple(ANSWERS)) | {"PAY": [1.5, 20, 300, 4000], "visit": VISITS}
    pyreadstat.write_sav(
        pd.DataFrame(rows),
        str(tmp_path / "source.sav"),
        column_labels={"plain": "Größe, as reported", "PAY": "Pay"},
        variable_value_labels=dict.fromkeys(coded, ANSWERS),
        missing_ranges={name: [{"lo": 97, "hi": 99}, 3] for name in coded} | {"amount": [99]},
        variable_format={"PAY": "DOLLAR30.1"},
    )
    return tmp_path / "source.sav"


def copied(source, suffix, columns=SURVEY):
    path, schema = source.with_name(f"copy-of-{source.suffix[1:]}.{suffix}"), Schema(columns)
    dictionary = read_dictionary(source, schema)
    write_table(path, read_table(source, schema), schema, name=path, dictionary=dictionary)
    return path


def pspp(path, commands):
    """The rows of PSPP's tables, by their first cells. A warning is a failure."""
    script = path.with_suffix(".sps")
    script.write_text(f"GET FILE='{path}'.\n{commands}\n", "utf-8")
    done = subprocess.run(
        ["pspp", "-O", "format=csv", script], capture_output=True, encoding="utf-8", check=True
    )
    assert "warning" not in done.stdout + done.stderr
    return {row[0]: row[1:] for row in csv.reader(done.stdout.splitlines()) if row}


@pytest.mark.pspp
@pytest.mark.parametrize("through_stata", [False, True])
def test_pspp_leaves_missing_codes_out_of_a_mean(source, through_stata):
    path = copied(copied(source, "dta") if through_stata else source, "sav")
    rows = pspp(path, "DESCRIPTIVES plain labelled worded amount /STATISTICS=MEAN.")
    for name in ("Größe, as reported", "labelled", "worded", "amount"):
        assert rows[name] == ["3", "3.00"]


@pytest.mark.pspp
def test_pspp_lists_the_dictionary_and_the_dates(source):
    path = copied(source, "sav")
    rows = pspp(path, "DISPLAY VARIABLES.")
    assert rows["plain"][-2:] == ["F8.0", "97 THRU 99; 3"]
    assert rows["worded"][-2:] == ["F8.0", "1"]
    assert rows["amount"][-2:] == ["F8.0", "99"]
    assert rows["pay"][-2] == "DOLLAR10.1"
    assert pspp(path, "DISPLAY LABELS.")["plain"][-1] == "Größe, as reported"
    assert pspp(path, "LIST visit pay.")["2021/07/15"] == ["$4,000.0"]


@pytest.mark.pspp
def test_pspp_keeps_every_name_and_format_that_is_written(tmp_path):
    names = ["a_", "a$#@.b", "größe_in_cm", "größe_in_m", "年齢", "आयु", "é" * 32, "too", "V2"]
    columns = COLUMNS | AWKWARD | dict.fromkeys(names, Continuous(-1e300, 1e300))
    assert set(columns) <= set(pspp(written(tmp_path, "sav", columns)[0], "DISPLAY DICTIONARY."))


@pytest.mark.pspp
@pytest.mark.parametrize("style", ["F", "COMMA", "DOT", "DOLLAR", "PCT", "E", "N", "TIME"])
def test_pspp_has_room_for_the_ends_of_a_range_in_every_style(tmp_path, style):
    columns = {"a": Continuous(-1234567.5, 999.99), "b": Integer(0, 12345678)}
    table = pd.DataFrame({"a": [-1234567.5], "b": [12345678]})
    dictionary = dict.fromkeys(columns, Variable(style=style, decimals=1))
    write_table(path := tmp_path / "t.sav", table, columns, name=path, dictionary=dictionary)
    a, (b,) = list(pspp(path, "LIST.").items())[-1]
    expected = {"E": ("12", "1"), "TIME": ("34256075", "34292118")}
    digits = tuple("".join(filter(str.isdigit, cell.partition("E")[0])) for cell in (a, b))
    assert digits == expected.get(style, ("12345675", "12345678"))


def test_stata_gets_tagged_missing_values_labels_formats_and_dates(source):
    path = copied(source, "dta")
    seen = pd.read_stata(path, convert_categoricals=False)
    assert seen[["plain", "labelled", "worded", "amount"]].mean().tolist() == [3, 3, 3, 3]
    assert seen.visit.tolist() == pd.to_datetime(VISITS).tolist()
    cells, about = pyreadstat.read_dta(str(path), user_missing=True)
    assert cells.labelled.tolist() == [1, 2, 6, "a"]
    assert about.variable_value_labels["labelled"]["a"] == "Refused (missing code 99)"
    assert about.column_names_to_labels["plain"] == "Größe, as reported"
    assert [about.original_variable_types[name] for name in ("amount", "pay")] == [
        "%8.0f",
        "%10.1fc",
    ]


@pytest.mark.parametrize("suffix", ["dta", "sav"])
def test_missing_codes_and_dates_are_read_back_as_their_levels(source, suffix):
    schema = Schema(SURVEY)
    back = read_table(copied(source, suffix), schema)
    pd.testing.assert_frame_equal(back, read_table(source, schema))


@pytest.mark.parametrize(("suffix", "read"), [("csv", pd.read_csv), ("parquet", pd.read_parquet)])
def test_a_missing_code_is_a_word_or_an_empty_cell_where_none_can_be_declared(source, suffix, read):
    seen = read(copied(source, suffix))
    assert seen.plain.mean() == seen.amount.mean() == 3
    assert seen.labelled.tolist() == seen.worded.tolist() == list(ANSWERS.values())
    for domain in (Categorical(["1", "2", "6", "99"]), Categorical([99, 6, 2, 1], ordered=True)):
        assert read(copied(source, suffix, {"plain": domain})).plain.astype(float).mean() == 3


def test_parquet_has_the_variable_labels(source):
    assert parquet.read_schema(copied(source, "parquet")).field("pay").metadata == {
        b"label": b"Pay"
    }


@pytest.mark.parametrize(("suffix", "read"), [("dta", "read_dta"), ("sav", "read_sav")])
def test_more_missing_codes_and_longer_labels_than_a_format_has_room_for(tmp_path, suffix, read):
    # Numbered in this order, the missing levels are not neighbours.
    levels = [f"{kind} {number}" for number in range(30) for kind in ("answer", "gap")]
    gaps = Variable("é" * 300, ((0, 29),), dict(enumerate(levels[1::2])))
    columns, path = {"a": Categorical(levels)}, tmp_path / f"t.{suffix}"
    write_table(path, pd.DataFrame({"a": levels}), columns, name=path, dictionary={"a": gaps})
    cells, about = getattr(pyreadstat, read)(str(path))
    assert cells.a.isna().tolist() == [False, True] * 30
    assert about.column_labels == ["é" * (77 if suffix == "dta" else 126) + "..."]


def test_a_drawn_amount_is_never_declared_missing(tmp_path):
    columns, path = {"age": Integer(0, 120)}, tmp_path / "t.sav"
    dictionary = {"age": Variable(missing_ranges=((99, 99), (999, 999)))}
    write_table(path, pd.DataFrame({"age": [99]}), columns, name=path, dictionary=dictionary)
    assert read_table(path, Schema(columns)).age.tolist() == [99]


@pytest.mark.parametrize("suffix", ["dta", "sav"])
def test_neighbouring_sources_have_the_same_dictionary(tmp_path, suffix):
    rows = pd.DataFrame({"n": [1, 2], "x": [1.5, 2.5], "text": ["a", "b"], "tagged": [1, 2]})
    other = pd.DataFrame({"n": [10**12 + 0.5], "x": [np.nan], "text": ["c" * 300], "tagged": [9]})
    described = {"column_labels": {"n": "Count"}, "variable_value_labels": {"tagged": {1: "one"}}}
    write = pyreadstat.write_sav
    if suffix == "dta":
        write, other["tagged"] = pyreadstat.write_dta, pd.Series(["z"], dtype=object)
        described["missing_user_values"] = {"tagged": ["z"]}
    found = []
    for table, widths in (
        (rows, ("F1.0", "%8.0g")),
        (pd.concat([rows, other]), ("F16.2", "%12.0g")),
    ):
        path = tmp_path / f"{len(table)}.{suffix}"
        write(table, str(path), variable_format={"n": widths[suffix == "dta"]}, **described)
        found.append(read_dictionary(path, [*rows, "derived"]))
    assert found[0] == found[1] == dict.fromkeys(rows, Variable()) | {"n": Variable("Count")}


def test_a_stata_source_gives_spss_its_labels_formats_and_missing_values(tmp_path):
    pyreadstat.write_dta(
        pd.DataFrame({"pay": pd.Series([1.0, 5.0, "a"], dtype=object)}),
        str(source := tmp_path / "source.dta"),
        column_labels=["Pay"],
        missing_user_values={"pay": ["a"]},
        variable_format={"pay": "%20.3fc"},
    )
    columns = {"pay": Continuous(0, 10_000, missing=True)}
    cells, about = pyreadstat.read_sav(str(copied(source, "sav", columns)))
    assert cells.pay.mean() == 3
    assert (about.column_labels, about.original_variable_types) == (["Pay"], {"pay": "COMMA10.3"})


def test_other_sources_have_no_dictionary(source):
    assert read_dictionary(copied(source, "csv"), SURVEY) == {}
    assert read_dictionary(pd.read_spss(source), SURVEY) == {}


@pytest.mark.parametrize(
    ("suffix", "names"),
    [
        (
            "sav",
            ["to", "With", "smoker", "age_18–24", "é" * 33, "1st", "_a", "#a", "a.", "a b", ""],
        ),
        ("dta", ["if", "str12", "_n", "class", "age_18–24", "a" * 33, "1st", "a.b", "m²", ""]),
    ],
)
def test_every_name_that_would_be_changed_is_named(tmp_path, suffix, names):
    with pytest.raises(SynrdError) as refusal:
        written(tmp_path, suffix, dict.fromkeys(["fine", "Smoker", *names], Integer(0, 1)), rows=0)
    assert all(f"{name!r} (" in str(refusal.value) for name in names)
    assert "fine" not in str(refusal.value)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("suffix", "domain", "message"),
    [
        ("sav", Date("1500-01-01", "2000-01-01"), "before 1582-10-15"),
        ("dta", Continuous(0, 1e308), "largest value of 'a'"),
    ],
)
def test_a_range_is_refused_whatever_the_rows(tmp_path, suffix, domain, message):
    with pytest.raises(SynrdError, match=message):
        written(tmp_path, suffix, {"a": domain}, rows=0)


def test_parquet_holds_codes_that_fit_no_type_of_number(tmp_path):
    columns = {"a": Categorical([1, 2**70], missing=True)}
    path, table = written(tmp_path, "parquet", columns)
    pd.testing.assert_frame_equal(read_table(path, Schema(columns)), table)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_full_disk_is_reported_as_such(suffix):
    table, name = pd.DataFrame({"a": [0, 1]}), Path(f"out.{suffix}")
    with pytest.raises(OSError, match=name.name) as failure:
        write_table(Path("/dev/full"), table, {"a": Integer(0, 1)}, name=name)
    assert failure.value.errno == errno.ENOSPC


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_file_is_never_cut_short_in_silence(tmp_path, suffix):
    resource = pytest.importorskip("resource")
    columns = {"a": Categorical({1: "one", 2: "two"}), "b": Integer(0, 9)}
    path, table = written(tmp_path, suffix, columns, rows=5)
    size, limits = path.stat().st_size, resource.getrlimit(resource.RLIMIT_FSIZE)
    for room in {*range(0, size, size // 20), *range(max(size - 100, 0), size, 4), size - 1}:
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            with pytest.raises(OSError, match="File too large"):
                write_table(path, table, columns, name=path)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
