"""The released weights of NIST's census excerpt at ε = 1. Exits 1 on a missed target."""

import os
import runpy
import sys
from functools import partial

import numpy as np

from benchmarks.households.releasing import figures_of, parser_of, report
from benchmarks.methods import nist
from synrd_pytest import Integer, Study, Weight

TOTAL, EFFECT = "total, over the real one", "design effect, over the real one"
AREA, PEOPLE = "worst area's error, as a share", "worst area's error, in people"
HIGHEST = 9999


def figures(table, real):
    def sums(rows, name):
        groups = rows[name] // 10 if name == "AGEP" else rows[name].astype(object)
        return rows.PWGTP.groupby(groups, dropna=False).sum()

    def effect(rows):
        return (rows.PWGTP**2).mean() / rows.PWGTP.mean() ** 2

    def distance(name):
        own, wanted = (sums(rows, name) / rows.PWGTP.sum() for rows in (table, real))
        return own.sub(wanted, fill_value=0).abs().sum() / 2

    errors = sums(table, "PUMA").sub(areas := sums(real, "PUMA"), fill_value=0).abs()
    return {
        TOTAL: table.PWGTP.sum() / real.PWGTP.sum(),
        EFFECT: effect(table) / effect(real),
        AREA: (errors / areas).max(),
        PEOPLE: errors.max(),
        "weighted shares, mean total variation": np.mean(list(map(distance, nist.TEN.split()))),
    }


def main():
    files = {"table": "NIST's national2019.csv", "codebook": "its data_dictionary.json"}
    options, met = parser_of(__doc__, **files).parse_args(), []
    os.environ["CENSUS"] = str(options.table.resolve())
    os.environ["CENSUS_CODEBOOK"] = str(options.codebook.resolve())
    os.environ["CENSUS_COLUMNS"], os.environ["CENSUS_BREAKDOWNS"] = f"PUMA {nist.TEN} PWGTP", ""
    plain = runpy.run_path(str(nist.STUDY))["study"]
    real = plain.load()
    # These stand in for totals that an agency has published.
    totals = {"PUMA": real.groupby("PUMA").PWGTP.sum().to_dict()}
    for title, domain, limits in [
        ("An ordinary column", Integer(1, HIGHEST), {}),
        ("`Weight`", Weight(HIGHEST, step=1), {TOTAL: 0.01, EFFECT: 0.4}),
        ("With public totals", Weight(HIGHEST, totals, step=1), {PEOPLE: 1, EFFECT: 0.4}),
    ]:
        columns = {**plain.columns, "PWGTP": domain}
        study = Study("census", data=plain.data, columns=columns, breakdowns=["PUMA"])
        released = figures_of(study, partial(figures, real=real), 1, options)
        met.append(report(title, figures(real, real), released, limits))
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
