"""The two tests that need --synth, run with it."""

from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def run(pytester, path, *options):
    pytester.makepyfile(test_copy=(ROOT / path).read_text(encoding="utf-8"))
    return pytester.runpytest_subprocess("--synrd-fits=2", "--synrd-bootstraps=1", *options)


@pytest.mark.slow
def test_training_on_mst_passes_the_audit_and_training_on_the_floor_does_not(pytester):
    result = run(pytester, "fairness/test_synthetic_training.py", "--synth=mst,independent", "-rA")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["*a coin is fair too*", "PASSED *mst-eps1*"])


@pytest.mark.real_tables
def test_the_papers_claims_are_scored_on_synthetic_tables(pytester):
    result = run(pytester, "findings/test_kearns2019average.py", "--synth=independent")
    outcomes = result.parseoutcomes()
    assert result.ret == 0
    assert outcomes["xfailed"] >= 4
    assert outcomes["xfailed"] + outcomes.get("passed", 0) == 7
