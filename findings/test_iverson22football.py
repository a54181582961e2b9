"""Do men who played football at school have worse mental health at 38?

The findings are model-written from the paper. One row is a man asked in 1994-95 (Wave I) and again
in 2016-18 (Wave V). Blank answers are left out of every rate, as in the paper.
"""

import math
from collections import namedtuple

import numpy as np

from synrd_pytest import Categorical, Download, Integer, Kind, Study, finding, per_table

YES_NO = Categorical({0: "no", 1: "yes"})
YES_NO_BLANK = Categorical({0: "no", 1: "yes"}, missing=True)
YES_NO_UNSAID = Categorical({0: "no", 1: "yes", 6: "refused", 8: "don't know"})

study = Study(
    "iverson22football",
    citation=(
        "Iverson and Terry (2022), High school football and risk for depression and suicidality in "
        "adulthood: findings from a national longitudinal study, Frontiers in Neurology 12, "
        "812604, doi:10.3389/fneur.2021.812604"
    ),
    survey="Add Health",
    data=Download("https://dataverse.harvard.edu/api/access/datafile/6948441", rows=1_762),
    # The findings read twelve columns. The rest stay, since the benchmark synthesizes them too.
    columns={
        # Wave I
        "BIO_SEX": Categorical({1: "male"}),
        "S1": Integer(10, 19, missing=True),  # age
        "H1GI1Y": Integer(74, 83),  # year of birth, less 1900
        "H1GI1M": Integer(1, 12),  # month of birth
        "H1GI9": Categorical([1, 2, 3, 4, 5, 6, 8]),  # race
        "H1HS3": YES_NO_UNSAID,  # counseling in the past year
        "H1SU1": YES_NO_UNSAID,  # serious thoughts of suicide in the past year
        **{f"S44A{sport}": YES_NO_BLANK for sport in range(18, 30)},  # sport 21 is football
        # Wave V
        "IYEAR5": Integer(2016, 2018),  # year of the interview
        "IMONTH5": Integer(1, 12),  # month of the interview
        "H5OD11": Integer(2, 16, missing=True),  # highest education
        "H5ID6G": YES_NO,  # ever diagnosed with depression
        "H5ID6I": YES_NO_BLANK,  # ever diagnosed with anxiety or panic disorder
        "H5ID13": YES_NO_BLANK,  # counseling in the past year
        "H5MN8": YES_NO,  # serious thoughts of suicide in the past year
        "H5SS0B": Integer(1, 4, missing=True),  # felt depressed last week: 3 is "a lot"
    },
)


@per_table
def teen(table):
    """The exposures. Only 0 and 1 are answers."""
    columns = {"football": "S44A21", "counseling": "H1HS3", "ideation": "H1SU1"}
    return {name: table[column].to_numpy() for name, column in columns.items()}


@per_table
def adult(table):
    """The outcomes, as 0, 1 or NaN."""
    mood = table["H5SS0B"].to_numpy()
    return {
        "depression": table["H5ID6G"].to_numpy(),
        "anxiety": table["H5ID6I"].to_numpy(),
        "counseling": table["H5ID13"].to_numpy(),
        "ideation": table["H5MN8"].to_numpy(),
        "depressed_mood": np.where(np.isnan(mood), np.nan, mood >= 3),
    }


Published = namedtuple("Published", "exposed unexposed odds_ratio chi2 p", defaults=[None])


def compare(stat, exposure, outcome, paper, *, alpha):
    """Record a 2 × 2 table beside its published values; return its difference and p value.

    `alpha` is that of the difference in rates. The test is Pearson's, with no correction.
    """
    a, b, c, d = (int(np.sum((exposure == e) & (outcome == o))) for e in (1, 0) for o in (1, 0))
    exposed = stat("rate_exposed", a / (a + b), published=paper.exposed)
    unexposed = stat("rate_unexposed", c / (c + d), published=paper.unexposed)
    difference = stat(
        "difference",
        exposed - unexposed,
        alpha=alpha,
        published=round(paper.exposed - paper.unexposed, 3),
        se=math.sqrt(a * b / (a + b) ** 3 + c * d / (c + d) ** 3),
    )
    # An empty cell spoils only the odds ratio, so there it takes Haldane's half a row.
    h = 0 if b * c else 0.5
    stat("odds_ratio", (a + h) * (d + h) / ((b + h) * (c + h)), published=paper.odds_ratio)
    margins = (a + b) * (c + d) * (a + c) * (b + d)
    test = stat("chi2", (a + b + c + d) * (a * d - b * c) ** 2 / margins, published=paper.chi2)
    return difference, stat("p_value", math.erfc(math.sqrt(test / 2)), published=paper.p)


