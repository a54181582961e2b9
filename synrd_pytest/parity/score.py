"""From a finding's observations on real and synthetic tables to its rates and verdict."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import median

import numpy as np
import pytest

from synrd_pytest.errors import SynrdError, describe
from synrd_pytest.parity.combining import combine
from synrd_pytest.parity.coverage import coverage_of
from synrd_pytest.parity.measurements import (
    Combined,
    FindingVerdict,
    FitRates,
    Result,
    StatisticRecord,
)
from synrd_pytest.parity.observe import Observation, Statistic
from synrd_pytest.parity.rates import StudyRates, both, reaches
from synrd_pytest.study.definition import definition_of
from synrd_pytest.study.findings import Finding

__tracebackhide__ = True

ByFit = Sequence[Sequence[Observation]]


def check_real(finding: Finding, real: Observation) -> None:
    """Raise unless the finding behaves on the real table as it is declared to."""
    expected_false = finding.declared.unreplicated or not finding.study.verified
    if real.exception and (not isinstance(real.exception, AssertionError) or not expected_false):
        raise real.exception
    if real.undefined:
        raise SynrdError(f"finding {finding.id}: on the real table, {real.undefined}")
    if real.holds and finding.declared.unreplicated:
        raise SynrdError(f"finding {finding.id} is declared unreplicated, but holds on the table")
    alphas = {name: each.alpha for name, each in real.statistics.items() if each.alpha is not None}
    if not alphas:
        raise SynrdError(
            f"finding {finding.id} records no statistic with an alpha before it asserts, "
            'as in stat("b", b, alpha=0.01)'
        )
    for name, alpha in alphas.items():
        if not 0 <= alpha < math.inf:
            raise SynrdError(
                f"finding {finding.id}: the alpha of {name!r} is {alpha}, not 0 or more"
            )


def why_it_stopped(cause: BaseException) -> str:
    """The reason of a result whose finding raised, on the real table or before it."""
    if isinstance(cause, pytest.fail.Exception):
        return str(cause)
    if isinstance(cause, AssertionError):
        # pytest goes on to explain each operand, which can quote rows of the table.
        comparison = describe(cause).partition(" + where ")[0]
        return f"the claim is false on the real table ({comparison})"
    return describe(cause)


def why_unreplicated(finding: Finding, real: Observation) -> str | None:
    """Why a finding that passed `check_real` is false on the real table, if it is."""
    if real.holds:
        return None
    return finding.declared.unreplicated or "false on the real table of an unverified study"


def failed(finding: Finding, synthesizer: str, epsilon: float, reason: str | None) -> Result:
    """The result of a finding that could not be scored."""
    declared = finding.declared
    return {
        "study": finding.study.id,
        "finding": finding.id,
        "kind": declared.kind.name,
        "claim": finding.claim,
        "null": bool(declared.null),
        "fragile": bool(declared.fragile),
        "scored": bool(declared.scored and not declared.unreplicated),
        "definition": definition_of(finding),
        "synthesizer": synthesizer,
        "epsilon": epsilon,
        "verdict": "error",
        "reason": reason,
        **both([], []),
        "undefined_rate": None,
        "undefined_reason": None,
        "per_fit": [],
        "statistics": {},
        "behaviour": None,
        "columns": [],
        "costly_bins": [],
    }


def score(
    finding: Finding,
    real: Observation,
    fits: ByFit,
    *,
    synthesizer: str,
    epsilon: float,
    threshold: float,
) -> Result:
    """Score a finding that passed `check_real`. `fits` holds each fit's observations."""
    per_fit, commonest_reason = rates_by_fit(finding, real, fits)
    defined = [[seen for seen in fit if not why_undefined(finding, real, seen)] for fit in fits]
    result = failed(finding, synthesizer, epsilon, why_unreplicated(finding, real))
    rates = both(
        [StudyRates.of([per_fit], "conclusion_rate")], [StudyRates.of([per_fit], "tolerance_rate")]
    )
    result = {**result, **rates}
    result["scored"] &= real.holds
    result["per_fit"] = per_fit
    result["undefined_rate"] = float(np.mean([fit["undefined_rate"] for fit in per_fit]))
    result["undefined_reason"] = commonest_reason
    tables = list(map(len, fits))
    result["statistics"] = {
        name: _statistic(
            statistic, [[seen.statistics[name] for seen in fit] for fit in defined], tables
        )
        for name, statistic in real.statistics.items()
    }
    result["verdict"] = _verdict(result, threshold) if real.holds else "unreplicated"
    return result


