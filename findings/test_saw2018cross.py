"""Who wants a STEM career in 9th and in 11th grade, by gender, race and socioeconomic status?

The findings are model-written from the paper. They compare groups on four rates:

    g9, g11   of the valid answers in that grade, the share that name a STEM job
    persist   of the students who named one in 9th grade, the share who still do in 11th
    emerge    of those who named another job in 9th grade, the share who name one in 11th

The paper's rates are weighted and the table has no weights, so "lower" is judged by sign alone.
The reference group is White boys in the upper half of socioeconomic status (SES).
"""

from itertools import pairwise, product
from statistics import fmean
from typing import NamedTuple

import numpy as np

from synrd_pytest import Categorical, Download, Integer, Kind, Study, finding, per_table

NINTH, ELEVENTH = "X1STU30OCC_STEM1", "X2STU30OCC_STEM1"
FIELDS = {
    0: "not STEM",
    1: "science, engineering, maths or IT",
    4: "health",
    5: "two sub-domains",
    6: "sub-domain unspecified",
    7: "no answer",
    9: "uncodeable",
}
RACES = ["white", "black", "hispanic", "asian", "multiracial", "other"]

study = Study(
    "saw2018cross",
    citation=(
        "Saw, Chang and Chan (2018), Cross-sectional and longitudinal disparities in STEM career "
        "aspirations at the intersection of gender, race/ethnicity, and socioeconomic status, "
        "Educational Researcher 47(8), doi:10.3102/0013189X18787818"
    ),
    survey="HSLS:09",
    data=Download("https://dataverse.harvard.edu/api/access/datafile/6948440", rows=20_242),
    # The table's four other columns are functions of these.
    columns={
        "sex": Categorical({0: "boy", 1: "girl"}),
        "race": Categorical(dict(enumerate(RACES))),
        "SES": Integer(1, 4),  # quartile
        NINTH: Categorical(FIELDS),  # the field of the job expected at 30
        ELEVENTH: Categorical(FIELDS | {8: "absent from the wave"}),
    },
)

RATES = ["g9", "g11", "persist", "emerge"]
MINORITIES = RACES[1:5]
OTHER_JOB, STEM, INVALID = range(3)
# The codes that a group's name stands for.
SEXES = {None: slice(None), "boys": slice(0, 1), "girls": slice(1, 2)}
STATUSES = {None: slice(None), "lower": slice(1, 3), "higher": slice(3, 5)}
STATUSES |= {quartile: slice(quartile, quartile + 1) for quartile in (1, 2, 3, 4)}
ORIGINS = {None: slice(None)} | {race: slice(code, code + 1) for code, race in enumerate(RACES)}
REFERENCE = {"race": "white", "ses": "higher", "sex": "boys"}

BY_GROUP = [ELEVENTH, NINTH, "sex", "race", "SES"]
NARROW_CODE = "interest rises in the table, whose STEM code is narrower than the paper's"


class Rate(NamedTuple):
    """A share, or a gap between two, with its standard error."""

    value: float
    se: float

    def __sub__(self, other):
        """The gap between two groups that share no student."""
        return Rate(self.value - other.value, np.hypot(self.se, other.se))

    @property
    def near_zero(self):
        """Whether two groups with this gap count as similar."""
        return abs(self.value) <= 1.96 * self.se


@per_table
def students(table):
    """Counts by sex, race, SES quartile, 9th-grade answer and 11th-grade answer."""
    # The codes 0 to 6 are valid answers, and only 1 is STEM.
    answer = np.array([OTHER_JOB, STEM, *[OTHER_JOB] * 5, *[INVALID] * 3])
    cells = table["sex"], table["race"], table["SES"], answer[table[NINTH]], answer[table[ELEVENTH]]
    shape = 2, 6, 5, 3, 3
    return np.bincount(np.ravel_multi_index(cells, shape), minlength=np.prod(shape)).reshape(shape)


def rates(students, race=None, ses=None, sex=None):
    """The four rates of one group. A rate that has no student behind it is NaN."""
    moves = students[SEXES[sex], ORIGINS[race], STATUSES[ses]].sum(axis=(0, 1, 2))
    answers = np.array([moves.sum(axis=1), moves.sum(axis=0), moves[STEM], moves[OTHER_JOB]])
    valid = answers[:, STEM] + answers[:, OTHER_JOB]
    shares = answers[:, STEM] / valid
    return dict(zip(RATES, map(Rate, shares, np.sqrt(shares * (1 - shares) / valid)), strict=True))


