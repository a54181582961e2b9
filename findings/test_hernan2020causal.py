"""Hernán and Robins (2020), chapter 12: what quitting smoking does to weight and to survival.

A row is one of 1,566 smokers, examined in 1971-75 and weighed again in 1982.
The encoding is model-written: its thresholds, alphas and bins are ours, not the authors'.
"""

import numpy as np

from synrd_pytest import Categorical, Continuous, Integer, Kind, Study, finding, per_table
from synrd_pytest.analysis import gap, group_means, logit, mean, ols


def load():
    from causaldata import nhefs  # slow to import, so not at the top

    smokers = nhefs.load_pandas().data.dropna(subset="wt82_71")
    # These codes come as text.
    return smokers.astype(dict.fromkeys(["sex", "race", "education", "exercise", "active"], int))


YES_NO = Categorical({0: "no", 1: "yes"})
SCHOOLING = {
    1: "eighth grade or less",
    2: "some high school",
    3: "high school",
    4: "some college",
    5: "college or more",
}
GAINS = [-50, -30, -20, -15, -10, -5, 0, 2.5, 5, 10, 15, 20, 30, 50]

study = Study(
    "hernan2020causal",
    citation="Hernán, M. A. and Robins, J. M. (2020). Causal Inference: What If, chapter 12. "
    "Chapman & Hall/CRC.",
    survey="NHANES I Epidemiologic Follow-up Study",
    data=load,
    columns={
        "qsmk": YES_NO,  # had quit by 1982
        "wt82_71": Continuous(-50, 50, bins=GAINS),  # kilograms gained by 1982
        "death": YES_NO,  # by 1992
        # The rest are as at the first visit.
        "sex": Categorical({0: "male", 1: "female"}),
        "race": Categorical({0: "white", 1: "Black or other"}),
        "age": Integer(25, 74, bins=[25, *range(31, 67, 5), 74]),  # "over 50" starts a bin
        "education": Categorical(SCHOOLING),
        # Cigarettes a day. People count in packs of 20, so the bins centre on packs and halves.
        "smokeintensity": Integer(1, 100, bins=[1, 6, 16, 25, 36, 45, 66, 100]),
        "smokeyrs": Integer(0, 74, bins=[0, *range(10, 51, 5), 60, 74]),
        "exercise": Categorical({0: "much", 1: "moderate", 2: "little or none"}),
        "active": Categorical({0: "very active", 1: "moderately active", 2: "inactive"}),
        "wt71": Continuous(30, 200, bins=[30, 45, 55, 65, 75, 85, 100, 120, 150, 200]),  # kilograms
    },
)

CATEGORIES = ["sex", "race", "education", "exercise", "active"]
AMOUNTS = ["age", "smokeintensity", "smokeyrs", "wt71"]
CONFOUNDERS = [*AMOUNTS, *CATEGORIES]


def chance_of_own_choice(smokers, chance_of_quitting):
    return np.where(smokers.qsmk == 1, chance_of_quitting, 1 - chance_of_quitting)


def interval(fit, term):
    """The ends of a coefficient's 95% interval."""
    b, se = fit.params[term], fit.bse[term]
    return b - 1.96 * se, b + 1.96 * se


@per_table(uses=["qsmk", *CONFOUNDERS])
def weighted(table):
    """The table with inverse probability weights, which make quitters and others comparable."""
    terms = [*(f"C({name})" for name in CATEGORIES), *AMOUNTS, *(f"{name}^2" for name in AMOUNTS)]
    propensity = logit(table, "qsmk", terms).predict(table)
    return table.assign(weight=1 / chance_of_own_choice(table, propensity))


@per_table(uses=["wt82_71", "qsmk"])
def crude(table):
    return ols(table, "wt82_71", ["qsmk"])


@per_table(uses=["wt82_71", "qsmk", *CONFOUNDERS])
def adjusted(weighted):
    return ols(weighted, "wt82_71", ["qsmk"], weights="weight", errors="HC0")


@finding(Kind.DESCRIPTIVE, uses=["qsmk"])
def test_about_a_quarter_quit(table, stat):
    """A quarter or so of the smokers had quit by 1982 (section 12.3)."""
    share = stat("share", mean(table.qsmk), alpha=0.022, published=0.257)
    assert 0.2 < share < 0.3


@finding(Kind.DESCRIPTIVE, uses=["wt82_71"])
def test_most_people_gained_weight(table, stat):
    """The majority were heavier at the second visit (section 12.1)."""
    share = stat("share", mean(table.wt82_71 > 0), alpha=0.024)
    assert share > 0.5


