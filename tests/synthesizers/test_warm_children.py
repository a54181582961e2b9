"""Children that are kept between fits: what they share, and what they must not."""

import json
import os
import pickle
import shlex
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from synrd_pytest.errors import FitError
from synrd_pytest.processes import pool, process
from synrd_pytest.synthesizers import children
from synrd_pytest.synthesizers.registry import resolve
from tests.synthesizers.jobs import JOB, eventually, job, same

SOURCE = """
import os, subprocess, threading, time
import numpy as np
print("imported")
KEPT = np.random.default_rng(0)

class Scripted:
    def __init__(self, epsilon, seed, script="None"):
        print(os.getpid(), seed)
        self.value = eval(script)
    def fit(self, frame):
        self.frame = frame
    def sample(self, rows):
        return self.frame.sample(rows, replace=True, random_state=self.value)

def wait(seed):
    open(f"started{seed}", "w").write(str(os.getpid()))
    while seed < 2 and not os.path.exists("go"):
        time.sleep(0.01)
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(SOURCE)
    monkeypatch.chdir(tmp_path)


def scripted(script="None"):
    return resolve("mine:Scripted", {"script": f"({script})"})


def pid_of(draw):
    return int(draw.output.split()[-2])


def started(seed):
    file = Path(f"started{seed}")
    return eventually(lambda: file.exists() and file.read_text() and int(file.read_text()))


def test_copies_of_a_synthesizer_share_a_child_and_get_the_numbers_of_a_fresh_one():
    synthesizer = scripted()
    first = synthesizer.draw(JOB)
    other = synthesizer.draw(job(seed=8))
    again = pickle.loads(pickle.dumps(synthesizer)).draw(JOB)
    pid = pid_of(first)
    assert [first.output, other.output] == [f"imported\n{pid} 7\n", f"{pid} 8\n"]
    assert pid_of(again) == pid and same(first, again) and not same(first, other)
    assert 0 < first.cpu_seconds < sum(psutil.Process(pid).cpu_times()) / 2
    scratch = Path(json.loads(psutil.Process(pid).cmdline()[-1])[0])
    assert list(scratch.iterdir()) == []
    synthesizer.close()
    assert not psutil.pid_exists(pid) and not scratch.exists()


@pytest.mark.slow
def test_threads_fit_side_by_side_and_close_ends_their_wait():
    synthesizer = scripted("wait(seed)")
    with ThreadPoolExecutor(2) as threads:
        waiting = [threads.submit(synthesizer.draw, job(seed=seed)) for seed in (0, 1)]
        try:
            pids = {started(0), started(1)}
        finally:
            synthesizer.close()
        assert len(pids) == 2 and not any(map(psutil.pid_exists, pids))
        for each in waiting:
            with pytest.raises(FitError, match="stopped from outside"):
                each.result()


def test_close_ends_a_waiting_command():
    script = "import os, time; print(os.getpid(), file=open('started0', 'w')); time.sleep(600)"
    synthesizer = resolve(f"cmd:{shlex.join([sys.executable, '-c', script])} {{output}}", {})
    with ThreadPoolExecutor(1) as threads:
        waiting = threads.submit(synthesizer.draw, JOB)
        pid = started(0)
        synthesizer.close()
        with pytest.raises(FitError, match="stopped from outside"):
            waiting.result()
    assert not psutil.pid_exists(pid)


@pytest.mark.slow
def test_a_warm_child_is_stopped_at_the_timeout_and_replaced():
    synthesizer = scripted("wait(seed)")
    pid = pid_of(synthesizer.draw(JOB))
    with pytest.raises(FitError, match=r"timed out after 0\.3 s"):
        synthesizer.draw(job(seed=0, timeout=0.3))
    assert not psutil.pid_exists(pid)
    assert pid_of(synthesizer.draw(JOB)) != pid


@pytest.mark.slow
def test_a_generator_that_the_module_keeps_starts_afresh_in_each_fit():
    synthesizer = scripted("KEPT")
    assert same(synthesizer.draw(JOB), synthesizer.draw(JOB))


@pytest.mark.slow
def test_what_a_fit_leaves_in_its_module_does_not_reach_the_next():
    Path("mine.py").write_text(SOURCE + "SEEN = []")
    synthesizer = scripted("SEEN.append(seed) or len(SEEN)")
    assert same(synthesizer.draw(JOB), synthesizer.draw(JOB))


@pytest.mark.parametrize(
    "script",
    [
        "subprocess.run('sleep 600 &', shell=True, start_new_session=True) and None",
        pytest.param(
            "threading.Thread(target=time.sleep, args=[600]).start()", marks=pytest.mark.slow
        ),
        pytest.param("os.chdir('..')", marks=pytest.mark.slow),
    ],
    ids=["process", "thread", "folder"],
)
def test_a_child_that_a_fit_has_changed_is_not_kept(script):
    assert not psutil.pid_exists(pid_of(scripted(script).draw(JOB)))


@pytest.mark.slow
def test_a_child_whose_import_drew_from_the_seed_is_not_kept():
    Path("mine.py").write_text(SOURCE + "OFFSET = np.random.rand()")
    assert not psutil.pid_exists(pid_of(scripted().draw(JOB)))


@pytest.mark.slow
def test_a_library_that_draws_on_import_does_not_cost_the_child(tmp_path, monkeypatch):
    (site := tmp_path / "site-packages").mkdir()
    (site / "like_jax.py").write_text("import numpy as np; np.random.rand()")
    monkeypatch.syspath_prepend(site)
    Path("mine.py").write_text(SOURCE + "import like_jax; np.random.seed(0)")
    assert psutil.pid_exists(pid_of(scripted().draw(JOB)))


def test_idle_children_are_limited_in_number_and_in_time(monkeypatch):
    lender, lent = pool.ProcessPool(), []
    monkeypatch.setattr(process.Process, "running", True)
    monkeypatch.setattr(pool, "IDLE_SECONDS", 1.0)
    for owner in "abcdefg":
        with lender.borrow(owner) as each:
            lent.append(each)
    assert not any(each.scratch.exists() for each in lent[:3]) and lent[-1].scratch.exists()
    assert eventually(lambda: not any(each.scratch.exists() for each in lent))


@pytest.mark.parametrize(("given", "seen"), [({}, "1 1"), ({"OMP_NUM_THREADS": "3"}, "3")])
def test_a_child_has_one_thread_unless_the_user_says_otherwise(monkeypatch, given, seen):
    others = {k: v for k, v in os.environ.items() if k not in process.THREAD_LIMITS}
    monkeypatch.setattr(os, "environ", others | given)
    with pytest.raises(FitError) as caught:
        resolve("cmd:sh -c 'echo $OMP_NUM_THREADS $OPENBLAS_NUM_THREADS' {output}", {}).draw(JOB)
    assert caught.value.output.strip() == seen


@pytest.mark.slow
def test_a_built_in_method_gives_the_same_draw_in_a_child():
    before = set(psutil.Process().children())
    for name in ("mst", "resample", "old=binned"):
        synthesizer = resolve(name, {})
        draw = children.draw_in_child(synthesizer, JOB)
        assert same(draw, synthesizer.draw(JOB)) and draw.cpu_seconds > 0
    assert len(set(psutil.Process().children()) - before) == 1
    children.close_children()
    assert set(psutil.Process().children()) <= before
