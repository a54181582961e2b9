"""Compare aim-findings with the general synthesizers in a results file. Exits 1 on a missed target.

It must beat the best of them on each rate, and close a third of the gap in tolerance rate between
that one and `binned`. Make the file with:

    pytest --synth=mst,aim,privbayes,privmrf,aim-findings,binned --eps=1 --synrd-json=FILE
"""

import argparse
import sys

from benchmarks.surveys import EPSILON, verdict
from synrd_pytest.errors import SynrdError
from synrd_pytest.parity.rates import counted, grouped, rates_of
from synrd_pytest.results import file

GENERAL = ("mst", "aim", "privbayes", "privmrf")
TUNED, CEILING = "aim-findings", "binned"
NAMES = (*GENERAL, TUNED, CEILING)
RATES = ("conclusion", "tolerance")
LEAST_CLOSED = 1 / 3


def results_by_name(path, epsilon):
    """Each synthesizer's scored results, once all are seen to cover the same findings."""
    results = counted(file.load(path)["results"])
    found = {
        name: [r for r in results if r["synthesizer"] == name and r["epsilon"] == epsilon]
        for name in NAMES
    }
    if absent := [name for name in NAMES if not found[name]]:
        raise SynrdError(f"{path} has no results at ε = {epsilon:g} for {', '.join(absent)}")
    scored = {name: {(r["study"], r["finding"]) for r in each} for name, each in found.items()}
    everything = set().union(*scored.values())
    for name in NAMES:
        if lacking := sorted({study for study, _ in everything - scored[name]}):
            raise SynrdError(f"{path}: {name} lacks findings of {', '.join(lacking)}")
    return found


def print_table(header, rows):
    for cells in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(cells) + " |")
    print()


def with_interval(rates, rate):
    interval = rates[f"{rate}_interval"]
    ends = f" ({interval[0]:.1%} to {interval[1]:.1%})" if interval else ""
    return f"{rates[f'{rate}_rate']:.1%}{ends}"


def both(results):
    rates = rates_of(results)
    return " / ".join(f"{100 * rates[f'{rate}_rate']:.0f}" for rate in RATES)


def judge(overall):
    """One row for each target, and whether it is met."""
    for rate in RATES:
        value = {name: rates[f"{rate}_rate"] for name, rates in overall.items()}
        best = max(GENERAL, key=value.get)
        lead = value[TUNED] - value[best]
        yield f"{rate} rate above `{best}`", f"{100 * lead:+.1f} points", lead > 0
        if rate == "tolerance":
            gap = value[CEILING] - value[best]
            closed = f"{lead / gap:.0%} closed" if gap > 0 else "no gap"
            yield f"a third of the gap to `{CEILING}`", closed, lead >= LEAST_CLOSED * gap


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("results", help="a results file")
    parser.add_argument("--eps", type=float, default=EPSILON, help="the budget to compare at")
    arguments = parser.parse_args()
    try:
        results = results_by_name(arguments.results, arguments.eps)
    except SynrdError as error:
        parser.error(str(error))

    overall = {name: rates_of(each) for name, each in results.items()}
    print_table(
        ["synthesizer", *(f"{rate} rate (95% interval)" for rate in RATES)],
        [[f"`{name}`", *(with_interval(overall[name], rate) for rate in RATES)] for name in NAMES],
    )
    studies = [grouped(results[name], lambda result: result["study"]) for name in NAMES]
    print_table(
        ["conclusion / tolerance, %", *(f"`{name}`" for name in NAMES)],
        [[study, *(both(each[study]) for each in studies)] for study in sorted(studies[0])],
    )
    targets = list(judge(overall))
    print_table(["target", "measured", "verdict"], [[*row, verdict(met)] for *row, met in targets])
    return 0 if all(met for *_, met in targets) else 1


if __name__ == "__main__":
    sys.exit(main())
