"""`synrd verify`, and the answers that a release carries: their files, spends and refusals."""

import json
from pathlib import Path

import pandas as pd
import pytest

from synrd_pytest import SynrdError, synthesize, verify
from synrd_pytest.analysis import spearman
from synrd_pytest.cli import main
from synrd_pytest.release import releasing, verifying
from tests.answers.towns import recording, residents, study_of
from tests.release.surveys import people, released, survey

pytestmark = pytest.mark.release
REAL, RELEASED = residents(3000).drop(columns="home"), residents(3000, seed=1, effect=0.5)
COLUMNS = ["finding", "statistic", "released", "estimate", "low", "high", "status", "reason"]
STEWARD = """\
from synrd_pytest import Categorical, Continuous, Study
columns = {"sex": Categorical({1: "male", 2: "female"}), "wage": Continuous(0, 400, missing=True)}
study = Study("towns", data="towns.csv", columns=columns)
"""
ANALYST = """\
import pandas as pd
from synrd_pytest import Categorical, Continuous, Kind, Study, finding
columns = {"sex": Categorical(["female", "male"]), "wage": Continuous(0, 400, missing=True)}
study = Study("mine", data="nowhere.csv", columns=columns)
@finding(Kind.DESCRIPTIVE)
def test_women(table, stat):
    stat("=wage", table.wage[table.sex == "female"].mean())
"""
COMMAND = ["verify", "test_towns.py", "--release=public.csv", "--findings=questions.py", "--eps=1"]


@pytest.fixture
def files(pytester):
    REAL.to_csv("towns.csv", index=False)
    RELEASED.replace({"sex": {1: "male", 2: "female"}}).to_csv("public.csv", index=False)
    pytester.makepyfile(test_towns=STEWARD, questions=ANALYST)


def mean_wage():
    return recording(wage=lambda table: table.wage.mean())


def ask(function=None, release=RELEASED, eps=1, **keywords):
    return verify(
        study_of(REAL), release=release, eps=eps, findings=[function or mean_wage()], **keywords
    )


def spends(ledger):
    entries = json.loads(Path(ledger).read_text("utf-8"))["releases"]
    return [(each["synthesizer"], each["epsilon"]) for each in entries]


def test_an_analysts_file_is_answered_in_its_own_labels_and_charged(files, capsys):
    assert main([*COMMAND, "--output=answers.csv", "--ledger=ledger.json"]) == 0
    answers = pd.read_csv("answers.csv")
    assert list(answers) == COLUMNS and answers.statistic[0] == "'=wage"
    assert answers.released[0] == pytest.approx(RELEASED.wage[RELEASED.sex == 2].mean())
    assert answers.estimate[0] == pytest.approx(REAL.wage[REAL.sex == 2].mean(), rel=0.05)
    assert spends("ledger.json") == [("verify", 1)]
    statement = Path("answers.csv.privacy.md").read_text("utf-8")
    assert "ε = 1" in statement and "public.csv" in statement and "3000" not in statement
    printed = capsys.readouterr().out
    assert "1 of 1 statistic answered" in printed and "new, and holds 1 verify run," in printed


@pytest.mark.slow
@pytest.mark.parametrize("indent", ["", "    "], ids=["on import", "in a finding"])
def test_an_analysts_file_cannot_read_the_real_table(files, indent, capsys):
    Path("questions.py").write_text(f"{ANALYST}{indent}pd.read_csv('towns.csv')\n")
    assert main([*COMMAND, "--output=answers.csv"]) == 2
    assert "towns.csv" in capsys.readouterr().err
    assert not [*Path().glob("answers.csv*"), *Path().glob("*ledger.json")]


def test_an_analyst_previews_with_no_real_table_and_nothing_is_written(files, capsys):
    Path("towns.csv").unlink()
    assert main(["verify", "questions.py", "--release=public.csv", "--eps=1", "--preview"]) == 0
    printed = capsys.readouterr().out
    assert "width" in printed and "Nothing was spent" in printed and "Unsupported" not in printed
    assert not list(Path().glob("*ledger.json"))


