"""What whole runs of the plugin cost."""
