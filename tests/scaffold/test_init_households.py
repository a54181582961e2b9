"""`synrd init` on households: one file, two files, and an IPUMS extract."""

import difflib
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from synrd_pytest import Weight
from synrd_pytest.cli import main
from tests.files.extract import ddi, lines, save_extract
from tests.scaffold.test_init import checked, init


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def tables():
    rng = np.random.default_rng(0)
    homes = pd.DataFrame({"hh_id": range(101, 161), "tenure": rng.choice(["own", "rent"], 60)})
    homes["hh_weight"] = rng.integers(50, 420, 60)
    people = homes[["hh_id"]].loc[homes.index.repeat(rng.integers(1, 5, 60))]
    people = people.reset_index(drop=True)
    people["line"] = people.groupby("hh_id").cumcount() + 1
    people["relation"] = people.line.map({1: "head", 2: "spouse"}).fillna("child")
    return homes, people.assign(age=rng.integers(90, size=len(people)))


def test_members_are_numbered_ordered_and_weighted():
    homes, people = tables()
    study, _ = init(people.merge(homes.assign(ref=[f"x{i}" for i in range(60)])))
    assert (study.unit.number, study.unit.order) == ("line", ("relation", "-age"))
    assert list(study.columns) == ["relation", "age", "tenure", "hh_weight"]
    weight = study.columns["hh_weight"]
    assert isinstance(weight, Weight) and weight.holds_integers
    assert set(study.load().query("line == 1").relation) == {"head"}


def test_a_table_without_numbers_or_relations_gets_a_new_number_and_no_order():
    people = tables()[1].drop(columns=["line", "relation"]).assign(person="x")
    study, _ = init(people.assign(height=people.age + 90, weight=people.age[::-1].to_numpy()))
    assert (study.unit.number, study.unit.order) == ("person_number", ())
    assert not study.columns["weight"].is_weight


@pytest.mark.parametrize("files", [["a.csv", "b.csv"], ["b.csv", "a.csv"]])
def test_two_files_are_linked_in_either_order(files):
    homes, people = tables()
    homes.assign(year=2020).to_csv("a.csv", index=False)
    people.assign(year=2020).rename(columns={"hh_id": "HH ID"}).to_csv("b.csv", index=False)
    assert main(["init", *files]) == 0
    source = Path("test_a.py").read_text("utf-8")
    assert 'data={"households": "a.csv", "persons": "b.csv"}' in source and "fixed=" not in source
    study, _ = checked("test_a.py")
    assert (study.unit.id, study.unit.number) == ("hh_id", "line")
    assert set(study.unit.fixed) == {"tenure", "hh_weight", "year"}
    assert len(study.load()) == len(people)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda homes: homes[1:], "b.csv: row 2 has hh_id 101, which is no household"),
        (lambda homes: homes.iloc[[0, *range(60)]], "a.csv: hh_id 101 is in rows 2 and 3"),
        (lambda homes: homes.rename(columns={"hh_id": "ref"}), "no key joins"),
    ],
)
def test_files_that_do_not_join_are_refused(spoil, cause, capsys):
    homes, people = tables()
    spoil(homes).to_csv("a.csv", index=False)
    people.to_csv("b.csv", index=False)
    assert main(["init", "a.csv", "b.csv"]) == 2
    assert cause in " ".join(capsys.readouterr().err.split())


def test_an_extract_is_split_as_its_codebook_says(capsys):
    # Every member is 40, so the rows would make the age a column of the household.
    save_extract(Path("cps.dat.gz"), [f"{line[:49]}40{line[51:]}" for line in lines()])
    assert main(["init", "cps.dat.gz"]) == 0
    assert "Left open: 'HWT', 'PAY'." in " ".join(capsys.readouterr().out.split())
    study, _ = checked("test_cps.py")
    assert list(study.columns) == ["YEAR", "HWT", "TENURE", "RELATE", "AGE", "PAY"]
    assert study.unit.fixed == ("YEAR", "HWT", "TENURE") and study.columns["HWT"].is_weight
    assert (study.unit.number, study.unit.order) == ("PERNUM", ("RELATE", "-AGE"))
    assert (study.columns["AGE"].low, study.columns["AGE"].high) == (0, 99)
    assert sorted(study.columns["PAY"].missing_codes) == [9999.98, 9999.99]
    assert study.load().PAY.max() <= 900


def test_an_extract_of_two_samples_gets_no_unit_that_would_merge_households(capsys):
    save_extract(Path("cps.dat"), lines() + lines(year=2012), ddi(["2011-03", "2012-03"]))
    assert main(["init", "cps.dat", "--columns=AGE,PAY"]) == 0
    assert "'SERIAL' starts again in each 'YEAR'" in capsys.readouterr().out
    assert checked("test_cps.py")[0].unit is None


@pytest.mark.slow
@pytest.mark.release
@pytest.mark.parametrize("is_real", [False, pytest.param(True, marks=pytest.mark.real_tables)])
def test_an_extract_is_released_as_two_files_after_few_edits(is_real):
    if is_real:
        for suffix in (".dat.gz", ".xml"):
            shutil.copy(Path(os.environ["SYNRD_DATA"], f"cps_00097{suffix}"), f"cps{suffix}")
    else:
        save_extract(Path("cps.dat.gz"), lines(600))
    assert main(["init", "cps.dat.gz", "--codebook=cps.xml"]) == 0
    before = after = Path("test_cps.py").read_text("utf-8")
    for pattern, text in {
        r"max_rows=\.\.\.": "max_rows=6",
        r"    domains_checked=False,\n": "",
        r"Weight\(\d+\)": "Weight(20_000)",
        r'(?<="AHRSWORKT": Integer\()\d+, \d+': "0, 168",
        r'(?<="PAY": Continuous\()[\d.]+, [\d.]+': "0, 9000",
    }.items():
        after = re.sub(pattern, text, after)
    edits = [
        line for line in difflib.ndiff(before.split("\n"), after.split("\n")) if line[0] == "-"
    ]
    assert len(edits) == 2 + before.count("# OPEN") <= 10
    Path("test_cps.py").write_text(after, "utf-8")
    assert main(["release", "test_cps.py", "--eps=1", "--output=out.csv"]) == 0
    households, persons = (pd.read_csv(f"out.{name}.csv") for name in ("households", "persons"))
    assert households.SERIAL.is_unique and set(persons.SERIAL) == set(households.SERIAL)
    assert not persons.duplicated(["SERIAL", "PERNUM"]).any()
    assert "YEAR" in households and "AGE" in persons
    assert not {"CPSID", "CPSIDP"} & {*households, *persons}
