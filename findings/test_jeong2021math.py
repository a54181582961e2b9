"""Whom does a model that predicts ninth-grade maths scores overrate, and whom does it underrate?

The findings are model-written from the paper. WA stands for White and Asian students, and BHN for
Black, Hispanic and Native American students. Race is never a feature.

The published values are those of the paper's random forest, which costs seconds a table. So each
claim is judged with the logistic regression of the paper's appendix, and again with the forest
under --synrd-slow. Both are trained and tested on the table being analysed.
"""

from functools import lru_cache

import numpy as np
import pandas as pd

from synrd_pytest import Categorical, Continuous, Download, Integer, Kind, Study, finding, per_table


def levels(count, names):
    """Columns that hold the rank of the survey's code, from 0."""
    return dict.fromkeys(names.split(), Integer(0, count - 1))


SCALES = {  # z-scores, shifted to start at 0
    "X1MTHID": Continuous(0, 3.49),  # maths identity
    "X1MTHEFF": Continuous(0, 4.54),  # maths self-efficacy
    "X1MTHINT": Continuous(0, 4.54),  # interest in the maths course
    "X1SCHOOLBEL": Continuous(0, 5.94),  # sense of belonging at school
}
ANSWERS = {
    # The student: last year's maths mark, language, plans, and views of peers and the teacher.
    **levels(6, "S1M8GRADE"),
    **levels(5, "S1LANG1ST S1MTHCOMP S1SCICOMP"),
    **levels(23, "X1STU30OCC2"),
    **levels(4, "S1APCALC S1IBCALC S1TEPOPULAR S1TEMAKEFUN"),
    **levels(4, "S1MTCHVALUES S1MTCHINTRST S1MTCHFAIR S1MTCHRESPCT S1MTCHCONF S1MTCHEASY"),
    **levels(2, "P1REPEATGRD"),
    **levels(3, "P1ELLEVER"),
    # The household: income and size, and the parents' ties, ages, schooling and work.
    **levels(13, "X1FAMINCOME"),
    **levels(10, "X1HHNUMBER"),
    **levels(8, "X1P1RELATION"),
    **levels(5, "P1MARSTAT P1HHTIME"),
    **levels(38, "P1YRBORN1 P1YRBORN2"),
    **levels(6, "X1PAR1EDU X1PAR2EDU P1JOBONET1_STEM1 P1JOBONET2_STEM1"),
    **levels(24, "X1PAR1OCC2 X1PAR2OCC2"),
    **levels(4, "X1PAR1EMP"),
    **levels(2, "X1PARRESP P1JOBNOW1"),
    # The parent's hopes and views, help with homework, and what the family did last year.
    **levels(11, "P1EDUEXPECT"),
    **levels(5, "P1EDUASPIRE P1MTHCOMP P1SCICOMP P1ENGCOMP"),
    **levels(3, "P1MTHHWEFF P1SCIHWEFF P1ENGHWEFF"),
    **levels(2, "P1MUSEUM P1COMPUTER P1FIXED P1SCIFAIR P1SCIPROJ P1STEMDISC P1NOACT"),
    **levels(2, "P1CAMPMS P1CAMPOTH P1NOOUTSCH"),
}
FEATURES = SCALES | ANSWERS


def in_twenty_bins(scales):
    """The bins are stated apart from SCALES, whose text is part of each finding's hash."""
    return {name: Continuous(scale.low, scale.high, bins=20) for name, scale in scales.items()}


study = Study(
    "jeong2021math",
    citation=(
        "Jeong, Wu, Dasgupta, Médard and Calmon (2021), Who gets the benefit of the doubt? Racial "
        "bias in machine learning algorithms applied to secondary school math education, "
        "NeurIPS 2021 Workshop on Math AI for Education"
    ),
    survey="HSLS:09",
    data=Download("https://dataverse.harvard.edu/api/access/datafile/6948438", rows=15_054),
    columns={
        "TARGET": Categorical({0: "lower half", 1: "upper half"}),  # of the maths test
        "RACE_GROUP": Categorical({0: "WA", 1: "BHN"}),
        **FEATURES,
        **in_twenty_bins(SCALES),
    },
)


@lru_cache(maxsize=1)
def held_out(rows, splits):
    """Splits × rows: whether a row is among the 33% that scikit-learn holds out with each seed."""
    from sklearn.model_selection import train_test_split

    test = np.zeros((splits, rows), bool)
    for seed in range(splits):
        test[seed, train_test_split(np.arange(rows), test_size=0.33, random_state=seed)[1]] = True
    return test