@finding(Kind.DESCRIPTIVE, uses=["H1GI1Y", "H1GI1M", "IYEAR5", "IMONTH5"])
def test_mean_age_at_wave5_is_38(table, stat):
    """The men are 38 years old on average at Wave V."""
    age = table["IYEAR5"] - 1900 - table["H1GI1Y"] + (table["IMONTH5"] - table["H1GI1M"]) / 12
    assert 37.5 <= stat("mean_age", age.mean(), alpha=0.25, published=38.03, se=age.sem()) < 38.5


def shares_are_near(stat, answers, published, *, alpha, margin):
    """Record the share of "yes" in each answer. Are all within `margin` of the published ones?"""
    distances = []
    for name, printed in published.items():
        share, rows = np.nanmean(answers[name]), np.count_nonzero(~np.isnan(answers[name]))
        stat(name, share, alpha=alpha, published=printed, se=math.sqrt(share * (1 - share) / rows))
        distances.append(abs(share - printed))
    return max(distances) <= margin


@finding(Kind.DESCRIPTIVE, uses=["H5ID6G", "H5ID6I", "H5ID13", "H5MN8", "H5SS0B"])
def test_adult_outcome_prevalences_as_published(adult, stat):
    """The five adult outcomes are as common as reported, from 17% (depression) to 6% (low mood)."""
    published = {
        "depression": 0.174,
        "anxiety": 0.156,
        "counseling": 0.120,
        "ideation": 0.071,
        "depressed_mood": 0.058,
    }
    assert shares_are_near(stat, adult, published, alpha=0.02, margin=0.02)


@finding(Kind.DESCRIPTIVE, uses=["S44A21"])
def test_fifth_played_football_quarter_unanswered(teen, stat):
    """A fifth played football, just over half did not, and a quarter gave no answer."""
    played = teen["football"]
    answers = {"football": played == 1, "no_football": played == 0, "unanswered": np.isnan(played)}
    published = {"football": 0.209, "no_football": 0.540, "unanswered": 0.250}
    assert shares_are_near(stat, answers, published, alpha=0.025, margin=0.03)


@finding(Kind.TEMPORAL, uses=["H5ID6G", "H1HS3"])
def test_teen_counseling_predicts_adult_depression(teen, adult, stat):
    """Boys who had counseling are more often diagnosed with depression later."""
    paper = Published(0.374, 0.153, odds_ratio=3.31, chi2=53.17)
    difference, p = compare(stat, teen["counseling"], adult["depression"], paper, alpha=0.07)
    assert difference > 0 and p < 0.05


@finding(Kind.TEMPORAL, uses=["H5ID6I", "H1HS3"])
def test_teen_counseling_predicts_adult_anxiety(teen, adult, stat):
    """Boys who had counseling are more often diagnosed with anxiety later."""
    paper = Published(0.270, 0.144, odds_ratio=2.20, chi2=18.88)
    difference, p = compare(stat, teen["counseling"], adult["anxiety"], paper, alpha=0.067)
    assert difference > 0 and p < 0.05


@finding(Kind.TEMPORAL, uses=["H5ID13", "H1HS3"])
def test_teen_counseling_predicts_adult_counseling(teen, adult, stat):
    """Boys who had counseling more often have it as adults."""
    paper = Published(0.213, 0.110, odds_ratio=2.18, chi2=14.48)  # this table gives 15.48
    difference, p = compare(stat, teen["counseling"], adult["counseling"], paper, alpha=0.06)
    assert difference > 0 and p < 0.05


@finding(Kind.TEMPORAL, fragile=True, uses=["H5MN8", "H1HS3"])
def test_teen_counseling_predicts_adult_ideation(teen, adult, stat):
    """Boys who had counseling more often think of suicide as adults."""
    paper = Published(0.126, 0.064, odds_ratio=2.11, chi2=9.24, p=0.002)
    difference, p = compare(stat, teen["counseling"], adult["ideation"], paper, alpha=0.048)
    assert difference > 0 and p < 0.05


@finding(Kind.TEMPORAL, uses=["H5ID6G", "H1SU1"])
def test_teen_ideation_predicts_adult_depression(teen, adult, stat):
    """Boys who thought of suicide are more often diagnosed with depression later."""
    paper = Published(0.280, 0.160, odds_ratio=2.03, chi2=16.54)
    difference, p = compare(stat, teen["ideation"], adult["depression"], paper, alpha=0.064)
    assert difference > 0 and p < 0.05


