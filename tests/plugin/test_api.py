"""`evaluate` and `Results`."""

import importlib
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from types import ModuleType

import numpy as np
import pytest

from synrd_pytest import Kind, Results, Study, SynrdError, evaluate, finding
from tests.plugin.project import FINDINGS, HEADER, by_finding, numbers


def test_evaluate_takes_a_labelled_synthesizer(project):
    results = evaluate("test_toy.py", synth="mine=independent", fits=1, bootstraps=1)
    (record,) = results.to_dict()["synthesizers"]
    assert (record["synthesizer"], record["spec"]) == ("mine", "independent")


def test_evaluate_gives_what_the_command_line_does(project):
    results = evaluate(
        "test_toy.py", synth=["mst", "independent"], eps=[1, "e"], fits=3, bootstraps=4
    )
    run = project.run("--synth=mst,independent", "--eps=1,e", "--cache-clear")
    assert numbers(results.to_dict()) == numbers(run.document)
    assert repr(results).startswith("At eps 1, mst keeps ")

    results.save("saved.json")
    frame = Results.load("saved.json").to_frame()
    assert list(frame.conclusion_rate) == [r["conclusion_rate"] for r in run.document["results"]]
    assert (frame.conclusion_low <= frame.conclusion_rate).all()
    assert [len(results.to_frame(level)) for level in ("statistics", "studies", "summary")] == [
        8,
        4,
        4,
    ]


@pytest.mark.slow
def test_evaluate_takes_bundled_ids(project):
    results = evaluate(["meyer1995workers", "test_toy.py"], synth="resample", fits=1, bootstraps=2)
    assert set(results.to_frame().study) == {"meyer1995workers", "toy"}
    assert results.to_dict()["summary"][0]["conclusion_interval"] is None


def test_evaluate_names_mistakes(project):
    with pytest.raises(SynrdError, match="neither a path nor a bundled study"):
        evaluate("card1999", synth="mst")
    with pytest.raises(SynrdError, match=r"^epsilon must be a number above 0"):
        evaluate("test_toy.py", synth="mst", eps=0)


def notebook():
    """A study, findings and a class that no file holds, as in a notebook."""
    cells = {"__name__": "__main__"}
    exec(HEADER.replace("STUDY", "toy").replace("data=load", "data=load()") + FINDINGS, cells)

    class Shuffler:
        def __init__(self, epsilon, seed, keep=False):
            self.keep, self.rng = keep, np.random.default_rng(seed)

        def fit(self, frame):
            self.frame = frame

        def sample(self, rows):
            drawn = self.frame.sample(rows, replace=True, random_state=self.rng)
            return drawn if self.keep else drawn.assign(group=self.rng.integers(2, size=rows))

    return cells["study"], [cells["test_gap"], cells["test_age"]], Shuffler


def test_a_study_in_this_process_gives_the_numbers_of_its_file(project):
    study, findings, _ = notebook()
    results = evaluate(study, findings=findings, synth="mst", fits=3, bootstraps=4).to_dict()
    from_file = project.run("--synth=mst", "--cache-clear").document
    for key in ("summary", "fidelity"):
        assert results[key] == from_file[key]


@pytest.mark.slow
def test_a_class_from_a_notebook_runs_on_a_study_and_on_a_file(project):
    study, findings, shuffler = notebook()
    size = {"fits": 2, "bootstraps": 2}
    lost = evaluate(study, findings=findings, synth=shuffler, args=["--synrd-strict"], **size)
    assert by_finding(lost.to_dict()) == {"age": "reproduced", "gap": "lost"}
    assert not lost.to_dict()["gates"][0]["passed"]
    kept = evaluate("test_toy.py", synth=shuffler, options={"Shuffler.keep": True}, **size)
    assert set(by_finding(kept.to_dict()).values()) == {"reproduced"}


def test_a_value_that_a_later_cell_defines_anew_is_the_one_that_is_used(project):
    study, (test_gap, _), _ = notebook()

    def real_gap():
        results = evaluate(study, findings=[test_gap], synth="resample", fits=1, bootstraps=1)
        return results.to_dict()["results"][0]["statistics"]["gap"]["real"]

    assert real_gap() == pytest.approx(2, abs=0.2)
    exec("@per_table\ndef gap(table):\n    return table.age.mean()", test_gap.__globals__)
    assert real_gap() == pytest.approx(22, abs=0.2)


