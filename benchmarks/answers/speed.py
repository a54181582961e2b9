"""CPU seconds of a whole `synrd verify` on NIST's census excerpt. Exits 1 above 30."""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.release.speed import COMMAND
from benchmarks.runs import cost_of
from benchmarks.surveys import verdict

MOST_SECONDS = 30
STUDY = Path(__file__).parents[1] / "release" / "studies" / "test_census.py"
QUESTIONS = """\
import numpy as np
from synrd_pytest import Integer, Kind, Study, finding
from synrd_pytest.analysis import logit, ols

study = Study("public", data="public.csv", columns={"AGEP": Integer(0, 99)})


@finding(Kind.COEFFICIENT_SIGN)
def test_income_and_tenure(table, stat):
    rows = table[table.PINCP > 0]
    rows = rows.assign(log_income=np.log(rows.PINCP), owns=rows.OWN_RENT == 1)
    pay = ols(rows, "log_income", ["SEX", "AGEP", "EDU", "C(MSP)", "C(PUMA)"]).params
    tenure = logit(rows, "owns", ["log_income", "AGEP", "SEX", "C(PUMA)"]).params
    for name in ("SEX", "AGEP", "EDU"):
        stat(name, pay[name])
    stat("tenure", tenure["log_income"])
    stat("mean", rows.PINCP.mean())
    stat("median", rows.PINCP.median())
    stat("correlation", rows.AGEP.corr(rows.log_income))
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="NIST's national2019.csv")
    parser.add_argument("codebook", type=Path, help="its data_dictionary.json")
    options = parser.parse_args()
    os.environ["CENSUS"] = str(options.table.resolve())
    os.environ["CENSUS_CODEBOOK"] = str(options.codebook.resolve())
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(STUDY, folder)
        Path(folder, "questions.py").write_text(QUESTIONS, "utf-8")

        def seconds(command, *arguments):
            return cost_of(
                "-c", COMMAND, command, STUDY.name, "--eps=1", *arguments, folder=folder
            ).cpu

        release = seconds("release", "--synth=mst", "--output=public.csv")
        verify = seconds(
            "verify", "--release=public.csv", "--findings=questions.py", "--output=answers.csv"
        )
        statuses = pd.read_csv(Path(folder, "answers.csv")).status
    print(f"{(statuses == 'answered').sum()} of {len(statuses)} statistics were answered.")
    print(f"{verify:.1f} CPU seconds, or {verify / release:.2f} times a release by mst.")
    print(f"Under {MOST_SECONDS}: {verdict(verify < MOST_SECONDS)}")
    return int(verify >= MOST_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
