"""Every release is counted, wherever it is run and however it ends."""

import errno
import json
import os
import runpy
import shutil
import signal

import pytest

from synrd_pytest import SynrdError, synthesize
from synrd_pytest.cli import main
from synrd_pytest.release import output_tables
from synrd_pytest.release.ledger import Ledger
from tests.release.surveys import released, survey
from tests.release.test_ledger import FROZEN

pytestmark = pytest.mark.release
QUICK = ["--synth=mst", "--option=mst.steps=20"]


def spent(path):
    return [each["epsilon"] for each in json.loads(path.read_text())["releases"]]


def test_releases_from_any_folder_and_with_any_named_ledger_add_up(project, monkeypatch):
    study = project.path / "test_toy.py"
    for folder, more in [("a", ["--ledger=spent.json"]), ("b", ["--ledger=spent.json"]), ("c", [])]:
        monkeypatch.chdir(project.pytester.mkdir(folder))
        assert main(["release", str(study), *QUICK, "--eps=1", "--output=out.csv", *more]) == 0
    assert spent(project.path / "toy-ledger.json") == [1, 1, 1]
    said = (project.path / "c/out.csv.privacy.md").read_text("utf-8")
    assert "ε = 3 and δ = 3e-09 over the 3 releases" in said


def test_a_ledger_of_the_last_release_goes_on_counting_beside_its_study(project, capsys):
    project.write(study="card1995using", file="test_toy.py")
    ledger = project.path / "card1995using-ledger.json"
    shutil.copy(FROZEN, ledger)
    assert main(["release", "test_toy.py", *QUICK, "--eps=0.5", "--output=out.csv"]) == 0
    assert spent(ledger) == [1, 0.5, 0.5]
    assert "holds 3 releases, for eps 2 of 2" in capsys.readouterr().out


def test_a_study_in_memory_is_counted_in_the_users_data_folder(user_data, tmp_path, monkeypatch):
    released(survey(), budget=2)
    monkeypatch.chdir(tmp_path)
    assert "over the 2 releases" in released(survey()).attrs["privacy"]
    with pytest.raises(SynrdError, match="--budget cannot raise"):
        released(survey(), budget=3)
    assert "raised the budget from 2 to 3" in released(survey(), raise_budget=3).attrs["privacy"]
    assert spent(user_data / "ledgers/survey-ledger.json") == [1, 1, 1]


def test_a_study_imported_from_its_file_shares_that_files_ledger(project):
    project.pytester.syspathinsert()
    synthesize(__import__("test_toy").study, synth="mst", eps=1, options={"mst.steps": 20})
    assert spent(project.path / "toy-ledger.json") == [1]


def test_a_named_ledger_is_kept_in_step_with_that_of_an_imported_study(project):
    project.pytester.syspathinsert()
    study = __import__("test_toy").study
    released(study, findings=[], ledger="named.json", budget=2)
    released(study, findings=[])
    with pytest.raises(SynrdError, match="would pass the budget of 2"):
        released(study, findings=[], ledger="named.json")
    assert spent(project.path / "toy-ledger.json") == [1, 1]


def test_a_named_ledger_is_kept_in_step_with_that_of_a_script(pytester):
    script = pytester.makepyfile(
        publish="""
        from tests.release.surveys import COLUMNS, Study, people, released
        study = Study("survey", data=people(200), columns=COLUMNS)
        released(study, ledger="named.json")
        """
    )
    runpy.run_path(str(script), run_name="__main__")
    assert spent(pytester.path / "named.json") == spent(pytester.path / "survey-ledger.json") == [1]


def test_a_study_in_memory_is_counted_whichever_ledger_is_named(tmp_path):
    released(survey(), ledger=tmp_path / "first.json")
    released(survey(), ledger=tmp_path / "second.json")
    assert "over the 3 releases" in released(survey()).attrs["privacy"]


def test_a_findings_file_cannot_release_as_it_is_imported(project, user_data):
    file = project.path / "test_toy.py"
    call = "from synrd_pytest import synthesize\nsynthesize(study, synth='mst', eps=1)\n"
    file.write_text(f"{file.read_text()}\n{call}")
    run = project.pytester.runpytest()
    assert run.ret != 0 and "cannot make a release as it is imported" in run.stdout.str()
    assert not [*project.path.glob("*ledger.json"), *user_data.iterdir()]


def test_a_fit_that_fails_costs_nothing(tmp_path):
    with pytest.raises(SynrdError, match="steps must be"):
        released(survey(), ledger=tmp_path / "ledger.json", options={"mst.steps": 0})
    assert not (tmp_path / "ledger.json").exists()


def fail_with(error):
    def fail():
        raise error

    return fail


@pytest.mark.parametrize(
    ("fail", "status", "cause"),
    [
        (fail_with(OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))), 2, "No space left"),
        (fail_with(MemoryError()), 2, "the memory ran out"),
        (fail_with(KeyError("bug")), 2, "KeyError"),
        (lambda: signal.raise_signal(signal.SIGINT), 130, "interrupted"),
        (lambda: signal.raise_signal(signal.SIGTERM), 130, "interrupted"),
    ],
    ids=["full disk", "memory", "bug", "Ctrl-C", "cancelled"],
)
def test_a_failure_after_the_spend_says_so_and_leaves_no_file(
    project, monkeypatch, capsys, fail, status, cause
):
    ledger, write_table = project.path / "toy-ledger.json", output_tables.write_table

    def write_and_fail(*arguments, **keywords):
        write_table(*arguments, **keywords)
        if ledger.exists():
            fail()

    monkeypatch.setattr(output_tables, "write_table", write_and_fail)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        assert main(["release", "test_toy.py", *QUICK, "--eps=1", "--output=out/a.csv"]) == status
    finally:
        signal.signal(signal.SIGINT, before)
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line and line.endswith(f"the spend stays in {ledger}")
    assert spent(ledger) == [1] and list((project.path / "out").iterdir()) == []


def test_an_interruption_just_after_the_ledger_is_written_tells_of_the_spend(tmp_path, monkeypatch):
    write = Ledger._write

    def write_and_stop(*arguments):
        write(*arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(Ledger, "_write", write_and_stop)
    with pytest.raises(KeyboardInterrupt, match="the spend stays in"):
        released(survey(), ledger=tmp_path / "ledger.json")
