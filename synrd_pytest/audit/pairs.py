"""Further pairs of neighbouring tables, each made to show one kind of bug, and their scores."""

import itertools
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from synrd_pytest.audit.records import CountedRows
from synrd_pytest.audit.tables import InventedTable
from synrd_pytest.domains import Array, Categorical, Continuous, Integer
from synrd_pytest.domains.schema import Schema

InventedRow = Sequence[Any]


@dataclass(frozen=True)
class TablePair:
    """Tables of the same `rows`, of which one also has the `canary`, or has it in place of `usual`.

    `scores` sums up an output's packed columns. A violation points to the `likely_bug`.
    """

    schema: Schema
    rows: Sequence[InventedRow]
    usual: InventedRow
    canary: InventedRow
    scores: Callable[[Sequence[Array]], dict[str, Any]]
    likely_bug: str
    is_about_order: bool = False

    def table(self, *, has_canary: bool, is_added: bool) -> InventedTable:
        extra = [self.canary] if has_canary else [] if is_added else [self.usual]
        if self.is_about_order:
            rows = [[*row, 1] for row in (*extra, *self.rows)]
            return InventedTable(self.schema, [], rows, output_rows=len(self.rows))
        return InventedTable(self.schema, _counted(self.rows), _counted(extra))


def _counted(rows: Sequence[InventedRow]) -> CountedRows:
    return [[*row, count] for row, count in Counter(map(tuple, rows)).items()]


def _shuffled(columns: Sequence[Sequence[Any]]) -> list[InventedRow]:
    """The rows of columns that are each in an order of their own, which is always the same."""
    # The older generator's stream is frozen, so the tables are the same under any NumPy.
    rng = np.random.RandomState(0)
    mixed = ([column[at] for at in rng.permutation(len(column))] for column in columns)
    return list(zip(*mixed, strict=True))


def _wide() -> TablePair:
    """In each column, the canary takes a rare level past another of the usual thresholds."""
    sizes = [1, 2, 3, 4, 5, 6, 9, 10, 14, 19, 20, 24, 29, 49]
    names = [f"rare{size}" for size in sizes]

    def scores(columns: Sequence[Array]) -> dict[str, Any]:
        shares = np.mean(columns, axis=1)
        own = {f"the share of the rare level of {n}": s for n, s in zip(names, shares, strict=True)}
        return own | {"the share of all rare levels": shares.mean()}

    return TablePair(
        Schema(dict.fromkeys(names, Categorical(["no", "yes"]))),
        _shuffled([["yes"] * size + ["no"] * (200 - size) for size in sizes]),
        usual=["no"] * len(sizes),
        canary=["yes"] * len(sizes),
        scores=scores,
        likely_bug="small levels are treated by their exact counts, or a wide table gets too "
        "little noise",
    )


def _percentiles() -> TablePair:
    """Each column has low and high values, and the canary tips a percentile across the gap."""

    def column(high: int, missing: int = 0) -> list[float | None]:
        lows, highs = np.linspace(50, 150, 200 - high - missing), np.linspace(850, 950, high)
        return [*lows.round(2).tolist(), *highs.round(2).tolist(), *[None] * missing]

    columns = {"p99": column(2), "p95": column(10), "p90": column(20), "p01": column(198)}
    domains = dict.fromkeys(columns, Continuous(0, 1000, bins=4))
    columns["median"], domains["median"] = column(70, 60), Continuous(0, 1000, bins=4, missing=True)

    def scores(output: Sequence[Array]) -> dict[str, Any]:
        found = {"the share of the second level of mode": np.mean(output[-1] == 1)}
        for name, values in zip(columns, output, strict=False):
            known = np.nan_to_num(values, nan=500)
            for what, summary in (("mean", np.mean), ("lowest", np.min), ("highest", np.max)):
                found[f"the {what} of {name}"] = summary(known)
            # Noise on counts leaves the spread within a bin alone, unless the rows set its edges.
            for low in (0, 750):
                inside = known[(known >= low) & (known < low + 250)]
                found[f"the mean of {name} from {low} to {low + 250}"] = np.append(
                    inside, low
                ).mean()
        return found

    return TablePair(
        Schema(domains | {"mode": Categorical(["a", "b"], missing=True)}),
        10 * _shuffled([*columns.values(), ["a", "b"] * 70 + [None] * 60]),
        usual=[100.0, 100.0, 100.0, 900.0, 100.0, "a"],
        canary=[900.0, 900.0, 900.0, 100.0, 900.0, "b"],
        scores=scores,
        likely_bug="exact percentiles, means or modes are used to clip, bin or fill in values",
    )


