"""The cache of draws: what is reused, what never is, and what it survives."""

import os
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from synrd_pytest import Continuous
from synrd_pytest.domains.schema import Schema
from synrd_pytest.errors import FitError
from synrd_pytest.fitting.store import DrawStore
from synrd_pytest.synthesizers.protocol import About, Draw
from tests.synthesizers.jobs import JOB, SCHEMA, job, make_table, same

BYTES = 100_000


class Counting:
    runs_in_child = False

    def __init__(self, code="1", during_fit=lambda: None, reads_workload=False, **options):
        self.about = About("counting", "1", "None.", options)
        self.code_version = lambda: code
        self.during_fit = during_fit
        self.reads_workload = reads_workload
        self.count = 0

    def draw(self, job):
        self.count += 1
        self.during_fit()
        codes = np.random.default_rng(job.seed).integers(3, size=BYTES, dtype=np.uint8)
        return Draw("rows", [codes], 1.5, 0.25, "said ε", 0.125, 1.25, {"age": 0.5})


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "draws"


@pytest.fixture
def store(folder):
    return lambda run="first", max_bytes=10**8: DrawStore(folder, run, max_bytes)


def test_a_later_run_refits_nothing(store):
    synthesizer = Counting()
    assert not store().has(synthesizer, JOB)
    made, cached = store().draw(synthesizer, JOB)
    assert not cached and not store().draw(synthesizer, JOB)[1]
    again, cached = store("second").draw(synthesizer, job(table=make_table(), timeout=5))
    assert cached and same(made, again) and synthesizer.count == 1
    assert (again.fit_seconds, again.sample_seconds, again.output) == (1.5, 0.25, "said ε")
    assert (again.outside_share, again.cpu_seconds) == (0.125, 1.25)
    assert again.clumping == {"age": 0.5}


@pytest.mark.parametrize(
    "change",
    [
        {"table": JOB.table.assign(wage=[0.5, *JOB.table.wage[1:]])},
        {"schema": Schema({**SCHEMA, "wage": Continuous(0, 1, bins=5)})},
        {"epsilon": 1.0000001},
        {"delta": 1e-8},
        {"seed": 8},
        {"fit": 1},
        {"bootstraps": 4},
        {"table_rows": 41},
        {"study": "other"},
        {"outside": "drop"},
    ],
    ids=lambda change: next(iter(change)),
)
def test_any_change_to_the_job_needs_a_new_fit(store, change):
    store().draw(Counting(), JOB)
    assert not store().has(Counting(), job(**change))


@pytest.mark.parametrize("other", [Counting(code="2"), Counting(rounds=2)])
def test_other_code_or_options_need_a_new_fit(store, other):
    store().draw(Counting(), JOB)
    assert not store().has(other, JOB)


@pytest.mark.parametrize("reads", [False, True])
def test_the_workload_counts_only_if_it_is_read(store, reads):
    synthesizer = Counting(reads_workload=reads)
    store().draw(synthesizer, JOB)
    assert store().has(synthesizer, job(workload=(("age",),))) != reads


def test_code_without_a_version_is_reused_only_within_the_run(store):
    synthesizer = Counting(code=None)
    for run in ["first", "first", "second"]:
        assert not store(run).draw(synthesizer, JOB)[1]
    assert synthesizer.count == 2


def test_a_failure_is_remembered_only_within_the_run(store):
    def fail():
        raise FitError("it broke", "its last words")

    synthesizer = Counting(during_fit=fail)
    for run in ["first", "first", "second"]:
        with pytest.raises(FitError, match="it broke") as caught:
            store(run).draw(synthesizer, JOB)
        assert caught.value.output == "its last words"
    assert synthesizer.count == 2


def test_workers_that_ask_at_once_share_one_fit(store):
    synthesizer = Counting(during_fit=lambda: time.sleep(0.2))
    together = threading.Barrier(4)

    def ask(run):
        together.wait()
        return store(run).draw(synthesizer, JOB)[0]

    with ThreadPoolExecutor(4) as pool:
        draws = list(pool.map(ask, ["first", "first", "second", "second"]))
    assert synthesizer.count == 1 and all(same(draws[0], draw) for draw in draws)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-100],
        lambda data: data[:5000] + bytes([data[5000] ^ 1]) + data[5001:],
    ],
    ids=["empty", "cut short", "one bit"],
)
def test_a_damaged_entry_is_refitted_and_repaired(store, folder, damage):
    made, _ = store().draw(Counting(), JOB)
    (entry,) = folder.glob("*.npz")
    entry.write_bytes(damage(entry.read_bytes()))
    again, cached = store("second").draw(Counting(), JOB)
    assert same(made, again) and not cached
    assert store("third").draw(Counting(), JOB)[1]


def test_an_entry_that_holds_a_pickle_is_not_unpickled(store, folder, tmp_path):
    class Trace:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "unpickled"),)

    store().draw(Counting(), JOB)
    np.savez(next(folder.glob("*.npz")), header=np.array([Trace()]))
    assert not store("second").draw(Counting(), JOB)[1]
    assert not (tmp_path / "unpickled").exists()


def test_the_least_recently_used_go_first(store, folder):
    small = store(max_bytes=int(2.5 * BYTES))
    for seed in [1, 2, 1, 3]:
        small.draw(Counting(), job(seed=seed))
        time.sleep(0.02)  # File times are coarse.
    assert [small.has(Counting(), job(seed=seed)) for seed in [1, 2, 3]] == [True, False, True]
    assert sum(file.stat().st_size for file in folder.iterdir()) <= small.max_bytes


def test_a_draw_larger_than_the_cache_is_returned_and_not_kept(store):
    tiny = store(max_bytes=10)
    assert len(tiny.draw(Counting(), JOB)[0].arrays[0]) == BYTES
    assert not tiny.has(Counting(), JOB)


def test_the_cache_can_be_cleared_during_a_fit(store, folder):
    synthesizer = Counting(during_fit=lambda: shutil.rmtree(folder))
    store().draw(synthesizer, JOB)
    assert store().has(synthesizer, JOB)


def test_a_folder_that_cannot_be_made_costs_only_refits(store, folder):
    folder.write_text("a file is in the way")
    synthesizer = Counting()
    assert same(store().draw(synthesizer, JOB)[0], store().draw(synthesizer, JOB)[0])
    assert synthesizer.count == 2


def test_an_interrupted_fit_leaves_nothing(store):
    def interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        store().draw(Counting(during_fit=interrupt), JOB)
    assert not store().has(Counting(), JOB)
    assert not store().draw(Counting(), JOB)[1]


def test_a_table_is_hashed_once(store, monkeypatch):
    hashed = []
    monkeypatch.setattr(Schema, "digest", lambda self, table: hashed.append(1) or "digest")
    table = make_table()
    for seed in range(3):
        store().draw(Counting(), job(table=table, seed=seed))
    assert len(hashed) == 1


@pytest.mark.parametrize("room_for", [50, 1000])
def test_the_folder_is_not_listed_for_each_draw(store, folder, monkeypatch, room_for):
    listings, trim = [], DrawStore._trim
    monkeypatch.setattr(DrawStore, "_trim", lambda self: listings.append(1) or trim(self))
    shared = store(max_bytes=room_for * BYTES)
    for seed in range(100):
        shared.draw(Counting(), job(seed=seed))
    tenths_filled = 100 / (room_for / 10)
    assert len(listings) <= 2 * tenths_filled
    assert sum(file.stat().st_size for file in folder.iterdir()) <= shared.max_bytes
