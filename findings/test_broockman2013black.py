"""Broockman (2013): which legislators answer a Black citizen who cannot vote for them?

A row is one of 5,593 US state legislators, 364 of them Black. Each got an email whose sender said,
at random, that he lived in the district or far away. The claims follow the abstract, and the
published values are Table 2, column 2, as L. J. Zigerell quotes it. Nothing else was checked
against the article: not the overall reply rate, nor the list of controls.

The encoding is model-written: its thresholds, alphas and bins are ours, not the author's.
"""

from synrd_pytest import Categorical, Continuous, Kind, Study, finding, per_table
from synrd_pytest.analysis import gap, mean, ols


def load():
    from causaldata import black_politicians  # slow to import, so not at the top

    return black_politicians.load_pandas().data


YES_NO = Categorical({0: "no", 1: "yes"})

study = Study(
    "broockman2013black",
    citation="Broockman, D. E. (2013). Black Politicians Are More Intrinsically Motivated to "
    "Advance Blacks' Interests: A Field Experiment Manipulating Political Incentives. "
    "American Journal of Political Science 57(3), 521-536. doi:10.1111/ajps.12018",
    survey="Field experiment on US state legislators",
    data=load,
    columns={
        "responded": YES_NO,
        "treat_out": YES_NO,  # the sender said that he lived outside the district
        "leg_black": YES_NO,
        "nonblacknonwhite": YES_NO,
        "leg_democrat": YES_NO,
        "leg_senator": YES_NO,
        "south": YES_NO,
        "statessquireindex": Continuous(0, 1, bins=[0, 0.1, 0.2, 0.3, 0.5, 1]),  # professionalism
        # The district: its Black and urban shares, then its people and median incomes in 10,000s.
        "blackpercent": Continuous(0, 1, bins=[0, 0.02, 0.05, 0.1, 0.25, 0.5, 0.75, 1]),
        "urbanpercent": Continuous(0, 1, bins=[0, 0.25, 0.5, 0.75, 0.95, 1]),
        "totalpop": Continuous(0, 100, bins=[0, 2, 5, 10, 20, 50, 100]),
        "black_medianhh": Continuous(-1, 40, bins=[-1, 0.5, 1, 1.5, 2, 3, 5, 40]),
        "white_medianhh": Continuous(0, 15, bins=[0, 1.5, 2, 2.5, 3, 5, 15]),
    },
)

BLACK_AND_OUTSIDE = "treat_out:leg_black"
DESIGN = ["treat_out", "leg_black", BLACK_AND_OUTSIDE]
DESIGN_COLUMNS = ["responded", "treat_out", "leg_black"]
CONTROLS = [column for column in study.columns if column not in DESIGN_COLUMNS]


@per_table(uses=DESIGN_COLUMNS)
def replies(table):
    return ols(table, "responded", DESIGN)


@finding(Kind.DESCRIPTIVE, uses=["responded"])
def test_under_half_replied(table, stat):
    """Most of the emails went unanswered."""
    share = stat("share", mean(table.responded), alpha=0.013)
    assert share < 0.5


@finding(Kind.BETWEEN_CLASS, uses=["responded", "treat_out"])
def test_outsiders_get_fewer_replies(table, stat):
    """A sender from outside the district is less likely to get a reply."""
    fit = ols(table, "responded", ["treat_out"])
    se = stat("se", fit.bse["treat_out"])
    b = stat("b", fit.params["treat_out"], alpha=0.025, se=se)
    assert b / se < -1.96


@finding(Kind.BETWEEN_CLASS)
def test_nonblack_legislators_ignore_outsiders(replies, stat):
    """Among legislators who are not Black, an outsider's chance of a reply is about halved."""
    stat("rate_in", replies.params["Intercept"], published=0.561, se=replies.bse["Intercept"])
    se = stat("se", replies.bse["treat_out"])
    b = stat("b", replies.params["treat_out"], alpha=0.026, published=-0.275, se=se)
    assert b / se < -1.96


@finding(Kind.COEFFICIENT_SIGN, fragile=True)
def test_black_legislators_reply_less_in_district(replies, stat):
    """Black legislators answer their own constituents a little less often than others do."""
    se = stat("se", replies.bse["leg_black"])
    b = stat("b", replies.params["leg_black"], alpha=0.073, published=-0.097, se=se)
    assert b / se < -1.96


@finding(Kind.PATH_INTERACTION, fragile=True)
def test_black_legislators_less_moved_by_district(replies, stat):
    """Where the sender lives matters less to Black legislators than to others."""
    se = stat("se", replies.bse[BLACK_AND_OUTSIDE])
    b = stat("b", replies.params[BLACK_AND_OUTSIDE], alpha=0.1, published=0.128, se=se)
    assert b / se > 1.96


@finding(Kind.BETWEEN_CLASS, uses=DESIGN_COLUMNS)
def test_black_legislators_mostly_keep_replying(table, stat):
    """With no vote to gain, Black legislators keep most of their reply rate; others keep less."""

    def share_kept(group):
        return gap(table.responded[group], by=table.treat_out[group]).ratio

    kept_black = stat("kept_black", share_kept(table.leg_black == 1), alpha=0.18)
    kept_other = stat("kept_other", share_kept(table.leg_black == 0))
    assert kept_black > 0.5
    assert kept_black > kept_other


@finding(Kind.PATH_INTERACTION, fragile=True, uses=[*DESIGN_COLUMNS, *CONTROLS])
def test_racial_difference_survives_controls(table, stat):
    """Party, chamber, state and district do not explain Black legislators' replies to outsiders."""
    fit = ols(table, "responded", [*DESIGN, *CONTROLS])
    se = stat("se", fit.bse[BLACK_AND_OUTSIDE])
    b = stat("b", fit.params[BLACK_AND_OUTSIDE], alpha=0.1, se=se)
    assert b / se > 1.96
