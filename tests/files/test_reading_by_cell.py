"""One row must not change how the others are read."""

import random
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest

from synrd_pytest import Categorical, Continuous, Date, Integer, Study, SynrdError, Unit
from synrd_pytest.scaffold.guessing import propose
from synrd_pytest.study.sources import Download
from tests.domains.strategies import plain
from tests.files.survey import save, survey

PAY = Continuous(0, 100_000, missing=True)
CHILDREN = Categorical({1: "0", 2: "1", 3: "2", 4: "3+"})
YEAR = Date("2020-01-01", "2020-12-31")
REGION = Categorical(["NA", "EU"], missing=True)
GERMAN = "x;y\n" + "40.497;a\n41.002;a\n" * 15


@pytest.fixture
def read(tmp_path):
    def read(data, domain, *, by_cell=False, **declared):
        if isinstance(data, str | bytes):
            (tmp_path / "t.csv").write_bytes(data.encode() if isinstance(data, str) else data)
            data = tmp_path / "t.csv"
        study = Study("t", data=data, columns={"x": domain}, **declared)
        return plain(study.table_from(study.source(), by_cell=by_cell))["x"]

    return read


@pytest.mark.parametrize("by_cell", [False, True])
@pytest.mark.parametrize(
    ("data", "domain", "message"),
    [
        (GERMAN + "950.5;a", PAY, "row 32: '950.5' has a decimal point, but '40.497' in row 2 "),
        (GERMAN.replace("a", "2,5") + "950.5;1", PAY, "'950.5' has a decimal point, but '40.497'"),
        (GERMAN + "950.5;a", Integer(0, 10**5), "'950.5' has a decimal point, but '40.497'"),
        (GERMAN + "7;950.5", PAY, "row 2: '40.497' could be the fraction"),
        ("x;y\n1,5;a\n9.5;a\n2,5;a", PAY, "row 3: '9.5' has a decimal point, but '1,5' in row 2"),
        ('x,y\n13.170,1\n2.125,"1,3"', PAY, "row 2: '13.170' could be the fraction"),
        ("x\n1\n2\n2\n3+", CHILDREN, "row 5: '3+' is a label, but '1' in row 2 could be the value"),
        ("x\n1\n4\n3+", CHILDREN, "row 4: '3+' is a label, but '4' in row 3 is a value"),
        ("x\nm\n2", Categorical({1: "m", 2: "f"}), "row 2: 'm' is a label, but '2' in row 3 is"),
        ("x\n13/2/20\n2/13/20", YEAR, "row 3: '2/13/20' has the month first, but '13/2/20' in row"),
        ("x\n1/2/20\n1/3/20\n2/13/20", YEAR, "has the month first, but '1/2/20' in row 2 could be"),
        ("x\n7\n007", Categorical(["007", "07"]), "row 2: '7' is outside the domain, but '007' in"),
        ('x,y\nNA,1\n"NA",2', REGION, 'row 3: "NA" is in quotes, but the NA in row 2 is not'),
        ("x\ty\n1\t5\t\n2\t6\t\n3\t7\t8", PAY, "row 4 ends in '8' and row 2 in an empty cell"),
        (pd.DataFrame({"x": ["40.497", "950.5"]}), PAY, "row 2: '950.5' has a decimal point, but"),
    ],
)
def test_a_cell_of_another_convention_is_refused(read, data, domain, message, by_cell):
    with pytest.raises(SynrdError, match=re.escape(message)):
        read(data, domain, by_cell=by_cell)


@pytest.mark.parametrize("by_cell", [False, True])
@pytest.mark.parametrize(
    ("text", "domain", "expected"),
    [
        ("x,y\n13.170,a", Continuous(0, 200), [13.17]),
        ("x,y\n13.170,a", PAY, [13.17]),
        ('x,y\n13.170,"1,3"\n2.125,"2,4"', Continuous(0, 200), [13.17, 2.125]),
        ("x\ty\n13.170\ta", Continuous(0, 200), [13.17]),
        ("x\ty\n1.234e-05\ta", PAY, [1.234e-05]),
        (
            '"x"\t"y"\n"1"\t13.170\t"a"\n"2"\tNA\tNA',
            Continuous(0, 200, missing=True),
            [13.17, None],
        ),
        ("x;y\n40.497;a", Integer(0, 10**5), [40_497]),
        ("x;y\n40.000;2,5\n41.500;3,5", Integer(0, 10**5), [40_000, 41_500]),
        ("x;y\n13,170;a", Continuous(0, 200), [13.17]),
        ("x\n2020-02-01\n01.03.2020", YEAR, [pd.Timestamp(2020, 2, 1), pd.Timestamp(2020, 3, 1)]),
        ("x\n1\n2", CHILDREN, [1, 2]),
        ('"x","y"\nNA,1\n"EU",2\nNA,NA', REGION, [None, "EU", None]),
        ('x\n1\n""\n2', PAY, [1, None, 2]),
    ],
)
def test_an_ordinary_file_needs_no_declaration(read, text, domain, expected, by_cell):
    assert read(text, domain, by_cell=by_cell) == expected


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet", ".dta", ".sav"])
def test_a_survey_is_read_alike_in_both_ways(tmp_path, suffix):
    path = save(survey(100), tmp_path / f"t{suffix}")
    proposal, table = propose(path)
    study = Study("t", data=path, columns=proposal.schema())
    pd.testing.assert_frame_equal(study.table_from(path, by_cell=True), table)


