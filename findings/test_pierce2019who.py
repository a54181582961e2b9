"""Whose support and strain matter most for how married people feel: spouse, child or friend?

The findings are model-written from the paper, and have NOT been run on the real table. The
domains follow the SynRD package's preparation steps, and the alphas come from the published
standard errors, widened on simulated rows.

The paper splits each predictor into a person's mean over several waves and the changes around it.
The table has one wave, so only the first part can be fitted, and it is ordinary least squares.
Four claims about changes have a cross-sectional stand-in, which counts in no rate.

Slopes are in standard deviations of the emotion. The paper's predictors are scales of 1 to 5 and
the table's are z-scores, so the published slopes are only roughly comparable.
"""

import numpy as np

from synrd_pytest import Categorical, Continuous, Download, Integer, Kind, Study, finding, per_table
from synrd_pytest.analysis import ols

SOURCES = ["spouse", "child", "friend"]
TIES = [f"{source}_{side}" for side in ("support", "strain") for source in SOURCES]
Z_BINS = [-5, *np.arange(-3, 3.5, 0.5), 5]
Z_SCORE = Continuous(-5, 5, bins=Z_BINS)
Z_SCORE_OR_NONE = Continuous(-5, 5, bins=Z_BINS, spikes=[0])  # exactly 0 is "not applicable"


def prepare(table):
    """Turn "not applicable" (-99 in an earlier release) into 0, and restore rounded sixths."""
    ties = table[TIES].mask(table[TIES] <= -90, 0)
    return table.assign(**ties, negative_emotion=(table["negative_emotion"] * 6).round(2) / 6)


study = Study(
    "pierce2019who",
    citation=(
        "Pierce and Quiroz (2019), Who matters most? Social support, social strain, and emotions, "
        "Journal of Social and Personal Relationships 36(10), 3273-3292, "
        "doi:10.1177/0265407518817400"
    ),
    survey="Americans' Changing Lives",
    data=Download(
        "https://dataverse.harvard.edu/api/access/datafile/6959655", rows=1_585, prepare=prepare
    ),
    verified=False,
    # The table's two other columns are functions of age and education.
    columns={
        "positive_emotion": Categorical([step / 4 for step in range(5)]),
        "negative_emotion": Categorical([step / 6 for step in range(7)]),
        **{tie: Z_SCORE_OR_NONE if "child" in tie else Z_SCORE for tie in TIES},
        "confidants": Integer(1, 7),
        "age": Integer(
            24, 96, bins=range(24, 97, 3)
        ),  # with edges at 45 and 66, as the groups have
        "income": Integer(1, 10),  # band
        "sex": Categorical({1: "male", 2: "female"}),
        "education": Integer(0, 17),  # years
        "retired": Categorical({1: "yes", 5: "no"}),
        "num_child": Integer(1, 11),
    },
)

CONTROLS = ["confidants", "income", "num_child", "age", "retired"]
USED = [*TIES, *CONTROLS, "sex", "education"]
# The paper's between-person slopes.
PUBLISHED = {
    "pos_spouse_support": 0.215,
    "pos_child_support": 0.0925,
    "pos_friend_support": 0.0671,
    "pos_spouse_strain": -0.063,
    "pos_child_strain": -0.0563,
    "pos_friend_strain": -0.0427,
    "pos_income": 0.0254,
    "pos_age": 0.000823,
    "pos_male": 0.0407,
    "neg_spouse_support": -0.196,
    "neg_child_support": -0.0312,
    "neg_friend_support": -0.0803,
    "neg_spouse_strain": 0.103,
    "neg_child_strain": 0.0909,
    "neg_friend_strain": 0.0526,
    "neg_income": -0.0324,
    "neg_age_squared": 0.0003,
    "neg_male": -0.178,
}


@per_table
def people(table):
    """The table, with both emotions as z-scores and with the derived controls."""

    def standardized(emotion):
        return (emotion - emotion.mean()) / emotion.std()

    age = table["age"].to_numpy()
    return table.assign(
        pos=standardized(table["positive_emotion"]),
        neg=standardized(table["negative_emotion"]),
        male=table["sex"] == 1,
        schooling=np.digitize(table["education"], [12, 14, 16, 17]),
        age_squared=age**2,
        age_group=np.digitize(age, [45, 66]),
        no_child_answers=(table["child_support"] == 0) & (table["child_strain"] == 0),
    )