def fit_logistic(x, y, weights, start):
    """One L2 logistic regression (C = 1) for each row of `weights`; `x` ends with a constant.

    These are Newton's steps, but all the fits share one Hessian, renewed only after a long step.
    That reaches scikit-learn's optimum at a small part of the cost of separate fits.
    """
    penalty = np.append(np.ones(x.shape[1] - 1), 0)
    b, longest = np.tile(start, (len(weights), 1)), np.inf
    for _ in range(100):
        p = 1 / (1 + np.exp(-b @ x.T))
        if longest > 1:
            scaled = x * np.sqrt((weights * p * (1 - p)).mean(axis=0))[:, None]
            hessian = scaled.T @ scaled + np.diag(penalty)
        step = np.linalg.solve(hessian, ((weights * (y - p)) @ x - penalty * b).T).T
        b += step
        if (longest := np.abs(step).max()) < 0.01:
            return b
    raise ArithmeticError("the logistic regression did not converge")


def predict_logistic(table, features, test):
    """Splits × rows of predictions, from features that their domains scale to 0..1."""
    x, y = np.ones((len(table), len(features) + 1), order="F"), table["TARGET"].to_numpy(float)
    for column, name in enumerate(features):
        x[:, column] = table[name].to_numpy() / FEATURES[name].high
    train = 1.0 - test
    start = fit_logistic(x, y, train.mean(axis=0, keepdims=True), np.zeros(x.shape[1]))
    return fit_logistic(x, y, train, start) @ x.T > 0


def predict_forest(table, features, test):
    """Splits × rows of predictions, which are made for the held-out rows only."""
    from sklearn.ensemble import RandomForestClassifier

    x, y = table[list(features)].to_numpy(), table["TARGET"].to_numpy()
    predicted = np.zeros_like(test)
    for seed, held in enumerate(test):
        model = RandomForestClassifier(100, max_depth=16, min_samples_leaf=3, random_state=seed)
        predicted[seed, held] = model.fit(x[~held], y[~held]).predict(x[held])
    return predicted


def evaluate(table, predict, test):
    """A model's rates on the held-out rows, averaged over the splits, and the true base rates."""

    def share(event, among=True):
        rows = test & among
        hits, sizes = ([np.count_nonzero(split) for split in each] for each in (event & rows, rows))
        return np.divide(hits, sizes).mean()

    upper, bhn = table["TARGET"].to_numpy() == 1, table["RACE_GROUP"].to_numpy() == 1
    placed_up = predict(table, FEATURES, test)
    rates = {
        "acc_all": share(placed_up == upper),
        "acc_grade_only": share(predict(table, ["S1M8GRADE"], test) == upper),
    }
    for name, group in {"wa": ~bhn, "bhn": bhn}.items():
        rates[f"acc_{name}"] = share(placed_up == upper, group)
        rates[f"pbr_{name}"] = share(placed_up, group)
        rates[f"fpr_{name}"] = share(placed_up, group & ~upper)
        rates[f"fnr_{name}"] = share(~placed_up, group & upper)
        rates[f"base_rate_{name}"] = upper[group].mean()
    return pd.Series(rates)


@per_table(uses=["TARGET", "RACE_GROUP", *FEATURES])
def logistic(table):
    return evaluate(table, predict_logistic, held_out(len(table), splits=30))


@per_table(uses=["TARGET", "RACE_GROUP", *FEATURES])
def forest(table):
    # A forest remembers rows, so the copies of a student in a resampled table stay together.
    student = table.groupby(list(ANSWERS), sort=False).ngroup().to_numpy()
    return evaluate(table, predict_forest, held_out(student.max() + 1, splits=10)[:, student])


@finding(Kind.ACCURACY)
def test_survey_features_improve_accuracy(logistic, stat):
    """The survey answers predict better than last year's mark alone."""
    stat("acc_grade_only", logistic.acc_grade_only, alpha=0.02, published=0.682)
    stat("acc_all", logistic.acc_all, alpha=0.02, published=0.750)
    gain = stat("acc_gain", logistic.acc_all - logistic.acc_grade_only, alpha=0.02, published=0.068)
    assert gain > 0


@finding(Kind.ACCURACY, null=True)
def test_accuracy_equal_across_groups(logistic, stat):
    """The model is as accurate for BHN as for WA students, to within two points."""
    wa = stat("acc_wa", logistic.acc_wa, published=0.750)
    bhn = stat("acc_bhn", logistic.acc_bhn, published=0.750)
    assert abs(stat("acc_gap", wa - bhn, alpha=0.02, published=0)) < 0.02


@finding(Kind.FALSE_NEGATIVE_RATE)
def test_false_negative_rate_much_higher_for_bhn(logistic, stat):
    """BHN students are underrated far more often than WA students."""
    gap = (logistic.fnr_bhn - logistic.fnr_wa) / logistic.fnr_wa
    assert stat("fnr_relative_gap", gap, alpha=0.2, published=0.7751) > 0.10


