"""Rates of findings, studies and runs, with intervals over fits."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, pvariance, variance
from typing import TypeVar

from scipy import special

from synrd_pytest.parity.measurements import (
    FitRates,
    Interval,
    InventedRates,
    ParityRates,
    RateName,
    Result,
)

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

_Z = 1.959963984540054
# How far a study's rate is taken to lie from the usual in a kind of fit that a run did not meet.
_UNSEEN_GAP = 0.35


@dataclass(frozen=True)
class StudyRates:
    """One study's rate under each of its fits."""

    rates: tuple[float, ...]
    tables: int
    findings: int = 1

    @classmethod
    def of(cls, findings: Sequence[Sequence[FitRates]], rate: RateName) -> "StudyRates":
        """Average, fit by fit, over findings that were scored on the same tables."""
        rates = tuple(fmean(fit[rate] for fit in fits) for fits in zip(*findings, strict=True))
        return cls(rates, sum(fit["tables"] for fit in findings[0]), len(findings))


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """The items by key, in order of first appearance."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def counted(results: Iterable[Result]) -> list[Result]:
    """The results that enter a rate."""
    return [result for result in results if result["scored"] and result["per_fit"]]


def samples(results: Iterable[Result], rate: RateName) -> list[StudyRates]:
    """One sample for each study among the results of one synthesizer and budget."""
    studies = grouped(counted(results), lambda result: result["study"])
    return [StudyRates.of([each["per_fit"] for each in study], rate) for study in studies.values()]


def rates_of(results: Sequence[Result]) -> ParityRates:
    """Both rates: the mean over studies of the mean over their findings."""
    return both(samples(results, "conclusion_rate"), samples(results, "tolerance_rate"))


def mean_of_known(values: Iterable[float | None]) -> float | None:
    """The mean of the values that are not None, if there are any."""
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def invented_over(studies: Sequence[InventedRates | None]) -> InventedRates:
    """The means over the studies that have an unassociated pair. None is a study with no scan.

    Nothing is given unless all were scanned, so that it is always of the same studies as the rates.
    """
    scanned = [each for each in studies if each is not None]
    if not scanned or len(scanned) < len(studies):
        return {"unassociated_pairs": None, "invented_rate": None, "resample_invented_rate": None}

    return {
        "unassociated_pairs": sum(each["unassociated_pairs"] or 0 for each in scanned),
        "invented_rate": mean_of_known(each["invented_rate"] for each in scanned),
        "resample_invented_rate": mean_of_known(each["resample_invented_rate"] for each in scanned),
    }


def both(conclusion: Sequence[StudyRates], tolerance: Sequence[StudyRates]) -> ParityRates:
    """The record of two rates and their intervals."""
    return {
        "conclusion_rate": mean(conclusion) if conclusion else None,
        "conclusion_interval": interval(conclusion),
        "tolerance_rate": mean(tolerance) if tolerance else None,
        "tolerance_interval": interval(tolerance),
    }


def mean(studies: Sequence[StudyRates]) -> float:
    """The mean over studies of the mean over fits."""
    return fmean(fmean(study.rates) for study in studies)


def reaches(rate: float, threshold: float) -> bool:
    """Whether a rate is at least the threshold, rounding in the mean aside."""
    return rate >= threshold - 1e-12


def interval(studies: Sequence[StudyRates]) -> Interval:
    """A 95% interval for `mean`, from the spread between fits. None without two fits.

    A mean over several findings gets a t interval, with room for a kind of fit that was not seen.
    One finding's is too far from normal for that.
    """
    if not studies or min(len(study.rates) for study in studies) < 2:
        return None
    if len(studies) == 1 and studies[0].findings == 1:
        return interval_over_fits(studies[0].rates)
    centre = mean(studies)
    error, df = pooled([(variance(study.rates), len(study.rates)) for study in studies])
    if error < 1e-12:
        # Fits that agree exactly do not prove the rate exact, and their tables are not independent.
        return wilson(centre, sum(len(study.rates) for study in studies))
    half = max(float(special.stdtrit(df, 0.975)) * error, _unseen(studies)) / len(studies)
    return [max(0.0, centre - half), min(1.0, centre + half)]


def _unseen(studies: Sequence[StudyRates]) -> float:
    """How far one study's rate may be off because all its fits were of one kind.

    Fits often fall into two groups, as a link is in the model or is not. About one time in ten,
    m fits all miss a group that holds 2/m of all fits, and their spread shows nothing of it.
    """
    fits = min(len(study.rates) for study in studies)
    return 2 / fits * max(_UNSEEN_GAP, 1 / sum(study.findings for study in studies))


def interval_over_fits(rates: Sequence[float]) -> Interval:
    """A 95% interval for the mean of the fits' rates: Wilson's, at their effective number.

    A fit counts as one trial if its tables all agree, and as more the less the fits differ. A t
    interval is far too narrow when a rare fit loses a finding on all its tables and no such fit
    was seen, so the spread is judged with one fit at 0 and one at 1 added.
    """
    if len(rates) < 2:
        return None
    padded = [*rates, 0.0, 1.0]
    centre = fmean(padded)
    trials = len(rates) * centre * (1 - centre) / pvariance(padded)
    return wilson(fmean(rates), round(trials))


def pooled(terms: Sequence[tuple[float, int]]) -> tuple[float, float]:
    """The standard error of a sum of means, and its Welch-Satterthwaite degrees of freedom.

    Each term is a sample's variance and its size.
    """
    total = sum(spread / size for spread, size in terms)
    weight = sum((spread / size) ** 2 / (size - 1) for spread, size in terms)
    return math.sqrt(total), total**2 / weight if weight else math.inf


def wilson(rate: float, trials: int) -> list[float]:
    """Wilson's 95% interval for a share of independent trials."""
    shrink = _Z**2 / trials
    centre = (rate + shrink / 2) / (1 + shrink)
    half = _Z * math.sqrt((rate * (1 - rate) + shrink / 4) / trials) / (1 + shrink)
    return [min(rate, max(0.0, centre - half)), max(rate, min(1.0, centre + half))]
