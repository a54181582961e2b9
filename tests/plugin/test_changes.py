"""A harmless change stays compared with the baseline, and any other fails the gate."""

import json
import shutil
from pathlib import Path

import pytest

from synrd_pytest import Results
from synrd_pytest.cli import main
from synrd_pytest.results.changes import change_of
from tests.plugin.project import FINDINGS

RELEASE = Path(__file__).parents[1] / "compatibility/releases/0.1.0"
BASELINE = "--synrd-baseline=old.json"
IMPORTED = """
import limits
from limits import is_large

@finding(Kind.BETWEEN_CLASS)
def test_imported(gap, stat):
    assert stat("gap", gap, alpha=0.5) > limits.LEAST and is_large(gap)
"""
LIMITS = "LEAST = 1.2\nLARGE = 1.1\n\ndef is_large(gap):\n    return gap > LARGE\n"
OLD_ASSERT = 'assert stat("gap", gap, alpha=0.5, published=2, se=0.08) > 1\n'
HARMLESS = {
    "a docstring": ("The second group", "Group two"),
    "a comment and the layout": ("> 1\n", "> (\n        1  # the least gap\n    )\n"),
    "another helper": ("LARGE = 1.1", "OTHER = 7\nLARGE = 1.1"),
    "a code in a domain": ("Categorical([0, 1])", "Categorical([0, 1, 2])"),
    "the last bit of the values": ('"score": score,', '"score": score * (1 - 2e-16),'),
}
EDITED = "its code was edited"
HARMFUL = {
    "a local variable": ((OLD_ASSERT, "unused = 7\n    " + OLD_ASSERT), EDITED),
    "a helper's operator": (("gap > LARGE", "gap >= LARGE"), EDITED),
    "a threshold": (("> 1\n", "> 0.99\n"), EDITED),
    "a sign": (("> 1\n", "> -1\n"), "toy::gap"),
    "an imported constant": (("LEAST = 1.2", "LEAST = 1.19"), EDITED),
    "a helper's constant": (("LARGE = 1.1", "LARGE = 1.09"), EDITED),
    "an alpha": (("alpha=0.5, pub", "alpha=0.6, pub"), "its alpha changed: toy::gap"),
    "the analysis": (
        ("== 0].mean()", "== 0].median()"),
        "different values on the real table: toy::gap",
    ),
    "the data": (("default_rng(1)", "default_rng(2)"), "different values on the real table"),
    "only on other tables": (("(gap, stat):", "(gap, stat):\n    gap = max(gap, 1.5)"), "as"),
    "its scoring": (("BETWEEN_CLASS", "BETWEEN_CLASS, scored=False"), "it is no longer scored"),
}


@pytest.fixture
def edit(project, monkeypatch):
    """Makes a baseline, and gives a function that changes the project's files."""
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    project.write(FINDINGS + IMPORTED)
    project.write(study="other")
    (project.path / "limits.py").write_text(LIMITS)
    assert project.run("--synth=resample", json="old.json").ret == 0

    def change(old, new):
        texts = {name: (project.path / name).read_text() for name in ("test_toy.py", "limits.py")}
        assert old in "".join(texts.values())
        for name, text in texts.items():
            (project.path / name).write_text(text.replace(old, new))

    return change


@pytest.mark.slow
@pytest.mark.parametrize("case", HARMLESS)
def test_a_harmless_change_is_still_compared(project, edit, case):
    edit(*HARMLESS[case])
    assert project.run("--synth=resample", "--synrd-seed=1", BASELINE).ret == 0
    assert "worse: toy::gap" in project.run("--synth=independent", BASELINE).text


@pytest.mark.slow
@pytest.mark.parametrize("case", HARMFUL)
def test_a_finding_that_cannot_be_compared_fails_unless_that_is_allowed(project, edit, case):
    change, reason = HARMFUL[case]
    edit(*change)
    result = project.run("--synth=resample", BASELINE)
    assert result.ret == 1 and "cannot be compared, as " in result.text and reason in result.text
    assert main(["compare", "old.json", "out.json", "--allow-changed"]) == 0


def test_what_findings_store_as_they_run_is_no_part_of_their_code(project):
    noting = "SEEN = {}\ndef noted(name, value):\n    return SEEN.setdefault(name, value) * 0\n"
    for name in ("score", "age"):
        noting += f"""
@finding(Kind.DESCRIPTIVE)
def test_{name}(table, stat):
    assert stat("mean", table.{name}.mean(), alpha=1) > noted("{name}", table.{name}.mean())
"""
    project.write(noting)
    runs = [project.run("--synth=resample", *chosen).document for chosen in ([], ["-k", "age"])]
    both, alone = ({r["finding"]: r["behaviour"]["code"] for r in run["results"]} for run in runs)
    assert both["age"] == alone["age"] != both["score"]


@pytest.mark.slow
def test_a_released_baseline_stays_compared_after_harmless_changes(project):
    text = (RELEASE / "test_sample_study.txt").read_text()
    text = text.replace("Integer(20, 24)", "Integer(20, 25)")
    (project.path / "test_toy.py").write_text(text.replace(": score,", ": score * (1 - 2e-16),"))
    old = json.loads((RELEASE / "sample.json").read_text())
    shutil.copy(RELEASE / "sample.json", "old.json")
    run = project.run("--synth=mst,resample,aim-findings", BASELINE, "--synrd-seed=3")
    assert run.document["studies"][0]["digest"] != old["studies"][0]["digest"]
    assert run.ret == 0
    # Each synthesizer has a test of both rates.
    notes = " ".join(run.document["gates"][0]["notes"])
    assert "worse in 6 tests" in notes and "not compared" not in f"{notes} {run.text}"


@pytest.mark.slow
@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_a_released_baseline_tells_an_edited_finding_from_an_unchanged_one(project, release):
    folder = RELEASE.with_name(release)
    old = Results.load(folder / "sample.json").to_dict()["results"]
    old = {each["finding"]: each for each in old if each["scored"]}
    text = (folder / "test_sample_study.txt").read_text()
    edited = text.replace('    assert stat("b", fit', '    unused = 7\n    assert stat("b", fit')
    for source, count in ((text, 0), (edited, 1)):
        (project.path / "test_toy.py").write_text(source)
        new = [
            each for each in project.run("--synth=resample").document["results"] if each["scored"]
        ]
        assert sum(bool(change_of(old[each["finding"]], each)) for each in new) == count
