"""A cell's fits run side by side on this machine, with the numbers that they give one by one."""

from pathlib import PureWindowsPath

import psutil
import pytest

from synrd_pytest.fitting import local
from synrd_pytest.run.outputs import common_folder
from tests.plugin.project import FINDINGS, numbers

# With the file "meet", a fit ends only once two have started, which one worker could never do.
CLASSES = """
import os, time
from pathlib import Path

class Noisy:
    def __init__(self, epsilon, seed):
        self.seed = seed

    def fit(self, frame):
        self.frame = frame
        with open("started", "a") as log:
            print(os.getpid(), file=log)
        while Path("meet").exists() and len(set(Path("started").read_text().split())) < 2:
            time.sleep(0.01)

    def sample(self, rows):
        return self.frame.sample(rows, replace=True)

class Broken(Noisy):
    def sample(self, rows):
        os._exit(3)
"""


def children_of(project):
    log = project.path / "started"
    pids = set(map(int, log.read_text().split()))
    log.unlink()
    return pids


@pytest.mark.slow
def test_two_workers_give_the_numbers_of_one_and_leave_no_process(project):
    project.pytester.makepyfile(mine=CLASSES)
    run = ("--synth=mine:Noisy", "--eps=1,2", "--synrd-timeout=120")
    one = project.run(*run, "--synrd-workers=1")
    alone = children_of(project)
    (project.path / "meet").touch()
    two = project.run(*run, "--synrd-workers=2")
    together = children_of(project)
    assert (len(alone), len(together)) == (1, 2)
    assert two.ret == 0 and numbers(two.document) == numbers(one.document)
    assert not any(map(psutil.pid_exists, alone | together))


@pytest.mark.slow
def test_a_crash_costs_its_own_cell_and_no_other(project):
    project.pytester.makepyfile(mine=CLASSES)
    result = project.run("--synth=mine:Broken,mst", "--synrd-workers=2")
    statuses = [(fit["synthesizer"], fit["status"]) for fit in result.document["fits"]]
    assert statuses == [("mine:Broken", "error"), *[("mst", "ok")] * 3]
    assert "exited with status 3" in result.text


@pytest.mark.slow
def test_a_built_in_method_that_proves_slow_moves_to_the_workers(project, monkeypatch):
    here = project.run("--synth=aim", "--synrd-workers=2")
    monkeypatch.setattr(local, "SLOW_SECONDS", 0)
    sent = []
    monkeypatch.setattr(local, "_draw", lambda *work, d=local._draw: sent.append(1) or d(*work))
    moved = project.run("--synth=aim", "--synrd-workers=2", "--cache-clear")
    assert len(sent) == 2 and numbers(moved.document) == numbers(here.document)


def test_a_table_is_not_loaded_before_the_fixture_that_prepares_it(project):
    prepared = """
@pytest.fixture(scope="module", autouse=True)
def exported():
    load().to_csv("later.csv", index=False)

study = Study("zoo", data="later.csv", columns=COLUMNS)
"""
    project.write(prepared + FINDINGS, "zoo")
    result = project.run(
        "--synth=cmd:cp {input} {output}",
        "--synrd-workers=2",
        "--synrd-fits=1",
        "--synrd-bootstraps=1",
    )
    assert [each["reason"] for each in result.document["results"]] == [None] * 4


@pytest.mark.parametrize(("quota", "cores"), [("150000 100000", 2), ("max 100000", 64), (None, 64)])
def test_a_containers_quota_limits_the_workers(tmp_path, monkeypatch, quota, cores):
    monkeypatch.setattr(local.os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(local, "_CPU_QUOTA", tmp_path / "cpu.max")
    if quota:
        (tmp_path / "cpu.max").write_text(quota)
    assert local.available_cores() == cores


@pytest.mark.parametrize(("paths", "shared"), [("C:/a/b C:/a/c", "C:/a"), ("C:/a D:/a", None)])
def test_paths_on_two_drives_have_no_common_folder(paths, shared):
    found = common_folder(list(map(PureWindowsPath, paths.split())))
    assert (found and found.as_posix()) == shared
