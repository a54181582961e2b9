"""A draw of other people's code is reused only under the environment variables that made it."""

from contextlib import closing

import pytest

from synrd_pytest.fitting.store import DrawStore
from synrd_pytest.synthesizers.registry import resolve
from tests.synthesizers.jobs import JOB, same
from tests.synthesizers.test_classes import install  # noqa: F401

STEERED = """
import os

class Plain:
    def __init__(self, epsilon): ...

    def fit(self, frame):
        self.row = frame.iloc[[len(os.environ["ACME_TOKEN"])]]

    def sample(self, rows):
        return self.row.sample(rows, replace=True)
"""


@pytest.fixture
def acme(install, monkeypatch):  # noqa: F811
    install("acme_synth").write_text(STEERED)
    monkeypatch.setenv("ACME_TOKEN", "hunter2")
    return resolve("label=acme", {})


@pytest.mark.slow
def test_a_changed_variable_gives_a_new_draw_and_is_not_stored(acme, tmp_path, monkeypatch):
    def draw(run):
        with closing(acme):
            return DrawStore(tmp_path / "draws", run, 10**8).draw(acme, JOB)

    first, _ = draw("first")
    assert draw("resumed")[1]
    monkeypatch.setenv("ACME_TOKEN", "hunter22")
    second, is_reused = draw("changed")
    assert not is_reused and not same(first, second)
    assert not any(b"hunter2" in file.read_bytes() for file in (tmp_path / "draws").iterdir())


def test_bookkeeping_changes_no_key_and_no_variable_changes_a_built_in_one(acme, monkeypatch):
    def key(synthesizer):
        return DrawStore(None, "run", 0).key(synthesizer, JOB)

    mst = resolve("mst", {})
    before = key(acme), key(mst)
    for name in ("PYTEST_XDIST_WORKER", "PYTHONPATH", "OLDPWD", "_", "SSH_TTY", "SLURM_JOB_ID"):
        monkeypatch.setenv(name, "another")
    assert key(acme) == before[0]
    monkeypatch.delenv("ACME_TOKEN")
    assert key(acme) != before[0] and key(mst) == before[1]


def test_draws_last_for_one_run_where_the_variables_are_unknown(acme):
    keys = [DrawStore(None, run, 0, variables=lambda: None).key(acme, JOB) for run in "aab"]
    assert keys[0] == keys[1] != keys[2]