@finding(Kind.BETWEEN_CLASS)
def test_quitters_gained_more(crude, stat):
    """Those who quit put on 2.5 kg more than those who did not (section 12.1)."""
    lo, hi = interval(crude, "qsmk")
    b = stat("b", crude.params["qsmk"], alpha=0.9, published=2.5, se=crude.bse["qsmk"])
    mean0 = stat("mean0", crude.params["Intercept"], published=2.0)
    stat("mean1", mean0 + b, published=4.5)
    stat("lo", lo, published=1.7)
    stat("hi", hi, published=3.4)
    assert lo > 0


@finding(Kind.BETWEEN_CLASS, uses=["age", "qsmk"])
def test_quitters_were_older(table, stat):
    """Those who quit were older than those who did not (section 12.1).

    The book says by 4 years, and the table by 3.4. They agree on the ratio.
    """
    age = gap(table.age, by=table.qsmk)
    se = stat("se", age.se)
    diff = stat("diff", age.diff, alpha=1.4, published=4, se=se)
    stat("over50_ratio", gap(table.age > 50, by=table.qsmk).ratio, published=1.44)
    assert diff / se > 1.96


@finding(Kind.BETWEEN_CLASS, uses=["wt82_71", "age", "qsmk"])
def test_older_people_gained_less(table, stat):
    """Among quitters and smokers alike, those over 50 put on less weight (section 12.1)."""
    smokers, quitters = table[table.qsmk == 0], table[table.qsmk == 1]
    among_smokers = gap(smokers.wt82_71, by=smokers.age > 50)
    among_quitters = gap(quitters.wt82_71, by=quitters.age > 50)
    gap0 = stat("gap0", among_smokers.diff, alpha=1.1, se=among_smokers.se)
    gap1 = stat("gap1", among_quitters.diff, se=among_quitters.se)
    assert gap0 < 0
    assert gap1 < 0


@finding(Kind.COEFFICIENT_SIGN)
def test_quitting_causes_weight_gain(adjusted, stat):
    """With the confounders weighted away, quitting puts on 3.4 kg (section 12.2)."""
    lo, hi = interval(adjusted, "qsmk")
    stat("b", adjusted.params["qsmk"], alpha=1.0, published=3.4, se=adjusted.bse["qsmk"])
    stat("lo", lo, published=2.4)
    stat("hi", hi, published=4.5)
    assert lo > 0


@finding(Kind.PATH_COEFFICIENT_DIFFERENCE)
def test_crude_gap_understates_effect(adjusted, crude, stat):
    """Confounding hides part of the effect of quitting on weight (sections 12.1 and 12.2)."""
    b_weighted = stat("b_weighted", adjusted.params["qsmk"], published=3.4, se=adjusted.bse["qsmk"])
    b_crude = stat("b_crude", crude.params["qsmk"], published=2.5, se=crude.bse["qsmk"])
    shift = stat("shift", b_weighted - b_crude, alpha=0.55)
    assert shift > 0


@finding(Kind.COEFFICIENT_SIGN, null=True, uses=["death", "qsmk", *CONFOUNDERS])
def test_quitting_has_no_effect_on_death(weighted, stat):
    """The odds of death by 1992 are the same with and without quitting (section 12.4)."""
    fit = logit(weighted, "death", ["qsmk"], weights="weight", errors="HC0")
    lo, hi = np.exp(interval(fit, "qsmk"))
    stat("odds_ratio", np.exp(fit.params["qsmk"]), alpha=0.3, published=1.0)
    stat("lo", lo, published=0.8)
    stat("hi", hi, published=1.4)
    assert lo < 1 < hi


@finding(Kind.PATH_INTERACTION, null=True, uses=["wt82_71", "qsmk", *CONFOUNDERS])
def test_effect_does_not_differ_by_sex(weighted, stat):
    """Quitting puts about as much weight on women as on men (section 12.5)."""
    quit_rate = weighted.sex.map(group_means(weighted.qsmk, by=weighted.sex))
    rows = weighted.assign(stabilised=weighted.weight * chance_of_own_choice(weighted, quit_rate))
    fit = ols(rows, "wt82_71", ["qsmk", "sex", "qsmk:sex"], weights="stabilised", errors="HC0")
    lo, hi = interval(fit, "qsmk:sex")
    stat("b", fit.params["qsmk:sex"], alpha=2.1, se=fit.bse["qsmk:sex"])
    stat("lo", lo, published=-2.2)
    stat("hi", hi, published=1.9)
    assert lo < 0 < hi
