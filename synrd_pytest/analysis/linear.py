"""Least squares: ordinary, weighted, two-stage, and the paths through a mediator.

These solve with SciPy's QR. statsmodels, which the tests compare them with, takes a pseudo-inverse:
that is slower, and gives coefficients even where the terms are collinear.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy import linalg, special

from synrd_pytest.analysis.columns import Array
from synrd_pytest.analysis.fit import Estimate, Fit
from synrd_pytest.analysis.sample import Errors, Sample, inverse_of_square, read_rows, triangle
from synrd_pytest.analysis.stand_ins import accepts_stand_ins
from synrd_pytest.analysis.terms import Design, parse
from synrd_pytest.errors import SynrdError


@accepts_stand_ins
def ols(
    table: pd.DataFrame,
    outcome: str,
    terms: Iterable[str],
    *,
    weights: str | None = None,
    errors: Errors = "classical",
    clusters: str | None = None,
    strata: str | None = None,
) -> Fit:
    """Regress the column `outcome` on an intercept and `terms`.

    Args:
        table: The DataFrame that holds the columns.
        outcome: The name of the column to explain.
        terms: A list of columns (`"age"`), powers (`"age^2"`), indicators (`"C(region)"`) and
            products (`"a:b"`).
        weights: The column to weight the rows by.
        errors: "classical", or the robust "HC0" or "HC1".
        clusters: The column to cluster the errors by. They are scaled as in Stata, unless `errors`
            is "HC0".
        strata: The column of a survey's strata. The errors then follow the survey's design, by
            Taylor linearisation, whatever `errors` is.

    Examples:
        >>> table = pd.DataFrame({"x": [0, 0, 1, 1], "y": [1, 3, 5, 7]})
        >>> ols(table, "y", ["x"]).params.round(2).to_dict()
        {'Intercept': 2.0, 'x': 4.0}
    """
    parsed = parse(terms, table)
    sample = Sample(table, outcome, parsed, weights, errors, clusters, strata)
    design, matrix = sample.design(*sample.coded(parsed))
    return _solve(sample, design, matrix, matrix)


@accepts_stand_ins
def two_stage(
    table: pd.DataFrame,
    outcome: str,
    terms: Iterable[str],
    *,
    endogenous: Iterable[str],
    instruments: Iterable[str],
    weights: str | None = None,
    errors: Errors = "classical",
    clusters: str | None = None,
    strata: str | None = None,
) -> Fit:
    """Two-stage least squares of `outcome` on the `endogenous` terms and the controls in `terms`.

    `instruments` stand in for the endogenous terms. The other options are those of `ols`.

    >>> table = pd.DataFrame({"z": [0, 0, 1, 1], "x": [0, 1, 2, 3], "y": [2, 3, 9, 8]})
    >>> two_stage(table, "y", [], endogenous=["x"], instruments=["z"]).params.round(2).to_dict()
    {'Intercept': 1.0, 'x': 3.0}
    """
    controls, treated, excluded = (parse(each, table) for each in (terms, endogenous, instruments))
    every_term = controls + treated + excluded
    sample = Sample(table, outcome, every_term, weights, errors, clusters, strata)
    # Both stages have the same controls, or one of them could bring in an endogenous column.
    _, excluded = sample.coded(controls, excluded)
    controls, treated = sample.coded(controls, treated)
    design, matrix = sample.design(controls + treated)
    first_stage, exogenous = sample.design(controls + excluded)
    if len(first_stage.names) < len(design.names):
        raise SynrdError("two_stage needs at least as many instruments as endogenous terms")
    slopes, _ = _least_squares(exogenous, matrix, sample.weights, first_stage.names)
    return _solve(sample, design, matrix, exogenous @ slopes)


@dataclass(frozen=True)
class Mediation:
    """A treatment's effect, split so that `total` is `direct` plus `indirect`.

    >>> table = pd.DataFrame({"t": [0, 0, 1, 1], "m": [0, 1, 2, 4], "y": [1, 2, 5, 8]})
    >>> paths = mediation(table, "y", treatment="t", mediator="m")
    >>> round(paths.total.value, 2), round(paths.direct.value + paths.indirect.value, 2)
    (5.0, 5.0)
    """

    total: Estimate
    direct: Estimate
    indirect: Estimate


@accepts_stand_ins
def mediation(
    table: pd.DataFrame,
    outcome: str,
    terms: Sequence[str] = (),
    *,
    treatment: str,
    mediator: str,
    weights: str | None = None,
    errors: Errors = "classical",
    clusters: str | None = None,
    strata: str | None = None,
) -> Mediation:
    """Split the effect of `treatment` into the part through `mediator` and the rest.

    The three linear models share their rows, the controls in `terms` and the options of `ols`.
    The indirect effect is the product of its two paths, with Sobel's standard error.

    >>> table = pd.DataFrame({"t": [0, 0, 1, 1], "m": [0, 1, 2, 4], "y": [1, 2, 5, 8]})
    >>> round(mediation(table, "y", treatment="t", mediator="m").indirect.value, 2)
    3.5
    """
    regress = partial(ols, weights=weights, errors=errors, clusters=clusters, strata=strata)
    full_terms = terms if isinstance(terms, str) else [treatment, mediator, *terms]
    full = regress(table, outcome, full_terms)
    # The other rows are blanked and not dropped, because they are still part of a survey's design.
    has_both = read_rows(table, [outcome, mediator])[1]
    rows = table.assign(**{name: table[name].where(has_both) for name in (outcome, mediator)})
    total = regress(rows, outcome, [treatment, *terms]).combine({treatment: 1})
    first = regress(rows, mediator, [treatment, *terms]).combine({treatment: 1})
    second = full.combine({mediator: 1})
    value = first.value * second.value
    se = math.hypot(first.value * second.se, second.value * first.se)
    p = float(2 * special.ndtr(-abs(value) / se)) if se else math.nan
    return Mediation(total, full.combine({treatment: 1}), Estimate(value, se, p))


def _solve(sample: Sample, design: Design, observed: Array, regressors: Array) -> Fit:
    """Fit on `regressors`, and take residuals from `observed`. They differ only in two stages."""
    outcome, weights = sample.outcome, sample.weights
    solution, upper = _least_squares(regressors, outcome[:, None], weights, design.names)
    coefficients = solution[:, 0]
    bread = inverse_of_square(upper)
    residuals = outcome - observed @ coefficients
    weighted = residuals if weights is None else residuals * weights
    residual_df = sample.size - len(coefficients)
    if sample.classical:
        covariance = bread * (weighted @ residuals) / residual_df
    else:
        covariance = sample.sandwich(bread, regressors * weighted[:, None])
    spread = np.average((outcome - np.average(outcome, weights=weights)) ** 2, weights=weights)
    rsquared = float(1 - np.average(residuals**2, weights=weights) / spread)
    return Fit(
        design,
        coefficients,
        covariance,
        nobs=sample.size,
        use_t=sample.classical,
        df=sample.design_df,
        rsquared=rsquared,
    )


def _least_squares(
    regressors: Array, targets: Array, weights: Array | None, names: list[str]
) -> tuple[Array, Array]:
    """The coefficients for each target, and the R of the weighted regressors."""
    count = len(names)
    # Decomposing the targets along with the regressors spares forming Q.
    stacked = np.vstack([regressors.T, targets.T]).T
    if weights is not None:
        stacked *= np.sqrt(weights)[:, None]
    upper = triangle(stacked, names)[:count]
    return linalg.solve_triangular(upper[:, :count], upper[:, count:]), upper[:, :count]
