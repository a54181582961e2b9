"""Domains, schemas and limits: round trips, and what a mistake is told."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synrd_pytest import Categorical, Continuous, Date, Integer, SynrdError
from synrd_pytest.domains import limits
from synrd_pytest.domains.schema import Schema
from tests.domains.strategies import domains, plain, tables


@given(tables())
def test_unpack_gives_back_what_was_packed(case):
    schema, table = case
    assert plain(schema.unpack(schema.pack(table, "table"))) == plain(table)


@given(tables(), st.integers(0, 99))
def test_a_decoded_table_has_the_same_codes_and_dtypes(case, seed):
    schema, table = case
    table = schema.conform(table, "table")
    codes = schema.encode(table)
    decoded = schema.decode(codes.T, np.random.default_rng(seed))
    assert (schema.encode(decoded) == codes).all()
    assert decoded.dtypes.equals(table.dtypes)
    for name, domain in schema.items():
        exact = isinstance(domain, Categorical) | table[name].isin(getattr(domain, "spikes", ()))
        assert plain(decoded[exact])[name] == plain(table[exact])[name]


@given(domains)
def test_every_code_decodes_to_a_value_inside_the_domain(domain):
    codes = np.repeat(np.arange(domain.size), 5)
    values = pd.Series(domain.decode(codes, np.random.default_rng(0)))
    assert domain.encode(values).max() < domain.size
    assert (values.isna() == (domain.missing & (codes == domain.size - 1))).all()


def test_a_bin_of_whole_numbers_does_not_add_to_a_spike_inside_it():
    domain = Integer(0, 199, bins=50, spikes=[0, 2])
    drawn = domain.decode(np.zeros(1000, int), np.random.default_rng(0))
    assert set(drawn) == {1, 3}


@pytest.mark.parametrize(
    ("declare", "message"),
    [
        (lambda: Categorical("abc"), "takes a list or a dict"),
        (lambda: Categorical({1, 2}), "takes a list or a dict"),
        (lambda: Categorical([]), "at least one value"),
        (lambda: Categorical([1, None]), "not None; missing=True allows"),
        (lambda: Categorical([1, float("nan")]), "not nan"),
        (lambda: Categorical([1, 1.0]), "lists 1 more than once"),
        (lambda: Categorical(range(5001)), "a column has 5,001 levels; the limit is 5,000"),
        (lambda: Categorical(range(10**12)), "the limit is 5,000"),
        (lambda: Integer(5, 1), "low is above high"),
        (lambda: Integer(0, 1.5), "high must be a whole number"),
        (lambda: Continuous(0, float("inf")), "high must be a finite number"),
        (lambda: Continuous("0", 1), "low must be a finite number, not '0'"),
        (lambda: Continuous(0, 1, spikes=[2], missing=[2]), "2 is in both spikes= and missing="),
        (lambda: Continuous(0, 1, step=0), "step= takes a number above 0"),
        (lambda: Continuous(0, 1e15, step=0.01), "more than 15 digits"),
        (lambda: Integer(0, 10, step=0.5), "step must be a whole number"),
        (lambda: Integer(0, 1, missing="N"), "as in missing=['N']"),
        (lambda: Integer(0, 1, missing=[None]), "must be text or numbers, not None"),
        (lambda: Integer(0, 1, missing=[0, 1]), "missing= lists every value"),
        (lambda: Categorical(["n", "y"], missing=["N"]), "'n' both among its values and in"),
        (lambda: Date("2020-01-01", "2021-01-01", step="week"), '"day", "month" or "year"'),
        (lambda: Date("2020-01-01", "2021-01-01", days=["2020-01-01"]), "must be low and high"),
        (lambda: Date("2020-01-01", "9999-12-31", spikes=["9999-12-31"]), "high is a code"),
        (lambda: Date("0001-01-01", "2020-12-31", missing=["0001-01-01"]), "low is a code"),
        (lambda: Continuous(0, 1, spikes=0), "spikes= takes a list"),
        (lambda: Continuous(0, 1, bins=0), "bins= takes a count or a list of edges"),
        (lambda: Continuous(0, 1, bins=[0, 0.7, 0.3, 1]), "must rise from low to high"),
        (lambda: Continuous(0, 1, bins=[0, 0.5]), "must rise from low to high"),
        (lambda: Continuous(0, 1, bins=10**12), "Lower bins="),
        (lambda: Schema({}), "columns= takes a dict"),
        (lambda: Schema({"x": [1, 2]}), "column 'x' needs a text name and a Categorical"),
        (lambda: Schema({f"x{n}": Integer(0, 1) for n in range(1001)}), "the limit is 1,000"),
        (lambda: limits.check_draws(10**8, 1, fits=1, bootstraps=1), "Give a sample as data="),
        (lambda: limits.check_draws(10**7, 10, fits=1, bootstraps=25), "Lower --synrd-bootstraps"),
        (lambda: limits.check_draws(10**7, 1, fits=99, bootstraps=25), "Lower --synrd-fits"),
    ],
)
def test_a_bad_declaration_names_its_cause(declare, message):
    with pytest.raises(SynrdError, match=re.escape(message)):
        declare()


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (
            pd.DataFrame({"x": [1, 7, 8]}),
            "'x', row 2: 7 is outside the domain Integer(0, 5) (2 rows",
        ),
        (pd.DataFrame({"x": [1, 1.5]}), "row 2: 1.5 is outside"),
        (pd.DataFrame({"x": [1, None]}), "row 2: a value is missing, but Integer(0, 5) does not"),
        (pd.DataFrame({"x": ["one"]}), "row 1: 'one' is outside"),
        (pd.DataFrame({"x": pd.to_timedelta([1])}), "row 1: "),
        (pd.DataFrame({"y": [1]}), "no column 'x'; its columns are 'y'"),
        (pd.DataFrame([[1, 2]], columns=["x", "x"]), "more than one column is called 'x'"),
        ([1, 2], "expected a DataFrame, got list"),
    ],
)
def test_a_table_outside_its_schema_names_the_place(frame, message):
    with pytest.raises(SynrdError, match=f"^source: .*{re.escape(message)}"):
        Schema({"x": Integer(0, 5)}).conform(frame, "source")


@pytest.mark.parametrize("bins", [None, 3, [-5, 0, 10, 30]])
def test_a_long_column_of_integers_gets_the_codes_of_its_floats(bins):
    domain = Integer(-5, 30, bins=bins, spikes=[0, 30])
    column = pd.Series(np.random.default_rng(0).integers(-5, 31, 500))
    assert np.array_equal(domain.encode(column), domain.encode(column.astype(float)))
    for outside in (-6, 31):
        with pytest.raises(SynrdError, match=f"{outside} is outside"):
            domain.encode(column.replace(7, outside))
