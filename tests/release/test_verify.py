"""`synrd verify`, and the answers that a release carries: their files, spends and refusals."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from synrd_pytest import SynrdError, synthesize, verify
from synrd_pytest.analysis import spearman
from synrd_pytest.cli import main
from synrd_pytest.methods.moments.budget import gaussian_accountant
from synrd_pytest.parity.observe import observe_all
from synrd_pytest.release import asking, releasing, verifying
from synrd_pytest.release.analysts_data import loading_of
from synrd_pytest.release.answers import Answering, findings_answered
from synrd_pytest.release.released_table import refuse_real_rows
from synrd_pytest.run.collecting import collect, collect_functions
from tests.answers.towns import COLUMNS as DOMAINS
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


def test_a_finding_with_an_unsupported_statistic_is_not_said_to_be_answered_whole():
    statuses = ["answered", "unsupported", "answered", "unsupported"]
    answers = pd.DataFrame({"finding": ["part", "part", "whole", "none"], "status": statuses})
    assert findings_answered(answers) == {"part": (1, 2), "whole": (1, 1)}


def discrete(*names):
    study = study_of(REAL, columns={name: DOMAINS[name] for name in names})
    return study, study.load()


@pytest.mark.parametrize(
    ("names", "part"),
    [
        (["sex", "works"], lambda real: real.iloc[1:]),
        (["sex", "works", "town"], lambda real: real.iloc[::2]),
        (["sex", "age", "works", "town"], lambda real: real.sample(frac=0.5, random_state=0)),
    ],
    ids=["but one", "every second", "a shuffled half"],
)
def test_part_of_a_real_table_of_discrete_columns_is_refused(names, part):
    study, real = discrete(*names)
    with pytest.raises(SynrdError, match="has the real rows"):
        refuse_real_rows(part(real), real, study)


@pytest.mark.parametrize("names", [["sex"], ["sex", "works", "town"], ["sex", "age", "town"]])
@pytest.mark.parametrize("share", [0.02, 0.5, 0.9, 1])
def test_a_release_with_the_real_shares_is_not_refused_even_if_both_are_sorted(names, share):
    study, real = discrete(*names)
    drawn = real.sample(frac=share, replace=True, random_state=0)
    assert refuse_real_rows(drawn, real, study) is None
    assert refuse_real_rows(drawn.sort_values(names), real.sort_values(names), study) is None


HEADER = """\
import pandas as pd
from synrd_pytest import *
"""
OLD = {"is_old": lambda table: table.age >= 60}


def analysts_file(columns, value, more="", data="'public.csv'"):
    Path("asks.py").write_text(
        f"{HEADER}study = Study('mine', data={data}, columns={{{columns}}}, {more})\n"
        f"@finding(Kind.DESCRIPTIVE)\ndef test_it(table, stat):\n    stat('it', {value})\n"
    )
    return collect("asks.py")


def answered(analyst):
    """The steward's answers at a huge budget, worked out in this process."""
    study, rng = study_of(RELEASED, derived=OLD), np.random.default_rng(0)
    table = study.load()[list(study.columns)]
    view = asking.view_of(collect_functions(study, []), table, study.columns)
    accountant = gaussian_accountant(500, 1e-9, rng)
    answering = Answering(
        asking.analysts_statistics(analyst, view), study, table, accountant.budget
    )
    return answering.answers(study_of(REAL).load(), accountant, rng)


def as_published(frame):
    return frame.assign(is_old=frame.age >= 60).replace({"sex": {1: "male", 2: "female"}})


AGE = "'age': Integer(18, 79)"
READINGS = {
    "fewer columns": (
        f"{AGE}, 'town': Categorical(['east', 'north', 'west'], missing=True)",
        "table.dropna().age.mean()",
    ),
    "own formula": (AGE, "table.is_old.mean()", "derived={'is_old': lambda t: t.age >= 30}"),
    "missing code": ("'age': Integer(18, 77, missing=[78, 79])", "table.age.mean()"),
    "missing level": (
        "'town': Categorical(['east', 'west'], missing=['north'])",
        "table.town.isna().mean()",
    ),
    "missing day": (
        "'seen': Date('2020-01-01', '2020-12-31', missing=['2020-01-01'])",
        "table.seen.dt.month.mean()",
    ),
    "numbers as levels": ("'age': Categorical(range(18, 79), missing=[79])", "table.age.mean()"),
    "levels as numbers": ("'works': Integer(0, 1)", "table.works.mean()"),
    "other codes": ("'SEX': Categorical({0: 'female', 1: 'male'})", "table.SEX.mean()"),
    "derived as declared": (
        f"{AGE}, 'is_old': Categorical([False, True])",
        "table.age[table.is_old].mean()",
    ),
}


