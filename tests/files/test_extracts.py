"""IPUMS extracts, and the tables with spaces that R writes."""

import pytest

from synrd_pytest import Categorical, Continuous, Integer
from synrd_pytest.domains.schema import Schema
from synrd_pytest.errors import SynrdError
from synrd_pytest.files import read_table
from synrd_pytest.files.conventions import Conventions
from synrd_pytest.files.formats import read_dictionary
from tests.files.extract import ddi, save_extract

ROWS = [
    "2011" "00007" "20100302841801" "0012345" "1" "01" "20100302841811" "01" "46" "-00150",
    "2011" "00007" "20100302841801" "0012345" "1" "02" "20100302841812" "03" "07" "999999",
    "2011" "00009" "20100302841802" "0000100" "2" "01" "20100302841821" "01" "80" "      ",
]  # fmt: skip
COLUMNS = Schema(
    {"HWT": Continuous(0, 999), "age": Integer(0, 99), "PAY": Continuous(-9, 99, missing=[9999.99])}
)


def released(path, columns=COLUMNS, **keywords):
    table = read_table(path, columns, conventions=Conventions(by_cell=True), **keywords)
    return table.astype(object).where(table.notna(), None).to_numpy().tolist()


@pytest.mark.parametrize("name", ["cps.dat", "cps.dat.gz", "cps.DAT"])
@pytest.mark.parametrize("end", ["", "\r", "  \n"])
def test_an_extract_is_read_with_its_implied_decimals(tmp_path, name, end):
    path = save_extract(tmp_path / name, [row + end for row in ROWS])
    assert released(path, keep=["CPSIDP"]) == [
        [20100302841811, 123.45, 46, -1.5],
        [20100302841812, 123.45, 7, None],
        [20100302841821, 1, 80, None],
    ]
    assert read_dictionary(path, ["HWT"])["HWT"].label == "Household weight"


@pytest.mark.parametrize(
    ("rows", "codebook", "cause"),
    [
        (ROWS, ddi(structure="hierarchical"), "hierarchical.*rectangular"),
        ([ROWS[0], "", ROWS[1][:-2]], None, "row 3 has 55 characters, but cps.xml describes 57"),
        ([ROWS[0] + "12"], None, "another extract"),
        ([ROWS[0], ROWS[1].replace("0012345", "00123x5")], None, "'HWT', row 2"),
        (ROWS, f'<!DOCTYPE a [<!ENTITY b "c">]>{ddi()}', "DOCTYPE"),
    ],
    ids=["hierarchical", "short", "long", "letter", "entity"],
)
def test_an_extract_that_cannot_be_read_says_why(tmp_path, rows, codebook, cause):
    with pytest.raises(SynrdError, match=cause):
        released(save_extract(tmp_path / "cps.dat", rows, codebook))


def test_an_extract_without_its_ddi_names_the_missing_file(tmp_path):
    path = save_extract(tmp_path / "cps.dat.gz", ROWS)
    (tmp_path / "cps.xml").unlink()
    with pytest.raises(SynrdError, match=r"beside it as cps\.xml"):
        released(path)


def test_a_dat_file_with_a_header_is_still_text(tmp_path):
    (tmp_path / "t.dat").write_text("age;sex\n30;f\n")
    (tmp_path / "t.xml").write_text("<notes/>")
    assert released(tmp_path / "t.dat", Schema({"age": Integer(0, 99)})) == [[30]]


@pytest.mark.parametrize(
    "text",
    [
        '"home town" "pay"\n"Los Angeles" 1.5\nNA NA\n"NA" 2\n',
        '"home town" "pay"\r\n"1" "Los Angeles" 1,5\r\n"2" NA NA\r\n"3" "NA" 2\r\n',
        'Pay in 2012\n\n"home town" "pay" \n"Los Angeles" 1.5 \nNA NA \n"NA" 2 \n',
        '"home town" "x" "pay"\n"Los Angeles"  1.5\nNA "u" \n"NA"  2\n',
    ],
)
def test_spaces_separate_cells_where_the_names_are_in_quotes(tmp_path, text):
    (tmp_path / "t.txt").write_bytes(text.encode())
    towns = Categorical(["Los Angeles", "NA"], missing=True)
    columns = Schema({"home town": towns, "pay": Continuous(0, 9, missing=True)})
    assert released(tmp_path / "t.txt", columns) == [["Los Angeles", 1.5], [None, None], ["NA", 2]]
