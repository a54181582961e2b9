"""What tells of a user's own table is for its owner alone. Bundled studies keep ordinary rights."""

import copy
import json
import os
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest

from synrd_pytest import Categorical, Kind, Results, Study, evaluate, finding
from synrd_pytest.cli import main
from synrd_pytest.files import atomic
from synrd_pytest.run.reporter import Reporter
from synrd_pytest.study import bundled
from synrd_pytest.study.study import is_own
from tests.plugin.conftest import project  # noqa: F401

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows has no such rights")

RELEASES = Path(__file__).parents[1] / "compatibility" / "releases"
BUNDLED = "wooldridge2002econometric"
REPORTS = ("--synrd-html=r.html", "--synrd-markdown=r.md", "--junitxml=r.xml")
ACCEPT = ("--synrd-baseline=base.json", "--synrd-accept")
FILES = ("out.json", "r.html", "r.md", "r.xml", "base.json")
CACHE = Path(".pytest_cache/d/synrd-draws")


@pytest.fixture(autouse=True)
def ordinary_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.fixture
def own(project):  # noqa: F811
    return project


def modes(*paths):
    return {Path(path).stat().st_mode & 0o777 for path in paths}


def test_a_private_draft_is_shut_before_it_holds_a_byte(tmp_path):
    (path := tmp_path / "file").write_text("open to all")
    with atomic.replacing(path, private=True) as draft:
        assert modes(draft) == {0o600} and draft.read_bytes() == b""
        draft.write_text("secret")
    assert modes(path) == {0o600} and path.read_text() == "secret"


def test_only_the_study_that_a_bundled_file_declares_is_not_own():
    studies = [bundled.module_of(name).study for name in bundled.paths()]
    assert not any(map(is_own, studies))
    real, rows = studies[0], pd.DataFrame({"a": [0, 1]})
    assert is_own(Study(real.id, data=real.data, columns=real.columns))
    for data in (rows, "mine.csv", lambda: rows):
        changed = copy.copy(real)
        changed.data = data
        assert is_own(changed)


@pytest.mark.parametrize("study", ["toy", BUNDLED])
def test_every_file_of_an_own_study_replaces_an_open_one_privately(own, study):
    own.write(study=study, file="test_toy.py")
    for name in FILES[:-1]:
        Path(name).write_text("an earlier file")
    run = own.run("--synth=binned", *REPORTS, *ACCEPT)
    assert run.ret == 0 and run.document["private"] and run.document["studies"][0]["private"]
    assert modes(*FILES) == modes(*CACHE.glob("*.npz")) == {0o600} and modes(CACHE) == {0o700}
    assert "testcase" in Path("r.xml").read_text()


@pytest.mark.slow
def test_bundled_studies_keep_ordinary_rights_unless_the_baseline_is_private(own):
    own.run("--synth=binned", json="own.json")
    Path("test_toy.py").write_text("def test_of_the_project(): pass")
    arguments = ("--synth=binned", f"--synrd-study={BUNDLED},synrd", "--cache-clear")
    run = own.run(*arguments, *REPORTS, *ACCEPT)
    assert run.ret == 0 and run.document["skipped"] and not run.document["private"]
    assert modes(*FILES, *CACHE.glob("*.npz")) == {0o644} and modes(CACHE) == {0o755}
    own.run(*arguments, "--synrd-baseline=own.json", "--junitxml=r.xml")
    assert modes("out.json", "r.xml") == {0o600}
    assert main(["report", "base.json", "own.json", "--markdown=both.md"]) == 0
    assert modes("both.md") == {0o600}


@pytest.mark.parametrize(
    "fault",
    ["COLUMNS['age'] = Integer(0, 1)\n", "raise ValueError(load())\n"],
    ids=["cell", "file"],
)
def test_a_study_that_fails_to_load_is_private(own, fault):
    own.write(study=BUNDLED, file="test_toy.py")
    text = Path("test_toy.py").read_text()
    Path("test_toy.py").write_text(text.replace("study = Study", f"{fault}study = Study"))
    run = own.run("--synth=mst", *REPORTS)
    assert run.ret != 0 and not run.document["studies"]
    assert modes(*FILES[:-1]) == {0o600}


