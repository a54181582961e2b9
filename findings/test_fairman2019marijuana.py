"""Which substance do young Americans try first, and when?

The findings are model-written from the paper. A share is taken over all of a group's rows, those
who never used anything included, and without the survey's weights, which the table lacks.

The paper's age of onset is a mean over everyone who used a substance. The table has only each
person's first substance, so here it is a mean over those who started with it. That is younger, and
only its direction of change can be compared with the paper's.
"""

import numpy as np

from synrd_pytest import Categorical, Download, Integer, Kind, Study, finding, per_table

SUBSTANCES = ["cigarettes", "alcohol", "marijuana", "other_tobacco", "other_drugs", "none"]
CIGARETTES, ALCOHOL, MARIJUANA, OTHER_TOBACCO, OTHER_DRUGS, NONE = range(6)
# AI/AN: American Indian or Alaska Native. NHOPI: Native Hawaiian or other Pacific Islander.
RACES = ["White", "Black", "AI/AN", "NHOPI", "Asian", "multiracial", "Hispanic"]

study = Study(
    "fairman2019marijuana",
    citation=(
        "Fairman, Furr-Holden and Johnson (2019), When marijuana is used before cigarettes or "
        "alcohol: demographic predictors and associations with heavy use, cannabis use disorder, "
        "and other drug-related outcomes, Prevention Science 20(2), doi:10.1007/s11121-018-0908-3"
    ),
    survey="NSDUH",
    data=Download("https://dataverse.harvard.edu/api/access/datafile/6948439", rows=293_581),
    columns={
        "YEAR": Integer(0, 10),  # since 2004
        "CLASS": Categorical(dict(enumerate(SUBSTANCES))),  # the substance used first
        "SEX": Categorical({0: "male", 1: "female"}),
        "RACE": Categorical(dict(enumerate(RACES))),
        "AGE": Integer(0, 9),  # years over 12
        "MINAGE": Integer(0, 21),  # age at first use; 0 stands for "never"
    },
)

IN_2004, IN_2014 = 0, 10


@per_table
def counts(table):
    """The number of rows with each combination of values. The rest is read from this."""
    shape = study.columns.sizes
    cells = np.ravel_multi_index(table.to_numpy().T, shape)
    return np.bincount(cells, minlength=np.prod(shape)).reshape(shape)


# Margins of the counts. The letters are the initials of the columns, in their declared order.
@per_table(uses=["CLASS", "YEAR"])
def by_year(counts):
    return np.einsum("ycsram->yc", counts)


@per_table(uses=["CLASS", "SEX"])
def by_sex(counts):
    return np.einsum("ycsram->sc", counts)


@per_table(uses=["CLASS", "AGE"])
def by_age(counts):
    return np.einsum("ycsram->ac", counts)


@per_table(uses=["CLASS", "RACE"])
def by_race(counts):
    return np.einsum("ycsram->rc", counts)


@per_table(uses=["MINAGE", "YEAR", "CLASS"])
def onsets(counts):
    return np.einsum("ycsram->ycm", counts)


def share(group, substance):
    """The share of a group that started with a substance, and its standard error."""
    value = group[substance] / group.sum()
    return value, np.sqrt(value * (1 - value) / group.sum())


def mean_age(users):
    """The mean age at first use, and its standard error."""
    # A synthetic table can give a user the 0 that stands for "never". It is not an age.
    ages, users = np.arange(1, len(users)), users[1:]
    mean = users @ ages / users.sum()
    return mean, np.sqrt(users @ (ages - mean) ** 2) / users.sum()


def record(stat, name, estimate, **options):
    value, se = estimate
    return stat(name, value, se=se, **options)


def difference(first, second):
    """One estimate less another that shares no row with it."""
    return first[0] - second[0], np.hypot(first[1], second[1])


def change(stat, name, before, after, *, alpha, published):
    """Record an estimate in 2004, in 2014 and its change. `published` holds all three."""
    record(stat, f"{name}_2004", before, published=published[0])
    record(stat, f"{name}_2014", after, published=published[1])
    return record(stat, "change", difference(after, before), alpha=alpha, published=published[2])


def onset_change(stat, onsets, substance, **options):
    before, after = (mean_age(onsets[year, substance]) for year in (IN_2004, IN_2014))
    return change(stat, "mean", before, after, **options)


def share_change(stat, by_year, substance, **options):
    before, after = (share(by_year[year], substance) for year in (IN_2004, IN_2014))
    return change(stat, "share", before, after, **options)


def male_lead(stat, by_sex, substance, *, alpha, published):
    male, female = (share(group, substance) for group in by_sex)
    record(stat, "share_male", male, published=published.get("male"))
    record(stat, "share_female", female, published=published.get("female"))
    return record(stat, "gap", difference(male, female), alpha=alpha)


def lead_over_youngest(stat, by_age, age, *, alpha, published):
    """The marijuana share at `age` and the year after, less that at 12 and 13."""
    young, old = (share(by_age[at - 12] + by_age[at - 11], MARIJUANA) for at in (12, age))
    record(stat, "share_12_13", young, published=published[0])
    record(stat, f"share_{age}_{age + 1}", old, published=published[1])
    return record(stat, "gap", difference(old, young), alpha=alpha, published=published[2])


@finding(Kind.TEMPORAL)
def test_marijuana_onset_age_rises(onsets, stat):
    """Marijuana use starts later in 2014 than in 2004."""
    assert onset_change(stat, onsets, MARIJUANA, alpha=0.25, published=(14.7, 15.2, 0.5)) > 0


@finding(Kind.TEMPORAL)
def test_cigarettes_onset_age_rises(onsets, stat):
    """Cigarette use starts later in 2014 than in 2004."""
    assert onset_change(stat, onsets, CIGARETTES, alpha=0.25, published=(13.6, 15.0, 1.4)) > 0


