"""`synrd release`, `synthesize`, and the command with which a plan ends."""

import json
import shlex
import sys

import pandas as pd
import pytest

from synrd_pytest import Categorical, SynrdError, synthesize
from synrd_pytest.cli import main
from synrd_pytest.release.secure_method import SecureMethod
from tests.plugin.project import FINDINGS
from tests.release.surveys import COLUMNS, people, released, survey

RELEASE = "release test_toy.py --output=out.csv"
PLAN = "plan test_toy.py --rows=1x --fits=2 --bootstraps=1"
GUESSED = FINDINGS + "study.domains_checked = False"


@pytest.fixture
def synrd(project, capsys):
    def run(line):
        status = main(shlex.split(line))
        return status, *capsys.readouterr()

    return run


def files_in(project):
    return sorted(path.name for path in project.path.iterdir() if path.name != "__pycache__")


@pytest.mark.release
def test_a_release_writes_its_files_and_no_cache(project, synrd):
    status, out, err = synrd(f"{RELEASE} --synth=best=mst --eps=1 --ledger=spent.json --budget=1.5")
    assert (status, err) == (0, "") and out.endswith(
        "new, and holds 1 release, for eps 1 of 1.5.\n"
    )
    written = {name for name in files_in(project) if not name.endswith(".lock")} - {"test_toy.py"}
    assert written == {"out.csv", "out.csv.privacy.md", "spent.json", "toy-ledger.json"}
    assert list(pd.read_csv("out.csv")) == ["group", "score", "age"]
    status, _, err = synrd(f"{RELEASE} --synth=mst --eps=1 --ledger=spent.json --output=more.csv")
    assert status == 2 and "would pass the budget of 1.5" in err
    assert "more.csv" not in files_in(project)
    _, out, _ = synrd(
        f"{RELEASE} --synth=mst --eps=1 --ledger=spent.json --output=b.csv --raise-budget=9"
    )
    assert out.splitlines()[-2:] == [
        "The ledger spent.json holds 2 releases, for eps 2 of 9.",
        "This release raised the budget from 1.5 to 9, for later releases too.",
    ]
    said = (project.path / "b.csv.privacy.md").read_text("utf-8")
    assert "this release raised the budget from 1.5 to 9" in said


@pytest.mark.release
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--synth=resample", "resample is a control that gives away real rows; choose from mst"),
        ("--synth=binned", "binned is a control"),
        ("--synth=independent", "independent is a control that keeps no relation"),
        ("--synth=files:.", "is not a built-in method"),
        ("--synth=mst,aim", "one method and one eps"),
        ("--synth=mst --eps=2", "one method and one eps"),
        ("--synth=privbayes", "takes the row count as public, so it needs --rows"),
        ("--synth=privbayes --rows=601", "at most 10% below it"),
        ("--synth=privbayes --rows=539", "at most 10% below it"),
        ("--synth=mst --rows=0", "--rows: expected a public count"),
        ("--synth=mst --delta=0.01", "a delta of at most 1e-05"),
        ("--synth=mst --budget=2 --raise-budget=3", "--budget or --raise-budget, not both"),
        ("--synth=mst --output=toy-ledger.json", "the study's ledger needs a file of its own"),
        ("--synth=mst --ledger=l.json --budget=1,2", "--budget: expected one number"),
        ("--synth=mst --ledger=out.csv", "--ledger needs a file of its own"),
        ("--synth=mst --ledger=out.csv.privacy.md", "--ledger needs a file of its own"),
        ("--synth=mst --ledger=test_toy.py", "is damaged"),
        ("--synth=mst --option=mst.colour=1", "mst has no option 'colour'"),
        ("--synth=mst --output=out.xlsx", "must end in .csv"),
        ("--synth=mst --output=test_toy.py", "exists, and is left as it is"),
        ("--synth=mst --output=test_toy.py/out.csv", "is not a writable folder"),
    ],
)
def test_a_mistake_gets_one_line_before_the_fit(project, synrd, monkeypatch, arguments, message):
    monkeypatch.delattr(SecureMethod, "fit")
    status, out, err = synrd(f"{RELEASE} --eps=1 {arguments}")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err and "out.csv" not in files_in(project)


def test_a_release_has_no_default_budget(synrd):
    status, _, err = synrd(RELEASE)
    assert status == 2 and "needs its budget" in err


def test_without_the_extra_one_line_says_how_to_install_it(synrd, monkeypatch):
    monkeypatch.setitem(sys.modules, "opendp", None)
    status, _, err = synrd(f"{RELEASE} --synth=mst --eps=1")
    assert (status, err.count("\n")) == (2, 1) and "pip install 'opendp>=" in err


def test_there_is_no_seed(synrd):
    with pytest.raises(SystemExit):
        synrd(f"{RELEASE} --synth=mst --eps=1 --seed=1")


