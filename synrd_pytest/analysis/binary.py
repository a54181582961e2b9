"""Logit and probit models, fitted by statsmodels on arrays."""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from synrd_pytest.analysis.columns import Array, flags
from synrd_pytest.analysis.fit import Fit
from synrd_pytest.analysis.sample import Errors, Sample, triangle
from synrd_pytest.analysis.terms import parse
from synrd_pytest.errors import SynrdError


def logit(
    table: pd.DataFrame,
    outcome: str,
    terms: Iterable[str],
    *,
    weights: str | None = None,
    errors: Errors = "classical",
    clusters: str | None = None,
) -> Fit:
    """An unpenalised logit of a column of 0 and 1. The arguments are those of `ols`.

    Classical errors count a weight as that many rows, so sampling weights need robust errors.
    """
    return _fit("Logit", table, outcome, terms, weights, errors, clusters)


def probit(
    table: pd.DataFrame,
    outcome: str,
    terms: Iterable[str],
    *,
    weights: str | None = None,
    errors: Errors = "classical",
    clusters: str | None = None,
) -> Fit:
    """As `logit`, with the normal distribution for its link."""
    return _fit("Probit", table, outcome, terms, weights, errors, clusters)


def _fit(
    link: str,
    table: pd.DataFrame,
    outcome: str,
    terms: Iterable[str],
    weights: str | None,
    errors: Errors,
    clusters: str | None,
) -> Fit:
    parsed = parse(terms, table)
    sample = Sample(table, outcome, parsed, weights, errors, clusters)
    flags(sample.outcome, f"the outcome {outcome!r}")
    design, matrix = sample.design(parsed)
    triangle(matrix, design.names)
    # On columns of one size, the optimiser's tolerance means the same whatever their units.
    scales = np.abs(matrix).max(axis=0)
    model = _model(link, sample, matrix / scales)
    coefficients = _maximise(model, outcome)
    covariance = np.linalg.inv(-model.hessian(coefficients))
    if not sample.classical:
        covariance = sample.sandwich(covariance, model.score_obs(coefficients))
    return Fit(
        design,
        coefficients / scales,
        covariance / np.outer(scales, scales),
        nobs=sample.size,
        link=special.expit if link == "Logit" else special.ndtr,
    )


def _model(link: str, sample: Sample, matrix: Array) -> Any:
    # Imported on first use: statsmodels is slow to load, and most studies have no such model.
    if sample.weights is None:
        from statsmodels.discrete import discrete_model

        return getattr(discrete_model, link)(
            sample.outcome, matrix, hasconst=True, check_rank=False
        )
    from statsmodels.genmod import families
    from statsmodels.genmod.generalized_linear_model import GLM

    family = families.Binomial(getattr(families.links, link)())
    return GLM(sample.outcome, matrix, family, var_weights=sample.weights, hasconst=True)


def _maximise(model: Any, outcome: str) -> Array:
    """Newton's method. Under separation the likelihood has no maximum, and the steps never end."""
    failure = SynrdError(
        f"the model of {outcome!r} does not converge; its terms may predict some rows perfectly"
    )
    start = np.zeros(model.exog.shape[1])
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        try:
            result = model.fit(start_params=start, method="newton", maxiter=35, disp=False)
        except np.linalg.LinAlgError:
            raise failure from None
    if not result.mle_retvals["converged"] or not np.isfinite(result.params).all():
        raise failure
    return result.params
