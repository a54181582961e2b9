"""How do race and obesity in 1986 relate to health, and to death from stroke over 25 years?

The findings are model-written from the paper. As there, means are weighted and correlations are
not. Gaps between races are judged by sign, since the table lacks the survey's design variables.

The table has no cause or time of death. Its flag marks the 107 people who died after reporting a
stroke, where the paper has 177 certified deaths, and risk ratios stand in for hazard ratios.
"""

import numpy as np

from synrd_pytest import Categorical, Continuous, Download, Integer, Kind, Study, finding, per_table
from synrd_pytest.analysis import gap, mean, pearson

DEATH, DEPRESSIVE = "Death to cerebrovascular disease", "Depressive symptoms"
Z_SCORE = Continuous(-5, 5, bins=[-5, *np.arange(-3, 3.5, 0.5), 5])
# Most weights are small, and what matters in a weight is its ratio to the others.
WEIGHTS = [0, *np.geomspace(0.05, 10, 30).round(2)]

study = Study(
    "assari2019baseline",
    citation=(
        "Assari and Bazargan (2019), Baseline obesity increases 25-year risk of mortality due to "
        "cerebrovascular disease: role of race, International Journal of Environmental Research "
        "and Public Health 16(19), 3705, doi:10.3390/ijerph16193705"
    ),
    survey="Americans' Changing Lives",
    data=Download("https://dataverse.harvard.edu/api/access/datafile/6959652", rows=3_361),
    # The table's three other columns are functions of these.
    columns={
        "Race": Categorical({1: "White", 2: "Black"}),
        "Gender": Categorical({1: "man", 2: "woman"}),
        "Age": Integer(24, 100, bins=[24, *range(30, 95, 5), 100]),
        "Education": Integer(0, 17),  # years
        "Income": Integer(1, 10),  # bracket
        "Smoking": Categorical([0, 1]),
        "BMI": Continuous(10, 60, bins=[10, 18.5, 22, 25, 27.5, 30, 35, 40, 60]),  # obese above 30
        "HTN": Integer(0, 7),  # despite its name, the number of chronic conditions
        "Exercise": Z_SCORE,
        DEPRESSIVE: Z_SCORE,
        "Health": Integer(1, 5),  # self-rated, from excellent to poor
        "Weight": Continuous(0, 10, bins=WEIGHTS),  # the survey weight
        DEATH: Categorical([0, 1]),
    },
)

OTHER_OUTCOME = "the table's deaths are a proxy for the paper's, and obesity does go with the proxy"


@per_table
def people(table):
    """The columns as arrays, under the names that the statistics use."""
    column = {name: values.to_numpy() for name, values in table.items()}
    return {
        "black": column["Race"] == 2,
        "female": column["Gender"] == 2,
        "age": column["Age"],
        "education": column["Education"],
        "schooling": column["Education"],
        "attainment": column["Education"] >= 12,
        "income": column["Income"],
        "smoking": column["Smoking"],
        "obesity": column["BMI"] > 30,
        "conditions": column["HTN"],
        "exercise": column["Exercise"],
        "depressive": column[DEPRESSIVE],
        "health": column["Health"],
        "weight": column["Weight"],
        "death": column[DEATH] == 1,
    }


def race_gap(stat, people, name, *, alpha, black, white):
    """Record the weighted means beside the published `black` and `white`; return their gap."""
    found = gap(people[name], people["black"], weights=people["weight"])
    stat(f"{name}_black", found.mean1, published=black)
    stat(f"{name}_white", found.mean0, published=white)
    published = round(black - white, 4)
    return stat(f"{name}_gap", found.diff, alpha=alpha, published=published, se=found.se)


def share_of_deaths(stat, people, name, group, *, alpha, published):
    """Record the unweighted death rate, and the share of the dead who are in `group`."""
    died = people["death"]
    stat("death_rate", died.mean(), published=0.0527)
    share = mean(group[died])
    se = np.sqrt(share * (1 - share) / died.sum())
    return stat(name, share, alpha=alpha, published=published, se=se)


