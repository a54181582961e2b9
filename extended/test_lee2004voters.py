"""Lee, Moretti and Butler (2004): do voters affect policies, or only elect them?

A row is one of 13,566 terms in the House of Representatives with both vote shares known. The design
is a discontinuity at half of the vote. Only the abstract was available, with the code of the rerun
in Cunningham's Causal Inference: The Mixtape, which gives the window of 48 to 52%. The one
published value is from Lee (2008), Journal of Econometrics 142(2), on a sample of other years, as a
replication on this table quotes it. The test of electoral strength is ours: it holds the winner
fixed, where the article subtracts the winner's part from the total.

The encoding is model-written: its thresholds, alphas and bins are ours, not the authors'.
"""

from causaldata import close_elections_lmb

from synrd_pytest import Continuous, Kind, Study, finding, per_table
from synrd_pytest.analysis import ols

# No bin spans the cut-off or the edge of a window. Shares of 0 and 1 are uncontested seats.
BELOW_HALF = [0, 0.1, 0.17, 0.22, 0.26, 0.3, 0.33, 0.36, 0.39, 0.42, 0.45, 0.465, 0.48, 0.49]
ABOVE_HALF = [0.5, 0.51, 0.52, 0.535, 0.55, 0.58, 0.61, 0.64, 0.67, 0.7, 0.74, 0.78, 0.83, 0.9, 1]
SHARE = Continuous(0, 1, bins=[*BELOW_HALF, *ABOVE_HALF], spikes=[0, 1])

study = Study(
    "lee2004voters",
    citation="Lee, D. S., Moretti, E. and Butler, M. J. (2004). Do Voters Affect or Elect "
    "Policies? Evidence from the U.S. House. Quarterly Journal of Economics 119(3), 807-859.",
    survey="Elections to the House of Representatives and voting records, 1948-1990",
    data=lambda: close_elections_lmb.load_pandas().data.dropna(),
    columns={
        "score": Continuous(
            -30, 130, bins=20
        ),  # the member's voting record; higher is more liberal
        "demvoteshare": SHARE,  # the Democrat's share of the vote
        "lagdemvoteshare": SHARE,  # and in the election before
    },
)


@per_table
def seats(table):
    return table.assign(
        won=table.demvoteshare > 0.5,
        won_before=table.lagdemvoteshare > 0.5,
        margin=table.demvoteshare - 0.5,
        margin_before=table.lagdemvoteshare - 0.5,
    )


@per_table
def close(seats):
    """The seats whose previous election was close."""
    return seats[seats.margin_before.abs() < 0.02]


@per_table(uses=["demvoteshare", "lagdemvoteshare"])
def next_winner(close):
    return ols(close, "won", ["won_before"], errors="HC1")


@per_table(uses=["score", "lagdemvoteshare"])
def next_record(close):
    return ols(close, "score", ["won_before"], errors="HC1")


@per_table(uses=["score", "demvoteshare", "lagdemvoteshare"])
def record_given_winner(close):
    return ols(close, "score", ["won", "won_before"], errors="HC1")


@per_table(uses=["score", "demvoteshare"])
def record_at_cutoff(seats):
    near = seats[seats.margin.abs() < 0.05]
    return ols(near, "score", ["won", "margin", "won:margin"], errors="HC1")


@per_table(uses=["demvoteshare", "lagdemvoteshare"])
def next_share(seats):
    """A polynomial of the fourth degree on each side of the cut-off."""
    powers = ["margin_before", "margin_before^2", "margin_before^3", "margin_before^4"]
    terms = ["won_before", *powers, *(f"won_before:{power}" for power in powers)]
    return ols(seats, "demvoteshare", terms, errors="HC1")


@finding(Kind.BETWEEN_CLASS)
def test_narrow_win_brings_the_next_win(next_winner, stat):
    """A narrow win makes the party far more likely to win the seat again."""
    se = stat("se", next_winner.bse["won_before"])
    b = stat("b", next_winner.params["won_before"], alpha=0.059, se=se)
    assert b / se > 1.96


@finding(Kind.COEFFICIENT_SIGN)
def test_narrow_win_raises_the_next_vote(next_share, stat):
    """A narrow win raises the party's next share of the vote by about eight points."""
    se = stat("se", next_share.bse["won_before"], published=0.011)
    b = stat("b", next_share.params["won_before"], alpha=0.015, published=0.077, se=se)
    assert b / se > 1.96


@finding(Kind.BETWEEN_CLASS)
def test_narrow_win_shifts_the_next_record(next_record, stat):
    """After a narrow Democratic win, the seat's record in the next term is more liberal."""
    se = stat("se", next_record.bse["won_before"])
    b = stat("b", next_record.params["won_before"], alpha=4.2, se=se)
    assert b / se > 1.96


@finding(Kind.COEFFICIENT_SIGN)
def test_voters_elect_policies(record_at_cutoff, stat):
    """The parties do not converge: at half of the vote, a Democrat is far more liberal."""
    se = stat("se", record_at_cutoff.bse["won"])
    b = stat("b", record_at_cutoff.params["won"], alpha=3.2, se=se)
    assert b / se > 1.96


@finding(Kind.COEFFICIENT_SIGN, null=True, fragile=True)
def test_voters_do_not_affect_policies(record_given_winner, stat):
    """Given the winner's party, the strength won in the last election does not move the record."""
    se = stat("se", record_given_winner.bse["won_before"])
    b = stat("b", record_given_winner.params["won_before"], alpha=3, se=se)
    assert abs(b / se) < 1.96