def test_init_reads_a_bare_na_from_r_as_missing(tmp_path):
    (tmp_path / "t.csv").write_text('"x","y"\n' + '"EU",1\n"AS",NA\nNA,2\n' * 5 + "NA,NA\n")
    table = plain(propose(tmp_path / "t.csv")[1])
    assert table == {"x": ["EU", "AS", None] * 5 + [None], "y": [1, None, 2] * 5 + [None]}


@pytest.mark.parametrize(
    ("data", "domain", "first", "remedy", "declared"),
    [
        ("x\ty\n1.234\ta\n2,5\ta\n3,5\ta", PAY, 1234, 'Study(decimal=",")', {"decimal": ","}),
        ("x;y\n1.234;a\n2.5;a\n3.5;a", PAY, 1.234, 'Study(decimal=".")', {"decimal": "."}),
        (
            "x\n1/2/2020\n13/2/2020\n14/2/2020",
            YEAR,
            pd.Timestamp(2020, 2, 1),
            "Study(day_first=True)",
            {"day_first": True},
        ),
        ("x\n1\n0\n3+", CHILDREN, 2, "list them as the values", None),
        ("x\n1\n\n2", PAY, 1, "write NA in it", None),
        ("x\ty\n1\t5\t\n2\t6\t8\n3\t7\t8", PAY, 5, "name it in the header", None),
        (
            b"x\n\xc3\xa9\n\xe9\n\xe9",
            Categorical(["é", "Ã©"]),
            "Ã©",
            "save the file as UTF-8",
            None,
        ),
    ],
)
def test_a_release_refuses_what_other_rows_decide(read, data, domain, first, remedy, declared):
    values = read(data, domain)
    assert values[0] == first
    with pytest.raises(SynrdError, match=f"does not let other rows decide.*{re.escape(remedy)}"):
        read(data, domain, by_cell=True)
    if declared:
        assert read(data, domain, by_cell=True, **declared) == values


def test_a_release_refuses_an_empty_record_in_a_workbook(read, tmp_path):
    book = openpyxl.Workbook()
    for row in (["x"], [1], [], [2]):
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    assert read(tmp_path / "t.xlsx", PAY) == [1, None, 2]
    with pytest.raises(SynrdError, match="row 3 is empty"):
        read(tmp_path / "t.xlsx", PAY, by_cell=True)


@pytest.mark.parametrize("by_cell", [False, True])
def test_a_declaration_settles_cells_and_refuses_those_that_deny_it(read, by_cell):
    assert np.mean(read(GERMAN, PAY, by_cell=by_cell, decimal=",")) == 40_749.5
    assert read("x,y\n1.234,a", PAY, by_cell=by_cell, decimal=",") == [1234]
    days = read("x\n1/2/2020\n01.02.2020\n2020-01-02", YEAR, by_cell=by_cell, day_first=False)
    assert days == [pd.Timestamp(2020, 1, 2)] * 3
    with pytest.raises(SynrdError, match=r"row 32: '950\.5' has a decimal point, but the study"):
        read(GERMAN + "950.5;a", PAY, by_cell=by_cell, decimal=",")
    with pytest.raises(SynrdError, match="has the month first, but the study declares day_first"):
        read("x\n2/13/2020", YEAR, by_cell=by_cell, day_first=True)


@pytest.mark.parametrize("declared", [{"decimal": "comma"}, {"day_first": "yes"}])
def test_a_declaration_is_checked(read, declared):
    with pytest.raises(SynrdError, match=r"study t: \w+= takes"):
        read("x\n1", PAY, **declared)


def test_one_fraction_among_ids_merges_no_people():
    ids = pd.Series([2**53, 2**53 + 1, 0.5], dtype=object)
    frame = pd.DataFrame({"id": ids, "x": 1})
    study = Study("t", data=frame, columns={"x": PAY}, unit=Unit("id", max_rows=2))
    assert study.load()["id"].nunique() == 3


