"""NIST's excerpt of the American Community Survey, from its codebook alone: with no bins.

CENSUS names the table, and CENSUS_CODEBOOK its data dictionary. CENSUS_COLUMNS and
CENSUS_BREAKDOWNS are lists of names, with spaces between them.
"""

import json
import os
from pathlib import Path

from synrd_pytest import Categorical, Integer, Study

CODEBOOK = json.loads(Path(os.environ["CENSUS_CODEBOOK"]).read_text("utf-8"))
# The codebook also serves NIST's excerpts of Massachusetts and Texas, whose areas begin so.
OTHER_EXCERPTS = ("25-", "48-")


def domain(name):
    if name == "INDP":  # The codebook does not list the industry codes, which have four digits.
        return Integer(0, 9999, missing=["N"])
    values = CODEBOOK[name]["values"]
    if name == "PUMA":
        return Categorical(sorted(area for area in values if not area.startswith(OTHER_EXCERPTS)))
    missing = ["N"] if "N" in values else False
    codes = sorted(int(value) for value in values if value.isdigit())
    if "min" not in values:
        return Categorical(codes, missing=missing)
    ends = [values["min"], values["max"], *codes]
    return Integer(min(ends), max(ends), spikes=codes, missing=missing)


study = Study(
    "census",
    data=os.environ["CENSUS"],
    columns={name: domain(name) for name in os.environ["CENSUS_COLUMNS"].split()},
    breakdowns=os.environ["CENSUS_BREAKDOWNS"].split(),
)
