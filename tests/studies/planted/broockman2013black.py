def under_half_replied(table):
    return table.assign(responded=1 - table.responded)
