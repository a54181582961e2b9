import numpy as np


def most_grew_up_near_college(table):
    return table.assign(nearc4=1 - table.nearc4)


def return_stable_across_controls(table):
    """Fathers' schooling sets wages, and sons' schooling only stands in for it."""
    return table.assign(lwage=0.5 * table.lwage + 2 + 0.1 * table.fatheduc.fillna(10))


parental_schooling_explains_no_more = return_stable_across_controls


def iv_ols_gap_not_significant(table):
    """A college nearby raises wages by another route than schooling."""
    return table.assign(lwage=np.minimum(table.lwage + 0.3 * table.nearc4, 8))