@pytest.mark.slow
@pytest.mark.parametrize("workers", ["-n0", "-n1"])
def test_the_junit_file_of_an_own_study_is_private_without_a_synthesizer(own, workers):
    own.write("def test_plain(real):\n    assert real.score.max() < 0")
    Path("test_other.py").write_text("def test_other(): assert False")
    for name in ("toy", "other"):
        run = own.run(f"test_{name}.py", f"--junitxml={name}.xml", workers)
        run.assert_outcomes(failed=1)
    assert (modes("toy.xml"), modes("other.xml")) == ({0o600}, {0o644})


def test_checkpoints_are_private_and_a_mistake_puts_back_a_private_file(own, monkeypatch):
    seen, checkpoint = [], Reporter.checkpoint

    def watched(*arguments):
        checkpoint(*arguments)
        seen.append(modes("out.json"))

    monkeypatch.setattr("synrd_pytest.plugin.controller._CHECKPOINT_SECONDS", -1)
    monkeypatch.setattr(Reporter, "checkpoint", watched)
    earlier = own.run("--synth=binned").document
    assert seen == [{0o600}] * 3
    run = own.run("--synth=no-such-method")
    assert run.ret == 4 and run.document == earlier and modes("out.json") == {0o600}


def test_an_open_cache_is_shut_even_if_nothing_is_refitted(own):
    own.run("--synth=binned")
    CACHE.chmod(0o755)
    for path in CACHE.iterdir():
        path.chmod(0o644)
    assert all(fit["cached"] for fit in own.run("--synth=binned").document["fits"])
    assert modes(CACHE) == {0o700} and modes(*CACHE.glob("*.npz")) == {0o600}


def test_a_command_gets_its_table_in_a_private_folder_and_its_failure_is_private(own):
    Path("tell.py").write_text(
        "import os, sys; sys.exit(oct(os.stat(os.path.dirname(sys.argv[1])).st_mode))"
    )
    run = own.run(f"--synth=cmd:{sys.executable} tell.py {{input}} {{output}}")
    assert run.document["fits"][0]["error"].endswith("700")
    assert modes(*CACHE.glob("*.failed")) == {0o600}


@pytest.mark.slow
def test_merged_shards_and_plans_are_private(own):
    for index in (1, 2):
        own.run("--synth=binned", f"--synrd-shard={index}/2", json=f"{index}.json")
    assert main(["merge", "1.json", "2.json", "--output=all.json"]) == 0
    size = ["--eps=1", "--rows=100", "--fits=2", "--bootstraps=1"]
    assert main(["plan", "test_toy.py", *size, "--json=plan.json", "--plot=plan.svg"]) == 0
    assert modes("1.json", "all.json", "plan.json", "plan.svg") == {0o600}


def test_a_study_in_memory_saves_privately(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = pd.DataFrame({"voted": [0, 1, 1, 1] * 50})
    study = Study(BUNDLED, data=rows, columns={"voted": Categorical([0, 1])})

    @finding(Kind.DESCRIPTIVE)
    def most_vote(table, stat):
        assert stat("share", table.voted.mean(), alpha=0.05) > 0.5

    results = evaluate(study, findings=[most_vote], synth="binned", fits=2, bootstraps=1)
    results.save("r.json")
    Results.load("r.json").save("r.md")
    assert modes("r.json", "r.md", *CACHE.glob("*.npz")) == {0o600} and modes(CACHE) == {0o700}


@pytest.mark.parametrize(
    ("name", "study", "mode"),
    [
        ("0.1.0/offline-mst.json", "toy", 0o644),
        ("0.1.0/sample.json", "toy", 0o600),
        ("0.1.0/sample.json", BUNDLED, 0o600),
        ("0.2.0/sample.json", "toy", 0o600),
        ("0.2.0/sample.json", BUNDLED, 0o600),
    ],
)
def test_stored_results_are_reported_with_the_right_rights(tmp_path, name, study, mode):
    stored = Path(shutil.copy(RELEASES / name, tmp_path))
    text = stored.read_text()
    if study == BUNDLED:
        text = text.replace(f'"{json.loads(text)["studies"][0]["study"]}"', f'"{BUNDLED}"')
    stored.write_text(text)
    assert main(["report", str(stored), f"--markdown={tmp_path / 'r.md'}"]) == 0
    assert modes(tmp_path / "r.md") == {mode}
