"""Random 0/1 decisions that have the right probabilities however people arrive."""

import copy
import hashlib
import os
import zlib
from typing import Any, Self

import numpy as np
from numpy.random import default_rng
from sklearn.utils import check_random_state

from .inputs import Floats


class Lottery:
    """A fitted model's supply of uniform draws, one for each person and task.

    The draws are the stream of `random_state`, which goes on from call to call. So people who
    arrive one at a time get the draws that they would have got together. Each draw is rotated by a
    salted hash of the person's features, so that models with one seed do not share their draws.

    A model that is loaded, copied or forked for each request would start that stream at the same
    place each time. It takes its draws from the system's entropy instead.
    """

    # The process in which the stream was started, or None for a copy.
    _process: int | None

    def __init__(self, random_state: Any, labels: Floats, *, is_copy: bool = False) -> None:
        self._salt = b"%d" % zlib.crc32(np.packbits(labels == 1).tobytes())
        self._branches = 0
        self._start(random_state)
        if is_copy:
            self._process = None

    def branch(self, random_state: Any) -> Self:
        """Return the lottery of a model that is made from this one. No two share their draws."""
        self._branches += 1
        branch = copy.copy(self)
        branch._salt += b"/%d" % self._branches
        if random_state != self._random_state or self._process == os.getpid():
            branch._start(random_state)
        return branch

    def draw(self, features: Floats, tasks: int, random_state: Any) -> Floats:
        """Return the next draws from [0, 1). A changed `random_state` starts its own stream."""
        if random_state != self._random_state:
            self._start(random_state)
        if self._stream is not None and self._process != os.getpid():
            return default_rng().random((len(features), tasks))
        draws = check_random_state(self._stream).random_sample((len(features), tasks))
        return (draws + self._rotations(features, tasks)) % 1

    def _start(self, random_state: Any) -> None:
        self._random_state = random_state
        self._process = os.getpid()
        # NumPy's global stream is not kept, or a saved model would hold a frozen copy of it.
        self._stream = None if random_state is None else check_random_state(random_state)

    def _rotations(self, features: Floats, tasks: int) -> Floats:
        digests = b"".join(
            hashlib.shake_128(self._salt + row.tobytes()).digest(4 * tasks) for row in features
        )
        return np.frombuffer(digests, dtype="<u4").reshape(-1, tasks) / 2**32
