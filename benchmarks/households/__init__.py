"""Households and survey weights, on real census tables."""