def risk_interval(stat, people, exposure, *, alpha):
    """Record the ratio of the weighted death rates, and return its 95% interval."""
    risks, variance = [], 0
    for group in (people[exposure], ~people[exposure]):
        died, weight = people["death"][group], people["weight"][group]
        risks.append(risk := mean(died, weights=weight))
        if risk == 0:
            raise ValueError("a group has no deaths")
        variance += np.sum((weight * (died - risk)) ** 2) / (risk * weight.sum()) ** 2
    ratio, se = stat("risk_ratio", risks[0] / risks[1]), np.sqrt(variance)
    stat("log_risk_ratio", np.log(ratio), alpha=alpha, se=se)
    return stat("ci_low", ratio / np.exp(1.96 * se)), stat("ci_high", ratio * np.exp(1.96 * se))


def correlate(stat, people, x, y, *, alpha, published=None):
    """Record the correlation of `x` with `y` as `r_<y>`, and return it."""
    found = pearson(people[x], people[y])
    se = (1 - found.r**2) / np.sqrt(found.n - 1)
    stat(f"r_{y}", found.r, alpha=alpha, published=published, se=se)
    return found


def positive(*correlations):
    return all(each.r > 0 and each.p < 0.05 for each in correlations)


def negative(*correlations):
    return all(each.r < 0 and each.p < 0.05 for each in correlations)


@finding(Kind.BETWEEN_CLASS, uses=["HTN", "Race", "Age", "Weight"])
def test_black_younger_with_more_conditions(people, stat):
    """Black respondents are younger than White ones, and have more chronic conditions."""
    age = race_gap(stat, people, "age", alpha=1.25, black=46.37, white=47.98)
    conditions = race_gap(stat, people, "conditions", alpha=0.097, black=0.92, white=0.78)
    assert age < 0 and conditions > 0


@finding(Kind.BETWEEN_CLASS, uses=["Education", "Race", "Weight"])
def test_black_lower_attainment(people, stat):
    """Fewer Black than White respondents have twelve years of school."""
    assert race_gap(stat, people, "attainment", alpha=0.04, black=0.5975, white=0.7829) < 0


@finding(Kind.BETWEEN_CLASS, uses=["Health", "Race", "Weight"])
def test_black_worse_self_rated_health(people, stat):
    """Black respondents rate their health as worse than White respondents do."""
    assert race_gap(stat, people, "health", alpha=0.1, black=2.43, white=2.28) > 0


@finding(Kind.DESCRIPTIVE, uses=["Education", "Weight"])
def test_mean_schooling_about_12_5_years(people, stat):
    """Schooling averages about 12.5 years (95% interval 12.34 to 12.73)."""
    years, weight = people["education"], people["weight"]
    average = mean(years, weights=weight)
    se = np.linalg.norm(weight * (years - average)) / weight.sum()
    assert 12.34 <= stat("schooling", average, alpha=0.2, published=12.53, se=se) <= 12.73


@finding(Kind.BETWEEN_CLASS, fragile=True, uses=["Education", "Race", "Weight"])
def test_white_schooling_lead_over_1_3_years(people, stat):
    """White respondents have over 1.3 more years of school than Black respondents."""
    assert race_gap(stat, people, "schooling", alpha=0.3, black=11.37, white=12.69) < -1.3


@finding(Kind.DESCRIPTIVE, fragile=True, uses=[DEATH, "Race"])
def test_two_thirds_of_deaths_white(people, stat):
    """About two thirds of those who died were White."""
    white = ~people["black"]
    share = share_of_deaths(stat, people, "share_white", white, alpha=0.09, published=0.6836)
    assert abs(share - 0.6836) <= 0.05


@finding(Kind.DESCRIPTIVE, unreplicated=OTHER_OUTCOME, uses=[DEATH, "BMI"])
def test_fifth_of_deaths_obese(people, stat):
    """Just under a fifth of those who died were obese."""
    obese = people["obesity"]
    share = share_of_deaths(stat, people, "share_obese", obese, alpha=0.083, published=0.1864)
    assert abs(share - 0.1864) <= 0.05


