"""Parquet files, read by Arrow."""

from collections.abc import Collection, Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa

from synrd_pytest.files.cells import cells_of, floats_as_shown, plain_cell
from synrd_pytest.files.sheet import Sheet, StoredColumn


def open_parquet(path: Path, wanted: Collection[str]) -> Sheet:
    """The table in a Parquet file."""
    from pyarrow import parquet

    names = parquet.read_schema(path).names

    def load(positions: Sequence[int]) -> list[StoredColumn]:
        with parquet.ParquetFile(path) as file:
            table = file.read([names[at] for at in positions])
        return [column_of_arrow(table[names[at]]) for at in positions]

    return Sheet(str(path), names, load)


def column_of_arrow(cells: pa.ChunkedArray) -> StoredColumn:
    """An Arrow column, with the levels that it lists if they have an order."""
    if not pa.types.is_dictionary(cells.type):
        return StoredColumn(_cells_of_arrow(cells))
    column = _cells_of_arrow(cells.cast(cells.type.value_type))
    if not cells.type.ordered or not cells.num_chunks:
        return StoredColumn(column)
    levels = cells.unify_dictionaries().chunk(0).dictionary.to_pylist()
    return StoredColumn(column, levels=[plain_cell(level) for level in levels])


def _cells_of_arrow(cells: pa.ChunkedArray) -> pd.Series:
    if pa.types.is_float32(cells.type) or pa.types.is_decimal(cells.type):
        return floats_as_shown(cells)
    if pa.types.is_nested(cells.type):
        return pd.Series([plain_cell(cell) for cell in cells.to_pylist()], dtype=object)
    if pa.types.is_temporal(cells.type):
        return cells_of(cells.to_pandas())
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        numbers = cells.to_pandas()
        if pa.types.is_integer(cells.type) and cells.null_count and numbers.abs().max() >= 2**53:
            # With gaps, pandas holds integers as floats, which merge long codes.
            return pd.Series(cells.to_pylist(), dtype=object)
        return numbers
    return pd.Series(pd.arrays.ArrowExtensionArray(cells.cast(pa.string())))
