"""`synrd init` on numbers that may mean "no answer", and on a name that two linked files have."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from synrd_pytest.cli import main
from synrd_pytest.parity.observe import observe_all
from tests.scaffold.test_init import checked, init
from tests.scaffold.test_init_households import tables

AGES = [*range(18, 80)]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def statistics(findings, table):
    seen = observe_all(findings, table)
    return [statistic.value for each in seen for statistic in each.statistics.values()]


@pytest.mark.parametrize(
    ("answers", "codes"),
    [
        (AGES, [-1, 9999]),
        ([*range(70)], [-9, -8, 999]),
        ([0, 1, 2, 3, 4], [99]),
        ([*np.arange(20, 200) / 4], [999.99]),
        ([*range(0, 90_000, 500)], [-9]),
    ],
)
def test_a_plain_code_is_missing_and_counts_in_no_statistic(capsys, answers, codes):
    study, findings = init({"x": [*answers, *codes] * 3})
    assert sorted(study.columns["x"].missing_codes) == codes
    assert statistics(findings, study.load()) == pytest.approx([np.mean(answers)])
    told = f"read as missing: {', '.join(map(str, codes))}. If the codebook"
    assert told in capsys.readouterr().out


@pytest.mark.parametrize(
    ("answers", "code"),
    [
        (AGES, 99),
        ([*range(1, 8)], 9),
        ([*range(1, 6)], -1),
        ([*range(0, 99_700, 997)], 99_999),
        ([*range(0, 100, 5)], -5),
    ],
)
def test_a_code_that_may_be_an_answer_stays_and_its_size_counts_in_no_example(
    capsys, answers, code
):
    cells = [*answers, code] * 12
    study, findings = init({"x": cells})
    table = study.load()
    assert table.x.tolist() == cells and code in study.columns["x"].spikes
    assert f"Check {code}, which would count as an answer" in capsys.readouterr().out
    assert statistics(findings, table) == statistics(findings, table.replace(code, np.nan))


@pytest.mark.parametrize(
    "cells",
    [
        [*range(-9, 30)] * 3,
        [*range(-2, 30), -9],
        [-6, *range(-2, 7)] * 10,
        [*range(26)] * 3 + [88],
        [*range(100)] * 12,
        [-8, -7, -6, -5, 0, 1, 2, 3] * 9,
        [-5, -4, *range(15)] * 9,
        [*np.arange(30) + 0.99, 99.99] * 3,
    ],
)
def test_answers_that_are_spelled_as_codes_are_not_lost(cells):
    study, _ = init({"x": cells})
    assert study.load().x.tolist() == pytest.approx(cells)


def test_a_share_is_not_that_of_a_code():
    study, findings = init({"x": [-9, 1, 1, 1] * 9})
    assert statistics(findings, study.load()) == [0.75]


def test_a_label_can_say_that_a_number_is_no_answer():
    labels = {"age": {85: "Refused", 999: "keine Angabe"}}
    frame = pd.DataFrame({"age": [*AGES, 85, 999] * 2})
    frame.to_stata("t.dta", write_index=False, value_labels=labels)
    assert main(["init", "t.dta"]) == 0
    assert repr(checked("test_t.py")[0].columns["age"]) == "Integer(18, 79, missing=[85, 999])"


def test_a_label_of_an_answer_keeps_its_number():
    labels = {"grade": {20: "U"}, "age": {99: "Thirty or over"}}
    frame = pd.DataFrame({"grade": [*range(20), 20] * 3, "age": [*range(20), 99] * 3})
    frame.to_stata("t.dta", write_index=False, value_labels=labels)
    assert main(["init", "t.dta"]) == 0
    assert checked("test_t.py")[0].load().to_numpy().tolist() == frame.to_numpy().tolist()


@pytest.mark.parametrize(
    "said",
    [
        {"constraints": {"required": True}},
        {"constraints": {"maximum": 999}},
        {"missingValues": ["-1"]},
    ],
)
def test_a_codebook_that_describes_the_answers_is_not_overruled(said):
    cells = [*AGES, 999] * 3
    pd.DataFrame({"x": cells}).to_csv("t.csv", index=False)
    Path("book.json").write_text(json.dumps({"fields": [{"name": "x", "type": "integer", **said}]}))
    assert main(["init", "t.csv", "--codebook=book.json"]) == 0
    assert checked("test_t.py")[0].load().x.tolist() == cells


def test_a_code_among_weights_is_missing_and_named(capsys):
    study, _ = init({"age": AGES, "final_weight": [*np.arange(1, 62) / 2, 9999]})
    assert study.columns["final_weight"].is_weight and study.load().final_weight.max() == 30.5
    assert "read as missing: 9999." in capsys.readouterr().out


def test_a_period_that_is_spelled_as_a_code_stays_in_the_unit():
    people = np.repeat(np.arange(50), 4)
    study, _ = init({"person": people, "visit": [1, 2, 3, 99] * 50, "x": np.arange(200) % 7})
    assert study.unit.index == "visit" and set(study.load().visit) == {1, 2, 3, 99}


@pytest.mark.parametrize("theirs", [[60, 70, 80], [6000, 7000], ["light", "heavy"]])
def test_two_things_of_one_name_get_advice_that_works(capsys, theirs):
    homes, people = tables()
    homes.rename(columns={"hh_weight": "weight"}).to_csv("a.csv", index=False)
    people.assign(weight=np.resize(theirs, len(people))).to_csv("b.csv", index=False)
    assert main(["init", "a.csv", "b.csv"]) == 2
    assert "rename the column to 'household_weight' in a.csv" in capsys.readouterr().err
    Path("a.csv").write_text(Path("a.csv").read_text().replace("weight", "household_weight"))
    assert main(["init", "a.csv", "b.csv"]) == 0
    study, _ = checked("test_a.py")
    assert study.columns["household_weight"].is_weight
    assert set(study.load().weight) == set(theirs)


def test_a_column_is_not_lost_in_silence_with_its_namesake(capsys):
    homes, people = tables()
    homes.assign(age="").to_csv("a.csv", index=False)
    people.to_csv("b.csv", index=False)
    assert main(["init", "a.csv", "b.csv"]) == 0
    assert "Left out 'age': it has no values. Both tables have 'age'" in capsys.readouterr().out
