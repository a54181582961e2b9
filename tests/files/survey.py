"""An invented survey, and the files in which tools would save it."""

import numpy as np
import pandas as pd
import pyreadstat

REGIONS = {1: "Nord", 2: "Süd", 3: "West; coast"}


def survey(rows=600):
    rng = np.random.default_rng(1)
    school = rng.integers(8, 19, rows)
    sex = rng.choice(["female", "male"], rows)
    wage = np.exp(1.5 + 0.09 * school + 0.3 * (sex == "male") + rng.normal(0, 0.3, rows))
    frame = pd.DataFrame(
        {
            "id": np.arange(1001, 1001 + rows),
            "sex": sex,
            "region": rng.choice(list(REGIONS.values()), rows),
            "school": school,
            "wage": wage.round(2),
            "savings": np.where(rng.random(rows) < 0.4, 0, rng.lognormal(8, 1.2, rows)).round(2),
            "remark": [f"spoke for {n} minutes about work" for n in range(rows)],
        }
    )
    frame["wage"] = frame["wage"].mask(rng.random(rows) < 0.05)
    frame["region"] = frame["region"].mask(rng.random(rows) < 0.05)
    return frame


def save(frame, path):
    """Save as a German spreadsheet or a statistics package would, by the path's suffix."""
    if path.suffix == ".csv":
        options = {"sep": ";", "decimal": ",", "encoding": "cp1252", "lineterminator": "\r\n"}
        frame.to_csv(path, index=False, **options)
    elif path.suffix == ".xlsx":
        frame.to_excel(path, index=False, startrow=2)
    elif path.suffix == ".parquet":
        frame.to_parquet(path)
    elif path.suffix == ".xpt":
        pyreadstat.write_xport(frame, str(path))
    else:
        write = {".dta": pyreadstat.write_dta, ".sav": pyreadstat.write_sav}[path.suffix]
        codes = frame["region"].map({label: code for code, label in REGIONS.items()})
        write(frame.assign(region=codes), str(path), variable_value_labels={"region": REGIONS})
    return path