def gaps(first, second):
    return {rate: first[rate] - second[rate] for rate in RATES}


def record(stat, name, rate, **options):
    return stat(name, rate.value, se=rate.se, **options)


def boys_against_reference(stat, students, ses, published, alphas):
    """Record each minority's gaps. `published` and `alphas` are in the order of RATES."""
    reference = rates(students, **REFERENCE)
    found = {race: gaps(rates(students, race, ses, "boys"), reference) for race in MINORITIES}
    for race in MINORITIES:
        for rate, value, alpha in zip(RATES, published[race], alphas, strict=True):
            record(stat, f"gap_{race}_{rate}", found[race][rate], alpha=alpha, published=value)
    return {race: list(found[race].values()) for race in MINORITIES}


@finding(Kind.TEMPORAL, uses=[ELEVENTH, NINTH], unreplicated=NARROW_CODE)
def test_stem_interest_declines_overall(students, stat):
    """Fewer students want a STEM job in 11th grade than in 9th (p. 526)."""
    everyone = rates(students)
    g9 = record(stat, "g9", everyone["g9"], published=0.114)
    g11 = record(stat, "g11", everyone["g11"], published=0.100)
    assert stat("change", g11 - g9, alpha=0.005, published=-0.014) < 0


@finding(Kind.TEMPORAL, uses=[ELEVENTH, "race", NINTH], unreplicated=NARROW_CODE)
def test_stem_interest_declines_in_non_black_groups(students, stat):
    """Interest falls among White, Hispanic, Asian and multiracial students (p. 526)."""
    published = {"white": -0.015, "hispanic": -0.009, "asian": -0.033, "multiracial": -0.037}
    changes = []
    for race, value in published.items():
        group = rates(students, race)
        change = group["g11"].value - group["g9"].value
        changes.append(stat(f"change_{race}", change, alpha=0.02, published=value))
    assert max(changes) < 0


@finding(Kind.BETWEEN_CLASS, uses=[ELEVENTH, "race", NINTH])
def test_black_hispanic_lower_interest_and_persistence(students, stat):
    """Black and Hispanic students trail White ones in interest and in persistence (p. 526)."""
    published = {
        "black": {"g9": -0.053, "g11": -0.040, "persist": -0.106},
        "hispanic": {"g9": -0.032, "g11": -0.026, "persist": -0.098},
    }
    alpha = {"g9": 0.017, "g11": 0.017, "persist": 0.105}
    gap = {race: gaps(rates(students, race), rates(students, "white")) for race in published}
    found = [
        record(stat, f"gap_{race}_{rate}", gap[race][rate], alpha=alpha[rate], published=value)
        for race in published
        for rate, value in published[race].items()
    ]
    assert max(found) < 0


@finding(Kind.BETWEEN_CLASS, uses=[ELEVENTH, "race", NINTH], fragile=True)
def test_emergence_similar_except_black(students, stat):
    """New interest arises at about one rate in all groups but Black students (p. 526)."""
    published = dict(zip(RACES[:5], [0.072, 0.051, 0.066, 0.070, 0.072], strict=True))
    emerge = {}
    for race, value in published.items():
        rate = rates(students, race)["emerge"]
        emerge[race] = record(stat, f"emerge_{race}", rate, alpha=0.017, published=value)
    black, others = emerge.pop("black"), list(emerge.values())
    assert black < min(others)
    assert max(abs(rate - fmean(others)) for rate in others) <= 0.02


@finding(Kind.TEMPORAL, uses=[ELEVENTH, NINTH])
def test_third_persist_few_emerge(students, stat):
    """About a third of students keep their interest, and about 7% acquire one (p. 526)."""
    everyone = rates(students)
    persist = record(stat, "persist", everyone["persist"], alpha=0.025, published=0.343)
    emerge = record(stat, "emerge", everyone["emerge"], alpha=0.005, published=0.069)
    assert abs(persist - 0.343) <= 0.05
    assert abs(emerge - 0.069) <= 0.02


