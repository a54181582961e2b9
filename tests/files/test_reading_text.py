"""Text tables: every spelling gives the same table, or a message that names the place."""

import csv
import io
import re

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from synrd_pytest import Categorical, Continuous, Integer, SynrdError
from synrd_pytest.domains.schema import Schema
from synrd_pytest.files import read_table
from synrd_pytest.files.text import decode, read_text
from tests.domains.strategies import plain, tables

AMOUNT = Continuous(-1e7, 1e7, missing=True)
COUNT = Integer(0, 9)
CHILDREN = Categorical({1: "0", 2: "1", 3: "2", 4: "3+"})


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("reading") / "t.csv"

    def read(text, **columns):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return plain(read_table(path, Schema(columns)))

    return read


@settings(max_examples=5 * settings.default.max_examples)
@given(tables(), st.data())
def test_any_table_in_any_spelling_is_read_back(read, case, data):
    schema, table = case

    def one_of(*options):
        return data.draw(st.sampled_from(options))

    separator, decimal = one_of(",.", ";.", ";,", "\t.", "\t,", "|.", ",,")
    missing, space = one_of("", ".", "n/a", "NULL"), one_of("", " ")
    case_of, whole = one_of(str, str.upper), one_of("{}", "{}.0")

    def spell(value):
        if value is None:
            return missing
        if isinstance(value, str | bool):
            return str(value).swapcase() if value in ("yes", "Süd", True) else str(value)
        text = whole.format(value) if isinstance(value, int) else f"{value:.17e}"
        return text.replace(".", decimal) + space

    rows = [["", "note", *(space + case_of(name) for name in table)]]
    rows += [[at, "-", *map(spell, row)] for at, row in enumerate(table.to_numpy().tolist())]
    rows.insert(one_of(1, len(rows)), one_of([], [" "], [""] * len(rows[0])))
    text = io.StringIO()
    quoting, end = one_of(csv.QUOTE_MINIMAL, csv.QUOTE_ALL), one_of("\n", "\r\n")
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=end)
    writer.writerows([*one_of([], [["Wave 1, draft"], []]), *rows])
    encoding = one_of("utf-8", "utf-8-sig", "utf-16", "cp1252")
    assert read(text.getvalue().encode(encoding), **schema) == plain(table)


@settings(max_examples=5 * settings.default.max_examples)
@given(st.binary(max_size=30) | st.text('xy,;"\n\r1.\0 ', max_size=30).map("x,y\n".__add__))
def test_any_bytes_give_a_table_or_one_line(read, text):
    try:
        outcome = "".join(read(text, x=AMOUNT))
    except SynrdError as error:
        outcome = str(error)
    assert re.fullmatch(r"x|.*t\.csv: .*", outcome)


