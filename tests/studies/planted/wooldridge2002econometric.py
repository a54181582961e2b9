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
    """Schooling helps a little, but a line also credits it with the curve in income."""
    noise = np.random.default_rng(0).normal(size=len(table))
    work = table.nwifeinc + 2 * noise < 14
    return table.assign(inlf=work.astype(int), educ=np.minimum(table.nwifeinc // 2, 17).clip(0))
