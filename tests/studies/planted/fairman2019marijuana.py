def alcohol_then_cigarettes_most_common_first(table):
    """Alcohol and cigarettes swap."""
    return table.assign(CLASS=table.CLASS.replace({0: 1, 1: 0}))
