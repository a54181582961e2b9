import numpy as np


def doubled(table, rows):
    return table.assign(durat=np.minimum(table.durat * (1 + rows), 182))


def kentucky_low_earners_unchanged(table):
    return doubled(table, (table.ky == 1) & (table.afchnge == 1))


def michigan_low_earners_unchanged(table):
    return doubled(table, (table.ky == 0) & (table.afchnge == 1))


def michigan_effect_not_significant(table):
    return doubled(table, (table.ky == 0) & (table.afchnge == 1) & (table.highearn == 1))
