"""Views of one results object."""
