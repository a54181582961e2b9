"""Size limits, checked before memory is taken. `docs/reference/options.md` lists them."""

from synrd_pytest.errors import SynrdError

MAX_ROWS = 20_000_000
MAX_COLUMNS = 1_000
MAX_LEVELS = 5_000
MAX_VALUES_PER_FIT = 2_000_000_000
MAX_ROWS_PER_CELL = 10_000_000_000


def check_levels(levels: int, remedy: str) -> None:
    """Refuse a column so fine that a table of two such columns would fill the memory."""
    if levels > MAX_LEVELS:
        raise SynrdError(f"a column has {levels:,} levels; the limit is {MAX_LEVELS:,}. {remedy}")


def check_columns(columns: int) -> None:
    """Refuse a table whose pairs of columns are too many to score."""
    if columns > MAX_COLUMNS:
        raise SynrdError(
            f"{columns:,} columns are declared; the limit is {MAX_COLUMNS:,}. "
            "Keep only those that the findings use in columns="
        )


def check_draws(rows: int, columns: int, *, fits: int, bootstraps: int) -> None:
    """Refuse a run whose synthetic rows would not fit in memory, or never finish."""
    if rows > MAX_ROWS:
        raise SynrdError(
            f"the table has {rows:,} rows; the limit is {MAX_ROWS:,}. Give a sample as data="
        )
    if (values := bootstraps * rows * columns) > MAX_VALUES_PER_FIT:
        raise SynrdError(
            f"{bootstraps:,} tables of {rows:,} rows and {columns:,} columns are {values:,} values "
            f"per fit; the limit is {MAX_VALUES_PER_FIT:,}. Lower --synrd-bootstraps"
        )
    if (drawn := fits * bootstraps * rows) > MAX_ROWS_PER_CELL:
        raise SynrdError(
            f"{fits:,} fits of {bootstraps:,} tables of {rows:,} rows are {drawn:,} rows; "
            f"the limit is {MAX_ROWS_PER_CELL:,}. Lower --synrd-fits or --synrd-bootstraps"
        )
