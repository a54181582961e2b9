from findings.test_saw2018cross import ELEVENTH, NINTH


def emergers_offset_nonpersisters(table):
    """Health careers count as STEM in 11th grade alone, so far more students enter than leave."""
    return table.assign(**{ELEVENTH: table[ELEVENTH].replace(4, 1)})


def stem_interest_declines_overall(table):
    """The grades swap, which makes the unreplicated claim true."""
    return table.assign(**{NINTH: table[ELEVENTH].replace(8, 7), ELEVENTH: table[NINTH]})