def test_answers_share_the_budget_of_the_releases(tmp_path):
    ledger = tmp_path / "ledger.json"
    table = released(survey(), ledger=ledger, budget=2)
    answers = verify(survey(), release=table, eps=1, findings=[mean_wage()], ledger=ledger)
    assert "within a budget of ε = 2" in answers.attrs["privacy"]
    assert "the 1 release and 1 verify run in the ledger" in answers.attrs["privacy"]
    with pytest.raises(SynrdError, match="budget"):
        verify(survey(), release=table, eps=0.1, findings=[mean_wage()], ledger=ledger)
    assert spends(ledger) == [("mst", 1), ("verify", 1)]


def test_nothing_is_spent_if_nothing_can_be_asked(tmp_path):
    ranks = recording(rank=lambda table: spearman(table.age, table.wage).r)
    answers = ask(ranks, ledger=tmp_path / "ledger.json")
    assert answers.status.tolist() == ["unsupported"] and not (tmp_path / "ledger.json").exists()
    assert "no budget was spent" in answers.attrs["privacy"]


@pytest.mark.parametrize("rows", [REAL, REAL.sample(500, random_state=0)], ids=["all", "some"])
def test_the_real_rows_are_refused_as_the_release(rows):
    with pytest.raises(SynrdError, match="has the real rows"):
        ask(release=rows)


def test_a_file_that_exists_is_refused_before_the_spend(tmp_path):
    (tmp_path / "answers.csv").write_text("earlier")
    with pytest.raises(SynrdError, match="exists"):
        ask(output=tmp_path / "answers.csv", ledger=tmp_path / "ledger.json")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]


def test_a_failure_to_write_says_that_the_spend_stays(tmp_path, monkeypatch):
    def full(path, answers):
        raise OSError("the disk is full")

    monkeypatch.setattr(verifying, "write_answers", full)
    with pytest.raises(SynrdError, match="No answer was written, and the spend stays"):
        ask(output=tmp_path / "answers.csv", ledger=tmp_path / "ledger.json")
    assert spends(tmp_path / "ledger.json") == [("verify", 1)]
    assert not list(tmp_path.glob("answers.csv*"))


def test_the_noise_is_new_each_time():
    assert ask().estimate[0] != ask().estimate[0]


def test_a_tuned_release_carries_its_answers_from_the_same_budget(tmp_path):
    frame, ledger = people(4000), tmp_path / "ledger.json"
    table = released(survey(frame), "aim-findings", output=tmp_path / "out.csv", ledger=ledger)
    answers = pd.read_csv(tmp_path / "out.csv.answers.csv")
    assert list(answers) == COLUMNS and spends(ledger) == [("aim-findings", 1)]
    assert answers.estimate[0] == pytest.approx(frame.groupby("sex").wage.mean().diff()[2], abs=4)
    assert answers.released[0] == pytest.approx(table.groupby("sex").wage.mean().diff().abs().max())
    assert table.attrs["answers"][0]["high"] == pytest.approx(answers.high[0])
    for words in ("women_earn_twenty_more", "out.csv.answers.csv", "not valid", "synrd verify"):
        assert words in table.attrs["privacy"]


def test_a_release_with_no_findings_has_no_file_of_answers(tmp_path):
    table = synthesize(survey(), eps=1, output=tmp_path / "out.csv")
    assert "answers" not in table.attrs and not (tmp_path / "out.csv.answers.csv").exists()
    assert "synrd verify" in table.attrs["privacy"]


def test_a_failure_to_ask_the_planned_findings_does_not_lose_the_table(
    tmp_path, monkeypatch, caplog
):
    def fail(collected, table):
        raise RecursionError("a private cause")

    monkeypatch.setattr(releasing, "planned_statistics", fail)
    released(survey(people(1000)), "aim-findings", output=tmp_path / "out.csv")
    assert len(pd.read_csv(tmp_path / "out.csv")) > 0 and "a private cause" in caplog.text
    assert pd.read_csv(tmp_path / "out.csv.answers.csv").status.tolist() == ["unsupported"]
    assert not any("a private cause" in each.read_text("utf-8") for each in tmp_path.glob("out*"))