# A C() term adds no coefficient on a table where it has one level.
TERMS = [*TIES, *CONTROLS, "male", "schooling", "C(age_group)", "C(no_child_answers)"]


@per_table(uses=["positive_emotion", *USED])
def pos(people):
    return "pos", ols(people, "pos", TERMS)


@per_table(uses=["negative_emotion", *USED])
def neg(people):
    return "neg", ols(people, "neg", [*TERMS, "age_squared"])


def record(stat, name, estimate, alpha, published):
    """Record an estimate and its p value. Return its sign if p < 0.05, and otherwise 0."""
    stat(name, estimate.value, alpha=alpha, published=published, se=estimate.se)
    return np.sign(estimate.value) if stat(f"p_{name}", estimate.p) < 0.05 else 0


def effect(stat, model, term, *, alpha, published=True):
    """Record a slope: 1 if it is significantly positive, -1 if negative, and otherwise 0."""
    emotion, fit = model
    name = f"{emotion}_{term}"
    return record(stat, name, fit.combine({term: 1}), alpha, PUBLISHED[name] if published else None)


def spouse_lead(stat, model, source, side, *, alpha, published=None):
    """As `effect`, for the spouse's slope minus another source's, by Wald's test."""
    emotion, fit = model
    lead = fit.combine({f"spouse_{side}": 1, f"{source}_{side}": -1})
    return record(stat, f"{emotion}_spouse_minus_{source}_{side}", lead, alpha, published)


@finding(Kind.BETWEEN_COEFFICIENTS)
def test_spouse_support_strongest_for_positive_emotion(pos, stat):
    """Of all six ties, a spouse's support counts most for good feelings."""
    _, fit = pos
    b, se = fit.params, fit.bse
    spouse_support, *others = (
        stat(f"pos_{tie}", b[tie], alpha=0.061, published=PUBLISHED[f"pos_{tie}"], se=se[tie])
        for tie in TIES
    )
    assert spouse_support > max(map(abs, others))


@finding(Kind.BETWEEN_COEFFICIENTS)
def test_spouse_support_exceeds_child_and_friend_support(pos, stat):
    """For good feelings, a spouse's support outweighs a child's and a friend's."""
    over_child = spouse_lead(stat, pos, "child", "support", alpha=0.08, published=0.1225)
    over_friend = spouse_lead(stat, pos, "friend", "support", alpha=0.08, published=0.1479)
    assert over_child > 0 and over_friend > 0


@finding(Kind.BETWEEN_COEFFICIENTS)
def test_all_support_raises_positive_emotion(pos, stat):
    """Support from each of the three sources goes with good feelings."""
    spouse, child, friend = (effect(stat, pos, f"{each}_support", alpha=0.055) for each in SOURCES)
    assert spouse > 0 and child > 0 and friend > 0


@finding(Kind.BETWEEN_COEFFICIENTS)
def test_only_spouse_strain_lowers_positive_emotion(pos, stat):
    """Only strain from a spouse goes with fewer good feelings."""
    spouse, child, friend = (effect(stat, pos, f"{each}_strain", alpha=0.055) for each in SOURCES)
    assert spouse < 0 and child == 0 and friend == 0


@finding(Kind.BETWEEN_COEFFICIENTS, scored=False)
def test_spouse_support_raises_positive_emotion(pos, stat):
    """Good feelings rise as a spouse grows more supportive (a cross-sectional stand-in)."""
    assert effect(stat, pos, "spouse_support", alpha=0.05, published=False) > 0


@finding(Kind.BETWEEN_COEFFICIENTS, scored=False)
def test_child_and_friend_support_correlate_with_positive_emotion(pos, stat):
    """Support from children and friends goes with good feelings (a cross-sectional stand-in).

    The paper adds that changes in this support do not, which one wave cannot test.
    """
    child = effect(stat, pos, "child_support", alpha=0.05)
    friend = effect(stat, pos, "friend_support", alpha=0.05)
    assert child > 0 and friend > 0


