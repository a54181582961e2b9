"""The slow class of `parallel_fits.py`. It is apart, so that each child imports only NumPy."""

import time

import numpy as np


class Laborious:
    """Resamples each column, after some seconds of the processor's time."""

    def __init__(self, epsilon, seed, seconds=5.0):
        self.rng, self.seconds = np.random.default_rng(seed), seconds

    def fit(self, frame):
        self.frame, end = frame, time.process_time() + self.seconds
        while time.process_time() < end:
            sum(range(10_000))

    def sample(self, rows):
        return self.frame.apply(lambda column: self.rng.choice(column, rows))
