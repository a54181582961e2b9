"""A pytest plugin that changes the built-in methods in the way that the variable FAULT names.

Each change is a function of a job and of the sound method, which makes a draw from a job.
"""

import os
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from synrd_pytest.domains.schema import Schema
from synrd_pytest.synthesizers.adapters import rows
from synrd_pytest.synthesizers.builtin import BuiltIn


class Fault(NamedTuple):
    """A change, with the study that it is planted in and the column that the gate must name."""

    change: object
    study: str | None = None
    column: str | None = None


def less_budget(job, draw):
    return draw(replace(job, epsilon=0.75 * job.epsilon))


def in_encoding(study, column, recode):
    """A fault in the codes that the method is given."""

    def change(job, draw):
        domain = job.schema[column]
        codes = recode(domain, domain.encode(job.table[column]).astype(int))
        values = domain.decode(codes, np.random.default_rng(0))
        return draw(replace(job, table=job.table.assign(**{column: values})))

    return Fault(change, study, column)


def spikes_into_bins(domain, codes):
    bins = len(domain.edges) - 1
    holders = np.searchsorted(domain.edges[1:-1], domain.spikes, side="right")
    return np.array([*range(bins), *holders, *range(bins + len(holders), domain.size)])[codes]


def missing_as_first_level(domain, codes):
    return np.where(codes == domain.size - 1, 0, codes)


def bins_off_by_one(domain, codes):
    return np.where((codes > 0) & (codes < len(domain.edges) - 1), codes - 1, codes)


def in_output(study, column, spoil):
    """A fault in the rows, which then take the path of any other synthesizer's DataFrame."""

    def change(job, draw):
        rng = np.random.default_rng([job.seed, 9])
        table = spoil(job.schema.decode(draw(job).arrays, rng), column, job.schema, rng)
        return rows.check(table, job, "sample()").to_draw(job, 0.0, 0.0)

    return Fault(change, study, column)


def minority_shuffled(table, column, schema, rng):
    inside = table[column] == table[column].value_counts().idxmin()
    for name in table:
        table.loc[inside, name] = rng.permutation(table.loc[inside, name])
    return table


def middles_of_bins(table, column, schema, rng):
    domain = schema[column]
    return table.assign(**{column: np.take(domain.scale()[0], domain.encode(table[column]))})


def lower_halves_of_bins(table, column, schema, rng):
    domain = schema[column]
    lowest = domain.ends(domain.encode(table[column]), np.zeros(len(table), bool))
    return table.assign(**{column: (table[column] + lowest) / 2})


def sorted_rows(table, column, schema, rng):
    return table.sort_values(column, kind="stable")


def sorted_batches(table, column, schema, rng):
    return table.iloc[np.lexsort([table[column], np.arange(len(table)) // 100])]


def one_batch_repeated(table, column, schema, rng):
    return table.iloc[np.arange(len(table)) % 2000]


def another_stream(job, draw):
    as_table = in_output(None, None, lambda table, *_: table).change
    return as_table(replace(job, seed=job.seed ^ 0x5EED), draw)


def columns_reversed(job, draw):
    names = list(job.schema)[::-1]
    schema = Schema({name: job.schema[name] for name in names})
    drawn = draw(replace(job, schema=schema, table=job.table[names]))
    return replace(drawn, arrays=drawn.arrays[::-1])


FAULTS = {
    "three quarters of ε": Fault(less_budget),
    "spikes not encoded": in_encoding("meyer1995workers", "totmed", spikes_into_bins),
    "missing values written as a level": in_encoding(
        "meyer1995workers", "married", missing_as_first_level
    ),
    "bins off by one": in_encoding("hernan2020causal", "wt71", bins_off_by_one),
    "a minority's associations erased": in_output(
        "broockman2013black", "leg_black", minority_shuffled
    ),
    "values at the middles of their bins": in_output("hernan2020causal", "wt71", middles_of_bins),
    "values in the lower halves of their bins": in_output(
        "hernan2020causal", "wt71", lower_halves_of_bins
    ),
    "sorted rows": in_output("wooldridge2002econometric", "inlf", sorted_rows),
    "each batch of 100 rows sorted": in_output("wooldridge2002econometric", "age", sorted_batches),
    "one batch of 2,000 rows repeated": in_output("hernan2020causal", None, one_batch_repeated),
}
HARMLESS = {
    "another random stream, as a DataFrame": Fault(another_stream),
    "columns in reverse order": Fault(columns_reversed),
}
SOUND_DRAW = BuiltIn.draw


def changed_draw(self, job):
    return (FAULTS | HARMLESS)[os.environ["FAULT"]].change(job, partial(SOUND_DRAW, self))


def pytest_load_initial_conftests():
    BuiltIn.draw = changed_draw