@finding(Kind.TEMPORAL, uses=[ELEVENTH, "SES", NINTH])
def test_stem_interest_rises_with_ses(students, stat):
    """Interest grows with SES in both grades (p. 526)."""
    published = {"g9": [0.075, 0.109, 0.131, 0.147], "g11": [0.071, 0.090, 0.106, 0.144]}
    quartiles = {q: rates(students, ses=q) for q in (1, 2, 3, 4)}
    g9, g11 = (
        [
            record(stat, f"{rate}_ses{q}", quartiles[q][rate], alpha=0.0115, published=value)
            for q, value in enumerate(published[rate], start=1)
        ]
        for rate in published
    )
    assert g9[0] < min(g9[1:]) and max(g9[:3]) < g9[3]
    assert g11[0] < g11[1] < g11[2] < g11[3]


@finding(Kind.DESCRIPTIVE, uses=[ELEVENTH, NINTH])
def test_emergers_offset_nonpersisters(students, stat):
    """About as many students gain an interest as lose one (p. 526)."""
    panel = students.sum(axis=(0, 1, 2))[:INVALID, :INVALID]
    leave = stat("nonpersister_share", panel[STEM, OTHER_JOB] / panel.sum(), published=0.075)
    enter = stat("emerger_share", panel[OTHER_JOB, STEM] / panel.sum(), published=0.067)
    assert 0.8 <= stat("ratio", enter / leave, alpha=0.1, published=0.89) <= 1.25


@finding(Kind.TEMPORAL, uses=[ELEVENTH, "sex", NINTH])
def test_gender_gap_widens(students, stat):
    """The boys' lead in interest is larger in 11th grade than in 9th (p. 526)."""
    lead = gaps(rates(students, sex="boys"), rates(students, sex="girls"))
    g9 = record(stat, "gap_g9", lead["g9"], alpha=0.0105, published=0.061)
    g11 = record(stat, "gap_g11", lead["g11"], alpha=0.0105, published=0.094)
    growth = stat("growth", g11 - g9, alpha=0.0105, published=0.033)
    assert g9 > 0 and growth > 0


@finding(Kind.BETWEEN_CLASS, uses=[ELEVENTH, "SES", NINTH])
def test_lower_ses_persist_and_emerge_less(students, stat):
    """The two lower SES quartiles persist and emerge less than the top one (p. 526)."""
    first, second = (gaps(rates(students, ses=q), rates(students, ses=4)) for q in (1, 2))
    found = [
        record(stat, "gap_ses1_persist", first["persist"], alpha=0.085, published=-0.152),
        record(stat, "gap_ses2_persist", second["persist"], alpha=0.085, published=-0.132),
        record(stat, "gap_ses1_emerge", first["emerge"], alpha=0.0145, published=-0.036),
        record(stat, "gap_ses2_emerge", second["emerge"], alpha=0.0145, published=-0.029),
    ]
    assert max(found) < 0


@finding(Kind.BETWEEN_CLASS, uses=[ELEVENTH, "sex", NINTH])
def test_girls_persist_and_emerge_less(students, stat):
    """Girls persist and emerge less than boys (p. 526)."""
    lead = gaps(rates(students, sex="boys"), rates(students, sex="girls"))
    persist = record(stat, "gap_persist", lead["persist"], alpha=0.053, published=0.154)
    emerge = record(stat, "gap_emerge", lead["emerge"], alpha=0.01, published=0.068)
    assert persist > 0 and emerge > 0


@finding(
    Kind.BETWEEN_CLASS,
    uses=BY_GROUP,
    unreplicated="11 of the 12 pairs are in order: the two groups of girls swap in 9th grade",
)
def test_white_students_ordered_by_gender_then_ses(students, stat):
    """Among White students, gender and then SES order all four rates (p. 527)."""
    order = [("higher", "boys"), ("lower", "boys"), ("higher", "girls"), ("lower", "girls")]
    published = {
        "g9": [0.179, 0.137, 0.093, 0.075],
        "g11": [0.191, 0.124, 0.055, 0.050],
        "persist": [0.466, 0.405, 0.244, 0.241],
        "emerge": [0.130, 0.079, 0.036, 0.035],
    }
    groups = {f"{ses}_{sex}": rates(students, "white", ses, sex) for ses, sex in order}
    ordered = 0
    for rate, alpha in zip(RATES, [0.019, 0.019, 0.095, 0.019], strict=True):
        found = [
            record(stat, f"{rate}_{name}", groups[name][rate], alpha=alpha, published=value)
            for name, value in zip(groups, published[rate], strict=True)
        ]
        ordered += sum(above > below for above, below in pairwise(found))
    assert stat("n_ordered", ordered, published=12) == 12