def test_the_findings_of_a_study_have_cases_and_fixtures(project):
    study, _, _ = notebook()

    @pytest.mark.parametrize(("group", "least"), [(0, 3), pytest.param(1, 5, id="second")])
    @finding(Kind.DESCRIPTIVE)
    def score(table, stat, group, least):
        assert stat("mean", table.score[table.group == group].mean(), alpha=1) > least

    @finding(Kind.DESCRIPTIVE)
    def needy(table, stat, tmp_path):
        assert stat("age", table.age.mean(), alpha=1) < 30 and tmp_path.is_dir()

    document = evaluate(study, findings=[score, needy], synth="resample", fits=1).to_dict()
    assert by_finding(document) == dict.fromkeys(
        ["score[0-3]", "score[second]", "needy"], "reproduced"
    )


def test_each_call_sees_the_files_as_they_are_and_leaves_no_import_behind(project, monkeypatch):
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    monkeypatch.setitem(sys.modules, "test_toy", namesake := ModuleType("test_toy"))
    project.write("import limits\n" + FINDINGS.replace("< 30", "< limits.OLDEST"))
    path, verdicts = list(sys.path), []
    for oldest in (30, 3):
        (project.path / "limits.py").write_text(f"OLDEST = {oldest}")
        verdicts.append(
            by_finding(evaluate("test_toy.py", synth="resample", fits=1).to_dict())["age"]
        )
    assert verdicts == ["reproduced", "error"]
    assert sys.modules["test_toy"] is namesake and sys.path == path


@pytest.mark.parametrize("is_imported", [False, True])
def test_each_call_sees_an_edited_package_in_another_folder(
    project, monkeypatch, tmp_path_factory, is_imported
):
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    folder = tmp_path_factory.mktemp("elsewhere")
    (folder / "shared_code").mkdir()
    (limits := folder / "shared_code" / "limits.py").write_text("OLDEST = 30")
    monkeypatch.syspath_prepend(folder)
    project.write("from shared_code import limits\n" + FINDINGS.replace("< 30", "< limits.OLDEST"))
    callers = importlib.import_module("shared_code.limits") if is_imported else None
    verdicts = []
    for oldest in (30, 3):
        limits.write_text(f"OLDEST = {oldest}")
        results = evaluate("test_toy.py", synth="resample", fits=1, bootstraps=1)
        verdicts.append(by_finding(results.to_dict())["age"])
    sys.modules.pop("shared_code", None)
    assert sys.modules.pop("shared_code.limits", None) is callers
    assert verdicts == ["reproduced", "error"]


def test_a_package_that_was_installed_into_a_folder_is_imported_once(project):
    (project.path / "library-1.0.dist-info").mkdir()
    (project.path / "library.py").touch()
    project.write("import library\n" + FINDINGS)
    evaluate("test_toy.py", synth="resample", fits=1, bootstraps=1)
    assert sys.modules.pop("library", None)


def test_calls_from_several_threads_leave_the_process_as_it_was(project):
    def verdicts(bootstraps):
        results = evaluate("test_toy.py", synth="resample", fits=1, bootstraps=bootstraps)
        return set(by_finding(results.to_dict()).values())

    output, path, names = sys.stdout, sys.path, set(os.environ) - {"PYTEST_CURRENT_TEST"}
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(verdicts, [1, 2, 8])) == [{"reproduced"}] * 3
    assert sys.stdout is output and sys.path is path
    assert set(os.environ) - {"PYTEST_CURRENT_TEST"} == names


def test_a_study_runs_beside_a_file_and_a_table_that_cannot_be_loaded_raises(project):
    study, findings, _ = notebook()
    project.write(study="other")
    size = {"synth": "resample", "fits": 1, "bootstraps": 1}
    results = evaluate([study, "test_other.py"], findings=findings, **size)
    assert sorted(results.to_frame().study) == ["other", "other", "toy", "toy"]
    broken = Study("toy", data=lambda: 1 / 0, columns=study.columns)
    with pytest.raises(SynrdError, match="ZeroDivisionError"):
        evaluate(broken, findings=findings, **size)


def test_an_interruption_reaches_the_caller(project):
    @finding(Kind.DESCRIPTIVE)
    def interrupted(table, stat):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        evaluate(notebook()[0], findings=[interrupted], synth="resample")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"findings": None}, "a Study needs its findings"),
        ({"findings": [len]}, "len is not marked with @finding"),
        ({"args": ["-n", "2"]}, "unrecognized arguments: -n"),
        ({"fits": 0}, "--synrd-fits: expected a whole number above 0"),
        ({"synth": "mts"}, "did you mean mst"),
    ],
)
def test_a_mistake_in_this_process_is_named(project, changes, message):
    study, findings, _ = notebook()
    with pytest.raises(SynrdError, match=message):
        evaluate(study, **{"findings": findings, "synth": "mst"} | changes)
