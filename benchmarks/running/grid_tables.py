"""Print the tables of docs/evidence/results.md from a grid's results, and draw its figure."""

import argparse
from pathlib import Path

from synrd_pytest import Results
from synrd_pytest.labels import SynthesizerRun
from synrd_pytest.parity.rates import grouped
from synrd_pytest.report import words
from synrd_pytest.report.answer import answer_of, standings
from synrd_pytest.report.grid import Grid
from synrd_pytest.results.document import CEILING


def table(title, header, rows):
    lines = [f"| {' | '.join(map(str, row))} |" for row in (header, *rows)]
    print(f"\n### {title}\n", lines[0], "|---" * len(header) + "|", *lines[1:], sep="\n")


def both(rates):
    if not rates or rates["conclusion_rate"] is None:
        return "–"
    return f"{rates['conclusion_rate']:.2f} / {rates['tolerance_rate']:.2f}"


def overall(grid, rate):
    def cell(run):
        found = grid.overall.get(run)
        return words.rate(found[f"{rate}_rate"], found[f"{rate}_interval"]) if found else "–"

    header = ["", *(f"ε = {words.budget(epsilon)}" for epsilon in grid.epsilons)]
    rows = [
        [name, *(cell(SynthesizerRun(name, epsilon)) for epsilon in grid.epsilons)]
        for name in grid.names
    ]
    table(f"Overall {rate} rate", header, rows)


def rates(summary):
    names = ("conclusion", "tolerance")
    return [words.rate(summary[f"{name}_rate"], summary[f"{name}_interval"]) for name in names]


def leaderboard(grid):
    epsilon = answer_of(grid).epsilon
    if epsilon is None:
        return
    rows = [
        [
            grid.names[each.run.synthesizer],
            *rates(each.summary),
            each.audit,
            words.seconds(each.cpu_seconds),
        ]
        for each in standings(grid, epsilon)
    ]
    header = ["", "conclusion", "tolerance", "audit", "CPU per fit"]
    table(f"Leaderboard at ε = {words.budget(epsilon)}", header, rows)


def at_one(grid):
    runs = [SynthesizerRun(name, 1.0) for name in grid.names]
    studies = [[s, *(both(cells.get(run)) for run in runs)] for s, cells in grid.by_study.items()]
    table("By study at ε = 1", ["", *grid.names], studies)
    kinds = [
        [f"{words.kind(kind)} ({count})", *(both(cells.get(run)) for run in runs)]
        for kind, (count, cells) in grid.by_kind().items()
    ]
    table("By kind at ε = 1", ["", *grid.names], kinds)


def never_kept(grid):
    def ceiling(row):
        rates = grid.conclusion_rates(row, of=CEILING)
        return f"{sum(rates) / len(rates):.2f}" if rates else "–"

    rows = [
        [row.name, f"{best:.2f}", ceiling(row), "yes" if row.about["fragile"] else ""]
        for row, best in grid.never_kept()
    ]
    table("Kept by no synthesizer", ["finding", "best rate", "resample", "fragile"], rows)


def costs(grid):
    rows = [
        [
            name,
            len(fits),
            sum(fit["cached"] for fit in fits),
            *(
                round(sum(fit[key] or 0 for fit in fits))
                for key in ("fit_seconds", "sample_seconds")
            ),
        ]
        for name, fits in grouped(grid.document["fits"], lambda fit: fit["synthesizer"]).items()
    ]
    table("Seconds in all", ["", "fits", "from the cache", "fitting", "drawing"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("--figure", type=Path, help="where to save parity against ε")
    options = parser.parse_args()
    results = Results.load(options.results)
    grid = Grid(results.to_dict())
    leaderboard(grid)
    overall(grid, "conclusion")
    overall(grid, "tolerance")
    at_one(grid)
    never_kept(grid)
    costs(grid)
    if options.figure:
        results.plot().savefig(options.figure, dpi=110)


if __name__ == "__main__":
    main()