@finding(Kind.TEMPORAL)
def test_alcohol_onset_age_rises(onsets, stat):
    """Alcohol use starts later in 2014 than in 2004."""
    assert onset_change(stat, onsets, ALCOHOL, alpha=0.25, published=(14.4, 15.2, 0.8)) > 0


@finding(Kind.TEMPORAL)
def test_other_tobacco_onset_age_rises(onsets, stat):
    """The use of other tobacco starts later in 2014 than in 2004."""
    assert onset_change(stat, onsets, OTHER_TOBACCO, alpha=0.27, published=(14.8, 15.7, 0.9)) > 0


@finding(Kind.TEMPORAL)
def test_other_drugs_onset_age_rises(onsets, stat):
    """The use of other drugs starts later in 2014 than in 2004."""
    assert onset_change(stat, onsets, OTHER_DRUGS, alpha=0.25, published=(14.4, 15.0, 0.6)) > 0


@finding(Kind.DESCRIPTIVE, uses=["CLASS"])
def test_alcohol_then_cigarettes_most_common_first(counts, stat):
    """Alcohol is the commonest first substance, then cigarettes; other tobacco is the rarest."""
    everyone = np.einsum("ycsram->c", counts)
    cigarettes, alcohol, marijuana, other_tobacco, other_drugs = (
        record(stat, f"share_{SUBSTANCES[at]}", share(everyone, at), alpha=0.005, published=value)
        for at, value in enumerate([0.142, 0.298, 0.058, 0.036, 0.059])
    )
    # The paper has marijuana and other drugs all but tied.
    assert alcohol > cigarettes > marijuana > other_tobacco
    assert cigarettes > other_drugs > other_tobacco


@finding(Kind.TEMPORAL)
def test_marijuana_first_share_rises(by_year, stat):
    """Starting with marijuana became more common from 2004 to 2014."""
    assert share_change(stat, by_year, MARIJUANA, alpha=0.01, published=(0.044, 0.080, 0.036)) > 0


@finding(Kind.TEMPORAL)
def test_cigarettes_first_share_falls(by_year, stat):
    """Starting with cigarettes became less common from 2004 to 2014."""
    assert share_change(stat, by_year, CIGARETTES, alpha=0.02, published=(0.214, 0.089, -0.125)) < 0


@finding(Kind.TEMPORAL)
def test_abstinence_share_rises(by_year, stat):
    """Never having used anything became more common from 2004 to 2014."""
    assert share_change(stat, by_year, NONE, alpha=0.02, published=(0.355, 0.463, 0.108)) > 0


@finding(Kind.BETWEEN_CLASS)
def test_males_more_often_marijuana_first(by_sex, stat):
    """Males start with marijuana more often than females."""
    assert male_lead(stat, by_sex, MARIJUANA, alpha=0.005, published={"male": 0.071}) > 0


@finding(Kind.BETWEEN_CLASS)
def test_males_more_often_other_tobacco_first(by_sex, stat):
    """Males start with other tobacco more often than females."""
    assert male_lead(stat, by_sex, OTHER_TOBACCO, alpha=0.01, published={"male": 0.057}) > 0


@finding(Kind.BETWEEN_CLASS)
def test_females_more_often_cigarettes_first(by_sex, stat):
    """Females start with cigarettes more often than males."""
    assert male_lead(stat, by_sex, CIGARETTES, alpha=0.005, published={"female": 0.152}) < 0


@finding(Kind.BETWEEN_CLASS)
def test_females_more_often_alcohol_first(by_sex, stat):
    """Females start with alcohol more often than males."""
    assert male_lead(stat, by_sex, ALCOHOL, alpha=0.01, published={"female": 0.320}) < 0


@finding(Kind.TEMPORAL)
def test_marijuana_first_higher_at_18_19_than_12_13(by_age, stat):
    """More of those aged 18 and 19 than of those aged 12 and 13 started with marijuana."""
    assert lead_over_youngest(stat, by_age, 18, alpha=0.02, published=(0.006, 0.091, 0.085)) > 0


@finding(Kind.TEMPORAL)
def test_marijuana_first_higher_at_20_21_than_12_13(by_age, stat):
    """More of those aged 20 and 21 than of those aged 12 and 13 started with marijuana."""
    assert lead_over_youngest(stat, by_age, 20, alpha=0.02, published=(0.006, 0.094, 0.088)) > 0


@per_table
def marijuana(by_race):
    """The share of each race that started with marijuana."""
    return {race: share(group, MARIJUANA) for race, group in zip(RACES, by_race, strict=True)}


@finding(Kind.BETWEEN_CLASS, fragile=True)  # NHOPI youth are within 0.001 of Black youth.
def test_aian_and_black_highest_marijuana_first(marijuana, stat):
    """AI/AN and Black youth are the two groups most apt to start with marijuana."""
    aian = record(stat, "share_aian", marijuana.pop("AI/AN"), alpha=0.01, published=0.118)
    black = record(stat, "share_black", marijuana.pop("Black"), alpha=0.01, published=0.094)
    others = [value for value, _ in marijuana.values()]
    assert stat("margin", min(aian, black) - np.max(others)) > 0


@finding(Kind.BETWEEN_CLASS)
def test_white_and_asian_lowest_marijuana_first(marijuana, stat):
    """White and Asian youth are the two groups least apt to start with marijuana."""
    white = record(stat, "share_white", marijuana.pop("White"), alpha=0.01, published=0.046)
    asian = record(stat, "share_asian", marijuana.pop("Asian"), alpha=0.01, published=0.025)
    others = [value for value, _ in marijuana.values()]
    assert stat("margin", np.min(others) - max(white, asian)) > 0
