"""The CPU time of `synrd audit` at the default fits, with an empty cache. Exits 1 on a miss.

The fast class is the mended one of the guide. The time is that of all processes together.
"""

import argparse
import contextlib
import sys
import tempfile
from pathlib import Path

from benchmarks.runs import cost_of
from benchmarks.surveys import verdict
from synrd_pytest.audit.plan import DEFAULT_FITS
from tests.manual import DOCS, blocks

GUIDE = DOCS / "guide/audit-privacy.md"
SYNTHESIZERS = ["mst", "columns:Mended"]
MOST_SECONDS = 30
SYNRD = "import sys; from synrd_pytest.cli import main; sys.exit(main())"


def cost_of_audit(name, fits):
    source = blocks(GUIDE, "python")[0].text
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("columns.py").write_text(source, "utf-8")
        return cost_of("-c", SYNRD, "audit", f"--synth={name}", "--eps=1", f"--fits={fits}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fits", type=int, default=DEFAULT_FITS)
    fits = parser.parse_args().fits
    print("| synthesizer | fits | seconds | CPU seconds | target |\n|---|---|---|---|---|")
    met = []
    for name in SYNTHESIZERS:
        cost = cost_of_audit(name, fits)
        met.append(cost.cpu <= MOST_SECONDS)
        target = f"≤ {MOST_SECONDS}: {verdict(met[-1])}"
        print(f"| {name} | {fits:,} | {cost.wall:.1f} | {cost.cpu:.1f} | {target} |", flush=True)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
