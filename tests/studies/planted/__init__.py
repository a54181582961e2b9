"""Tables on which findings must fail, one module a study.

Shuffling the columns cannot refute a claim of no effect, or one about a single column. For each
such finding, `<study>.py` has a function named with its id. It takes a copy of the real table and
returns one, still inside the domains, on which the claim is false and a statistic is beyond its α.
"""
