"""The three figures of the paper's experiment."""

import numpy as np
from matplotlib.figure import Figure

from .experiment import AUTHORS, DEFAULTS, SETTINGS, Comparison, coin_mixture

COIN = "Coin mixture"
COLOURS = {AUTHORS: "#0072B2", DEFAULTS: "#D55E00", COIN: "#666666"}
TRACE_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7")
# The paper traces these allowed spreads. Where other ones were run, the nearest stand in.
TRACED_SPREADS = (0.1, 0.2, 0.3, 0.4)


def convergence(results: Comparison) -> Figure:
    """Draw the error and the unfairness of the authors' loop, round by round (Figure 2a)."""
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    spreads = np.array(list(results.trajectories))
    nearest = {spreads[np.abs(spreads - wanted).argmin()] for wanted in TRACED_SPREADS}
    for spread, colour in zip(sorted(nearest), TRACE_COLOURS, strict=False):
        error, unfairness = results.trajectories[spread].T
        axes.plot(error, 2 * unfairness, color=colour, lw=1, label=f"2α = {spread:g}")
        axes.plot(error[-1], 2 * unfairness[-1], "o", color=colour, mec="black", zorder=3)
        axes.axhline(spread, color=colour, ls=":", lw=1)
    axes.set(
        title="The authors' loop, round by round (dots: the end; dotted: the target)",
        xlabel="Error of the running average",
        ylabel="2 × the furthest rate from γ",
        ylim=(0, None),
    )
    axes.legend()
    return figure


def individuals(results: Comparison) -> Figure:
    """Draw each training individual's error rate at each allowed spread (Figure 2b)."""
    plain = results.unconstrained["training"]
    panels = {
        learner: {spread: audits["training"] for spread, audits in runs.items()}
        for learner, runs in results.learners.items()
    }
    panels[COIN] = {spread: coin_mixture(plain, spread) for spread in panels[DEFAULTS]}
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    grid = figure.subplots(1, 3, sharex=True, sharey=True)
    for axes, (name, audits) in zip(grid, panels.items(), strict=True):
        for spread, each in audits.items():
            level = np.full(len(each.rates), spread)
            axes.plot(each.rates, level, "|", color=COLOURS[name], alpha=0.3, ms=5)
        errors = [each.error for each in audits.values()]
        axes.plot(errors, list(audits), "k.-", lw=1, label="Overall error")
        axes.set(title=name, xlabel="Each training individual's error rate")
    grid[0].set_ylabel("Allowed spread 2α")
    grid[-1].legend(loc="lower left")
    return figure


def frontier(results: Comparison) -> Figure:
    """Draw error against spread, in training and in the three held-out settings (Figure 3)."""
    figure = Figure(figsize=(10, 3.4), layout="constrained")
    grid = figure.subplots(1, len(SETTINGS), sharex=True, sharey=True)
    for axes, (setting, title) in zip(grid, SETTINGS.items(), strict=True):
        for learner, runs in results.learners.items():
            points = [(audits[setting].error, audits[setting].spread) for audits in runs.values()]
            axes.plot(*np.transpose(points), ".-", color=COLOURS[learner], lw=0.8, label=learner)
        plain = results.unconstrained[setting]
        axes.plot([plain.error, 0.5], [plain.spread, 0], "--", color=COLOURS[COIN], label=COIN)
        axes.plot(plain.error, plain.spread, "k*", label="Unconstrained")
        axes.set(title=title, xlabel="Error")
    grid[0].set_ylabel("Spread")
    figure.legend(*grid[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


FIGURES = {"convergence": convergence, "individuals": individuals, "frontier": frontier}
