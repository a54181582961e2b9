"""The declared columns of a table, and whole tables checked and encoded against them."""

import datetime
import hashlib
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from synrd_pytest.domains import Array, Domain, OutsideDomain
from synrd_pytest.domains.limits import check_columns
from synrd_pytest.errors import SynrdError


class Schema(Mapping[str, Domain]):
    """Column names and their public domains, in the order in which tables hold them."""

    def __init__(self, columns: Mapping[str, Domain]) -> None:
        if not isinstance(columns, Mapping) or not columns:
            raise SynrdError("columns= takes a dict from each column's name to its domain")
        check_columns(len(columns))
        for name, domain in columns.items():
            if not isinstance(name, str) or not isinstance(domain, Domain):
                raise SynrdError(
                    f"column {name!r} needs a text name and a Categorical, Integer, Continuous "
                    f"or Date domain, not {domain!r}"
                )
        self._columns = dict(columns)

    def __getitem__(self, name: str) -> Domain:
        return self._columns[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    @property
    def sizes(self) -> tuple[int, ...]:
        """The number of codes in each column."""
        return tuple(domain.size for domain in self.values())

    def describe(self) -> dict[str, dict[str, Any]]:
        """Each column's domain in JSON types."""
        return {name: domain.describe() for name, domain in self.items()}

    def rounding(self) -> "Schema":
        """The schema for rows from code that knows no steps: they are rounded, not refused."""
        return Schema({name: domain.rounding() for name, domain in self.items()})

    @property
    def has_open_bins(self) -> bool:
        """Whether the bins of any column are left to the methods."""
        return any(domain.has_open_bins for domain in self.values())

    def on_grid(self) -> "Schema":
        """The schema in which each column with open bins has the cells of its public grid."""
        return Schema({name: domain.on_grid() for name, domain in self.items()})

    def conform(
        self, frame: pd.DataFrame, source: str, row: Callable[[int], int] = lambda at: at + 1
    ) -> pd.DataFrame:
        """The declared columns of `frame`, checked, in declared order and with their dtypes.

        Errors name `source`, and the number that `row` gives to a 0-based position.
        """
        return self.unpack(self.pack(frame, source, row))

    def pack(
        self, frame: pd.DataFrame, source: str, row: Callable[[int], int] = lambda at: at + 1
    ) -> list[Array]:
        """Check `frame` as `conform` does, and hold each column in a plain numeric array."""
        self._check_names(frame, source)
        packed = []
        for name, domain in self.items():
            try:
                packed.append(domain.pack(frame[name]))
            except OutsideDomain as fault:
                where = f"{source}: column {name!r}, row {row(fault.position)}"
                raise SynrdError(f"{where}: {_explain(fault, domain)}") from None
        return packed

    def unpack(self, columns: Sequence[Array]) -> pd.DataFrame:
        """The table that `pack` was given."""
        pairs = zip(self.items(), columns, strict=True)
        return pd.DataFrame({name: dom.unpack(each) for (name, dom), each in pairs}, copy=False)

    def encode(self, table: pd.DataFrame) -> Array:
        """The rows × columns array of codes of a conformed table, in Fortran order."""
        codes = np.empty((len(table), len(self)), np.min_scalar_type(max(self.sizes)), order="F")
        for position, (name, domain) in enumerate(self.items()):
            codes[:, position] = domain.encode(table[name])
        return codes

    def encode_packed(self, columns: Sequence[Array]) -> list[Array]:
        """The codes of each column in the result of `pack`."""
        return [
            domain.encode_packed(each) for domain, each in zip(self.values(), columns, strict=True)
        ]

    def decode(self, columns: Sequence[Array], rng: np.random.Generator) -> pd.DataFrame:
        """A table from one array of codes for each column (`codes.T`)."""
        pairs = zip(self.items(), columns, strict=True)
        values = {name: domain.decode(codes, rng) for (name, domain), codes in pairs}
        return pd.DataFrame(values, copy=False)

    def digest(self, table: pd.DataFrame) -> str:
        """A hash of the domains and of a conformed table's content."""
        digest = hashlib.sha256(json.dumps(self.describe()).encode())
        for column in self.pack(table, "the table"):
            # Adding 0.0 and renaming NaN give one spelling to each value.
            digest.update(np.nan_to_num(column + 0.0, nan=np.inf).astype("<f8").tobytes())
        return digest.hexdigest()

    def _check_names(self, frame: pd.DataFrame, source: str) -> None:
        if not isinstance(frame, pd.DataFrame):
            raise SynrdError(f"{source}: expected a DataFrame, got {type(frame).__name__}")
        names = list(frame.columns)
        if absent := [name for name in self if name not in names]:
            raise SynrdError(f"{source}: no column {some(absent)}; its columns are {some(names)}")
        if repeated := [name for name in self if names.count(name) > 1]:
            raise SynrdError(f"{source}: more than one column is called {some(repeated)}")


def _explain(fault: OutsideDomain, domain: Domain) -> str:
    others = f" ({fault.count:,} rows are outside it)" if fault.count > 1 else ""
    if pd.isna(fault.value) is True:
        return f"a value is missing, but {domain!r} does not say missing=True{others}"
    # A column of whole numbers is often held as floats, but its file says 12 and not 12.0.
    value = repr(fault.value).removesuffix(".0")
    if isinstance(fault.value, datetime.date):
        value = str(fault.value).removesuffix(" 00:00:00")
    cause = f"{value} is outside the domain {domain!r}{others}"
    return f"{cause}; {hint}" if (hint := domain.hint(fault.value)) else cause


def some(names: Sequence[Any], most: int = 12) -> str:
    """The first few names, quoted, for a message."""
    shown = ", ".join(map(repr, names[:most])) or "none"
    return f"{shown}, ..." if len(names) > most else shown
