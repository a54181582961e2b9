"""An invented IPUMS extract, and the DDI that describes it."""

import gzip

import numpy as np

SAMPLE = '<stdyDscr><stdyInfo><sumDscr><timePrd date="{}"/></sumDscr></stdyInfo></stdyDscr>'
VARIABLES = [
    ("YEAR", 4, 0, "Technical", "HOUSEHOLD", "Year", None),
    ("SERIAL", 5, 0, "Technical", "HOUSEHOLD", "Serial number", None),
    ("CPSID", 14, 0, "Linking", "HOUSEHOLD", "Record", None),
    ("HWT", 7, 2, "Technical", "HOUSEHOLD", "Household weight", None),
    ("TENURE", 1, 0, "Dwelling", "HOUSEHOLD", "Tenure", {"1": "Owned", "2": "Rented"}),
    ("PERNUM", 2, 0, "Technical", "PERSON", "Person number", None),
    ("CPSIDP", 14, 0, "Linking", "PERSON", "Record", None),
    ("RELATE", 2, 0, "Family", "PERSON", "Relation", {"01": "Head", "02": "Spouse", "03": "Child"}),
    ("AGE", 2, 0, "Basic", "PERSON", "Age", {f"{age:02}": str(age) for age in range(100)}),
    ("PAY", 6, 2, "Work", "PERSON", "Pay", "Codes999999 = N.I.U.\n9999.98 = Missing\n9000 = Top"),
]


def ddi(dates=("2011-03",), structure="rectangular"):
    variables, start = [], 1
    for name, width, decimals, group, level, label, codes in VARIABLES:
        is_listed = isinstance(codes, dict)
        body = f"<codInstr>{codes or ''}</codInstr>"
        if is_listed:
            pairs = (
                f"<catValu>{code}</catValu><labl>{text}</labl>" for code, text in codes.items()
            )
            body = "".join(f"<catgry>{pair}</catgry>" for pair in pairs)
        scale = "discrete" if is_listed else "contin"
        variables.append(
            f'<var name="{name}" dcml="{decimals}" intrvl="{scale}">'
            f'<location StartPos="{start}" EndPos="{start + width - 1}"/><labl>{label}</labl>{body}'
            f'<concept vocab="IPUMS">{group} Variables -- {level}</concept></var>'
        )
        start += width
    return (
        f'<codeBook xmlns="ddi:codebook:2_5">{"".join(map(SAMPLE.format, dates))}'
        f'<fileDscr><fileTxt><fileStrc type="{structure}"/></fileTxt></fileDscr>'
        f"<dataDscr>{''.join(variables)}</dataDscr></codeBook>"
    )


def lines(households=60, year=2011, seed=0):
    rng, rows = np.random.default_rng(seed), []
    for serial in range(1, households + 1):
        shared = [
            year,
            serial,
            2 * 10**13 + 700 * serial,
            rng.integers(5000, 90000),
            rng.integers(1, 3),
        ]
        for number in range(1, rng.integers(2, 5)):
            pay = rng.integers(1000, 90000) if number < 3 else 999999
            own = [number, shared[2] + number, number, rng.integers(90), pay]
            cells = zip([*shared, *own], VARIABLES, strict=True)
            rows.append("".join(f"{cell:0{variable[1]}}" for cell, variable in cells))
    return rows


def save_extract(path, rows=None, codebook=None):
    data = "".join(f"{line}\n" for line in rows or lines()).encode()
    path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)
    path.with_name(f"{path.name.partition('.')[0]}.xml").write_text(codebook or ddi())
    return path