@pytest.mark.parametrize(
    ("text", "domain", "expected"),
    [
        ("x;y\n1.234,5;a\n2.000;a\n0,5;a", AMOUNT, [1234.5, 2000, 0.5]),
        ("x;y\n1.234;2,5\n2.000;3,5", AMOUNT, [1234, 2000]),
        ("x;y\n1.234;a\n2.5;a\n3.5;a", AMOUNT, [1.234, 2.5, 3.5]),
        ("x;y\n1,234;a\n2;a", Continuous(0, 9), [1.234, 2]),
        ("x;y\n1.234;a\n2;a", Integer(0, 9999), [1234, 2]),
        ("x,y\n1.234,a\n2.000,a", AMOUNT, [1.234, 2]),
        ('x,y\n"1,234.5",a\n1 200,a\n−3,a\n１．５,a', AMOUNT, [1234.5, 1200, -3, 1.5]),
        ("x,y\nNA,a\n.,a\n.b,a\n#N/A,a\n ,a\n1e2,a", AMOUNT, [*[None] * 5, 100]),
        ("x\n1,5\n\n2,5\n\n", AMOUNT, [1.5, None, 2.5]),
        ('x\n1\n""\n""\n', AMOUNT, [1, None, None]),
        ("x\n1\n\n2\n", COUNT, [1, 2]),
        ("x,y\nTRUE,a\nfalse,a", Integer(0, 1), [1, 0]),
        ("x,y\nNA,a\nNone,a\n,a", Categorical(["NA", "None"], missing=True), ["NA", "None", None]),
        ('"x","y"\n"NA",1\nNA,2', Categorical(["NA"], missing=True), ["NA", None]),
        ("x,y\n007,a\n7,a", Categorical(["7", "007"]), ["007", "7"]),
        ("x,y\n7,a\n12.0,a", Categorical(["007", "012"]), ["007", "012"]),
        ("x,y\na,1\nA,1", Categorical(["A", "a"]), ["a", "A"]),
        (
            "x,y\nDON’T  know,1\nSu\u0308d,1",
            Categorical(["Süd", "Don't know"]),
            ["Don't know", "Süd"],
        ),
        ("x,y\nYes,a\nF,a\n1.0,a", Categorical([False, True]), [True, False, True]),
        ("x,y\n MALE,a\nfemale,a", Categorical({1: "Male", 2: "Female"}), [1, 2]),
        ("x,y\n1,a\n2.0,a", Categorical({1: "Male", 2: "Female"}), [1, 2]),
        ("x,y\n1,a\n2,a\n3+,a\n0,a", CHILDREN, [2, 3, 4, 1]),
        ("x,y\n1,a\n2,a\n4,a", CHILDREN, [1, 2, 4]),
        ("x,y\n9007199254740993,a", Categorical([2**53, 2**53 + 1]), [2**53 + 1]),
        ("sep=;\rx;y\r1;a\r;\r2;b\r\x1a", COUNT, [1, 2]),
        ('"x","y"\n"r1",5,6\n"r2",7,8', COUNT, [5, 7]),
        ("x,y\n1,2,\n3,4,", COUNT, [1, 3]),
        ("x,y,\n1,2\n3,4", COUNT, [1, 3]),
        ('y, x\n"a, b", "1"\nc, 2', COUNT, [1, 2]),
        ("X,x\n1,2", COUNT, [2]),
        ("x,,\nid,x,y\n1,2,3", COUNT, [2]),
        ("x,y\n", COUNT, []),
        ("x;y\n\\N;a\n#NV;a\n1;a", AMOUNT, [None, None, 1]),
        ("x;y\nWAHR;a\nFALSCH;a\nVRAI;a", Categorical([False, True]), [True, False, True]),
        ("id,x\na,1\n\ufeffid,x\nb,2", COUNT, [1, 2]),
        ("id,x\na,x\nb,y", Categorical(["x", "y"]), ["x", "y"]),
        ('x,y\nHow much?,Why?\n"{""ImportId"":""QID1""}",\n1.234,a', AMOUNT, [1.234]),
        ("id,x\nAnn Lee,1\nMary Ann Smith,", AMOUNT, [1, None]),
    ],
)
def test_a_column_is_read_as_it_was_meant(read, text, domain, expected):
    assert read(text, x=domain) == {"x": expected}


@settings(max_examples=5 * settings.default.max_examples)
@given(st.text().filter(lambda text: not text.startswith("\ufeff")))
def test_utf8_is_never_taken_for_another_encoding(text):
    assert decode(text.encode()) == (text, False)


@pytest.mark.parametrize("answer", ["€", "½", "–", "ñ", "„Viel Spaß“", "«\xa0café\xa0» à côté"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "cp1252"])
def test_signs_that_look_unnatural_are_read_as_written(read, answer, encoding):
    mark = "\ufeff" if "16" in encoding else ""
    text = f"{mark}id\tx\n48\t{answer}\n49\tä\n"
    assert read(text.encode(encoding), x=Categorical([answer, "ä"])) == {"x": [answer, "ä"]}


def test_a_row_of_separators_is_a_record_only_where_it_can_be_one(read):
    text = "x,y\n1,2\n,\n\n3,4\n"
    assert read(text, x=AMOUNT, y=AMOUNT)["x"] == [1, None, 3]
    assert read(text, x=AMOUNT, y=COUNT)["x"] == [1, 3]
    with pytest.raises(SynrdError, match="row 3 and those after it hold only separators"):
        read("x,y\n1,2\n,\n,\n", x=AMOUNT, y=AMOUNT)


def test_a_column_is_not_taken_for_two_names(read):
    with pytest.raises(SynrdError, match="no column 'X'"):
        read("x,y\n1,2", X=COUNT, x=COUNT)


