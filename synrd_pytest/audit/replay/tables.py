"""The invented tables of the replay test, each with the rows by which its neighbours differ."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from synrd_pytest.audit.pairs import PAIRS, InventedRow
from synrd_pytest.domains import Categorical, Continuous, Domain, Integer
from synrd_pytest.domains.schema import Schema

# The rows of each column's last level. With one more, it passes a usual threshold.
_RARE_ROWS = (0, 4, 1, 9, 2, 19, 0, 5)
# How often a column departs from the hidden class that relates the columns.
_DEPARTURES = (0.01, 0.01, 0.2, 0.5)
FIRST_ROW = "a row before all others"


@dataclass(frozen=True)
class Scene:
    """A table, and the `canaries` that its neighbours have in addition or in place of `usual`."""

    name: str
    schema: Schema
    rows: Sequence[InventedRow]
    usual: InventedRow
    canaries: Mapping[str, InventedRow]
    output_rows: int = 4_000

    def table(self, *, is_added: bool) -> pd.DataFrame:
        return self._frame([*self.rows] if is_added else [*self.rows, self.usual])

    def neighbours(self, *, is_added: bool) -> Iterator[tuple[str, pd.DataFrame]]:
        for name, canary in self.canaries.items():
            if name != FIRST_ROW:
                yield name, self._frame([*self.rows, canary])
            else:
                rest = self.rows if is_added else [*self.rows[1:], self.usual]
                yield name, self._frame([canary, *rest])

    def _frame(self, rows: Sequence[InventedRow]) -> pd.DataFrame:
        frame = pd.DataFrame(list(rows), columns=list(self.schema))
        return self.schema.conform(frame, "the audit's table")


def scene_of_pair(name: str) -> Scene:
    """One of the pairs that the audit of outputs uses too."""
    pair = PAIRS[name]
    return Scene(name, pair.schema, pair.rows, pair.usual, {"the canary": pair.canary})


def invented(name: str, domains: Sequence[Domain], count: int, output_rows: int = 4_000) -> Scene:
    """Rows of two hidden classes, which keep clear of each domain's ends."""
    rng = np.random.default_rng(0)
    is_upper = rng.random(count) < 0.4
    columns = []
    for at, domain in enumerate(domains):
        side = is_upper ^ (rng.random(count) < _DEPARTURES[at % len(_DEPARTURES)])
        places = 0.15 + 0.35 * side + 0.3 * rng.random(count)
        if isinstance(domain, Categorical):
            places[rng.choice(count, _RARE_ROWS[at // 2 % len(_RARE_ROWS)], replace=False)] = 1
        # Some columns that may be missing never are.
        is_missing = rng.random(count) < 0.1 * bool(domain.missing and at % 3)
        pairs = zip(places, is_missing, strict=True)
        columns.append([None if gone else _value(domain, place) for place, gone in pairs])

    def row(*places: float) -> list[Any]:
        return [_value(each, places[at % len(places)]) for at, each in enumerate(domains)]

    canaries = {
        "a row of rare levels and high values": row(1),
        "a row of missing or low values": [None if d.missing else _value(d, 0) for d in domains],
        "a row that mixes high and low values": row(0.7, 0.3),
        FIRST_ROW: row(0.75),
        "an ordinary row": row(0.7),
    }
    schema = Schema({f"column{at + 1}": domain for at, domain in enumerate(domains)})
    return Scene(name, schema, list(zip(*columns, strict=True)), row(0.1), canaries, output_rows)


def _value(domain: Any, place: float) -> Any:
    """The value at a place from 0 to 1. Only the place 1 gives the last of three or more levels."""
    if isinstance(domain, Categorical):
        last = len(domain.values) - 1
        return domain.values[min(int(place * last), last)]
    value = domain.low + (0.001 + 0.998 * place) * (domain.high - domain.low)
    return round(value) if isinstance(domain, Integer) else float(value)


def mixed_domains(count: int) -> list[Domain]:
    """So many domains, of which every other one is categorical."""
    kinds = [
        Categorical(["a", "b", "c"]),
        Continuous(-50, 100, bins=5, missing=True),
        Categorical([1, 2, 3, 4, 5], missing=True),
        Integer(18, 90, bins=4),
        Categorical(["low", "middle", "high"]),
        Continuous(1_000, 2_000, bins=6, spikes=[1_001]),
    ]
    return [kinds[at % len(kinds)] for at in range(count)]


def large_domains() -> list[Domain]:
    places = [f"place {number:03}" for number in range(150)]
    return [Categorical(places), Integer(0, 99_999, bins=40), Categorical(["a", "b", "c"])]


def open_domains() -> list[Domain]:
    """Wide ranges with no bins, in which a method may look for its own."""
    return [Categorical(["a", "b", "c"]), Integer(0, 99_999), Continuous(-50, 100, missing=True)]