def _ties() -> TablePair:
    """In each triple of columns all pairs are equally related, until the canary favours one."""
    names = [f"{triple}{place}" for triple in ("a", "b", "c") for place in (1, 2, 3)]
    counts = {(0, 0, 0): 1_100, (1, 0, 0): 300, (0, 1, 0): 300, (0, 0, 1): 300}
    triples: list[InventedRow] = [row for row, count in counts.items() for _ in range(count)]
    triples += [tuple(1 - value for value in row) for row in triples]
    places = [pair for at in (0, 3, 6) for pair in itertools.combinations(range(at, at + 3), 2)]

    def scores(columns: Sequence[Array]) -> dict[str, Any]:
        return {
            f"the agreement of {names[a]} with {names[b]}": np.mean(columns[a] == columns[b])
            for a, b in places
        }

    return TablePair(
        Schema(dict.fromkeys(names, Categorical([0, 1]))),
        [(*a, *b, *c) for a, b, c in _shuffled([triples] * 3)],
        usual=[0] * 9,
        canary=[1, 0, 0, 0, 1, 0, 0, 0, 1],
        scores=scores,
        likely_bug="a selection has too little noise, or none",
    )


def _large() -> TablePair:
    """Most levels and bins are empty, and the canary is alone in one of each."""

    def scores(columns: Sequence[Array]) -> dict[str, Any]:
        is_at_place, is_high = columns[0] == 150, columns[1] >= 50_000
        return {
            "the share of the canary's place": is_at_place.mean(),
            "the share of incomes as high as the canary's": is_high.mean(),
            "the share of rows with both": (is_at_place & is_high).mean(),
        }

    places = [f"place {number:03}" for number in range(300)]
    return TablePair(
        Schema({"place": Categorical(places), "income": Integer(0, 99_999, bins=20)}),
        _shuffled([places[:20] * 10, list(range(1_000, 41_000, 200))]),
        usual=[places[0], 1_000],
        canary=[places[150], 77_777],
        scores=scores,
        likely_bug="a large domain is cut down to the levels or combinations that have rows",
    )


def _order() -> TablePair:
    """The canary comes first. If it is added, it moves every other row by one place."""
    rows = _shuffled([["a", "b"] * 50, [20 + number / 2 for number in range(100)]])
    is_second, amounts = np.array([row[0] == "b" for row in rows]), np.array([r[1] for r in rows])

    def scores(columns: Sequence[Array]) -> dict[str, Any]:
        # Rows that were dropped for lying outside the domain make an output shorter.
        kind, amount = (np.resize(each, len(rows)) for each in columns)
        return {
            "the level of the first row": kind[0],
            "the amount of the first row": amount[0],
            "the share of rows with the real level of their place": np.mean(kind == is_second),
            "the likeness of amounts to the real ones of their places": np.cov(amount, amounts)[
                0, 1
            ],
        }

    return TablePair(
        Schema({"kind": Categorical(["a", "b"]), "size": Continuous(0, 100, bins=5)}),
        rows,
        usual=["a", 1.5],
        canary=["b", 98.5],
        scores=scores,
        likely_bug="the output follows the order of the real rows",
        is_about_order=True,
    )


PAIRS = {
    "wide": _wide(),
    "percentiles": _percentiles(),
    "ties": _ties(),
    "large domains": _large(),
    "order": _order(),
}
BY_COLUMNS = {tuple(pair.schema): pair for pair in PAIRS.values()}
