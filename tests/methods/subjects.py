"""The methods under test, the controls that show the tests can fail, and how to run them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pytest

from synrd_pytest import Continuous, Integer, Unit
from synrd_pytest.domains.schema import Schema
from synrd_pytest.study.wide import WideLayout
from synrd_pytest.synthesizers import registry
from synrd_pytest.synthesizers.protocol import Job

ADD_OR_REMOVE, REPLACE = "adding or removing one row", "replacing one row"
DELTA = 1e-9


@dataclass(frozen=True)
class Subject:
    """`run(codes, sizes, epsilon, seed, rows)` gives synthetic codes."""

    run: Callable
    relation: str
    delta: float = DELTA

    def neighbour(self, codes, row):
        """The table with `row` added, or put in place of the first."""
        return np.vstack([codes[1:] if self.relation == REPLACE else codes, row])


def as_levels(codes, sizes):
    """A schema for rows of codes, the packed values that they stand for, and no layout."""
    return Schema({f"c{at}": Integer(0, size - 1) for at, size in enumerate(sizes)}), codes.T, None


def as_amounts(codes, sizes):
    """Four columns of three codes, as households of two with wide ranges."""
    columns = {
        "rent": Continuous(0, 5_000),
        "assets": Integer(0, 10**6, bins=[0, 100, 200, 300, 10**6]),
        "pay": Integer(-500, 10**6),
    }
    layout = WideLayout(Unit("home", max_rows=2, fixed=["rent", "assets"]), Schema(columns))
    rent, assets, first, second = np.take([1_000.0, 0, 4_321], codes.T)
    return layout.columns, [rent, assets, np.full(len(codes), 2), first, second], layout


def with_open_bins(subject):
    """The method on a table for which it must choose bins."""
    return replace(subject, run=partial(subject.run, declare=as_amounts))


def built_in(name, relation, delta=DELTA, **options):
    """A method as the plugin runs it. The options only cut the work that follows the noise."""

    def run(codes, sizes, epsilon, seed, rows, declare=as_levels):
        schema, values, layout = declare(codes, sizes)
        names = tuple(schema)
        job = Job(
            study="privacy",
            table=schema.unpack(values),
            schema=schema,
            epsilon=epsilon,
            delta=DELTA,
            fit=0,
            seed=seed,
            bootstraps=1,
            table_rows=rows,
            workload=(names[:2], names[:2], names[-3:]),
            layout=layout,
        )
        synthesizer = registry.resolve(name, {key: str(value) for key, value in options.items()})
        return np.column_stack(synthesizer.draw(job).arrays)

    return Subject(run, relation, delta)


METHODS = {
    "independent": built_in("independent", ADD_OR_REMOVE),
    "mst": built_in("mst", ADD_OR_REMOVE, steps=20),
    "aim": built_in("aim", ADD_OR_REMOVE, steps=5, final_steps=20),
    "moments": built_in("moments", ADD_OR_REMOVE, population=200),
    "aim-findings": built_in("aim-findings", ADD_OR_REMOVE, population=200),
    "privmrf": built_in("privmrf", ADD_OR_REMOVE, steps=5, final_steps=20),
    "privbayes": built_in("privbayes", REPLACE, delta=0),
}
# These two take a tenth of a second to fit even a tiny table.
SLOW_TO_FIT = ("moments", "aim-findings")
NAMES = [
    pytest.param(name, marks=pytest.mark.slow if name in SLOW_TO_FIT else ()) for name in METHODS
]


def rows_from(counts, rows, rng):
    """Independent rows from a noisy table over all the columns."""
    weights = np.maximum(counts, 0).ravel() + 1e-9
    drawn = rng.choice(weights.size, rows, p=weights / weights.sum())
    return np.column_stack(np.unravel_index(drawn, counts.shape))
