import numpy as np


def three_models_equally_accurate(table):
    """Work follows other income in a step, which the long tail of incomes hides from a line."""
    noise = np.random.default_rng(0).normal(size=len(table))
    return table.assign(inlf=(table.nwifeinc + 2 * noise < 14).astype(int))


def workers_missed_less_often(table):
    return table.assign(inlf=1 - table.inlf)


def older_children_have_no_effect(table):
    return table.assign(kidsge6=table.kidsge6 + table.inlf)


def three_models_agree_on_signs(table):
    """The same step, which a line fits with the help of terms that play no part in it."""
    stepped = three_models_equally_accurate(table)
    return stepped.assign(educ=np.clip(table.nwifeinc // 2, 0, 17))