@finding(Kind.BETWEEN_COEFFICIENTS)
def test_spouse_matters_most_for_negative_emotion(neg, stat):
    """With support and strain taken together, the spouse counts most for bad feelings."""
    _, fit = neg
    slopes, totals = fit.params, {}
    for source, published in {"spouse": 0.299, "child": 0.1221, "friend": 0.1329}.items():
        ties = f"{source}_support", f"{source}_strain"
        total = fit.combine({tie: np.sign(slopes[tie]) for tie in ties})
        totals[source] = stat(
            f"neg_total_{source}", total.value, alpha=0.08, published=published, se=total.se
        )
    assert totals["spouse"] > max(totals["child"], totals["friend"])


@finding(Kind.BETWEEN_COEFFICIENTS)
def test_only_spouse_and_friend_support_lower_negative_emotion(neg, stat):
    """Support from a spouse and friends, but not from children, goes with fewer bad feelings."""
    spouse, child, friend = (effect(stat, neg, f"{each}_support", alpha=0.055) for each in SOURCES)
    assert spouse < 0 and friend < 0 and child >= 0


@finding(Kind.BETWEEN_COEFFICIENTS)
def test_spouse_support_outweighs_friend_support_for_negative_emotion(neg, stat):
    """A spouse's support guards against bad feelings more than a friend's does."""
    assert spouse_lead(stat, neg, "friend", "support", alpha=0.08, published=-0.1157) < 0


@finding(Kind.BETWEEN_COEFFICIENTS)
def test_spouse_and_child_strain_raise_negative_emotion_alike(neg, stat):
    """Strain from a spouse and from children goes with bad feelings, to a like degree."""
    spouse = effect(stat, neg, "spouse_strain", alpha=0.05)
    child = effect(stat, neg, "child_strain", alpha=0.05)
    lead = spouse_lead(stat, neg, "child", "strain", alpha=None)
    assert spouse > 0 and child > 0 and lead == 0


@finding(Kind.BETWEEN_COEFFICIENTS, null=True)
def test_friend_strain_unrelated_to_negative_emotion(neg, stat):
    """Strain from friends is not tied to bad feelings."""
    assert effect(stat, neg, "friend_strain", alpha=0.05) == 0


@finding(Kind.BETWEEN_COEFFICIENTS, scored=False)
def test_spouse_support_and_strain_shape_negative_emotion(neg, stat):
    """A spouse's support lowers bad feelings, and strain adds some (a cross-sectional stand-in)."""
    support = effect(stat, neg, "spouse_support", alpha=0.05, published=False)
    strain = effect(stat, neg, "spouse_strain", alpha=0.05, published=False)
    assert support < 0 and strain > 0


@finding(Kind.BETWEEN_COEFFICIENTS, scored=False)
def test_child_strain_raises_negative_emotion_like_spouse_strain(neg, stat):
    """A child's strain raises bad feelings as much as a spouse's (a cross-sectional stand-in)."""
    child = effect(stat, neg, "child_strain", alpha=0.05, published=False)
    lead = spouse_lead(stat, neg, "child", "strain", alpha=0.08)
    assert child > 0 and lead == 0


@finding(Kind.BETWEEN_COEFFICIENTS)
def test_income_improves_both_emotions(pos, neg, stat):
    """Richer people report more good feelings and fewer bad ones."""
    good, bad = effect(stat, pos, "income", alpha=0.02), effect(stat, neg, "income", alpha=0.02)
    assert good > 0 and bad < 0


@finding(Kind.BETWEEN_COEFFICIENTS)
def test_age_matters_only_for_negative_emotion(pos, neg, stat):
    """Age is unrelated to good feelings, and has a curved link to bad ones."""
    line = effect(stat, pos, "age", alpha=0.008)
    curve = effect(stat, neg, "age_squared", alpha=0.0002)
    assert line == 0 and curve != 0


@finding(Kind.BETWEEN_COEFFICIENTS)
def test_sex_matters_only_for_negative_emotion(pos, neg, stat):
    """Men report fewer bad feelings than women, and as many good ones."""
    good, bad = effect(stat, pos, "male", alpha=0.088), effect(stat, neg, "male", alpha=0.088)
    assert good == 0 and bad < 0
