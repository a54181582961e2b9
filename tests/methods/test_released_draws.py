"""For a given seed, each general method draws the very rows that release 0.1.0 drew."""

import hashlib

import numpy as np
import pandas as pd
import pytest

from synrd_pytest import Integer
from synrd_pytest.domains.schema import Schema
from synrd_pytest.synthesizers import registry
from synrd_pytest.synthesizers.protocol import Job

SIZES = (2, 3, 7, 4, 12, 2, 5)
# These came from the code of commit 9e31192. Never replace them with what today's code gives.
RELEASED = {
    "mst": "a136c3fc42f4a89d",
    "aim": "af55443392c55f66",
    "privmrf": "72b2cfac6e259cfe",
    "privbayes": "1fdeb00bb035be0d",
    "independent": "e264dc400c0047a6",
    "binned": "cd8a826e755057ee",
}


def digest_of_draw(method):
    rng = np.random.default_rng(0)
    shared = rng.random(4000)
    columns = {
        f"c{at}": (size * shared * (1 + rng.random(len(shared))) / 2).astype(int)
        for at, size in enumerate(SIZES)
    }
    schema = Schema({f"c{at}": Integer(0, size - 1) for at, size in enumerate(SIZES)})
    table = schema.conform(pd.DataFrame(columns), "toy")
    job = Job("toy", table, schema, 2.0, 1e-9, fit=0, seed=7, bootstraps=1, table_rows=500)
    draw = registry.resolve(method, {}).draw(job)
    return hashlib.sha256(np.array(draw.arrays, np.uint8).tobytes()).hexdigest()[:16]


@pytest.mark.parametrize("method", RELEASED)
def test_a_seed_gives_the_released_rows(method):
    assert digest_of_draw(method) == RELEASED[method]