@pytest.mark.release
def test_a_release_needs_neither_a_method_nor_findings(tmp_path):
    table = synthesize(survey(), eps=1, rows=50, ledger=tmp_path / "ledger.json")
    (entry,) = json.loads((tmp_path / "ledger.json").read_text())["releases"]
    assert (len(table), entry["synthesizer"]) == (50, "aim-findings")


@pytest.mark.release
def test_synthesize_refuses_what_the_command_would():
    with pytest.raises(SynrdError, match="Check each against the codebook"):
        released(survey(domains_checked=False))
    with pytest.raises(SynrdError, match="not a DataFrame"):
        released(people(9), findings=None)
    with pytest.raises(SynrdError, match="an eps of at least"):
        released(survey(), eps=1e-9)


@pytest.mark.release
@pytest.mark.parametrize(("delta", "is_warned"), [(1e-5, True), (9e-6, False)])
def test_the_statement_warns_of_a_delta_that_is_large_for_the_size(delta, is_warned):
    study = survey(columns={"sex": COLUMNS["sex"]}, rules={})
    said = released(study, findings=None, rows=100_001, delta=delta).attrs["privacy"]
    assert ("δ is not below 1 divided by the size" in said) == is_warned


@pytest.mark.release
def test_the_statement_gives_the_guarantee_and_no_finding():
    name = "<b>a|`b`</b>"
    study = survey(people(1237).assign(**{name: 0}), columns=COLUMNS | {name: Categorical([0])})
    table = released(study, "aim-findings", eps=0.5, rows=100)
    said = table.attrs["privacy"]
    assert list(table.sex.cat.categories) == ["female", "male"] and table.health.cat.ordered
    for part in (
        "| ε | 0.5 |\n| δ | 1e-09 |\n| ρ | 0.00",
        "adding or removing one row",
        "100 rows, which the publisher gave as public",
        "- `wage`, `sex`\n",
        "`2 = female`, `1 = male`",
        "date from 2020-01-01 to 2020-12-31, in bins that start at 2020-01-01, 2020-07-02",
        "`only workers have a wage`",
        ", opendp 0.",
    ):
        assert part in said
    assert not any(secret in said for secret in ("1237", "1,237", "twenty", "20.3"))
    assert "| `` <b>a\\|`b`</b> `` | `0` | no |" in said


@pytest.mark.release
def test_the_statement_owns_up_to_the_check_of_a_public_row_count():
    said = released(survey(), "privbayes", rows=1200).attrs["privacy"]
    assert "the real size or at most 10% below it, and that fact is outside ε" in said


@pytest.mark.slow
@pytest.mark.release
def test_a_plan_ends_with_a_command_that_works(project, synrd):
    grid = "--synth=resample,independent,tree=mst --option=tree.steps=50 --eps=0.001,9 --delta=1e-8"
    out = synrd(f"{PLAN} {grid}")[1]
    command = out[out.rindex("synrd release") :].replace("\\\n", "")
    assert command.split()[2:] == [
        *("test_toy.py", "--synth=mst", "--option=mst.steps=50", "--delta=1e-08", "--eps=9"),
        "--output=toy-synthetic.csv",
    ]
    assert max(map(len, out.splitlines())) <= 80
    assert synrd(command.removeprefix("synrd"))[0] == 0
    assert "`steps=50`" in (project.path / "toy-synthetic.csv.privacy.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("body", "arguments", "ending"),
    [
        (FINDINGS, "--synth=resample", "No release: resample is a control"),
        (FINDINGS, "--synth=independent", "No release: no budget on the grid gives every finding"),
        (GUESSED, "--synth=privbayes", "No release of toy yet: its domains were guessed"),
        (FINDINGS, "--synth=privbayes", "--eps=9 --rows=N"),
        (FINDINGS, "--synth=privbayes --finding=gap", "for every planned finding is privbayes"),
    ],
    ids=["control", "not reached", "guessed", "public count", "some findings"],
)
def test_a_plan_says_what_stands_in_the_way(project, synrd, body, arguments, ending):
    project.write(body)
    status, out, _ = synrd(f"{PLAN} --eps=9 {arguments}")
    assert status == 0 and ending in " ".join(out.split("\n\n")[-1].split())


@pytest.mark.slow
@pytest.mark.release
def test_a_file_that_only_declares_a_study_is_released(project, synrd):
    people(300)[["works"]].to_csv(project.path / "bare.csv", index=False)
    (project.path / "bare.py").write_text(
        "from synrd_pytest import Categorical, Study\n"
        "study = Study('bare', data='bare.csv', columns={'works': Categorical([0, 1])})\n"
    )
    status, _, err = synrd("release bare.py --eps=1 --rows=40 --output=out.csv")
    assert (status, err, len(pd.read_csv(project.path / "out.csv"))) == (0, "", 40)
