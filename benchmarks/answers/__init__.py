"""The coverage, width and cost of private answers."""
