"""One more fit, which tells a copier from a sound method whose ε explains its real rows.

The invented table is so sparse, and the budget so small, that no private method gives its rows
back. Each value has its own code, so a class that takes codes can copy it too, and the domain is
small enough for a full histogram.
"""

from functools import cache

import numpy as np
import pandas as pd

from synrd_pytest.domains import Categorical, Integer
from synrd_pytest.domains.schema import Schema
from synrd_pytest.parity.copies import CopyCheck
from synrd_pytest.synthesizers.protocol import Job

_ROWS, _LEVELS = 200, 8
_MOST_EPSILON = 1.0
_SCHEMA = Schema(
    {
        "group": Categorical(list("abcdefgh")),
        "place": Categorical(list("stuvwxyz")),
        "visits": Integer(0, _LEVELS - 1),
        "children": Integer(0, _LEVELS - 1),
        "kind": Categorical(list("ijklmnop")),
        "hours": Integer(0, _LEVELS - 1),
    }
)


@cache
def _table() -> pd.DataFrame:
    rng = np.random.default_rng(0)
    return _SCHEMA.decode(list(rng.integers(_LEVELS, size=(len(_SCHEMA), _ROWS))), rng)


def invented_job(like: Job) -> Job:
    """The fit on the invented table, with the settings and the seed of a run's own job."""
    return Job(
        study="audit",
        table=_table(),
        schema=_SCHEMA,
        epsilon=min(like.epsilon, _MOST_EPSILON),
        delta=like.delta,
        fit=0,
        seed=like.seed,
        bootstraps=1,
        table_rows=_ROWS,
        timeout=like.timeout,
        workload=tuple(zip(_SCHEMA, list(_SCHEMA)[1:], strict=False)),
        outside=like.outside,
    )


def is_copied(job: Job, synthetic: pd.DataFrame) -> bool:
    """Whether that fit's table has copies or near copies that its ε does not explain."""
    exact, near, least = CopyCheck(job.schema, job.table).check(synthetic)
    return (exact["copies"] or near["flagged"]) and (least is None or job.epsilon < least)