@pytest.mark.parametrize(
    ("text", "domain", "message"),
    [
        ("x;y\n7;a\n1.234;a", AMOUNT, "column 'x', row 3: '1.234' could be the fraction 1.234 or"),
        ('x,y\n"1,234",a', AMOUNT, "row 2: '1,234' could be"),
        (
            "x;y\n1,5;a\n1.5;a\n1,500;a",
            AMOUNT,
            "row 3: '1.5' has a decimal point, but '1,5' in row 2",
        ),
        ("x,y\n1.234,a", Integer(0, 9999), "1.234 is outside the domain"),
        ('Title\n\nx,y\n1,"a\nb"\n\n,\n  \n12,c', COUNT, "column 'x', row 8: 12 is outside"),
        ("x,y\n1,a\n10²,b", AMOUNT, "row 3: '10²' is not a number"),
        ("x,y\n#DIV/0!,b", AMOUNT, "'#DIV/0!' is not a number"),
        ("x,y\n1,a\n,b", COUNT, "row 3: a value is missing"),
        ("x,y\nab,1", Categorical(["Ab", "aB"]), "'ab' could be 'Ab' or 'aB'"),
        ("x,y\nNA,1", Categorical(["Na"], missing=True), "'NA' could be 'Na' or a missing value"),
        ("x,y\n007,1\n7,1", Categorical(["007"]), "row 3: '7' is outside"),
        ("x,y\n0,a\n1,a\n4,a", CHILDREN, "row 2: '0' is a label, but '4' in row 4 is a value"),
        ("x,y\n1,a\n2,5,b\n3,c", COUNT, "row 3 has 3 cells, but the header in row 1 has 2"),
        ("x,y\n1,5,a\n2,5,b", COUNT, "row 2 has 3 cells"),
        ("x,y\n1,a\n2", COUNT, "row 3 has 1 cell, but"),
        ('x,y\n1,a\n2,"b\n3,c\n4,d', COUNT, 'row 3: a quote (") opens a cell'),
        ("id,x\na,1\nb,2\nTotal,3", COUNT, "row 4 ('Total') is a total"),
        ("id;x\na;1\nb;2\nMittelwert;1,5", AMOUNT, "row 4 ('Mittelwert') is a total"),
        ("id,x\na,1\nSource: GSS,", AMOUNT, "row 3 ('Source: GSS') is a note below the table"),
        ("id,x\na,1\n,\nOwn data,\nSee p. 3,", AMOUNT, "row 4 ('Own data') is a note"),
        ('x,y\nHow many?,Why?\n"{""ImportId"":""QID1""}",\n12,a', COUNT, "row 4: 12 is outside"),
        ("x,x\n1,2", COUNT, "columns 1 ('x') and 2 ('x') could both be 'x'"),
        ("a;b\n1;2", COUNT, "no column 'x'; its columns are 'a', 'b'"),
        ("1,2\n3,4", COUNT, "there is no header"),
        ("\n", COUNT, "the file is empty"),
        (b"x,y\n1,\x81", COUNT, "row 2 is not UTF-8, UTF-16 or Windows-1252"),
        ("x,y\n1,Malmö\n".encode() + b"2,caf\xe9", COUNT, "row 3 is not UTF-8, unlike the"),
        ("x,y\n1,a".encode("utf-32"), COUNT, "it has zero bytes"),
        ("x,y\n1,a".encode("utf-16-le"), COUNT, "it has zero bytes"),
        ("x,y\n1,a".encode("utf-16-be"), COUNT, "it has zero bytes"),
        (b"PK\x03\x04", COUNT, "it seems to be a workbook"),
    ],
)
def test_what_is_unclear_is_refused_with_its_place(read, text, domain, message):
    with pytest.raises(SynrdError, match=rf"t\.csv: .*{re.escape(message)}"):
        read(text, x=domain)


@pytest.mark.parametrize("name", ["t.csv.gz", "t.tsv.bz2", "t.csv.xz", "t.zip", "T.CSV", "t.txt"])
def test_compressed_and_oddly_named_files(tmp_path, name):
    pd.DataFrame({"x": [1, 2], "y": [3, 4]}).to_csv(tmp_path / name)
    assert plain(read_table(tmp_path / name, Schema({"y": COUNT}))) == {"y": [3, 4]}


def test_windows_text_behind_the_mark_of_utf8_is_refused(tmp_path):
    path = tmp_path / "appended.csv"
    path.write_bytes("region\n".encode("utf-8-sig") + "Süd\n".encode("cp1252") * 3)
    with pytest.raises(SynrdError, match="row 2 is not UTF-8"):
        read_text(path)
