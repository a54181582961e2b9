"""The mistakes of a first day are caught before any work, and the message says what to do."""

import pytest

from synrd_pytest import SynrdError, evaluate
from synrd_pytest.cli import main
from tests.plugin.project import FINDINGS


@pytest.mark.parametrize("names", ["files:tables", "mst,theirs=files:tables"])
def test_an_audit_of_files_is_refused_before_any_fit(project, capsys, names):
    (project.path / "tables").mkdir()
    (project.path / "out.json").write_text('"earlier"')
    result = project.run(f"--synth={names}", "--eps=1", "--synrd-audit")
    assert result.ret == pytest.ExitCode.USAGE_ERROR and "collected" not in result.text
    assert "cannot be audited" in result.text and result.document == "earlier"
    assert main(["audit", f"--synth={names}", "--eps=1"]) == 2
    assert "cannot be audited" in capsys.readouterr().err
    assert not list(project.path.glob(".pytest_cache/d/*/*"))


def test_a_missing_baseline_says_how_to_record_one(project, capsys):
    result = project.run("--synth=resample", "--synrd-baseline=last.json")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert "last.json; to record the first one, add --synrd-accept" in result.text
    assert main(["audit", "--synth=independent", "--baseline=last.json"]) == 2
    assert "give that path to --json" in capsys.readouterr().err


@pytest.mark.slow
def test_what_the_baseline_needs_is_said_before_the_tests_start(project):
    gate = ("--synth=independent", "--synrd-baseline=last.json")
    audit = ("--synrd-audit", "--synrd-audit-fits=0")
    assert project.run(*gate, *audit, "--synrd-accept").ret == 0
    alike = project.run(*gate, *audit)
    assert alike.ret == 0 and "will fail" not in alike.text
    other = project.run(*gate, "--eps=2")
    header = other.text.partition("collected")[0]
    assert "will fail without --synrd-audit" in header and "the baseline has eps 1," in header
    assert other.ret == 1


def test_a_data_file_in_place_of_a_findings_file_points_to_init(project, capsys):
    (project.path / "my survey.csv").write_text("age\n20\n")
    advice = "`synrd init 'my survey.csv'` writes one"
    assert advice in project.run("--synth=mst", "my survey.csv").text
    assert main(["plan", "my survey.csv"]) == 2
    assert advice in capsys.readouterr().err
    with pytest.raises(SynrdError, match=advice):
        evaluate("my survey.csv", synth="mst")


def test_an_id_that_is_too_long_for_a_file_name_selects_its_test(project):
    name = "test_" + "x" * 300
    project.write(f"{FINDINGS}\ndef {name}(synthetic):\n    assert len(synthetic)\n")
    project.run("--synth=resample", f"test_toy.py::{name}").assert_outcomes(passed=1)


def test_a_finding_without_its_decorator_is_told_so(project):
    project.write(FINDINGS + "\ndef test_bare(table, stat):\n    assert len(table)\n")
    project.pytester.makepyfile(test_other="def test_unrelated(table):\n    assert table")
    result = project.run()
    result.assert_outcomes(passed=2, errors=2)
    assert "test_bare asks for `table` or `stat`, which only findings get" in result.text
    assert "test_unrelated asks" not in result.text and "fixture 'table' not found" in result.text
