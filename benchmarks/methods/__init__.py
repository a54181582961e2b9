"""The built-in methods' error, speed and memory."""
