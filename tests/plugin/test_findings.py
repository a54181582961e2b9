"""How a finding is run and judged."""

import pytest

from synrd_pytest.run.probing import SHUFFLED_SHARES
from tests.plugin.project import by_finding

# Tells a finding which table it is on: only the real one has the rows that `load` gives.
IS_REAL = """
@per_table
def is_real(table):
    return table.equals(load())
"""


def test_without_synth_findings_are_ordinary_tests(project):
    result = project.run()
    result.assert_outcomes(passed=2)
    assert "parity" not in result.text


def test_each_verdict_has_its_outcome(project):
    project.write(
        IS_REAL
        + """
@finding(Kind.DESCRIPTIVE)
def test_reproduced(table, stat):
    assert stat("x", len(table), alpha=0)

@finding(Kind.DESCRIPTIVE)
def test_drifted(is_real, stat):
    assert stat("x", is_real, alpha=0.5) >= 0

@finding(Kind.DESCRIPTIVE)
def test_lost(is_real, stat):
    assert stat("x", is_real, alpha=2)

@finding(Kind.DESCRIPTIVE, fragile=True)
def test_fragile(is_real, stat):
    assert stat("x", is_real, alpha=0.5)

@finding(Kind.DESCRIPTIVE, unreplicated="the table differs")
def test_unreplicated(is_real, stat):
    assert not stat("x", is_real, alpha=2)

@finding(Kind.DESCRIPTIVE, scored=False)
def test_unscored(stat):
    assert stat("x", 1, alpha=0)
"""
    )
    result = project.run("--synth=resample", "-v")
    result.assert_outcomes(passed=2, xfailed=4)
    assert result.ret == 0
    verdicts = by_finding(result.document)
    assert verdicts.pop("unscored") == "reproduced"
    assert all(name == verdict for name, verdict in verdicts.items())
    (summary,) = result.document["summary"]
    assert (summary["findings"], summary["conclusion_rate"], summary["tolerance_rate"]) == (
        4,
        0.5,
        0.5,
    )
    result.stdout.fnmatch_lines(["*test_lost?resample-eps1? LOST*"])

    strict = project.run("--synth=resample", "--synrd-strict")
    strict.assert_outcomes(passed=2, xfailed=2, failed=2 + 1)  # The gate is a case too.
    assert strict.document["gates"][0]["notes"] == ["it covers 4 findings in 1 study"]
    assert "resample at eps 1: these findings failed: toy::drifted, toy::lost" in strict.text


def test_a_table_with_no_answer_fails_both_rates_and_stays_in_the_denominator(project):
    project.write(
        """
import itertools
calls = itertools.count()

@finding(Kind.DESCRIPTIVE)
def test_shaky(table, stat):
    turn = next(calls) % 4
    assert stat("x", np.nan if turn == 1 else table.age.mean(), alpha=1)
    if turn in (2, 3):
        raise np.linalg.LinAlgError("Singular matrix")
"""
    )
    run = project.run("--synth=resample")
    (result,) = run.document["results"]
    assert (result["conclusion_rate"], result["tolerance_rate"]) == (0.25, 0.25)
    assert result["undefined_rate"] == 0.75
    assert "undefined on 75% of tables: LinAlgError: Singular matrix" in run.text


def test_a_value_is_computed_once_a_table_and_no_finding_can_change_it(project):
    project.write(
        """
@per_table
def doubled(table):
    with open("calls", "a") as log:
        log.write("x")
    table["score"] *= 2
    return table

@pytest.mark.parametrize("turn", ["first", "second"])
@finding(Kind.DESCRIPTIVE)
def test_vandal(table, doubled, stat, turn):
    stat("age", table.age.mean(), alpha=1)
    assert stat("ratio", doubled.score.sum() / table.score.sum(), alpha=1e-9) == 2
    table.score.array[:] = 1.0
    doubled.score.array[:] = 1.0
    table.loc[:, "score"] = 1.0
    doubled.loc[:, "score"] = 1.0
"""
    )
    result = project.run("--synth=mst")
    assert by_finding(result.document) == {
        "vandal[first]": "reproduced",
        "vandal[second]": "reproduced",
    }
    assert len((project.path / "calls").read_text()) == 1 + len(SHUFFLED_SHARES) + 3 * 4


def test_only_one_tables_values_are_alive_at_a_time(project):
    project.write(
        """
import weakref
alive = weakref.WeakSet()

class Model:
    pass

@per_table
def model(table):
    alive.add(made := Model())
    return made

@finding(Kind.DESCRIPTIVE)
def test_memory(model, table, stat):
    stat("alive", len(alive), alpha=1)
    stat("age", table.age.mean(), alpha=5)
    assert table.equals(load())
"""
    )
    assert by_finding(project.run("--synth=mst").document, "tolerance_rate") == {"memory": 1}


