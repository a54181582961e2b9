"""Do confidence and parents protect students who feel little support from their maths teacher?

The findings are model-written from the paper, and the models are numbered as in its Table 3. The
paper uses the survey's weights, strata and clusters, which the table lacks, so its standard errors
are 1.5 to 2.2 times those here. The `teacher` and `parents` scales also differ from the paper's.
"""

import math

import numpy as np
from scipy import special

from synrd_pytest import Categorical, Continuous, Download, Integer, Kind, Study, finding, per_table
from synrd_pytest.analysis import Correlation, Estimate


def mean_of(items, low, high):
    """The values that a mean of so many whole-numbered answers can take."""
    return Categorical([total / items for total in range(items * low, items * high + 1)])


study = Study(
    "lee2021ability",
    citation=(
        "Lee and Simpkins (2021), Ability self-concepts and parental support may protect "
        "adolescents when they experience low support from their math teachers, "
        "Journal of Adolescence 88, doi:10.1016/j.adolescence.2021.01.008"
    ),
    survey="HSLS:09",
    data=Download("https://dataverse.harvard.edu/api/access/datafile/6948436", rows=14_575),
    columns={
        # Algebra scores in grades 11 and 9. The survey reports none under 25 and 15.
        "math": Continuous(0, 118, bins=[0, *range(25, 115, 5), 118]),
        "base_math": Continuous(0, 72, bins=[0, *range(15, 73, 3)]),
        "teacher": mean_of(5, 1, 4),  # higher is *less* support, in grade 11
        "ability": mean_of(4, 1, 4),  # confidence in maths, in grade 9
        "parents": mean_of(10, 0, 1),  # the share of ten activities done with a parent
        "sex": Categorical({0: "male", 1: "female"}),
        "race": Categorical(
            {0: "White", 1: "Black", 2: "Hispanic", 3: "Asian", 4: "multiracial", 5: "other"}
        ),
        "SES": Continuous(0, 5, bins=20),  # a socioeconomic composite, shifted to start at 0
        "base_level": Integer(0, 13),  # the highest maths course in grade 9
    },
)

CONTROLS = ["sex", "SES", "base_math", "base_level"]
RACES = {"black": [1], "hispanic": [2], "asian": [3], "other": [4, 5]}  # against White students
# Each model adds terms to the one before, and all have the controls and the races.
MODEL_1 = ["teacher"]
MODEL_2 = [*MODEL_1, "ability"]
MODEL_3 = [*MODEL_2, "teacher:ability"]
MODEL_5 = [*MODEL_3, "parents", "teacher:parents", "ability:parents", "teacher:ability:parents"]
VARIABLES = ["math", *MODEL_5, *CONTROLS, *RACES]
ALL_COLUMNS = ["math", "teacher", "ability", "parents", *CONTROLS, "race"]


@per_table
def moments(table):
    """The covariances of VARIABLES and the number of rows, from which every finding follows.

    This is several times quicker than fitting each model to the rows.
    """
    columns = {name: column.to_numpy() for name, column in table.items()}
    for scale in ["teacher", "ability", "parents"]:
        columns[scale] = columns[scale] - columns[scale].mean()
    for term in MODEL_5:
        columns[term] = math.prod(columns[scale] for scale in term.split(":"))
    columns |= {race: np.isin(columns["race"], codes, kind="sort") for race, codes in RACES.items()}
    return np.cov([columns[name] for name in VARIABLES]), len(table)


def sd(moments, name):
    at = VARIABLES.index(name)
    return np.sqrt(moments[0][at, at])


def correlation(moments, name):
    """Pearson's correlation of a column with `math`. Its test is that of the simple slope."""
    alone = slope(moments, [name], {name: 1}, controls=[])
    return Correlation(alone.value * sd(moments, name) / sd(moments, "math"), alone.p, moments[1])


def slope(moments, model, multipliers, controls=(*CONTROLS, *RACES)):
    """A weighted sum of a model's least-squares coefficients, with its classical t test."""
    covariance, rows = moments
    terms = [*model, *controls]
    at = [VARIABLES.index(term) for term in terms]
    among_terms, with_math = covariance[np.ix_(at, at)], covariance[0, at]
    if np.linalg.matrix_rank(covariance[np.ix_([0, *at], [0, *at])]) <= len(terms):
        raise ValueError("a variable of the model is constant or collinear with others")
    inverse = np.linalg.inv(among_terms)
    weights = np.array([multipliers.get(term, 0) for term in terms])
    df = rows - len(terms) - 1
    unexplained = covariance[0, 0] - with_math @ inverse @ with_math
    value = weights @ inverse @ with_math
    se = np.sqrt(weights @ inverse @ weights * unexplained / df)
    return Estimate(value, se, 2 * special.stdtr(df, -abs(value / se)))


