import numpy as np


def participants_alike_in_age_and_family_size(table):
    return table.assign(age=np.minimum(table.age + 5 * table.p401k, 64))
