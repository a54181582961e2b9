"""Hold moments and aim-findings to their targets in a results file. Exits 1 on a missed target.

The targets are for ε = 1 on the extended suite, with each study's columns shuffled. Make the file:

    python -m pytest -p benchmarks.methods.shuffled_columns --synrd-study=extended \\
        --synth=moments,aim-findings --eps=1 --synrd-discoveries --synrd-json=FILE
"""

import argparse
import sys

from benchmarks.surveys import EPSILON, verdict
from synrd_pytest.errors import SynrdError
from synrd_pytest.results import file
from synrd_pytest.study import bundled

RATES = ("conclusion", "tolerance")
LEAST_RATES = {"moments": (0.76, 0.58), "aim-findings": (0.87, 0.77)}
MOST_POINTS_INVENTED = 4


def print_table(header, rows):
    for cells in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(cells) + " |")
    print()


def with_interval(rates, rate):
    interval = rates[f"{rate}_interval"]
    ends = f" ({interval[0]:.1%} to {interval[1]:.1%})" if interval else ""
    return f"{rates[f'{rate}_rate']:.1%}{ends}"


def run_rows(document):
    """Whether the file is of the run that the targets are for."""
    suite, studies = set(bundled.suites()["extended"]), document["studies"]
    own = [each for each in studies if each["study"] in suite]
    is_whole = len(own) == len(studies) == len(suite)
    yield "studies", f"{len(studies)}, with {len(own)} of the suite", f"its {len(suite)}", is_whole
    lost = [each for each in document["results"] if each["verdict"] == "error"]
    lost += [*document["partial"], *(each for each in document["skipped"] if each["required"])]
    yield "errors and omissions", str(len(lost)), "0", not lost
    moved = sum(map(is_shuffled, own))
    # A few columns can be shuffled into the order that they had.
    yield "studies with shuffled columns", str(moved), "over half", moved > len(suite) / 2


def is_shuffled(record):
    return list(record["levels"]) != list(bundled.module_of(record["study"]).study.unit_columns)


def method_rows(document, name):
    runs = {(each["synthesizer"], each["epsilon"]): each for each in document["summary"]}
    summary = runs.get((name, EPSILON))
    if summary is None or summary["invented_rate"] is None:
        yield f"`{name}`", "absent, or not scanned", "scored at ε = 1", False
        return
    for rate, least in zip(RATES, LEAST_RATES[name], strict=True):
        is_met = (summary[f"{rate}_rate"] or 0) >= least
        yield f"`{name}`: {rate} rate", with_interval(summary, rate), f"≥ {least:.0%}", is_met
    own, chance = summary["invented_rate"], summary["resample_invented_rate"]
    points = 100 * (own - chance)
    yield (
        f"`{name}`: invented associations, above `resample`",
        f"{points:+.1f} points ({own:.1%} against {chance:.1%})",
        f"≤ {MOST_POINTS_INVENTED} points",
        points <= MOST_POINTS_INVENTED,
    )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("results", help="a results file")
    try:
        document = file.load(parser.parse_args().results)
    except SynrdError as error:
        parser.error(str(error))
    rows = [*run_rows(document), *(r for name in LEAST_RATES for r in method_rows(document, name))]
    head = ["measure", "measured (95% interval)", "target", "verdict"]
    print_table(head, [[*row, verdict(is_met)] for *row, is_met in rows])
    return 0 if all(is_met for *_, is_met in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
