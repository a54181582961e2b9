"""Fits on a real Dask scheduler and two worker processes, all on loopback."""

import json
import shlex
import socket
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from types import SimpleNamespace

import pytest

from synrd_pytest.errors import FitError, SynrdError
from synrd_pytest.fitting import dask as cluster_module
from synrd_pytest.fitting import remote
from synrd_pytest.fitting.dask import DaskExecutor
from synrd_pytest.fitting.queue import FitQueue
from synrd_pytest.fitting.store import DrawStore
from synrd_pytest.synthesizers.registry import resolve
from tests.synthesizers.jobs import JOB, eventually, job, same

SERVE = """
import asyncio, sys
from distributed import Scheduler, Worker
async def serve():
    local = {"host": "127.0.0.1", "port": 0, "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    if sys.argv[1:]:
        threads = int(sys.argv[2])
        node = Worker(sys.argv[1], nthreads=threads, local_directory=".", death_timeout=60, **local)
    else:
        node = Scheduler(scheduler_file="scheduler.json", **local)
    async with node:
        await node.finished()
asyncio.run(serve())
"""
# Notes which worker runs the fit. The fit with the seed 0 waits until the file "go" exists.
GATED = """
import os, sys, time, psutil
source, target, seed, folder = sys.argv[1:]
with open(f"{folder}/log", "a") as log:
    print(seed, psutil.Process().parent().ppid(), file=log)
while seed == "0" and not os.path.exists(f"{folder}/go"):
    time.sleep(0.02)
header, *lines = open(source).readlines()
open(target, "w").writelines([header, *lines * 3])
"""


@contextmanager
def started(folder, workers, threads=1):
    """A scheduler, whose processes have a working directory of their own."""
    processes = []

    def start(*arguments):
        command = [sys.executable, "-c", SERVE, *arguments]
        processes.append(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))

    try:
        start()
        file = folder / "scheduler.json"
        text = eventually(lambda: file.exists() and file.read_text().endswith("}") and file)
        address = json.loads(text.read_text())["address"]
        for _ in range(workers):
            start(address, str(threads))
        yield SimpleNamespace(
            address=address, processes=processes, add=lambda: start(address, str(threads))
        )
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    with started(tmp_path_factory.mktemp("dask"), workers=2) as running:
        yield running


@pytest.fixture
def store(tmp_path):
    return DrawStore(tmp_path / "draws", "run", 10**8)


@pytest.fixture
def cluster(dask, store):
    with closing(FitQueue(store, DaskExecutor(dask.address))) as connected:
        eventually(lambda: connected.executor.workers == 2)
        yield connected


@pytest.fixture
def gated(tmp_path):
    (tmp_path / "gated.py").write_text(GATED)
    words = [sys.executable, tmp_path / "gated.py", "{input}", "{output}", "{seed}", tmp_path]
    return resolve(f"cmd:{shlex.join(map(str, words))}", {})


def logged(folder):
    """The seed and the worker's pid of each fit that has started."""
    lines = (folder / "log").read_text().splitlines() if (folder / "log").exists() else []
    return [tuple(map(int, line.split())) for line in lines]


@pytest.mark.dask
@pytest.mark.parametrize("max_bytes", [10**8, 0], ids=["cache", "no cache"])
def test_draws_equal_local_ones_in_any_order(cluster, store, max_bytes):
    store.max_bytes = max_bytes
    work = [(resolve(name, {}), job(seed=seed)) for name in ("mst", "binned") for seed in range(4)]
    cluster.plan(work[1:])
    for synthesizer, each in [work[at] for at in (1, 7, 0, 3, 2, 4, 6)]:
        draw, cached = cluster.draw(synthesizer, each)
        assert same(draw, synthesizer.draw(each)) and not cached
        assert store.has(synthesizer, each) == bool(max_bytes)


@pytest.mark.dask
def test_the_plan_is_read_lazily_and_the_table_is_sent_once(cluster):
    binned = resolve("binned", {})
    seeds = iter(range(1000))
    cluster.plan((binned, job(seed=seed)) for seed in seeds)
    assert next(seeds) == 4
    cluster.draw(binned, job(seed=3))
    assert sum(key.startswith("synrd_table") for key in cluster.executor._client.futures) == 1


@pytest.mark.dask
def test_what_is_cached_or_local_is_not_sent(cluster, store, tmp_path):
    (tmp_path / "toy").mkdir()
    JOB.table.to_csv(tmp_path / "toy" / "a.csv", index=False)
    binned, files = resolve("binned", {}), resolve(f"files:{tmp_path}", {})
    DrawStore(store.folder, "earlier", store.max_bytes).draw(binned, JOB)
    cluster.plan([(binned, JOB), (files, JOB)])
    assert [cluster.draw(each, JOB)[1] for each in (binned, files)] == [True, False]
    assert not cluster.executor._client.futures


