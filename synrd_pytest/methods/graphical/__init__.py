"""Graphical models fitted to noisy marginals (Private-PGM: McKenna, Sheldon and Miklau 2019).

Nothing in this package sees a private row, so nothing in it spends any budget.
"""
