"""Releases of four studies with rules, beside their real tables and beside `synrd plan`.

The studies are in `studies/`, beside this file. Exits 1 if a release fails or a target is missed.
A release has no seed, so the figures differ a little from run to run.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import fmean

import pandas as pd

from benchmarks.runs import cost_of
from benchmarks.surveys import EPSILON, add_choice, output_of, verdict
from synrd_pytest.parity.observe import Analyst
from synrd_pytest.parity.rates import wilson
from synrd_pytest.run.collecting import collect

HERE = Path(__file__).parent
METHODS = ("mst", "aim", "aim-findings")
COMMAND = "import sys; from synrd_pytest.cli import main; sys.exit(main())"
MOST_SLOWDOWN = 2
# For each study: what is measured on a table, and how far the mean may be from the real value.
MEASURES = {
    "census": {
        "children under 15": (lambda t: (t.AGEP < 15).sum(), lambda real: 0.05 * real),
        "children under 3": (lambda t: (t.AGEP < 3).sum(), lambda real: 0.15 * real),
        "in group quarters": (lambda t: (t.HOUSING_TYPE > 1).sum(), lambda real: 0.15 * real),
    },
    "panel": {
        "poor, %": (lambda t: 100 * t.groupby("person").poor.first().mean(), lambda real: 2),
        "rows": (len, lambda real: 0.03 * real),
    },
    "stay": {"not discharged, %": (lambda t: 100 * t.discharged.isna().mean(), lambda real: 1)},
    "wages": {},
}


def released(file, method, count, folder):
    """The paths of so many releases, and the mean CPU seconds of the whole command."""
    paths = [Path(folder, f"{number}.parquet") for number in range(count)]
    arguments = ["release", file, f"--synth={method}", f"--eps={EPSILON}"]
    return paths, fmean(cost_of("-c", COMMAND, *arguments, f"--output={p}").cpu for p in paths)


def planned(file, method, fits, folder):
    """Each finding's point in the plan, at the real number of rows."""
    path = Path(folder, "plan.json")
    arguments = [f"--synth={method}", f"--eps={EPSILON}", "--rows=1x", f"--fits={fits}"]
    cost_of("-c", COMMAND, "plan", file, *arguments, "--workers=1", f"--json={path}", folder=folder)
    findings = json.loads(path.read_text("utf-8"))["findings"]
    return {each["finding"]: each["points"][0] for each in findings}


def population_rows(collected, tables):
    study = collected.study
    broken = sum((~study.obeys_rules(table)).sum() for table in tables)
    yield "rows that break a rule", "0", f"{broken}", broken == 0
    for name, (measure, allowed) in MEASURES[study.id].items():
        real, mean = measure(study.load()), fmean(map(measure, tables))
        yield name, f"{real:,.1f}", f"{mean:,.1f}", abs(mean - real) <= allowed(real)


def power_rows(collected, tables, plan):
    for finding in collected.findings:
        kept = fmean(Analyst(table).observe(finding).holds for table in tables)
        (low, high), point = wilson(kept, len(tables)), plan[finding.id]
        plan_low, plan_high = point["interval"]
        yield (
            f"`{finding.id}`: power, and releases that keep it",
            f"{point['power']:.2f} [{plan_low:.2f}, {plan_high:.2f}]",
            f"{kept:.2f} [{low:.2f}, {high:.2f}]",
            low <= plan_high and plan_low <= high,
        )


def k_marginal(paths, options):
    """The mean of NIST's score over some released tables."""
    scores = output_of(options.sdnist, HERE / "k_marginal.py", options.nist, *paths)
    return fmean(map(float, scores.split()))


def cost_rows(file, method, paths, seconds, options):
    """The census with its rules, beside the same study with none."""
    os.environ["NO_RULES"] = "1"
    folder = paths[0].parent / "no-rules"
    plain_paths, plain_seconds = released(file, method, len(paths), folder)
    del os.environ["NO_RULES"]
    is_quick = seconds <= MOST_SLOWDOWN * plain_seconds
    yield "CPU seconds, with no rules and with", f"{plain_seconds:.1f}", f"{seconds:.1f}", is_quick
    plain, ruled = k_marginal(plain_paths, options), k_marginal(paths, options)
    yield "k-marginal, with no rules and with", f"{plain:.1f}", f"{ruled:.1f}", ruled >= plain


def rows_of(study, method, options):
    with tempfile.TemporaryDirectory() as folder:
        # A copy, so that the ledger goes with the folder.
        file = shutil.copy(HERE / "studies" / f"test_{study}.py", folder)
        paths, seconds = released(file, method, options.releases, folder)
        collected = collect(file)
        tables = [pd.read_parquet(path) for path in paths]
        yield from population_rows(collected, tables)
        yield from power_rows(collected, tables, planned(file, method, options.releases, folder))
        if study == "census":
            yield from cost_rows(file, method, paths, seconds, options)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_choice(parser, "--methods", METHODS)
    add_choice(parser, "--studies", MEASURES)
    parser.add_argument("--releases", type=int, default=20, help="and as many fits (default: 20)")
    parser.add_argument("--nist", type=Path, help="the folder of NIST's data_dictionary.json")
    parser.add_argument("--sdnist", help="a Python that has sdnist 2.3.0")
    options = parser.parse_args()
    if "census" in options.studies:
        if not (options.nist and options.sdnist):
            parser.error("the census needs --nist and --sdnist")
        root = options.nist.resolve()
        os.environ["CENSUS"] = str(root / "national" / "national2019.csv")
        os.environ["CENSUS_CODEBOOK"] = str(root / "data_dictionary.json")
    print(f"| Study | Method | Measure | Reference | Released | Target |\n{'|---' * 6}|")
    met = []
    for study in options.studies:
        for method in options.methods:
            for *cells, is_met in rows_of(study, method, options):
                met.append(is_met)
                print(
                    f"| {study} | `{method}` | {' | '.join(cells)} | {verdict(is_met)} |",
                    flush=True,
                )
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
