import json

import pytest

# Imported here so that pytester, which restores sys.modules, does not import them for each test.
from matplotlib import image

from synrd_pytest.cli import main
from synrd_pytest.fitting import progress
from synrd_pytest.planning.power import Planner
from synrd_pytest.planning.report import outline
from tests.plugin.project import FINDINGS

QUICK = ("--synth=resample", "--rows=1x", "--eps=1", "--fits=2", "--bootstraps=1")

OWN_DOWNLOAD = """
from synrd_pytest import Download
study.data = Download("http://127.0.0.1/toy.tsv", rows=600)
"""

AWKWARD = """
@finding(Kind.BETWEEN_CLASS)
@pytest.mark.parametrize("least", [0, 1], ids=["a,b", "c"])
def test_cases(gap, stat, least):
    print("chatter")
    assert stat("gap", gap, alpha=1) > least

@finding(Kind.BETWEEN_CLASS)
def test_fixture(gap, stat, tmp_path):
    assert stat("gap", gap, alpha=1)

@finding(Kind.BETWEEN_CLASS)
@pytest.mark.skip
def test_skipped(gap, stat):
    assert stat("gap", gap, alpha=1)

@finding(Kind.BETWEEN_CLASS, slow=True)
def test_slow(gap, stat):
    assert stat("gap", gap, alpha=1)

@finding(Kind.BETWEEN_CLASS, unreplicated="it is the other way round")
def test_false(gap, stat):
    assert stat("gap", gap, alpha=1) < 0
"""


@pytest.fixture
def synrd(project, capsys):
    def run(*args):
        status = main(["plan", *args])
        return status, *capsys.readouterr()

    return run


@pytest.mark.slow
def test_a_plan_on_the_terminal_in_json_and_as_a_plot(project, synrd):
    grid = ("--rows=20,0.1x,100,200,2x", "--eps=10,0.001", "--fits=3", "--finding=test_gap")
    status, out, _ = synrd("test_toy.py", *grid, "--json=new/plan.json", "--plot=new/plan.png")
    assert status == 0
    assert max(map(len, out.splitlines())) <= 80
    assert "1,200*" in out and "* Extrapolation: more rows than the 600" in out
    assert "    eps 0.001: not reached\n" in out
    assert "  Smallest eps for power 0.8 at 600 rows: 10 (borderline)\n" in out
    written = json.loads((project.path / "new/plan.json").read_text(), parse_constant=pytest.fail)
    assert (written["format"], written["synthesizer"]["synthesizer"]) == (1, "mst")
    assert (written["rows"], written["epsilons"]) == ([20, 60, 100, 200, 600, 1200], [0.001, 10])
    (gap,) = written["findings"]
    assert [p["rows"] for p in gap["points"] if p["extrapolated"]] == [1200] * 3
    assert gap["smallest_epsilon"]["value"] == 10
    assert image.imread(project.path / "new/plan.png").std() > 0


def test_a_bundled_study(synrd):
    status, out, _ = synrd("card1995using", "--finding=schooling_raises_wages", *QUICK)
    assert status == 0
    assert "Smallest eps for power 0.8 at 3,010 rows: 1" in out


def test_cases_run_and_what_cannot_is_named(project, synrd, monkeypatch):
    project.write(AWKWARD)
    project.pytester.makeini("[pytest]\naddopts = --synth=mst,aim -n 2")
    monkeypatch.setenv("PYTEST_ADDOPTS", "--synth=binned")
    status, out, _ = synrd("test_toy.py", *QUICK, "--json=plan.json")
    written = project.read("plan.json")
    assert status == 0 and "chatter" not in out
    assert [each["finding"] for each in written["findings"]] == ["cases[a,b]", "cases[c]"]
    assert list(written["left_out"]) == ["fixture", "skipped", "slow", "false"]
    assert "Left out fixture: it takes 'tmp_path', which only pytest can supply" in out


@pytest.mark.parametrize(
    ("asked", "chosen"),
    [("cases[a,b],slow", ["cases[a,b]", "slow"]), ("cases,cases[c]", ["cases[a,b]", "cases[c]"])],
)
def test_choosing_findings(project, synrd, asked, chosen):
    project.write(AWKWARD)
    synrd("test_toy.py", *QUICK, f"--finding={asked}", "--json=plan.json")
    assert [each["finding"] for each in project.read("plan.json")["findings"]] == chosen


def test_an_error_at_one_setting_keeps_the_rest(project, synrd):
    project.write("""
    @finding(Kind.BETWEEN_CLASS)
    def test_guarded(table, gap, stat):
        assert len(table) > 50
        assert stat("gap", gap, alpha=1) > 1
    """)
    status, out, _ = synrd("test_toy.py", *QUICK, "--rows=20")
    assert status == 1
    assert "eps 1: 600 (borderline; unknown at 20)" in out
    assert "Error at 20 rows, eps 1 and 1 other setting: finding guarded: a failed assert" in out


def test_a_synthesizer_that_always_fails(synrd):
    status, _, err = synrd("test_toy.py", "--timeout=1e-5")
    assert status == 2
    assert "a fit failed: timed out after 1e-05 s" in err


