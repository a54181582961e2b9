"""Studies: their public domains, their tables and their findings."""
