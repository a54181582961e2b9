"""Choosing bins privately before a method runs, and drawing values within them afterwards."""