@pytest.mark.parametrize("last", ["8", "A1"])
def test_a_download_is_read_as_text_whatever_its_last_row_holds(tmp_path, last):
    (tmp_path / "t.tsv").write_text(f"x\ty\n007\t1.234\n{last}\t2\n")
    columns = {"x": Categorical(["007", "7", "8", "A1"]), "y": PAY}
    study = Study("t", data=Download("https://example.org/t.tsv", rows=2), columns=columns)
    assert plain(study.load(tmp_path)) == {"x": ["007", last], "y": [1.234, 2]}


# Each kind of column has some domains, and the cells of some conventions.
NUMBERS = [["1.234", "40.000", "7"], ["1,234", "7"], ["1.234", "2.5"], ["1.234", "2,5"], ["NA", ""]]
KINDS = [
    (
        [PAY, Continuous(0, 200), Integer(0, 10**5), Categorical([2.5, 7, 40, 1234, 40_000])],
        NUMBERS,
    ),
    (
        [YEAR, Date("2020-02-01", "2020-03-31"), Date("1950-01-01", "2020-12-31")],
        [["1/2/2020", "2/3/20", "13/2/2020"], ["2/1/2020", "2/3/20", "2/13/2020"], ["2020-02-03"]],
    ),
    ([CHILDREN], [["1", "2"], ["1", "2", "4"], ["0", "1", "2", "3+"]]),
    ([REGION], [["NA", "EU"], ['"NA"', "NA", ""]]),
    ([Categorical(["007", "07"]), Categorical(["007", "7"])], [["007", "07"], ["7"]]),
    ([Continuous(0, 1), Categorical([0.1, 0.7])], [[0.1, 0.7], ["0.1", "0,7"]]),
]


def random_neighbours(rng):
    """Declarations, rows, and the same rows with one added or replaced at some position."""
    kinds = rng.choices(KINDS, k=rng.choice([1, 2]))
    columns = {name: rng.choice(kind[0]) for name, kind in zip("xy", kinds, strict=False)}
    styles = [rng.choice(kind[1]) for kind in kinds]
    rows = [[rng.choice(style) for style in styles] for _ in range(rng.choice([1, 2, 3, 8]))]
    stranger = [rng.choice(rng.choice(kind[1])) for kind in kinds]
    at, replaced = rng.randrange(len(rows)), rng.choice([0, 1])
    declared = {
        "decimal": rng.choice([None, None, None, ".", ","]),
        "day_first": rng.choice([None, None, True, False]),
    }
    neighbour = [*rows[:at], stranger, *rows[at + replaced :]]
    return {"columns": columns, **declared}, rows, neighbour, at, replaced


def as_source(rows, names, form, path):
    separator, quote = form
    if separator is None:
        frame = pd.DataFrame(rows, columns=names)
        return frame.astype(dict.fromkeys(frame.select_dtypes(float), "float32"))
    lines = [separator.join(f"{quote}{name}{quote}" for name in ["n", *names])]
    for row in rows:
        cells = (f'"{cell}"' if separator in str(cell) else str(cell) for cell in ["a", *row])
        lines.append(separator.join(cells))
    path.write_text("\n".join(lines))
    return path


def rows_read(study, source, by_cell):
    try:
        return list(zip(*plain(study.table_from(source, by_cell=by_cell)).values(), strict=True))
    except SynrdError:
        return None


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_neighbouring_tables_read_their_common_rows_alike(tmp_path, seed):
    rng, compared = random.Random(seed), 0
    for _ in range(200):
        declared, rows, neighbour, at, replaced = random_neighbours(rng)
        study = Study("t", data="t.csv", **declared)
        form = rng.choice([",", ";", "\t", None]), rng.choice(["", '"'])
        tables = []
        for each in (rows, neighbour):
            source = as_source(each, list(study.columns), form, tmp_path / "t.csv")
            tables.append(table := rows_read(study, source, by_cell=True))
            assert table is None or table == rows_read(study, source, by_cell=False), each
        before, after = tables
        if before and after:
            compared += 1
            common = before[:at] + before[at + replaced :]
            assert common == after[:at] + after[at + 1 :], (declared, form, rows, neighbour)
    assert compared > 30


@pytest.mark.parametrize("separator", [",", ";", "\t", None])
@pytest.mark.parametrize(("domains", "styles"), KINDS)
def test_a_cell_has_one_meaning_among_rows_of_any_convention(tmp_path, domains, styles, separator):
    for domain in domains:
        study, meanings = Study("t", data="t.csv", columns={"x": domain}), {}
        for first in dict.fromkeys(cell for style in styles for cell in style):
            for style in [[], *styles]:
                rows = [[cell] for cell in [first, *style, *style]]
                source = as_source(rows, ["x"], (separator, ""), tmp_path / "t.csv")
                if table := rows_read(study, source, by_cell=True):
                    assert meanings.setdefault(first, table[0]) == table[0], (domain, rows)
        assert meanings
