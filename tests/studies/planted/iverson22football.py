"""Tables against the claims of no effect, and those about single columns."""


def mean_age_at_wave5_is_38(table):
    return table.assign(H1GI1Y=74)


def adult_outcome_prevalences_as_published(table):
    return table.assign(H5MN8=table["H5ID6G"])


def fifth_played_football_quarter_unanswered(table):
    return table.assign(S44A21=table["S44A21"].fillna(0))


def harmed(outcome, worst, exposure="S44A21"):
    """Give every third exposed man the outcome."""

    def plant(table):
        table.loc[table.index[table[exposure] == 1][::3], outcome] = worst
        return table

    return plant


teen_ideation_anxiety_higher_not_significant = harmed("H5ID6I", 1, exposure="H1SU1")
football_unrelated_to_depression = harmed("H5ID6G", 1)
football_unrelated_to_anxiety = harmed("H5ID6I", 1)
football_unrelated_to_counseling = harmed("H5ID13", 1)
football_unrelated_to_ideation = harmed("H5MN8", 1)
football_unrelated_to_depressed_mood = harmed("H5SS0B", 4)
