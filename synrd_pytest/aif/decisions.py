"""Random 0/1 decisions that have the right probabilities however people arrive."""

import hashlib
import zlib
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from .inputs import Floats


class Lottery:
    """A fitted model's supply of uniform draws, one for each person and task.

    The draws are the stream of `random_state`, which goes on from call to call. So people who
    arrive one at a time get the draws that they would have got together.

    A copy of the model that is made for each request starts its stream at the same place each time.
    Rotating each draw by a hash of the person's features keeps different people's draws independent
    even then.
    """

    def __init__(self, random_state: Any, labels: Floats) -> None:
        # With the labels in the hash, models for different tasks do not share draws.
        self._salt = b"%d" % zlib.crc32(np.packbits(labels == 1).tobytes())
        self._start(random_state)

    def draw(self, features: Floats, tasks: int, random_state: Any) -> Floats:
        """Return the next draws from [0, 1). A changed `random_state` starts its own stream."""
        if random_state != self._random_state:
            self._start(random_state)
        draws = check_random_state(self._stream).random_sample((len(features), tasks))
        return (draws + self._rotations(features, tasks)) % 1

    def _start(self, random_state: Any) -> None:
        self._random_state = random_state
        # NumPy's global stream is not kept, or a saved model would hold a frozen copy of it.
        self._stream = None if random_state is None else check_random_state(random_state)

    def _rotations(self, features: Floats, tasks: int) -> Floats:
        digests = b"".join(
            hashlib.shake_128(self._salt + row.tobytes()).digest(4 * tasks) for row in features
        )
        return np.frombuffer(digests, dtype="<u4").reshape(-1, tasks) / 2**32
