"""The privacy audit: attacks on a synthesizer's outputs, and the replay of its noise."""
