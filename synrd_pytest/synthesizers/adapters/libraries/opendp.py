"""OpenDP's contingency tables, with every key declared."""

import math
from fractions import Fraction
from functools import partial

import pandas as pd

from synrd_pytest.synthesizers.adapters.libraries.adapter import UNSEEDED, Adapter, SampleRows, Task


def _fit(algorithm: str, task: Task) -> SampleRows:
    import opendp.prelude as dp
    import polars as pl

    dp.enable_features("contrib")
    options = dict(task.options)
    sampling = {"method": options.pop("method")} if "method" in options else {}
    method, rho = getattr(dp.mbi, algorithm)(**options), task.rho
    if algorithm == "MST" and rho is not None:
        oneway_split = 0.5 if method.oneway_split is None else method.oneway_split
        rho = spendable_rho(rho, len(task.sizes) - 1, oneway_split, method.measure_split)
    context = dp.Context.compositor(
        data=pl.LazyFrame({name: codes.to_numpy() for name, codes in task.frame().items()}),
        privacy_unit=dp.unit_of(contributions=1),
        # With every key declared, it refuses a δ.
        privacy_loss=dp.loss_of(rho=rho),
        split_evenly_over=1,
    )
    keys = {name: list(range(size)) for name, size in task.sizes.items()}
    query = context.query().select(*keys)
    table = query.contingency_table(keys=keys, algorithm=method).release()

    def sample(rows: int) -> pd.DataFrame:
        made = table.synthesize(rows, **sampling)
        return pd.DataFrame({name: made[name].to_numpy() for name in keys})

    return sample


def spendable_rho(rho: float, edges: int, oneway_split: float, measure_split: float) -> float:
    """A budget within a millionth of `rho`, and not above it, that OpenDP's MST does not refuse.

    Version 0.16.0 divides its budget for selection among the edges, adds the parts up rounding
    upwards, and often finds the sum too large by its last bit. This repeats that arithmetic.
    """
    for step in range(10_000 if edges else 0):
        tried = rho * (1 - step * 1e-10)
        for_pairs = _below(_below(tried - tried * oneway_split))
        for_selection = _below(_below(for_pairs - for_pairs * measure_split))
        part, total = _below(for_selection / edges), 0.0
        for _ in range(edges):
            exact, total = Fraction(total) + Fraction(part), total + part
            if total < exact:
                total = math.nextafter(total, math.inf)
        if total <= for_selection:
            return tried
    return rho


def _below(value: float) -> float:
    return math.nextafter(value, -math.inf)


def _adapter(algorithm: str, *caveats: str, **options: object) -> Adapter:
    return Adapter(
        "opendp[mbi]",
        ("opendp.prelude", "polars", "mbi"),
        partial(_fit, algorithm),
        "(ε, δ)-DP through zCDP, as OpenDP claims. This code is among its unvetted contributions.",
        (
            *caveats,
            "It adds a null key to every column. Rows that hold one are always dropped, and are "
            "counted as outside the domain.",
            UNSEEDED,
        ),
        neighbours="add-remove",
        options={"method": "round", "measure_split": 0.9, "oneway_split": 0.5, **options},
        empty_cells="drop",
        needs_rho=True,
        uses_mbi=True,
        companions=("pandas",),
    )


ADAPTERS = {
    "opendp-mst": _adapter(
        "MST",
        "It scores a pair of columns by the worst level of one of them, where the paper sums over "
        "all levels, and so can choose another tree. This changes findings, but not privacy.",
    ),
    "opendp-aim": _adapter("AIM", queries=3, max_size=80.0, rounds=1),
}
