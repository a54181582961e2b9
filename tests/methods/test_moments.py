"""The moments and the influences that are measured have sensitivity 1, whatever their scales."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synrd_pytest import Categorical, Continuous, Integer
from synrd_pytest.audit.bounds import gaussian_mu
from synrd_pytest.methods import aim_findings
from synrd_pytest.methods.moments import method as moments
from synrd_pytest.methods.moments.query import ResidualQuery, Residuals
from synrd_pytest.methods.moments.scores import InfluenceQuery
from synrd_pytest.study.estimates import Coding, Coefficient, Equation
from tests.methods.recording import check_replay, record
from tests.methods.subjects import ADD_OR_REMOVE, DELTA, Subject

DOMAINS = [
    Continuous(-10, 1e6, bins=[-10, 0, 1, 10, 1e6], spikes=[0], missing=True),
    Categorical(["a", "b", "c"], missing=True),
    Integer(0, 60),
    Categorical([False, True]),
    Categorical([f"town {at}" for at in range(50)]),
]
SIZES = [domain.size for domain in DOMAINS]
USES = [(0, 1, 2, 3), (3, 0), (4, 3)]
ROW = st.tuples(*[st.integers(0, size - 1) for size in SIZES])

AMOUNT, FLAG = Coding(0, (0, 0.001, 0.01, 1, 0, 0)), Coding(3, (-1, 1))
RARE, AGE = Coding(1, (0, 0, 1, 0)), Coding(2, tuple(np.linspace(0, 1, 61)))
NOBODY = Coding(1, (0, 0, 0, 0))
ESTIMATES = [
    Coefficient(0.4, (Equation(AMOUNT, (FLAG,), controls=(AGE, AGE)),)),
    Coefficient(0.3, (Equation(AGE, filters=(RARE,)), Equation(AMOUNT, filters=(RARE,)))),
    Coefficient(0.1, (Equation(AGE, (FLAG,), filters=(NOBODY,)),)),
]


def run(codes, sizes, epsilon, seed, rows):
    rng = np.random.default_rng(seed)
    public = {"uses": USES, "domains": DOMAINS, "estimates": ESTIMATES, "population": 200}
    accountant = aim_findings.accountant_for(epsilon, DELTA, rng)
    model = aim_findings.fit(codes, sizes, accountant=accountant, rng=rng, **public)
    return model.sample(rows, rng)


SUBJECT = Subject(run, ADD_OR_REMOVE)


def lopsided(rows):
    rng = np.random.default_rng(0)
    return np.column_stack([np.minimum(rng.geometric(0.7, rows), size) - 1 for size in SIZES])


def replay(row, epsilon):
    codes = lopsided(400)
    check_replay(SUBJECT, codes, SUBJECT.neighbour(codes, row), SIZES, epsilon, seed=1)


@pytest.mark.parametrize("epsilon", [0.3, 7.4])
@pytest.mark.parametrize("row", [(3, 2, 60, 1, 49), (5, 3, 0, 0, 0), (0, 0, 0, 0, 0)])
def test_a_neighbour_changes_only_what_the_noise_hides_on_every_kind_of_column(row, epsilon):
    replay(row, epsilon)


def test_all_the_rounds_together_spend_the_budget_on_gaussian_noise_alone():
    releases, _ = record(SUBJECT, lopsided(400), SIZES, 1.0, seed=1)
    assert releases[-1].exact.shape == (len(ESTIMATES),)
    assert {kind for release in releases for kind, _ in release.drawn} == {"normal"}
    mu = np.linalg.norm([each.settings["sensitivity"] / each.drawn[0][1] for each in releases])
    assert mu == pytest.approx(gaussian_mu(1.0, DELTA), rel=1e-6)


def test_the_replay_catches_scores_that_are_too_long(monkeypatch):
    vectors = InfluenceQuery.vectors
    monkeypatch.setattr(InfluenceQuery, "vectors", lambda *given: 1.5 * vectors(*given))
    with pytest.raises(AssertionError, match="sensitivity is understated"):
        replay((3, 2, 60, 1, 49), 7.4)


@given(rows=st.lists(ROW, min_size=1, max_size=5), clip=st.sampled_from([1e-6, 1, 30]))
def test_one_row_moves_the_scores_by_at_most_one(rows, clip):
    scores, codes = InfluenceQuery(ESTIMATES, lopsided(300), np.ones(300), clip), np.array(rows)
    moved = np.linalg.norm(scores.answer(codes) - scores.answer(codes[1:]))
    assert moved <= 1 + 1e-9
    assert clip > 1e-6 or moved == pytest.approx(1)


def test_the_replay_catches_rows_that_are_not_shortened(monkeypatch):
    monkeypatch.setattr(ResidualQuery, "shortening", lambda query, lengths: np.ones_like(lengths))
    with pytest.raises(AssertionError, match="sensitivity is understated"):
        replay((3, 2, 60, 1, 49), 7.4)


@pytest.fixture(scope="module")
def parts():
    """A fitted model's columns and rows, and a part of a query for all the moments of each."""
    rng, codes = np.random.default_rng(0), lopsided(5000)
    accountant = moments.accountant_for(10, DELTA, rng)
    chain = moments.fit(codes, SIZES, accountant=accountant, rng=rng, domains=DOMAINS)
    pool = levels_of(chain.columns, chain.sample(500, rng))
    each = [Residuals(own, np.ones(own.coefficients.shape), pool) for own in chain.regressions]
    return chain.columns, pool, each


def levels_of(columns, codes):
    return np.column_stack([c.level_of[each] for c, each in zip(columns, codes.T, strict=True)])


@given(rows=st.lists(ROW, min_size=1, max_size=5), clip=st.sampled_from([1e-6, 1, 30]))
def test_one_row_moves_a_query_by_at_most_one(parts, rows, clip):
    columns, pool, each = parts
    query, levels = ResidualQuery(each, pool, clip), levels_of(columns, np.array(rows))
    moved = np.linalg.norm(query.answer(levels) - query.answer(levels[1:]))
    assert moved <= 1 + 1e-9
    # With so low a limit every row is shortened, and the bound is reached.
    assert clip > 1e-6 or moved == pytest.approx(1)