def record(stat, effect, *, alpha, b, se=None, p=None):
    """Record a slope beside the published `b`, `se` and `p`."""
    stat("b", effect.value, alpha=alpha, published=b, se=effect.se)
    stat("se", effect.se, published=se)
    stat("p", effect.p, published=p)


@finding(Kind.PEARSON, uses=["math", "teacher"])
def test_low_teacher_support_correlates_negatively(moments, stat):
    """Students who feel less supported score lower in grade 11 (Table 2)."""
    teacher = correlation(moments, "teacher")
    stat("r", teacher.r, alpha=0.03, published=-0.11)
    stat("p", teacher.p)
    assert teacher.r < 0 and teacher.p < 0.01


@finding(Kind.PEARSON, uses=["math", "ability", "parents"])
def test_self_concept_and_parents_correlate_positively(moments, stat):
    """Confidence and parental support both go with higher scores (Table 2)."""
    ability, parents = correlation(moments, "ability"), correlation(moments, "parents")
    stat("r_ability", ability.r, alpha=0.03, published=0.30)
    stat("p_ability", ability.p)
    stat("r_parents", parents.r, alpha=0.03, published=0.12)
    stat("p_parents", parents.p)
    assert ability.r > 0 and ability.p < 0.01
    assert parents.r > 0 and parents.p < 0.01


@finding(Kind.PEARSON, uses=["math", "base_math"])
def test_math_scores_strongly_correlated_over_time(moments, stat):
    """Scores in grades 9 and 11 are closely tied (Table 2)."""
    r = correlation(moments, "base_math").r
    assert stat("r", r, alpha=0.05, published=0.74) > 0.5


@finding(Kind.COEFFICIENT_SIGN, uses=["math", "teacher", *CONTROLS, "race"])
def test_low_teacher_support_predicts_lower_math(moments, stat):
    """Low support predicts a lower score, given the controls (Table 3, model 1)."""
    effect = slope(moments, MODEL_1, {"teacher": 1})
    record(stat, effect, alpha=0.6, b=-1.51, se=0.30)
    assert effect.value < 0 and effect.p < 0.05


@finding(Kind.COEFFICIENT_SIGN, uses=["math", "ability", "teacher", *CONTROLS, "race"])
def test_self_concept_predicts_higher_math(moments, stat):
    """Confidence predicts a higher score, given support and the controls (Table 3, model 2)."""
    effect = slope(moments, MODEL_2, {"ability": 1})
    record(stat, effect, alpha=0.7, b=2.51, se=0.37)
    assert effect.value > 0 and effect.p < 0.05


@finding(
    Kind.BETWEEN_COEFFICIENTS,
    uses=["math", "teacher", "ability", *CONTROLS, "race"],
    null=True,
    unreplicated="the interaction has p = 0.035 in this table, which has no weights or clusters",
)
def test_self_concept_does_not_moderate_teacher_effect(moments, stat):
    """Confidence alone does not change the effect of low support (Table 3, model 3)."""
    effect = slope(moments, MODEL_3, {"teacher:ability": 1})
    record(stat, effect, alpha=0.58, b=-0.46, se=0.47, p=0.329)
    assert effect.p >= 0.05


@finding(
    Kind.BETWEEN_COEFFICIENTS,
    uses=ALL_COLUMNS,
    unreplicated="the interaction has the paper's sign in this table, but p = 0.088",
)
def test_three_way_interaction_is_negative(moments, stat):
    """How confidence and support interact depends on the parents (Table 3, model 5)."""
    effect = slope(moments, MODEL_5, {"teacher:ability:parents": 1})
    record(stat, effect, alpha=2.6, b=-4.38, se=2.11)
    assert effect.value < 0 and effect.p < 0.05


@finding(Kind.BETWEEN_COEFFICIENTS, uses=ALL_COLUMNS)
def test_teacher_effect_negative_when_both_protections_low(moments, stat):
    """Low support hurts when confidence and parental support are both one SD low (Figure 1)."""
    ability, parents = -sd(moments, "ability"), -sd(moments, "parents")
    both_low = {
        "teacher": 1,
        "teacher:ability": ability,
        "teacher:parents": parents,
        "teacher:ability:parents": ability * parents,
    }
    effect = slope(moments, MODEL_5, both_low)
    record(stat, effect, alpha=0.8, b=-2.23, p=0.003)
    assert effect.value < 0 and effect.p < 0.05