@finding(
    Kind.BETWEEN_CLASS,
    uses=BY_GROUP,
    unreplicated="9 of the 12 unweighted rates match the reference, against 11 in the paper",
)
def test_higher_ses_boys_similar_except_hispanic(students, stat):
    """Higher-SES minority boys mostly match the reference, but Hispanic ones trail it (p. 527)."""
    published = {
        "black": [0.022, -0.027, -0.153, 0.003],
        "hispanic": [-0.035, -0.090, -0.177, -0.058],
        "asian": [-0.050, -0.052, -0.298, 0.008],
        "multiracial": [0.004, 0.025, 0.141, -0.008],
    }
    found = boys_against_reference(stat, students, "higher", published, [0.057, 0.057, 0.2, 0.057])
    similar = sum(gap.near_zero for gap in found["black"] + found["asian"] + found["multiracial"])
    assert stat("n_similar", similar, published=11) >= 10
    assert max(gap.value for gap in found["hispanic"]) < 0


@finding(Kind.BETWEEN_CLASS, uses=[NINTH, "sex", "race", "SES"])
def test_lower_ses_black_girls_far_below_reference(students, stat):
    """Lower-SES Black girls start high school far below the reference (p. 527)."""
    reference = rates(students, **REFERENCE)["g9"]
    girls = rates(students, "black", "lower", "girls")["g9"]
    record(stat, "g9_reference", reference, published=0.179)
    record(stat, "g9_black_lower_girls", girls, published=0.018)
    assert record(stat, "gap", reference - girls, alpha=0.02, published=0.161) > 0.10


@per_table
def girls(students):
    """How far each of ten groups of girls, by race and half of SES, is from the reference."""
    reference = rates(students, **REFERENCE)
    groups = product(RACES[:5], ["lower", "higher"])
    return {group: gaps(rates(students, *group, "girls"), reference) for group in groups}


@finding(Kind.TEMPORAL, uses=BY_GROUP)
def test_reference_lead_over_girls_grows(girls, stat):
    """On average, the reference's lead over the groups of girls grows by 11th grade (p. 527)."""
    growth = fmean(gap["g9"].value - gap["g11"].value for gap in girls.values())
    assert stat("mean_growth", growth, alpha=0.02, published=0.066) > 0


@finding(Kind.BETWEEN_CLASS, uses=BY_GROUP, fragile=True)
def test_lower_ses_boys_trail_except_asian(students, stat):
    """Of lower-SES minority boys, only Asian ones keep up with the reference (p. 527)."""
    published = {
        "black": [-0.113, -0.113, -0.318, -0.066],
        "hispanic": [-0.079, -0.066, -0.136, -0.026],
        "asian": [0.035, -0.044, 0.046, -0.070],
        "multiracial": [-0.049, -0.076, -0.243, -0.025],
    }
    found = boys_against_reference(stat, students, "lower", published, [0.06, 0.06, 0.22, 0.06])
    assert stat("n_asian_similar", sum(gap.near_zero for gap in found["asian"]), published=3) >= 3
    assert max(gap.value for gap in found["black"] + found["hispanic"] + found["multiracial"]) < 0


@finding(Kind.TEMPORAL, uses=BY_GROUP, fragile=True)
def test_persistence_half_in_reference_low_in_three_groups(students, stat):
    """Almost half of the reference persists, against a small minority in three groups (p. 527)."""
    published = {
        ("black", "lower", "boys"): 0.148,
        ("hispanic", "higher", "girls"): 0.135,
        ("asian", "lower", "girls"): 0.140,
    }
    rate = rates(students, **REFERENCE)["persist"]
    reference = record(stat, "persist_reference", rate, alpha=0.055, published=0.466)
    others = []
    for group, value in published.items():
        rate = rates(students, *group)["persist"]
        others.append(record(stat, f"persist_{'_'.join(group)}", rate, alpha=0.24, published=value))
    assert 0.40 <= reference <= 0.55
    assert max(others) < 0.25


@finding(Kind.BETWEEN_CLASS, uses=BY_GROUP)
def test_minority_girls_trail_reference(girls, stat):
    """Minority girls of either half of SES trail the reference on almost every rate (p. 527)."""
    groups = [group for (race, _), group in girls.items() if race != "white"]
    found = [gap.value for group in groups for gap in group.values()]
    stat("mean_gap", fmean(found), alpha=0.025, published=-0.133)
    assert stat("n_lower", sum(gap < 0 for gap in found), published=31) >= 30