@finding(Kind.BETWEEN_CLASS, null=True, uses=[DEATH, "Race", "Weight"])
def test_race_death_risk_ratio_near_one(people, stat):
    """The unadjusted risk of death does not differ by race (hazard ratio 0.78, 0.55 to 1.11)."""
    low, high = risk_interval(stat, people, "black", alpha=0.5)
    assert low <= 1 <= high


@finding(Kind.BETWEEN_CLASS, null=True, unreplicated=OTHER_OUTCOME, uses=[DEATH, "BMI", "Weight"])
def test_obesity_death_risk_ratio_near_one(people, stat):
    """The unadjusted risk of death does not differ by obesity (hazard ratio 0.84, 0.45 to 1.56)."""
    low, high = risk_interval(stat, people, "obesity", alpha=0.7)
    assert low <= 1 <= high


@finding(Kind.PEARSON, uses=["Education", "Race", "Income"])
def test_black_correlates_with_less_education_income(people, stat):
    """Being Black goes with less education and less income."""
    education = correlate(stat, people, "black", "education", alpha=0.035, published=-0.26)
    income = correlate(stat, people, "black", "income", alpha=0.035, published=-0.29)
    assert negative(education, income)


@finding(Kind.PEARSON, uses=[DEPRESSIVE, "Race", "HTN", "BMI"])
def test_black_correlates_with_depression_conditions_obesity(people, stat):
    """Being Black goes with depressive symptoms, hypertension and obesity.

    The count of conditions stands in for hypertension, whose published correlation is 0.16.
    """
    depressive = correlate(stat, people, "black", "depressive", alpha=0.041, published=0.17)
    conditions = correlate(stat, people, "black", "conditions", alpha=0.041)
    obesity = correlate(stat, people, "black", "obesity", alpha=0.041, published=0.14)
    assert positive(depressive, conditions, obesity)


@finding(Kind.PEARSON, uses=["Smoking", "Race", "Exercise"])
def test_black_correlates_with_more_smoking_less_exercise(people, stat):
    """Being Black goes with more smoking and less exercise."""
    smoking = correlate(stat, people, "black", "smoking", alpha=0.038, published=0.06)
    exercise = correlate(stat, people, "black", "exercise", alpha=0.038, published=-0.16)
    assert positive(smoking) and negative(exercise)


@finding(Kind.PEARSON, null=True, uses=[DEATH, "Race"])
def test_race_uncorrelated_with_death(people, stat):
    """Race and death are uncorrelated."""
    death = correlate(stat, people, "black", "death", alpha=0.035, published=-0.01)
    assert stat("p_value", death.p) >= 0.05


@finding(Kind.PEARSON, uses=["BMI", "Gender", "Education", "Income", "Smoking", "Exercise"])
def test_obesity_correlates_with_female_lower_ses_less_smoking_exercise(people, stat):
    """Obesity goes with being a woman, and with less education, income, smoking and exercise."""
    published = {"education": -0.13, "income": -0.10, "smoking": -0.05, "exercise": -0.12}
    female = correlate(stat, people, "obesity", "female", alpha=0.042, published=0.08)
    others = [
        correlate(stat, people, "obesity", name, alpha=0.042, published=r)
        for name, r in published.items()
    ]
    assert positive(female) and negative(*others)


@finding(Kind.PEARSON, uses=[DEPRESSIVE, "BMI", "HTN"])
def test_obesity_correlates_with_depression_conditions(people, stat):
    """Obesity goes with depressive symptoms and hypertension.

    The count of conditions stands in for hypertension, whose published correlation is 0.21.
    """
    depressive = correlate(stat, people, "obesity", "depressive", alpha=0.039, published=0.05)
    conditions = correlate(stat, people, "obesity", "conditions", alpha=0.039)
    assert positive(depressive, conditions)


@finding(Kind.PEARSON, null=True, unreplicated=OTHER_OUTCOME, uses=[DEATH, "BMI"])
def test_obesity_uncorrelated_with_death(people, stat):
    """Obesity and death are uncorrelated."""
    death = correlate(stat, people, "obesity", "death", alpha=0.038, published=0.01)
    assert stat("p_value", death.p) >= 0.05
