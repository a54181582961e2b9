"""Seconds for a whole `synrd release` of each survey table. Exits 1 if one takes a minute."""

import argparse
import sys
import tempfile

from benchmarks.runs import cost_of
from benchmarks.surveys import EPSILON, STUDIES, add_choice, verdict
from synrd_pytest.release.secure_method import METHODS
from synrd_pytest.study import bundled

MOST_SECONDS = 60
COMMAND = "import sys; from synrd_pytest.cli import main; sys.exit(main())"


def seconds(study, method, clock):
    """The time of a new process that reads the table, fits, draws and writes a Parquet file."""
    arguments = [study, f"--synth={method}", f"--eps={EPSILON}"]
    if method == "privbayes":
        arguments.append(f"--rows={len(bundled.module_of(study).study.load())}")
    with tempfile.TemporaryDirectory() as folder:
        arguments += [f"--output={folder}/table.parquet", f"--ledger={folder}/ledger.json"]
        return getattr(cost_of("-c", COMMAND, "release", *arguments), clock)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_choice(parser, "--tables", STUDIES)
    add_choice(parser, "--methods", METHODS)
    parser.add_argument("--clock", choices=["wall", "cpu"], default="wall")
    options = parser.parse_args()
    print(f"| Table | {' | '.join(options.methods)} | Under {MOST_SECONDS} s |")
    print("|---" * (len(options.methods) + 2) + "|", flush=True)
    met = []
    for table in options.tables:
        times = [seconds(STUDIES[table], method, options.clock) for method in options.methods]
        met.append(max(times) < MOST_SECONDS)
        cells = " | ".join(f"{each:.1f}" for each in times)
        print(f"| {table} | {cells} | {verdict(met[-1])} |", flush=True)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
