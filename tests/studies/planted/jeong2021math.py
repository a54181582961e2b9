"""Tables against the claims that noise can satisfy."""


def accuracy_equal_across_groups(table):
    """The labels of BHN students are reversed."""
    return table.assign(TARGET=table["TARGET"] ^ table["RACE_GROUP"])


def model_widens_base_rate_gap(table):
    """Half of the strong BHN students are labelled weak, which no feature can show."""
    table.loc[table.index[table["RACE_GROUP"] == 1][::2], "TARGET"] = 0
    return table
