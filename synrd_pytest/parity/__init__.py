"""Scoring: from drawn tables to rates, intervals and comparisons."""