@pytest.mark.dask
def test_a_failure_comes_back_with_its_output(cluster):
    failing = resolve("cmd:sh -c 'echo last words; exit 3' {output}", {})
    cluster.plan([(failing, JOB)])
    with pytest.raises(FitError, match="exited with status 3") as caught:
        cluster.draw(failing, JOB)
    assert caught.value.output == "last words\n"


@pytest.mark.dask
def test_a_worker_with_other_code_or_none_says_so(cluster, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "only_here.py").write_text("class Mine: ...")
    with pytest.raises(FitError, match=r"the Dask worker on .*: no module 'only_here'"):
        cluster.draw(resolve("only_here:Mine", {}), JOB)
    monkeypatch.setattr(remote, "code_here", lambda synthesizer: "edited here")
    with pytest.raises(FitError, match="has other code for mst than this machine"):
        cluster.draw(resolve("mst", {}), JOB)


@pytest.mark.dask
def test_a_worker_without_the_package_says_so():
    import cloudpickle

    script = (
        "import pickle, sys; sys.modules['synrd_pytest'] = None\n"
        "print(pickle.load(sys.stdin.buffer)(b'', b'')[0])"
    )
    sent = cloudpickle.dumps(remote.task())
    said = subprocess.check_output([sys.executable, "-c", script], input=sent).decode()
    assert "cannot import synrd-pytest" in said and "install it on every worker" in said


@pytest.mark.dask
def test_a_run_outlives_a_worker_that_is_killed_in_a_fit(dask, cluster, gated, tmp_path):
    jobs = [job(seed=seed) for seed in range(8)]
    at_the_kill = []

    def kill_the_held_up_worker():
        try:
            # More fits than the window: the other worker goes on while the first fit is held up.
            eventually(lambda: len(logged(tmp_path)) >= 6)
            at_the_kill.extend(logged(tmp_path))
            (victim,) = [each for each in dask.processes if each.pid == dict(at_the_kill)[0]]
            victim.kill()
            eventually(lambda: [seed for seed, _ in logged(tmp_path)].count(0) == 2)
        finally:
            (tmp_path / "go").touch()

    killer = threading.Thread(target=kill_the_held_up_worker)
    killer.start()
    try:
        cluster.plan((gated, each) for each in jobs)
        draws = [cluster.draw(gated, each)[0] for each in jobs]
    finally:
        killer.join()
        dask.add()
    assert len({pid for _, pid in at_the_kill}) == 2
    assert len({pid for seed, pid in logged(tmp_path) if seed == 0}) == 2
    assert all(same(draw, gated.draw(each)) for draw, each in zip(draws, jobs, strict=True))


@pytest.mark.dask
def test_no_workers_and_a_lost_scheduler_are_errors_and_not_hangs(store, tmp_path):
    binned = resolve("binned", {})
    with (
        started(tmp_path, workers=0) as dask,
        closing(FitQueue(store, DaskExecutor(dask.address))) as cluster,
    ):
        with pytest.raises(FitError, match=r"has had no workers for 0\.2 s"):
            cluster.draw(binned, job(timeout=0.2))
        cluster.plan([(binned, JOB)])
        dask.processes[0].kill()
        for seed in (7, 8):
            with pytest.raises(FitError, match="lost the Dask scheduler at"):
                cluster.draw(binned, job(seed=seed))


@pytest.mark.dask
def test_an_unreachable_scheduler_is_told_in_one_line(monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(SynrdError, match=f"^cannot reach a Dask scheduler at {address}.*$"):
            DaskExecutor(address)


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(SynrdError, match=r"pip install 'dask\[distributed\]>="):
        DaskExecutor("never used")


@pytest.mark.dask
def test_a_worker_with_several_threads_loses_no_fit(store, tmp_path):
    work = [(resolve(name, {}), job(seed=seed)) for seed in range(3) for name in ("mst", "aim")]
    with (
        started(tmp_path, workers=1, threads=6) as dask,
        closing(FitQueue(store, DaskExecutor(dask.address))) as cluster,
    ):
        eventually(lambda: cluster.executor.workers)
        cluster.plan(work)
        draws = [cluster.draw(*each)[0] for each in work]
    assert all(same(draw, s.draw(each)) for draw, (s, each) in zip(draws, work, strict=True))


@pytest.mark.dask
def test_the_variables_that_count_are_those_of_the_workers(cluster, monkeypatch):
    before = cluster.executor.variables()
    monkeypatch.setenv("ACME_MODE", "here only")
    assert before and cluster.executor.variables() == before
    cluster.executor._client.run(exec, "import os; os.environ['ACME_MODE'] = 'there'", {})
    assert cluster.executor.variables() not in (before, None)
