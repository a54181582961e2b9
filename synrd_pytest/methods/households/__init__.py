"""Units with up to `max_rows` rows, such as households and their members.

A method fits the unit and its first member. All later members share one model, so the budget does
not grow with their number.
"""
