"""Supervised child processes, in which other people's code may crash, hang or print."""