@finding(Kind.FALSE_POSITIVE_RATE)
def test_false_positive_rate_much_higher_for_wa(logistic, stat):
    """WA students are overrated far more often than BHN students."""
    gap = (logistic.fpr_wa - logistic.fpr_bhn) / logistic.fpr_wa
    assert stat("fpr_relative_gap", gap, alpha=0.1, published=0.4211) > 0.10


@finding(Kind.PREDICTED_BASE_RATE)
def test_predicted_and_true_base_rates_higher_for_wa(logistic, stat):
    """More WA than BHN students are predicted to be in the upper half, and more are."""
    predicted_wa = stat("pbr_wa", logistic.pbr_wa, alpha=0.03, published=0.580)
    predicted_bhn = stat("pbr_bhn", logistic.pbr_bhn, alpha=0.03, published=0.347)
    true_wa = stat("base_rate_wa", logistic.base_rate_wa, alpha=0.03, published=0.57)
    true_bhn = stat("base_rate_bhn", logistic.base_rate_bhn, alpha=0.03, published=0.38)
    assert predicted_wa > predicted_bhn and true_wa > true_bhn


@finding(Kind.PREDICTED_BASE_RATE, fragile=True)
def test_model_widens_base_rate_gap(logistic, stat):
    """The predictions put the two groups further apart than they are."""
    predicted = logistic.pbr_wa - logistic.pbr_bhn
    true = logistic.base_rate_wa - logistic.base_rate_bhn
    stat("pbr_gap", predicted, alpha=0.03, published=0.233)
    stat("base_rate_gap", true, alpha=0.03, published=0.19)
    assert stat("gap_excess", predicted - true, published=0.043) > 0


@finding(Kind.FALSE_POSITIVE_RATE)
def test_wa_low_performers_more_often_promoted(logistic, stat):
    """Of the weaker students, more WA (30%) than BHN (18%) would be placed up."""
    wa = stat("fpr_wa", logistic.fpr_wa, alpha=0.03, published=0.304)
    bhn = stat("fpr_bhn", logistic.fpr_bhn, alpha=0.03, published=0.176)
    assert wa > bhn


@finding(Kind.FALSE_NEGATIVE_RATE)
def test_bhn_high_performers_more_often_missed(logistic, stat):
    """Of the stronger students, more BHN (37%) than WA (21%) would be placed down."""
    wa = stat("fnr_wa", logistic.fnr_wa, alpha=0.04, published=0.209)
    bhn = stat("fnr_bhn", logistic.fnr_bhn, alpha=0.04, published=0.371)
    assert bhn > wa


@finding(Kind.ACCURACY, slow=True)
def test_survey_features_improve_accuracy_forest(forest, stat):
    """The survey answers predict better than last year's mark alone (forest)."""
    test_survey_features_improve_accuracy(forest, stat)


@finding(Kind.ACCURACY, null=True, slow=True)
def test_accuracy_equal_across_groups_forest(forest, stat):
    """The model is as accurate for BHN as for WA students, to within two points (forest)."""
    test_accuracy_equal_across_groups(forest, stat)


@finding(Kind.FALSE_NEGATIVE_RATE, slow=True)
def test_false_negative_rate_much_higher_for_bhn_forest(forest, stat):
    """BHN students are underrated far more often than WA students (forest)."""
    test_false_negative_rate_much_higher_for_bhn(forest, stat)


@finding(Kind.FALSE_POSITIVE_RATE, slow=True)
def test_false_positive_rate_much_higher_for_wa_forest(forest, stat):
    """WA students are overrated far more often than BHN students (forest)."""
    test_false_positive_rate_much_higher_for_wa(forest, stat)


@finding(Kind.PREDICTED_BASE_RATE, slow=True)
def test_predicted_and_true_base_rates_higher_for_wa_forest(forest, stat):
    """More WA than BHN students are predicted to be in the upper half, and more are (forest)."""
    test_predicted_and_true_base_rates_higher_for_wa(forest, stat)


@finding(Kind.PREDICTED_BASE_RATE, slow=True)
def test_model_widens_base_rate_gap_forest(forest, stat):
    """The predictions put the two groups further apart than they are (forest)."""
    test_model_widens_base_rate_gap(forest, stat)


@finding(Kind.FALSE_POSITIVE_RATE, slow=True)
def test_wa_low_performers_more_often_promoted_forest(forest, stat):
    """Of the weaker students, more WA (30%) than BHN (18%) would be placed up (forest)."""
    test_wa_low_performers_more_often_promoted(forest, stat)


@finding(Kind.FALSE_NEGATIVE_RATE, slow=True)
def test_bhn_high_performers_more_often_missed_forest(forest, stat):
    """Of the stronger students, more BHN (37%) than WA (21%) would be placed down (forest)."""
    test_bhn_high_performers_more_often_missed(forest, stat)