def rates_by_fit(
    finding: Finding, real: Observation, fits: ByFit
) -> tuple[list[FitRates], str | None]:
    """Each fit's rates, and the commonest reason why a table gave no answer."""
    per_fit, reasons = [], Counter[str]()
    for number, fit in enumerate(fits):
        whys = [why_undefined(finding, real, seen) for seen in fit]
        defined = [seen for seen, why in zip(fit, whys, strict=True) if not why]
        per_fit.append(_fit_rates(number, real, defined, len(fit)))
        reasons.update(filter(None, whys))
    return per_fit, reasons.most_common(1)[0][0] if reasons else None


def why_undefined(finding: Finding, real: Observation, seen: Observation) -> str | None:
    """Why a table gives no answer, if it gives none."""
    if seen.undefined:
        return seen.undefined
    for whole, cut in ((real, seen), (seen, real)):
        names, recorded = list(whole.statistics), list(cut.statistics)
        if cut.own_assert and names != recorded and names[: len(recorded)] == recorded:
            raise SynrdError(
                f"finding {finding.id}: a failed assert skipped the statistic "
                f"{names[len(recorded)]!r}; record every statistic before the first assert"
            )
    absent = [name for name in real.statistics if name not in seen.statistics]
    return f"the statistic {absent[0]!r} was not recorded" if absent else None


def within_tolerance(real: Observation, seen: Observation) -> bool:
    """Whether every statistic with an alpha is that close to its real value."""
    return all(
        # The slack keeps a distance of exactly alpha inside, whichever way it was rounded.
        abs(seen.statistics[name].value - each.value) <= each.alpha + 1e-12 * abs(each.value)
        for name, each in real.statistics.items()
        if each.alpha is not None
    )


def _fit_rates(fit: int, real: Observation, defined: list[Observation], tables: int) -> FitRates:
    return {
        "fit": fit,
        "tables": tables,
        "conclusion_rate": sum(seen.holds for seen in defined) / tables,
        "tolerance_rate": sum(within_tolerance(real, seen) for seen in defined) / tables,
        "undefined_rate": (tables - len(defined)) / tables,
    }


def _verdict(result: Result, threshold: float) -> FindingVerdict:
    if not reaches(result["conclusion_rate"] or 0.0, threshold):
        return "fragile" if result["fragile"] else "lost"
    return "reproduced" if reaches(result["tolerance_rate"] or 0.0, threshold) else "drifted"


def _statistic(real: Statistic, fits: list[list[Statistic]], tables: list[int]) -> StatisticRecord:
    """`fits` has the statistic on each fit's defined tables, and `tables` counts all of them."""
    values = np.array([each.value for fit in fits for each in fit])
    mean = low = high = needed = None
    if len(values):
        mean, needed = values.mean(), np.quantile(abs(values - real.value), 0.95)
        low, high = np.quantile(values, [0.025, 0.975])
    return {
        "real": real.value,
        "published": _finite(real.published),
        "alpha": real.alpha,
        "se": _finite(real.se),
        "mean": _finite(mean),
        "low": _finite(low),
        "high": _finite(high),
        "alpha_needed": _finite(needed),
        "combined": _combined(real, [fit[0] for fit in fits if fit], _finite(mean)),
        "se_ratio": _se_ratio(real, [each for fit in fits for each in fit]),
        **coverage_of(real, fits, tables),
    }


def _se_ratio(real: Statistic, drawn: list[Statistic]) -> float | None:
    """The median standard error on synthetic tables, as a share of that on the real one."""
    errors = [each.se for each in drawn if each.se is not None and math.isfinite(each.se)]
    if not errors or not _finite(real.se) or real.se is None:
        return None
    return _finite(median(errors) / real.se)


def _combined(real: Statistic, firsts: list[Statistic], mean: float | None) -> Combined | None:
    usable = [(each.value, each.se) for each in firsts if each.se is not None and _tame(each)]
    if real.se is None or not _tame(real) or len(usable) < 2:
        return None
    estimates, errors = zip(*usable, strict=True)
    return combine(estimates, errors, real.value, real.se, mean)


def _tame(statistic: Statistic) -> bool:
    """Whether the statistic and its error can be squared."""
    return 0 <= (statistic.se or 0) < 1e100 and abs(statistic.value) < 1e100


def _finite(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None
