"""What findings use and estimate, found by running them on a table drawn from public domains."""