@pytest.mark.parametrize("name", READINGS)
def test_an_analyst_is_answered_for_the_table_that_their_own_study_reads(pytester, name):
    analyst = analysts_file(*READINGS[name])
    on_release, on_real = (
        observe_all(analyst.findings, analyst.study.table_from(as_published(each)))[0]
        .statistics["it"]
        .value
        for each in (RELEASED, REAL)
    )
    [answer] = answered(analyst).itertuples()
    assert answer.reason == "" and answer.released == pytest.approx(on_release)
    assert answer.estimate == pytest.approx(on_real, abs=(answer.high - answer.low) / 10)


@pytest.mark.parametrize(
    "asks",
    [
        (AGE, "table.age[table.sex == 2].mean()"),
        (AGE, "table.age[table.woman].mean()", "derived={'woman': lambda t: t.sex == 2}"),
        (f"{AGE}, 'sex': Categorical([1, 2])", "table.age[table.sex == 2].mean()"),
    ],
    ids=["in a finding", "in a formula", "declared by its codes"],
)
def test_a_column_that_an_analyst_cannot_read_has_the_stewards_codes(pytester, asks):
    [answer] = answered(analysts_file(*asks)).itertuples()
    assert answer.estimate == pytest.approx(REAL.age[REAL.sex == 2].mean(), abs=0.2)


AMBIGUOUS = {
    "all the table's columns": (AGE, "table.dropna().works.mean()"),
    "the codes or the labels": (AGE, "table.age[table.sex != 'male'].mean()"),
    "does not hold the released values": ("'age': Integer(25, 79)", "table.age.mean()"),
}


@pytest.mark.parametrize("reason", AMBIGUOUS)
def test_what_an_analysts_study_leaves_open_is_not_answered(pytester, reason):
    [answer] = answered(analysts_file(*AMBIGUOUS[reason])).itertuples()
    assert answer.status == "unsupported" and reason in answer.reason


@pytest.mark.parametrize(
    ("data", "is_refused"),
    [
        ("lambda: pd.read_csv('public.csv').query('age > 24')", True),
        ("lambda: pd.read_csv('renamed.csv', nrows=99)", True),
        ("pd.read_csv('public.csv').query('age > 24')", True),
        ("lambda: pd.read_csv('public.csv')", False),
        ("lambda: pd.read_csv('towns.csv').dropna()", False),
        ("lambda: 1 / 0", False),
        ("'towns.csv'", False),
    ],
)
def test_data_that_may_change_the_released_table_is_told_without_loading_it(
    files, data, is_refused
):
    stewards = loading_of(collect("test_towns.py"))
    analyst = analysts_file(AGE, "table.age.mean()", data=data)
    assert bool(asking.refused_for_data(analyst, {"public.csv"}, stewards)) == is_refused


@pytest.mark.slow
def test_the_steward_and_the_preview_both_refuse_data_that_chooses_rows(files):
    data = "lambda: pd.read_csv('public.csv').query('wage > 24')"
    analysts_file("'wage': Continuous(0, 400, missing=True)", "table.wage.mean()", data=data)
    preview = verify("asks.py", release="public.csv", eps=1, preview=True)
    answers = verify("test_towns.py", release="public.csv", findings="asks.py", eps=1)
    assert preview.reason[0] == answers.reason[0] and "may change the table" in answers.reason[0]


def test_the_examples_that_init_writes_can_be_answered(pytester):
    as_published(RELEASED)[["sex", "age", "wage"]].to_csv("public.csv", index=False)
    assert main(["init", "public.csv"]) == 0
    assert answered(collect("test_public.py")).status.tolist() == ["answered"] * 3
