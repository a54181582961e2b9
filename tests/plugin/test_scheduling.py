"""The numbers depend on the settings, and never on order, selection or workers."""

import signal
import subprocess
import sys
import time

import pytest

from synrd_pytest.cli import main
from synrd_pytest.fitting.progress import status
from tests.plugin.project import FINDINGS, SMALL, numbers

RUN = ("--synth=mst,independent", "--eps=1,e")

# Logs each fit with its process, so that a repeated one shows.
COUNTING = """
import os
from synrd_pytest.synthesizers.builtin import BuiltIn

def pytest_configure(config):
    draw = BuiltIn.draw
    def logged(self, job):
        with open("fits.log", "a") as log:
            print(os.getpid(), job.study, self.about.name, job.epsilon, job.fit, file=log)
        return draw(self, job)
    BuiltIn.draw = logged
    config.add_cleanup(lambda: setattr(BuiltIn, "draw", draw))
"""


@pytest.fixture
def two_studies(project):
    project.write(
        FINDINGS + "\ndef test_plain(synthetic):\n    assert len(synthetic) == 12", "other"
    )
    project.pytester.makeconftest(COUNTING)
    return project


def take_fits(project):
    log = project.path / "fits.log"
    lines = log.read_text().splitlines() if log.exists() else []
    log.unlink(missing_ok=True)
    return [tuple(line.split(" ", 1)) for line in lines]


@pytest.mark.slow
def test_workers_give_the_serial_numbers_and_repeat_no_fit(two_studies):
    serial = two_studies.run(*RUN, "-p", "no:xdist", "--strict-markers")
    fits = sorted(fit for _, fit in take_fits(two_studies))
    assert len(fits) == len(set(fits)) == 2 * 2 * 2 * 3
    # With no cache to share, only the grouping of tests can keep a fit from being repeated.
    parallel = two_studies.run(*RUN, "-n", "2", "-p", "no:cacheprovider")
    processes, made = zip(*take_fits(two_studies), strict=True)
    assert sorted(made) == fits and len(set(processes)) == 2
    assert numbers(parallel.document) == numbers(serial.document)


@pytest.mark.slow
def test_selection_changes_no_number_and_is_marked_partial(two_studies):
    whole = two_studies.run(*RUN).document
    part = two_studies.run(*RUN, "--cache-clear", "-k", "toy and gap and mst-eps2.718").document
    (result,) = part["results"]
    assert result in whole["results"]
    assert (whole["partial"], part["partial"]) == ([], ["1 of 16 tests of findings were selected"])
    assert result not in two_studies.run(*RUN, "--synrd-seed=1").document["results"]


@pytest.mark.slow
def test_a_repeated_run_refits_nothing_until_the_cache_is_cleared(two_studies):
    first = two_studies.run("--synth=mst")
    take_fits(two_studies)
    again = two_studies.run("--synth=mst")
    assert take_fits(two_studies) == [] and "6 of 6 fits came from the cache" in again.text
    assert numbers(again.document) == numbers(first.document)
    two_studies.run("--synth=mst", "--cache-clear")
    assert len(take_fits(two_studies)) == 6


@pytest.mark.slow
def test_merged_shards_are_the_whole_run(two_studies, capsys):
    for index in (1, 2, 3):
        shard = two_studies.run(*RUN, f"--synrd-shard={index}/3", json=f"{index}.json")
        assert shard.ret == 0 and shard.document["partial"] == [f"it is shard {index} of 3"]
    assert len(take_fits(two_studies)) == 24
    assert main(["merge", "3.json", "1.json", "2.json", "--output", "all.json"]) == 0
    whole = two_studies.run(*RUN, "--cache-clear").document
    assert numbers(two_studies.read("all.json")) == numbers(whole)
    assert main(["merge", "1.json", "2.json", "3.json", "--output=all.json", "--fail-under=1"]) == 1

    two_studies.run(*RUN, "--synrd-shard=3/3", "--synrd-seed=5", json="seed.json")
    two_studies.run(*RUN, "--synrd-shard=3/3", "test_toy.py", json="less.json")
    refusals = {
        "1.json 2.json": "missing shard 3 of 3",
        "1.json 2.json 3.json 2.json": "overlap: both are shard 2",
        "1.json 2.json seed.json": "differ in seed (0 and 5)",
        "1.json 2.json less.json": "differ in the findings or budgets asked for",
        "1.json out.json": "out.json is not a shard",
    }
    for files, message in refusals.items():
        capsys.readouterr()
        assert main(["merge", *files.split(), "--output", "bad.json"]) == 2
        assert message in capsys.readouterr().err
    assert not (two_studies.path / "bad.json").exists()


def test_a_shard_with_nothing_to_do_still_merges(project):
    for index in (1, 2):
        assert project.run("--synth=mst", f"--synrd-shard={index}/2", json=f"{index}.json").ret == 0
    assert main(["merge", "1.json", "2.json", "--output", "all.json"]) == 0


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_is_marked_partial_and_goes_on_from_the_cache(two_studies, stop):
    hang = """
import time
from synrd_pytest.plugin import controller

def pytest_runtest_setup(item):
    if "HANG" in os.environ:
        controller._CHECKPOINT_SECONDS = 0
        if "toy" in item.nodeid:
            open("waiting", "w").close()
            time.sleep(600)
"""
    two_studies.pytester.makeconftest(COUNTING + hang)
    command = [sys.executable, "-m", "pytest", "--synth=mst", *SMALL, "--synrd-json=out.json"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HANG", "1")
        # A shell ignores SIGINT for its background jobs, and children inherit that.
        child = subprocess.Popen(
            command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
        )
    while not (two_studies.path / "waiting").exists():
        assert child.poll() is None
        time.sleep(0.05)
    child.send_signal(stop)
    assert child.wait() != 0
    left = two_studies.read("out.json")
    assert left["partial"] and len(left["results"]) == 2
    assert len(take_fits(two_studies)) == 3
    assert two_studies.run("--synth=mst").document["partial"] == []
    assert [fit.split()[0] for _, fit in take_fits(two_studies)] == ["toy"] * 3


def test_progress_counts_every_fit(project):
    project.pytester.makeconftest(
        """
from synrd_pytest.fitting import progress

def pytest_configure(config):
    seconds, progress._LOG_SECONDS = progress._LOG_SECONDS, -1
    config.add_cleanup(lambda: setattr(progress, "_LOG_SECONDS", seconds))
"""
    )
    lines = ["synrd: 0 of 6 fits", "synrd: 3 of 6 fits, about * s left", "synrd: 6 of 6 fits"]
    project.run("--synth=mst,independent").stdout.fnmatch_lines(lines)


@pytest.mark.parametrize(("seconds", "left"), [(10, "30 s"), (100, "5 min"), (3000, "2.5 h")])
def test_time_left_follows_the_pace_so_far(seconds, left):
    assert status(5, 20, seconds) == f"synrd: 5 of 20 fits, about {left} left"
