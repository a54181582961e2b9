"""Each column's real distribution beside its synthetic ones, as numbers for the page's bars."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from synrd_pytest.labels import SynthesizerRun
from synrd_pytest.parity.measurements import Fidelity, Levels
from synrd_pytest.parity.rates import grouped
from synrd_pytest.report.grid import Grid

_MOST_TICKS, _MOST_NAMED = 6, 3


class Drawn(NamedTuple):
    """A column under one run, as means over fits. `furthest` holds the levels most off."""

    run: SynthesizerRun
    error: float
    shares: list[float]
    furthest: list[int]


class Distribution(NamedTuple):
    """A column under every run. It `is_blamed` if a gate or a comparison found it at fault."""

    study: str
    column: str
    levels: Levels
    drawn: list[Drawn]
    error: float
    is_blamed: bool

    @property
    def top(self) -> float:
        """The share at the top of the axis, which all its runs have in common."""
        return max(*self.levels["shares"], *(max(each.shares) for each in self.drawn), 1e-9)

    @property
    def ticks(self) -> list[tuple[int, int]]:
        """The levels that get a label, each with the number of levels up to the next."""
        count = len(self.levels["labels"])
        step = -(-count // _MOST_TICKS)
        return [(at, min(step, count - at)) for at in range(0, count, step)]

    def bars(self, shares: Sequence[float], shift: int) -> str:
        """The path of a bar for each level, in a frame that is 10 wide for each and 100 high."""
        top = self.top
        heights = (round(100 * share / top, 1) for share in shares)
        return "".join(f"M{10 * at + shift} 100v-{h:g}" for at, h in enumerate(heights) if h)


def distributions(grid: Grid) -> list[Distribution]:
    """Every column, those that are blamed first, and then from the largest error down."""
    notices = [each for gate in grid.document["gates"] for each in gate["failure_details"]]
    notices += [each for pair in grid.differences for each in (*pair.worse, *pair.better)]
    blamed = {
        (*each["studies"], *each["columns"]) for each in notices if each["kind"] == "column error"
    }
    found = []
    for study, own in grouped(grid.document["fidelity"], lambda fit: fit["study"]).items():
        fits = grouped(own, SynthesizerRun.of)
        for column, levels in grid.levels(study).items():
            runs = [run for run in grid.runs if run in fits and _has(fits[run], column, levels)]
            drawn = [_drawn(run, fits[run], column, levels) for run in runs]
            judged = grid.without_controls(runs)
            if drawn:
                error = max(each.error for each in drawn if each.run in judged)
                is_blamed = (study, column) in blamed
                found.append(Distribution(study, column, levels, drawn, error, is_blamed))
    return sorted(found, key=lambda each: (not each.is_blamed, -each.error))


def _has(fits: list[Fidelity], column: str, levels: Levels) -> bool:
    own = fits[0]["columns"].get(column)
    return own is not None and 0 < len(own["shares"]) == len(levels["labels"])


def _drawn(run: SynthesizerRun, fits: list[Fidelity], column: str, levels: Levels) -> Drawn:
    records = [fit["columns"][column] for fit in fits]
    shares = np.mean([each["shares"] for each in records], axis=0)
    gaps = abs(shares - levels["shares"])
    furthest = [int(at) for at in np.argsort(-gaps, kind="stable")[:_MOST_NAMED]]
    error = fmean(each["error"] for each in records)
    return Drawn(run, error, shares.tolist(), [at for at in furthest if gaps[at] >= gaps.max() / 3])
