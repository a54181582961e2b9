"""The experiment of Kearns, Roth and Sharifi-Malvajerdi (2019): three figures and a table.

    python benchmarks/aif_experiment.py [generated] [communities] [--out DIR]

`communities` needs `synrd fetch kearns2019average` first, or --download.
"""

import argparse
import sys
from pathlib import Path

import aif_figures
import numpy as np
from threadpoolctl import threadpool_limits

from synrd_pytest import SynrdError
from synrd_pytest.aif import AIFClassifier, datasets
from synrd_pytest.aif.experiment import audit_all, authors_model, coin_mixture, unconstrained_model
from synrd_pytest.study import bundled
from synrd_pytest.study.download import fetch
from synrd_pytest.study.sources import data_folder

STUDY = "kearns2019average"
# The allowed spreads 2α of the paper's runs, in hundredths.
SPREADS = {"generated": range(6, 35, 2), "communities": range(4, 45, 2)}
SHOWN = (0.1, 0.2, 0.3)


def load(name, folder, download):
    """The paper's training and held-out people, then those of every other block of 200 rows."""
    if name == "generated":
        return [datasets.generated()]
    study = bundled.module_of(STUDY).study
    if download:
        fetch(study, folder)
    table = study.load(folder).to_numpy()
    starts = range(0, len(table) - datasets.PEOPLE + 1, datasets.PEOPLE)
    return [datasets.communities(np.roll(table, -start, axis=0)) for start in starts]


def run(samples, spreads):
    """Fit the authors' loop and our defaults at each allowed spread, and audit them."""
    training = samples[0]
    authors = {spread: authors_model(training, spread / 2) for spread in spreads}
    ours = {spread: AIFClassifier(spread / 2).fit(training.X, training.Y) for spread in spreads}
    return aif_figures.Results(
        unconstrained=audit_all(unconstrained_model(training), *samples),
        learners={
            learner: {spread: audit_all(model, *samples) for spread, model in models.items()}
            for learner, models in [("Authors' loop", authors), ("Defaults", ours)]
        },
        trajectories={spread: model.trajectory_ for spread, model in authors.items()},
    )


def markdown(results, samples):
    """A table of error / spread, and in brackets the coin mixture's error at that spread."""
    plain = results.unconstrained
    # The first round weighs everybody alike.
    refined = AIFClassifier(1, solver="authors", rounds=1).fit(samples[0].X, samples[0].Y)
    free = {"Unconstrained": plain, "The same, default oracle": audit_all(refined, *samples)}
    rows = [["Model", "2α", *aif_figures.SETTINGS.values()], ["---"] * (2 + len(plain))]
    for name, audits in free.items():
        rows.append([name, "", *(f"{a.error:.3f} / {a.spread:.2f}" for a in audits.values())])
    for spread in SHOWN:
        for learner, audits in results.learners.items():
            cells = [
                f"{each.error:.3f} / {each.spread:.2f} "
                f"({coin_mixture(plain[setting], each.spread).error:.3f})"
                for setting, each in audits[spread].items()
            ]
            rows.append([learner, f"{spread:.2f}", *cells])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def other_rows(blocks):
    """A table of how the defaults train on other people: the least and the most of each figure."""
    plain = [audit_all(unconstrained_model(block[0]), *block)["training"] for block in blocks]
    lines = ["| 2α | Spread | Error | Below the coin mixture by |", "| --- | --- | --- | --- |"]
    for spread in SHOWN:
        figures = []
        for (training, _), unconstrained in zip(blocks, plain, strict=True):
            model = AIFClassifier(spread / 2).fit(training.X, training.Y)
            saved = coin_mixture(unconstrained, spread).error - model.error_
            figures.append([model.spread_, model.error_, saved])
        cells = [f"{each.min():.3f} to {each.max():.3f}" for each in np.transpose(figures)]
        lines.append(f"| {spread:.2f} | {' | '.join(cells)} |")
    return "\n".join(lines)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tables", nargs="*", metavar="TABLE", help="default: both")
    parser.add_argument("--out", type=Path, default=Path("dist/aif"), help="default: dist/aif")
    parser.add_argument("--data", metavar="DIR", help="default: SYNRD_DATA, or your cache")
    parser.add_argument("--download", action="store_true", help="fetch the table if it is missing")
    args = parser.parse_args()
    if unknown := set(args.tables) - SPREADS.keys():
        parser.error(f"no table is called {unknown.pop()!r}; there are: {', '.join(SPREADS)}")

    status = 0
    for name in args.tables or SPREADS:
        try:
            samples, *others = load(name, data_folder(args.data), args.download)
        except SynrdError as error:
            hint = "" if args.download else "; add --download"
            print(f"{name}: {error}{hint}", file=sys.stderr)
            status = 2
            continue
        with threadpool_limits(1):
            results = run(samples, [hundredths / 100 for hundredths in SPREADS[name]])
        print(f"{name}: error / spread (the coin mixture's error at that spread)\n")
        print(markdown(results, samples), end="\n\n")
        if others:
            print(f"{name}: the defaults in training, on {len(others)} other blocks of rows\n")
            with threadpool_limits(1):
                print(other_rows(others), end="\n\n")
        print(*aif_figures.draw(results, args.out, f"aif-{name}"), "", sep="\n")
    return status


if __name__ == "__main__":
    sys.exit(main())