def test_progress_goes_to_standard_error(synrd, monkeypatch):
    monkeypatch.setattr(progress, "_LOG_SECONDS", -1)
    err = synrd("test_toy.py", *QUICK)[2]
    assert err.startswith("synrd: 1 of 2 fits") and err.endswith("synrd: 2 of 2 fits\n")


def test_a_repeated_plan_refits_nothing(project, synrd, monkeypatch):
    grid = ("test_toy.py", "--rows=1x", "--eps=1", "--fits=2")
    first = synrd(*grid)
    monkeypatch.delattr("synrd_pytest.synthesizers.builtin.BuiltIn.draw")
    assert synrd(*grid) == first
    assert (project.path / ".pytest_cache/.gitignore").read_text() == "*\n"


@pytest.mark.slow
def test_several_synthesizers_get_the_plans_that_each_would_alone(project, synrd):
    grid = ("test_toy.py", "--rows=1x", "--eps=1", "--fits=3", "--bootstraps=2")
    synrd(*grid, "--synth=mst,independent", "--json=both.json", "--plot=both.png")
    synrd(*grid, "--synth=independent", "--json=one.json")
    both = project.read("both.json")
    assert both["synthesizer"]["synthesizer"] == "mst"
    assert both["other_plans"] == [project.read("one.json")]
    (table,) = outline(both)[-1].blocks
    assert table.head == ["method", "eps 1"]
    assert [row.cells[0] for row in table.rows] == ["mst", "independent"]
    assert table.rows[1].cells[1] == "1 of 2 (0.00)"


def test_a_plan_can_aim_at_the_tolerance_rate(project, synrd):
    project.write(FINDINGS.replace("alpha=0.5", "alpha=1e-6"))
    for rate, power in (("conclusion", 1), ("tolerance", 0)):
        synrd("test_toy.py", *QUICK, "--finding=gap", f"--rate={rate}", "--json=plan.json")
        assert project.read("plan.json")["findings"][0]["points"][0]["power"] == power


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("card", "did you mean card1995using?"),
        ("absent.py", "there is no file absent.py"),
        ("saw2018cross", "run `synrd fetch saw2018cross`"),
        ("saw2018cross --data=tables", "run `synrd fetch saw2018cross --data=tables`"),
        ("test_toy.py --finding=gpa", "toy has no finding 'gpa'; did you mean gap?"),
        ("test_toy.py --finding=false", "cannot plan for false: it is false on the real table"),
        ("test_toy.py --finding=fixture", "only pytest can supply"),
        ("test_toy.py --synth=msst", "did you mean mst?"),
        ("test_toy.py --rate=both", "--rate: invalid choice: 'both'"),
        ("test_toy.py --synth=files:.", "files: cannot"),
        ("test_toy.py --option=aim.rounds=3", "is for aim, which --synth does not name"),
        ("test_toy.py --option=mst.colour=3", "mst has no option 'colour'"),
        ("test_toy.py --eps=0", "epsilon must be a number above 0"),
        ("test_toy.py --rows=10,000", "--rows takes sizes of 10 rows or more"),
        ("test_toy.py --rows=infx", "not 'infx'"),
        ("test_toy.py --rows=20.5", "not '20.5'"),
        ("test_toy.py --rows=1e9", "rows in a table; the limit is 20,000,000. Lower --rows"),
        ("test_toy.py --rows=1e7 --bootstraps=99", "values from one fit"),
        ("test_toy.py --rows=1e7 --fits=99", "rows in all"),
        ("test_toy.py --fits=99999", "tables in all"),
        ("test_toy.py --fits=1", "--fits: expected a whole number above 1, not '1'"),
        ("test_toy.py --target=80", "--target: expected a power above 0, up to 1, not '80'"),
        ("test_toy.py --plot=plan.txt", "--plot takes a .png, .svg or .pdf file"),
        ("test_toy.py --json=.", "is a folder"),
        ("test_toy.py --json=test_toy.py/plan.json", "is not a writable folder"),
        ("test_toy.py --json=test_toy.py", "--json needs a file of its own"),
        ("test_toy.py --json=a.png --plot=a.png", "--plot needs a file of its own"),
    ],
)
def test_a_mistake_gets_one_line_before_any_work(project, synrd, monkeypatch, arguments, message):
    project.write(FINDINGS + AWKWARD)
    monkeypatch.delattr(Planner, "plan")
    status, out, err = synrd(*arguments.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("", "test_toy.py has no findings"),
        ("def broken(:", "cannot load test_toy.py: SyntaxError"),
        ("import no_such_module", "No module named 'no_such_module'"),
        ("Integer(3, 1)", "cannot load test_toy.py: Integer(3, 1): low is above high"),
        (FINDINGS + "study.data = lambda: 1 / 0", "data= failed: ZeroDivisionError"),
        (FINDINGS + OWN_DOWNLOAD, "run `pytest --synrd-download` on its findings file"),
        (FINDINGS.replace("table.age", "table.aeg"), "finding age: on the real table, Attribute"),
        (FINDINGS.replace("> 1", "> 9").replace("< 30", "< 0"), "no finding is left to plan for"),
    ],
    ids=range(8),
)
def test_a_faulty_file_gets_one_line(project, synrd, body, message):
    project.write(body)
    status, out, err = synrd("test_toy.py", *QUICK)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
