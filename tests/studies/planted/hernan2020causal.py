def about_a_quarter_quit(table):
    return table.assign(qsmk=1 - table.qsmk)


def most_people_gained_weight(table):
    return table.assign(wt82_71=-table.wt82_71)


def quitting_has_no_effect_on_death(table):
    """No quitter under 65 dies."""
    return table.assign(death=table.death.mask((table.qsmk == 1) & (table.age < 65), 0))


def effect_does_not_differ_by_sex(table):
    return table.assign(wt82_71=(table.wt82_71 + 6 * table.qsmk * table.sex).clip(upper=50))
