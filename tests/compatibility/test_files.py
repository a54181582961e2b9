"""The files of every release open whole, and its findings and plans give the same numbers."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from synrd_pytest import Results
from synrd_pytest.cli import main
from tests.plugin.conftest import project  # noqa: F401
from tests.report.documents import SAMPLE

RELEASES = Path(__file__).parent / "releases"
FIRST, SECOND, THIRD = (RELEASES / version for version in ("0.1.0", "0.2.0", "0.3.0"))
RESULTS = [SAMPLE, *sorted(RELEASES.glob("*/sample*.json")), FIRST / "offline-mst.json"]
# These differ from run to run, or were corrected: intervals of fits that agree were too narrow.
NOT_NUMBERS = {"fit_seconds", "sample_seconds", "cached", "versions", "version", "definition"}
# 0.2.0 stored the numbers in assertions, where there is now a hash of the code.
NOT_NUMBERS |= {"thresholds", "comparisons"}
CORRECTED = {"conclusion_interval", "tolerance_interval"}


def differences(old, new, *, ignoring=(), where=""):
    """The places where `new` lacks or changes something that `old` holds. It may hold more."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old.keys() - set(ignoring):
            found = new.get(key, "absent")
            yield from differences(old[key], found, ignoring=ignoring, where=f"{where}.{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for at, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, ignoring=ignoring, where=f"{where}[{at}]")
    elif new != (pytest.approx(old, rel=1e-6) if ignoring and type(old) is float else old):
        yield f"{where}: {old!r:.60} became {new!r:.60}"


def assert_no_narrower(old, new):
    for before, after in zip(old, new, strict=True):
        for key in CORRECTED:
            assert after[key][0] - 1e-9 <= before[key][0] <= before[key][1] <= after[key][1] + 1e-9


def read(path):
    return json.loads(Path(path).read_text())


@pytest.mark.parametrize("path", RESULTS, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_a_results_file_opens_whole_and_saves_again(path, tmp_path):
    Results.load(path).save(tmp_path / "again.json")
    assert list(differences(read(path), Results.load(tmp_path / "again.json").to_dict())) == []
    assert main(["report", str(path), f"--markdown={tmp_path / 'report.md'}"]) == 0


def test_released_shards_still_merge_into_their_whole_run(tmp_path):
    shards = [str(FIRST / f"sample-shard-{index}.json") for index in (1, 2)]
    assert main(["merge", *shards, f"--output={tmp_path / 'all.json'}"]) == 0
    merged = read(tmp_path / "all.json")
    whole = read(FIRST / "sample.json")["summary"][:2]
    assert merged["partial"] == []
    assert list(differences(whole, merged["summary"], ignoring=CORRECTED)) == []


def test_a_released_findings_file_gives_the_released_results_and_plan(project):  # noqa: F811
    shutil.copy(FIRST / "test_sample_study.txt", project.path / "test_toy.py")
    new = project.run("--synth=mst,resample", "--synrd-discoveries").document
    old = read(FIRST / "sample.json")
    for key in ("results", "fits", "summary", "discoveries", "studies"):
        kept = [each for each in old[key] if each.get("synthesizer") != "aim-findings"]
        ignoring = NOT_NUMBERS | CORRECTED | {"one_way_error"}
        assert list(differences(kept, new[key], ignoring=ignoring)) == []
    # The release estimated this error from a fit's first table, and not from all its rows.
    fits = [each for each in old["fits"] if each["synthesizer"] != "aim-findings"]
    before, after = ([f["checks"]["one_way_error"] for f in side] for side in (fits, new["fits"]))
    assert after == pytest.approx(before, abs=0.03)
    grid = ["--eps=0.3,1", "--rows=200", "--fits=4", "--bootstraps=2"]
    assert main(["plan", "test_toy.py", *grid, "--json=plan.json"]) == 0
    assert (
        list(differences(read(FIRST / "plan.json"), read("plan.json"), ignoring=NOT_NUMBERS)) == []
    )


def of_control(records):
    return [each for each in records if each["synthesizer"] == "resample"]


@pytest.mark.slow
def test_a_released_panel_passes_its_audited_baseline(project):  # noqa: F811
    shutil.copy(SECOND / "test_sample_study.txt", project.path / "test_toy.py")
    baseline, audit = SECOND / "sample.json", ("--synrd-audit", "--synrd-audit-fits=240")
    run = project.run("--synth=mst,resample", *audit, f"--synrd-baseline={baseline}")
    assert run.ret == 0 and [gate["passed"] for gate in run.document["gates"]] == [True, True]
    # 0.2.0 scored rows of mst that broke the panel's rule, so only the control's rows are the same.
    old, new = read(baseline), run.document
    assert any(each["share"] for each in old["rules"])
    assert [each["share"] for each in new["rules"]] == [0, 0]
    for key in ("results", "summary", "fidelity", "rules"):
        ignoring = NOT_NUMBERS | (CORRECTED if key == "summary" else set())
        assert (
            list(differences(of_control(old[key]), of_control(new[key]), ignoring=ignoring)) == []
        )
    assert_no_narrower(of_control(old["summary"]), of_control(new["summary"]))

    grid = ["--synth=mst,privbayes", "--eps=0.3,1", "--rows=200", "--fits=4", "--bootstraps=2"]
    assert main(["plan", "test_toy.py", *grid, "--rate=tolerance", "--json=plan.json"]) == 0
    from_the_rows = {"power", "interval", "smallest_rows", "smallest_epsilon"}
    old, new = read(SECOND / "plan.json"), read("plan.json")
    assert list(differences(old, new, ignoring=NOT_NUMBERS | from_the_rows)) == []


@pytest.mark.slow
@pytest.mark.release
def test_released_households_give_their_results_plan_and_answers(project):  # noqa: F811
    shutil.copy(THIRD / "test_sample_study.txt", project.path / "test_toy.py")
    run = project.run("--synth=resample", "--synrd-fits=2", "--synrd-bootstraps=3")
    old = of_control(read(THIRD / "sample.json")["results"])
    assert list(differences(old, run.document["results"], ignoring=NOT_NUMBERS)) == []

    grid = ["--synth=mst", "--eps=0.5,1", "--rows=500", "--fits=2", "--bootstraps=2"]
    assert main(["plan", "test_toy.py", *grid, "--json=plan.json"]) == 0
    old, new = read(THIRD / "plan.json"), read("plan.json")
    assert list(differences(old, new, ignoring=NOT_NUMBERS)) == []

    # The ledger has spent 2 of its 3, on a release and on answers.
    shutil.copy(THIRD / "ledger.json", "homes-ledger.json")
    assert main(["release", "test_toy.py", "--eps=1.1", "--output=public.csv"]) == 2
    assert main(["release", "test_toy.py", "--eps=1", "--output=public.csv"]) == 0
    assert read("homes-ledger.json")["releases"][:2] == read(THIRD / "ledger.json")["releases"]
    old, new = pd.read_csv(THIRD / "answers.csv"), pd.read_csv("public.csv.answers.csv")
    names = ["finding", "statistic", "status"]
    assert list(old) == list(new) and old[names].equals(new[names])
    assert new.estimate.tolist() == pytest.approx(old.estimate.tolist(), abs=0.8, nan_ok=True)


@pytest.mark.slow
def test_the_main_job_gives_the_released_numbers_and_passes_the_released_baseline(project):  # noqa: F811
    (project.path / "test_toy.py").unlink()
    baseline = FIRST / "offline-mst.json"
    size = ("--synrd-fits=5", "--synrd-bootstraps=25")
    run = project.run("--synth=mst", "--eps=1", *size, f"--synrd-baseline={baseline}")
    assert run.ret == 0 and "54 findings in 6 studies" in run.text
    for key in ("results", "summary", "by_study"):
        ignoring = NOT_NUMBERS | CORRECTED
        assert list(differences(read(baseline)[key], run.document[key], ignoring=ignoring)) == []
    for key in ("summary", "by_study"):
        assert_no_narrower(read(baseline)[key], run.document[key])
