"""Adapters for code that is not ours."""
