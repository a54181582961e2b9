"""Synthesizers: the built-in methods, the controls, and adapters for all others."""
