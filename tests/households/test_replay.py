"""The replay test, where each row of the audit's tables stands for a weighted household."""

import zlib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from synrd_pytest import Categorical, Unit, Weight
from synrd_pytest.audit.auditor import audit
from synrd_pytest.domains.schema import Schema
from synrd_pytest.methods.households.likeness import Pairing
from synrd_pytest.methods.moments import query
from synrd_pytest.study.wide import WideLayout
from synrd_pytest.synthesizers.builtin import BuiltIn
from synrd_pytest.synthesizers.protocol import Draw

pytestmark = pytest.mark.slow
LAYOUT = WideLayout(
    Unit("home", max_rows=4, fixed=["region"]),
    Schema(
        {"region": Categorical([0, 1]), "kind": Categorical(range(3)), "weight": Weight(4, step=1)}
    ),
)


class OnHouseholds(BuiltIn):
    """Its rows are seeded by every value of the households that the method draws."""

    def _draw(self, job):
        keys = pd.util.hash_pandas_object(job.table, index=False).to_numpy()
        sizes = LAYOUT.columns.sizes
        codes = [(keys >> np.uint64(4 * at)) % np.uint64(size) for at, size in enumerate(sizes)]
        wide = LAYOUT.columns.decode(np.array(codes, np.intp), np.random.default_rng(0))
        own = replace(job, table=wide, schema=LAYOUT.columns, layout=LAYOUT, table_rows=300)
        own = replace(own, workload=(), breakdowns=(), constraints=None)
        seed = zlib.crc32(super()._draw(own).table(own, 0).to_csv().encode())
        rng = np.random.default_rng(seed)
        return Draw("codes", [rng.integers(n, size=job.rows) for n in job.schema.sizes], 0.0, 0.0)


def test_households_pass_the_replay_test():
    replay = audit(OnHouseholds("moments", {}), 1, fits=0)["replay"]
    assert (replay["verdict"], replay["unmeasured"]) == ("none found", [])
    assert 0.7 < replay["spent"] < 1.1 and "could not be fitted" not in replay["summary"]


@pytest.mark.parametrize(
    ("owner", "name", "for_each_member"),
    [
        (Pairing, "weights", lambda pairing, members, homes: np.ones(len(homes))),
        (query, "_of_units", lambda squares, units, *_: np.bincount(units, squares) / 9),
    ],
)
def test_it_sees_a_query_that_protects_only_a_member(owner, name, for_each_member, monkeypatch):
    monkeypatch.setattr(owner, name, for_each_member)
    record = audit(OnHouseholds("moments", {}), 1, fits=0)
    assert record["verdict"] == "violation" and "is given a sensitivity of 1" in record["summary"]
