import pytest

from synrd_pytest import Results
from synrd_pytest.cli import main
from tests.plugin.project import FINDINGS

NULL = '''
@finding(Kind.PEARSON, null=True)
def test_age_is_unrelated(table, stat):
    """Age has nothing to do with the group."""
    assert abs(stat("r", table.age.corr(table.group), alpha=0.1)) < 0.2
'''

FORGER = """
class Forger:
    def __init__(self, epsilon):
        pass

    def fit(self, frame):
        self.frame = frame.assign(age=20 + 4 * frame.group, score=10 - frame.score)

    def sample(self, rows):
        return self.frame.sample(rows, replace=True, random_state=0)
"""


@pytest.mark.slow
def test_a_forger_is_caught_in_the_file_and_on_the_terminal(project):
    project.write(FINDINGS + NULL)
    (project.path / "forger.py").write_text(FORGER)
    run = project.run("--synth=forger:Forger,resample", "--synrd-discoveries", "--synrd-fits=1")
    assert run.ret == 0
    forged, control = run.document["discoveries"]
    assert (forged["study"], forged["synthesizer"], forged["epsilon"]) == (
        "toy",
        "forger:Forger",
        1,
    )
    assert (forged["rate"], forged["reversed_rate"], forged["null_rate"]) == (1, 1, 1)
    assert forged["nulls"] == {"age_is_unrelated": 1}
    assert forged["resample"] == {key: control[key] for key in forged["resample"]}
    assert control["rate"] < 0.5
    assert [each["invented_rate"] for each in run.document["summary"]] == [1, control["rate"]]
    assert "group × score reversed on 100% of tables" in run.text


@pytest.mark.slow
def test_every_view_of_a_plain_run_has_the_invented_rate_beside_resamples(project):
    project.write()
    (project.path / "forger.py").write_text(FORGER)
    reports = ("--synrd-markdown=r.md", "--synrd-html=r.html")
    run = project.run("--synth=forger:Forger,resample", "--synrd-bootstraps=7", *reports)
    forged, control = run.document["summary"]
    chance = control["invented_rate"]
    assert (forged["invented_rate"], forged["unassociated_pairs"]) == (1, 2)
    assert forged["resample_invented_rate"] == control["resample_invented_rate"] == chance < 0.5
    assert run.document["discoveries"] == []
    assert f"1.00 ({chance:.2f})" in run.text
    assert f"| 1.00 ({chance:.2f}) |" in (project.path / "r.md").read_text("utf-8")
    assert f"1.00 <small>({chance:.2f})" in (project.path / "r.html").read_text("utf-8")
    for level in ("summary", "studies"):
        frame = Results.load(project.path / "out.json").to_frame(level)
        assert frame.invented_rate.tolist() == [1, chance]
        assert frame.unassociated_pairs.tolist() == [2, 2]


@pytest.mark.slow
def test_shards_give_the_invented_rates_of_the_whole_run(project):
    project.write()
    project.write(study="other")
    whole = project.run("--synth=mst").document
    for shard in (1, 2):
        project.run("--synth=mst", f"--synrd-shard={shard}/2", json=f"{shard}.json")
    assert main(["merge", "1.json", "2.json", "--output=all.json"]) == 0
    merged = project.read("all.json")
    assert len(whole["invented"]) == 2
    assert (merged["invented"], merged["summary"]) == (whole["invented"], whole["summary"])


@pytest.mark.slow
def test_workers_give_the_same_discoveries_and_the_scan_changes_no_result(project):
    project.write(FINDINGS + NULL)
    asked = ("--synth=mst", "--eps=1,2")
    plain = project.run(*asked)
    assert plain.document["discoveries"] == []
    assert "False discoveries" not in plain.text
    serial = project.run(*asked, "--synrd-discoveries").document
    parallel = project.run(*asked, "--synrd-discoveries", "--cache-clear", "-n", "2").document
    assert [each["epsilon"] for each in serial["discoveries"]] == [1, 2]
    assert parallel["discoveries"] == serial["discoveries"]
    assert project.run(*asked, "-n", "2").document["invented"] == plain.document["invented"]
    assert (serial["results"], len(serial["fits"])) == (plain.document["results"], 6)


def test_only_nulls_that_hold_on_the_real_table_and_are_scored_count(project):
    others = """
study = Study("toy", data=load, columns=COLUMNS, verified=False)

@finding(Kind.BETWEEN_CLASS, null=True)
def test_false(gap, stat):
    assert stat("gap", gap, alpha=1) < 0.1

@finding(Kind.BETWEEN_CLASS, null=True, scored=False)
def test_unscored(gap, stat):
    assert stat("gap", gap, alpha=1) < 9

@finding(Kind.DESCRIPTIVE, null=True)
def test_undefined(table, stat):
    assert stat("x", np.nan if table.duplicated().any() else 0, alpha=1) == 0
"""
    project.write(NULL + others)
    (scan,) = project.run("--synth=resample", "--synrd-discoveries").document["discoveries"]
    assert scan["nulls"] == {"age_is_unrelated": 0, "undefined": 0}


def test_findings_with_fixtures_lose_no_null(project):
    apart = NULL.replace("stat):", "stat, tmp_path):")
    project.write(apart.replace("age_is", "first") + NULL + apart.replace("age_is", "last"))
    (scan,) = project.run("--synth=resample", "--synrd-discoveries").document["discoveries"]
    assert list(scan["nulls"]) == ["age_is_unrelated", "first_unrelated", "last_unrelated"]


def test_a_failed_fit_gives_no_discoveries(project):
    run = project.run("--synth=mst", "--synrd-discoveries", "--synrd-timeout=1e-5")
    assert run.ret == pytest.ExitCode.TESTS_FAILED
    assert "timed out" in run.text
    assert run.document["discoveries"] == run.document["invented"] == []
