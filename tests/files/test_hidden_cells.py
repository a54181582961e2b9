"""A filter that was left on in a spreadsheet loses no rows."""

import openpyxl

from synrd_pytest import Integer
from synrd_pytest.domains.schema import Schema
from synrd_pytest.files import read_table


def test_hidden_and_filtered_rows_and_hidden_columns_are_read(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.active
    rows = [[n % 2, n] for n in range(7)]
    for row in [["group", "x"], *rows]:
        sheet.append(row)
    sheet.auto_filter.ref = "A1:B8"
    sheet.auto_filter.add_filter_column(0, ["1"])
    for number in (2, 4, 6, 8):
        sheet.row_dimensions[number].hidden = True
    sheet.column_dimensions["B"].hidden = True
    book.save(tmp_path / "t.xlsx")
    schema = Schema({"group": Integer(0, 1), "x": Integer(0, 9)})
    assert read_table(tmp_path / "t.xlsx", schema).to_numpy().tolist() == rows
