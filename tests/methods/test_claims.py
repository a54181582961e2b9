"""What each built-in method says of its guarantee, and of the processor time that it took."""

import time

import pandas as pd
import pytest

from synrd_pytest import Categorical
from synrd_pytest.domains.schema import Schema
from synrd_pytest.synthesizers import builtin, registry
from synrd_pytest.synthesizers.protocol import Job

CLAIMS = {
    "mst": ("gaussian", "add-remove"),
    "aim": ("gaussian", "add-remove"),
    "moments": ("gaussian", "add-remove"),
    "aim-findings": ("gaussian", "add-remove"),
    "privmrf": ("gaussian", "add-remove"),
    "independent": ("gaussian", "add-remove"),
    "privbayes": ("dp", "replace"),
    "resample": ("none", None),
    "binned": ("none", None),
}


@pytest.mark.parametrize("name", [*builtin.MODULES, "resample", "binned"])
def test_a_method_states_its_claim_and_its_neighbours(name):
    about = registry.resolve(name, {}).about
    assert (about.claim, about.neighbours) == CLAIMS[name]


@pytest.mark.parametrize("name", ["mst", "resample", "binned"])
def test_a_draw_records_its_own_processor_time(name):
    schema = Schema({"a": Categorical([0, 1]), "b": Categorical([0, 1])})
    table = schema.conform(pd.DataFrame({"a": [0, 1] * 50, "b": [1, 0] * 50}), "toy")
    job = Job("toy", table, schema, 1.0, 1e-9, fit=0, seed=0, bootstraps=2000, table_rows=100)
    synthesizer = registry.resolve(name, {})
    started = time.thread_time()
    draw = synthesizer.draw(job)
    assert 0 < draw.cpu_seconds <= time.thread_time() - started
