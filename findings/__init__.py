"""Published findings, one file a study."""
