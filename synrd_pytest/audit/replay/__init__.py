"""The replay test, for a synthesizer that names the functions that add its noise."""
