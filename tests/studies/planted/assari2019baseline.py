"""A table against the claims that death does not go with race."""

from findings.test_assari2019baseline import DEATH


def race_uncorrelated_with_death(table):
    """Every tenth Black respondent dies."""
    table.loc[table.index[table["Race"] == 2][::10], DEATH] = 1
    return table


race_death_risk_ratio_near_one = two_thirds_of_deaths_white = race_uncorrelated_with_death