def test_findings_can_use_fixtures_marks_and_classes(project):
    project.write(
        """
SCALE = {"by": 1}

@pytest.fixture(params=[2, 3])
def scale(request, monkeypatch):
    monkeypatch.setitem(SCALE, "by", request.param)
    return request.param

@finding(Kind.DESCRIPTIVE)
def test_patched(scale, table, stat):
    assert stat("by", SCALE["by"] * len(table), alpha=0) == scale * 600

@finding(Kind.DESCRIPTIVE)
def test_unpatched(table, stat):
    assert stat("by", SCALE["by"] * len(table), alpha=0) == 600

@pytest.mark.skip(reason="not yet")
@finding(Kind.DESCRIPTIVE)
def test_marked(stat):
    open("ran", "w").close()

@finding(Kind.DESCRIPTIVE)
def test_skips_itself(stat):
    pytest.skip("no reason")

@finding(Kind.DESCRIPTIVE, slow=True)
def test_slow(stat):
    assert stat("x", 1, alpha=0)

class TestGroup:
    @finding(Kind.BETWEEN_CLASS)
    def test_method(self, gap, stat):
        assert stat("gap", gap, alpha=1) > 1
"""
    )
    result = project.run("--synth=resample")
    result.assert_outcomes(passed=4, skipped=3)
    assert set(by_finding(result.document)) == {"patched[2]", "patched[3]", "unpatched", "method"}
    assert "Skipped toy: the finding marked (not yet)" in result.text
    assert not (project.path / "ran").exists()
    assert len(result.document["fits"]) == 3
    project.run("--synrd-slow", "-k", "slow").assert_outcomes(passed=1)


def test_a_false_claim_is_an_error_unless_the_study_is_unverified(project):
    claim = """
@finding(Kind.BETWEEN_CLASS)
def test_backwards(gap, stat):
    assert stat("gap", gap, alpha=1) < 0
"""
    project.write(claim)
    result = project.run("--synth=resample")
    assert (result.ret, by_finding(result.document)) == (1, {"backwards": "error"})
    assert "false on the real table" in result.text
    assert "synrd_pytest/" not in result.text
    project.write('study = Study("toy", data=load, columns=COLUMNS, verified=False)\n' + claim)
    result = project.run("--synth=resample")
    assert (result.ret, by_finding(result.document)) == (0, {"backwards": "unreplicated"})
    assert "have not been verified" in result.text


def test_plain_tests_get_the_same_tables_as_findings(project):
    project.write(
        """
@finding(Kind.DESCRIPTIVE)
def test_mean(table, stat):
    assert stat("mean", table.score.mean(), alpha=1) > 0

def test_plain(real, synthetic, synthesizer, epsilon, bootstraps):
    assert (synthesizer, epsilon, bootstraps, len(synthetic)) == ("mst", 2, 4, 12)
    tables = list(synthetic)
    assert all(table.dtypes.equals(real.dtypes) and len(table) == 600 for table in tables)
    assert synthetic[5].equals(tables[5]) and synthetic[-1].equals(tables[11])
    assert not tables[0].equals(tables[1]) and len(synthetic[2:5]) == 3
    with pytest.raises(IndexError):
        synthetic[12]
    with open("mean", "w") as out:
        print(np.mean([table.score.mean() for table in tables]), file=out)

@pytest.mark.parametrize("epsilon", [7])
def test_own_names_are_left_alone(epsilon):
    assert epsilon == 7
"""
    )
    result = project.run("--synth=mst", "--eps=2")
    result.assert_outcomes(passed=3)
    scored = result.document["results"][0]["statistics"]["mean"]["mean"]
    assert float((project.path / "mean").read_text()) == pytest.approx(scored)
    project.run().assert_outcomes(passed=2, skipped=1)


def test_the_controls_advise_on_the_findings_themselves(project):
    project.write(
        """
@finding(Kind.BETWEEN_CLASS)
def test_tight(gap, stat):
    assert stat("gap", gap, alpha=0.001) > 1

@finding(Kind.BETWEEN_CLASS)
def test_knife_edge(gap, stat):
    assert abs(stat("gap", gap, alpha=1) - study_gap()) < 0.01

@finding(Kind.BETWEEN_CLASS)
def test_empty(gap, stat):
    assert stat("gap", gap, alpha=1) > -5

def study_gap():
    return gap(load())
"""
    )
    result = project.run("--synth=resample,independent")
    assert "say fragile=True: toy::knife_edge." in result.text
    assert "pass under independent: toy::empty." in result.text
    assert (
        "Even resample misses the alpha of toy::tight; 95% of its tables need alpha=0."
        in result.text
    )