@finding(Kind.TEMPORAL, uses=["H5ID13", "H1SU1"])
def test_teen_ideation_predicts_adult_counseling(teen, adult, stat):
    """Boys who thought of suicide more often have counseling as adults."""
    paper = Published(0.215, 0.108, odds_ratio=2.26, chi2=17.95)
    difference, p = compare(stat, teen["ideation"], adult["counseling"], paper, alpha=0.06)
    assert difference > 0 and p < 0.05


@finding(Kind.TEMPORAL, uses=["H5MN8", "H1SU1"])
def test_teen_ideation_predicts_adult_ideation(teen, adult, stat):
    """Boys who thought of suicide more often think of it as adults."""
    paper = Published(0.194, 0.056, odds_ratio=4.06, chi2=48.18)
    difference, p = compare(stat, teen["ideation"], adult["ideation"], paper, alpha=0.06)
    assert difference > 0 and p < 0.05


@finding(Kind.TEMPORAL, uses=["H5SS0B", "H1SU1"])
def test_teen_ideation_predicts_adult_depressed_mood(teen, adult, stat):
    """Boys who thought of suicide more often feel depressed as adults."""
    paper = Published(0.130, 0.048, odds_ratio=2.97, chi2=20.79)
    difference, p = compare(stat, teen["ideation"], adult["depressed_mood"], paper, alpha=0.047)
    assert difference > 0 and p < 0.05


@finding(Kind.TEMPORAL, null=True, fragile=True, uses=["H5ID6I", "H1SU1"])
def test_teen_ideation_anxiety_higher_not_significant(teen, adult, stat):
    """Boys who thought of suicide have more anxiety later, but not significantly more."""
    paper = Published(0.204, 0.150, odds_ratio=1.46, chi2=3.78, p=0.052)
    difference, p = compare(stat, teen["ideation"], adult["anxiety"], paper, alpha=0.058)
    assert difference > 0 and p >= 0.05


@finding(Kind.BETWEEN_CLASS, null=True, fragile=True, uses=["H5ID6G", "S44A21"])
def test_football_unrelated_to_depression(teen, adult, stat):
    """Football players are diagnosed with depression as often as other men."""
    paper = Published(0.136, 0.175, odds_ratio=0.74, chi2=3.09, p=0.08)
    _, p = compare(stat, teen["football"], adult["depression"], paper, alpha=0.04)
    assert p >= 0.05


@finding(Kind.BETWEEN_CLASS, null=True, fragile=True, uses=["H5ID6I", "S44A21"])
def test_football_unrelated_to_anxiety(teen, adult, stat):
    """Football players are diagnosed with anxiety as often as other men."""
    paper = Published(0.134, 0.161, odds_ratio=0.80, chi2=1.53, p=0.22)
    _, p = compare(stat, teen["football"], adult["anxiety"], paper, alpha=0.04)
    assert p >= 0.05


@finding(Kind.BETWEEN_CLASS, null=True, uses=["H5ID13", "S44A21"])
def test_football_unrelated_to_counseling(teen, adult, stat):
    """Football players have counseling as often as other men."""
    paper = Published(0.104, 0.116, odds_ratio=0.89, chi2=0.37, p=0.54)
    _, p = compare(stat, teen["football"], adult["counseling"], paper, alpha=0.04)
    assert p >= 0.05


@finding(Kind.BETWEEN_CLASS, null=True, uses=["H5MN8", "S44A21"])
def test_football_unrelated_to_ideation(teen, adult, stat):
    """Football players think of suicide as often as other men."""
    paper = Published(0.060, 0.070, odds_ratio=0.84, chi2=0.49, p=0.48)
    _, p = compare(stat, teen["football"], adult["ideation"], paper, alpha=0.03)
    assert p >= 0.05


@finding(Kind.BETWEEN_CLASS, null=True, fragile=True, uses=["H5SS0B", "S44A21"])
def test_football_unrelated_to_depressed_mood(teen, adult, stat):
    """Football players feel depressed as often as other men."""
    paper = Published(0.041, 0.062, odds_ratio=0.65, chi2=2.12, p=0.15)
    _, p = compare(stat, teen["football"], adult["depressed_mood"], paper, alpha=0.03)
    assert p >= 0.05
