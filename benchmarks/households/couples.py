"""The sizes of released households, and their couples. Exits 1 on a missed target."""

import sys
from functools import partial

from benchmarks.households.releasing import figures_of, parser_of, report
from synrd_pytest import Categorical, Integer, Study, Unit, Weight

HEAD, SPOUSE = 1, 2
SIZES, SAME_SEX, AGES = "sizes, total variation", "same-sex couples", "correlation of spouses' ages"
EMPLOYMENT = [0, 1, 10, 12, 20, 21, 22, 30, 31, 32, 33, 34, 35, 36]


def acs_study(path):
    """It states no order, and does not use the file's numbers."""
    columns = {
        "ownership": Categorical([1, 2]),
        "sex": Categorical([1, 2]),
        "race": Categorical(range(1, 10)),
        "hisp": Categorical(range(1, 6)),
        "age": Integer(0, 99),
        "relate": Categorical(range(1, 14)),
    }
    unit = Unit("Hhindex", max_rows=6, fixed=["ownership"])
    return Study("acs", data=path.resolve(), columns=columns, unit=unit)


def cps_study(path):
    columns = {
        "ASECWTH": Weight(30_000),
        "FOODSTMP": Categorical([0, 1, 2]),
        "ASECWT": Weight(30_000),
        "AGE": Integer(0, 99),
        "EMPSTAT": Categorical(EMPLOYMENT),
        "AHRSWORKT": Integer(0, 199, missing=[999]),
        "HEALTH": Categorical(range(1, 6)),
    }
    unit = Unit("SERIAL", max_rows=10, number="PERNUM", fixed=["ASECWTH", "FOODSTMP"])
    return Study("cps", data=path.resolve(), columns=columns, unit=unit)


def sizes(table, real):
    own, wanted = (t.iloc[:, 0].value_counts().value_counts(normalize=True) for t in (table, real))
    return {
        SIZES: own.sub(wanted, fill_value=0).abs().sum() / 2,
        "people, over the real number": len(table) / len(real),
    }


def couples(table, real):
    heads = table[table.relate == HEAD]
    pairs = heads.merge(table[table.relate == SPOUSE], on="Hhindex")
    return sizes(table, real) | {
        SAME_SEX: (pairs.sex_x == pairs.sex_y).mean(),
        AGES: pairs.age_x.corr(pairs.age_y),
        "mixed-race couples": (pairs.race_x != pairs.race_y).mean(),
        "households with one head": heads.Hhindex.value_counts().eq(1).sum()
        / table.Hhindex.nunique(),
    }


def main():
    files = {"acs": "acs2012.txt", "cps": "cps_00097.dat.gz, with its codebook beside it"}
    options, met = parser_of(__doc__, **files).parse_args(), []
    for title, study, measure, epsilon, limits in [
        ("ACS", acs_study(options.acs), couples, 3, {SIZES: 0.03, SAME_SEX: 0.04, AGES: 0.1}),
        ("ACS", acs_study(options.acs), couples, 1, {}),
        ("CPS", cps_study(options.cps), sizes, 1, {SIZES: 0.03}),
    ]:
        real = study.load()
        released = figures_of(study, partial(measure, real=real), epsilon, options)
        met.append(report(f"{title}, ε = {epsilon}", measure(real, real), released, limits))
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
