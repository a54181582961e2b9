"""The three figures of aif_experiment.py."""

from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure

from synrd_pytest.aif.experiment import coin_mixture

SETTINGS = {
    "training": "Training",
    "new_individuals": "New individuals",
    "new_tasks": "New tasks",
    "both_new": "Both new",
}
COLOURS = {"Authors' loop": "#0072B2", "Defaults": "#D55E00", "Coin mixture": "#666666"}
TRACED = {0.1: "#0072B2", 0.2: "#D55E00", 0.3: "#009E73", 0.4: "#CC79A7"}


@dataclass(frozen=True)
class Results:
    unconstrained: dict  # setting -> audit
    learners: dict  # learner -> allowed spread -> setting -> audit
    trajectories: dict  # allowed spread -> the trajectory of the authors' loop


def convergence(results):
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for spread, colour in TRACED.items():
        if spread in results.trajectories:
            error, unfairness = results.trajectories[spread].T
            axes.plot(error, 2 * unfairness, color=colour, lw=1, label=f"2α = {spread:.1f}")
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


def individuals(results):
    plain = results.unconstrained["training"]
    panels = {
        learner: {spread: audits["training"] for spread, audits in runs.items()}
        for learner, runs in results.learners.items()
    }
    panels["Coin mixture"] = {spread: coin_mixture(plain, spread) for spread in panels["Defaults"]}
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


def frontier(results):
    figure = Figure(figsize=(10, 3.4), layout="constrained")
    grid = figure.subplots(1, len(SETTINGS), sharex=True, sharey=True)
    for axes, (setting, title) in zip(grid, SETTINGS.items(), strict=True):
        for learner, runs in results.learners.items():
            points = [(audits[setting].error, audits[setting].spread) for audits in runs.values()]
            axes.plot(*np.transpose(points), ".-", color=COLOURS[learner], lw=0.8, label=learner)
        plain, coin = results.unconstrained[setting], "Coin mixture"
        axes.plot([plain.error, 0.5], [plain.spread, 0], "--", color=COLOURS[coin], label=coin)
        axes.plot(plain.error, plain.spread, "k*", label="Unconstrained")
        axes.set(title=title, xlabel="Error")
    grid[0].set_ylabel("Spread")
    figure.legend(*grid[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


def draw(results, folder, prefix):
    """Write the figures, and return their paths."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for plot in convergence, individuals, frontier:
        paths.append(folder / f"{prefix}-{plot.__name__}.png")
        plot(results).savefig(paths[-1], dpi=90)
    return paths
