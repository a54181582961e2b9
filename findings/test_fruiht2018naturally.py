"""Does a mentor make up for having no parent with a degree?

The findings are model-written from the paper. All six read its Table 2, a simple moderation model,
which is one least-squares fit. Coefficients are in steps of schooling. The table has the survey's
13 steps where the paper describes 10, so the sizes differ from the published ones.
"""

from synrd_pytest import Categorical, Download, Integer, Kind, Study, finding, per_table
from synrd_pytest.analysis import ols

RACES = ["Hispanic", "White", "Black", "Native American", "Asian or Pacific Islander", "other"]

study = Study(
    "fruiht2018naturally",
    citation=(
        "Fruiht and Chan (2018), Naturally occurring mentorship in a national sample of "
        "first-generation college goers: a promising portal for academic and developmental "
        "success, American Journal of Community Psychology 61, doi:10.1002/ajcp.12233"
    ),
    survey="Add Health",
    data=Download("https://dataverse.harvard.edu/api/access/datafile/6948437", rows=4_173),
    # The table's five other columns are functions of these.
    columns={
        "EDU_ATTAINED": Integer(1, 13),  # 3 is high school, 7 a bachelor's, 11 a doctorate
        "MENTOR": Categorical({0: "no", 1: "yes"}),
        "PARENT_NO_EDU": Categorical({0: "a graduate parent", 1: "no graduate parent"}),
        "RACE": Categorical(dict(enumerate(RACES))),
        "AGE_YEARS": Integer(11, 21),  # at the first interview
        "BIO_SEX": Categorical({0: "male", 1: "female"}),
    },
)

INTERACTION = "MENTOR:PARENT_NO_EDU"


@per_table(uses=["EDU_ATTAINED", "MENTOR", "PARENT_NO_EDU", "RACE", "AGE_YEARS", "BIO_SEX"])
def schooling(table):
    race = table["RACE"]
    people = table.assign(hispanic=race == 0, black=race == 2, other_race=race >= 3)
    controls = ["AGE_YEARS", "BIO_SEX", "hispanic", "black", "other_race"]
    return ols(people, "EDU_ATTAINED", ["MENTOR", "PARENT_NO_EDU", INTERACTION, *controls])


def record(stat, effect, *, alpha, b, se, p=None):
    """Record a coefficient beside the published `b`, `se` and `p`."""
    stat("b", effect.value, alpha=alpha, published=b, se=effect.se)
    stat("se", effect.se, published=se)
    stat("p", effect.p, published=p)


@finding(Kind.PATH_VARIABILITY)
def test_model_explains_attainment(schooling, stat):
    """The predictors jointly account for part of the spread in schooling."""
    overall = schooling.f_test()
    stat("r2", schooling.rsquared, alpha=0.02, published=0.177)
    stat("f", overall.f, published=111.98)
    assert stat("p", overall.p) < 0.05


@finding(Kind.PATH_COEFFICIENT_DIFFERENCE)
def test_no_graduate_parent_lowers_attainment(schooling, stat):
    """Without a mentor, having no graduate parent goes with about two steps less schooling."""
    effect = schooling.combine({"PARENT_NO_EDU": 1})
    record(stat, effect, alpha=0.3, b=-1.914, se=0.133)
    assert effect.value < 0 and effect.p < 0.05


@finding(Kind.PATH_COEFFICIENT_DIFFERENCE, fragile=True)
def test_mentor_raises_attainment(schooling, stat):
    """Children of graduates get further in school if they had a mentor."""
    effect = schooling.combine({"MENTOR": 1})
    record(stat, effect, alpha=0.25, b=0.400, se=0.109)
    assert effect.value > 0 and effect.p < 0.05


@finding(Kind.PATH_COEFFICIENT_DIFFERENCE)
def test_black_respondents_attain_less(schooling, stat):
    """Black respondents get less far in school than White ones."""
    effect = schooling.combine({"black": 1})
    record(stat, effect, alpha=0.15, b=-0.262, se=0.077)
    assert effect.value < 0 and effect.p < 0.05


@finding(Kind.PATH_INTERACTION, fragile=True)
def test_mentor_moderates_parental_education(schooling, stat):
    """A mentor narrows the gap that goes with the parents' schooling."""
    effect = schooling.combine({INTERACTION: 1})
    record(stat, effect, alpha=0.31, b=0.345, se=0.151, p=0.022)
    # What the term adds to R² follows from its t, with no second fit.
    residual_df = schooling.nobs - len(schooling.params)
    stat("delta_r2", effect.t**2 * (1 - schooling.rsquared) / residual_df, published=0.001)
    assert effect.value > 0 and effect.p < 0.05


@finding(Kind.PATH_COEFFICIENT_DIFFERENCE, fragile=True)
def test_mentor_helps_first_generation_more(schooling, stat):
    """A mentor helps both groups, and more where no parent graduated."""
    first = schooling.combine({"MENTOR": 1, INTERACTION: 1})
    later = schooling.combine({"MENTOR": 1})
    stat("effect_no_graduate_parent", first.value, alpha=0.23, published=0.74, se=first.se)
    stat("p_no_graduate_parent", first.p)
    stat("effect_graduate_parent", later.value, alpha=0.27, published=0.40, se=later.se)
    stat("p_graduate_parent", later.p)
    assert first.value > later.value > 0
    assert first.p < 0.05 and later.p < 0.05
