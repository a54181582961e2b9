"""A release of linked tables: its two files, its guards, and what reads the pair back."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from synrd_pytest import (
    Categorical,
    Integer,
    Kind,
    Study,
    SynrdError,
    Unit,
    Weight,
    finding,
    synthesize,
    verify,
)
from synrd_pytest.cli import main
from synrd_pytest.release import output_tables
from synrd_pytest.release.output_tables import OutputTables, household_names
from synrd_pytest.release.public_study import obstacle_to_release
from synrd_pytest.release.reads import Watch
from synrd_pytest.release.secure_method import SecureMethod
from synrd_pytest.run.collecting import collect
from synrd_pytest.synthesizers.adapters import rows
from synrd_pytest.synthesizers.protocol import Job
from tests.release.test_findings_files import skip_without_landlock

COLUMNS = {
    "tenure": Categorical({1: "owns", 2: "rents", 9: "refused"}),
    "rent": Integer(0, 5000, bins=4),
    "age": Integer(0, 99, bins=4),
    "sex": Categorical({1: "male", 2: "female"}),
}
UNIT = Unit("serial", max_rows=2, number="pernum", order=["-age"])
DERIVED = {
    "is_owned": lambda t: t.tenure == 1,
    "size": lambda t: t.groupby("serial").age.transform("count"),
    "is_adult": lambda t: t.age >= 18,
}
PATHS = "{'households': 'homes.csv', 'persons': 'people.csv'}"
FILE = """\
import os, pandas as pd
from synrd_pytest import Categorical, Integer, Kind, Study, Unit, finding
RULES = {{}}
{code}
columns = dict(tenure=Categorical({{1: "owns", 2: "rents", 9: "refused"}}), sex=Categorical([1, 2]))
columns |= dict(rent=Integer(0, 5000, bins=4), age=Integer(0, 99, bins=4))
unit = Unit("serial", max_rows=2, number="pernum")
study = Study("homes", data={data}, columns=columns, unit=unit, rules=RULES)
@finding(Kind.DESCRIPTIVE)
def test_heads(table, stat):
    '''Most first members are women.'''
    assert stat("share", (table[table.pernum == 1].sex == 2).mean(), alpha=0.1) > 0.5
"""


@pytest.fixture(autouse=True)
def tables(pytester):
    rng, count = np.random.default_rng(0), 600
    homes = pd.DataFrame(
        {"serial": 5000 + np.arange(count), "tenure": rng.choice([1, 2, 9], count)}
    )
    homes["rent"] = rng.integers(5001, size=count)
    people = pd.DataFrame({"serial": homes.serial.repeat(rng.integers(1, 3, count)).to_numpy()})
    people["pernum"] = people.groupby("serial").cumcount() + 1
    people["age"] = rng.integers(100, size=len(people))
    people["sex"] = 1 + (rng.random(len(people)) < np.where(people.pernum == 1, 0.8, 0.2))
    homes.to_csv("homes.csv", index=False)
    people.to_csv("people.csv", index=False)
    return homes, people


def study_of(households="homes.csv", persons="people.csv", **keywords):
    given = {"households": households, "persons": persons}
    data = {name: Path(e).resolve() if isinstance(e, str) else e for name, e in given.items()}
    return Study("homes", **{"data": data, "columns": COLUMNS, "unit": UNIT} | keywords)


def release(study, output="out.csv", **keywords):
    return synthesize(
        study, synth="mst", eps=5, options={"mst.steps": 20}, output=output, **keywords
    )


def write(code="", data=PATHS, name="test_homes.py"):
    Path(name).write_text(FILE.format(code=code, data=data))


def written():
    return sorted(path.name for path in Path().glob("out.*"))


@pytest.mark.release
@pytest.mark.parametrize("suffix", ["csv", "parquet", "dta", "sav"])
def test_the_two_files_load_as_the_table_that_was_returned(suffix):
    table = release(study_of(derived=DERIVED), f"out.{suffix}", rows=150)
    pair = [f"out.households.{suffix}", f"out.persons.{suffix}"]
    assert set(written()) == {*pair, f"out.{suffix}.privacy.md"}
    assert all(f"`{name}`" in table.attrs["privacy"] for name in pair)
    flag = Categorical([False, True])
    analyst = study_of(
        *pair, columns=COLUMNS | {"is_owned": flag, "size": Integer(1, 2), "is_adult": flag}
    )
    loaded = analyst.load()
    assert analyst.unit.fixed == ("tenure", "rent", "is_owned", "size")
    assert loaded.serial.unique().tolist() == list(range(1, 151))
    for name in ("serial", "pernum", "rent", "age", *DERIVED):
        assert loaded[name].tolist() == table[name].tolist()
    assert loaded.tenure.map(COLUMNS["tenure"].labels).tolist() == table.tenure.tolist()


@pytest.mark.release
def test_each_file_keeps_the_labels_and_missing_codes_of_its_source(tables):
    homes, people = tables
    pyreadstat.write_sav(
        homes, "homes.sav", column_labels={"tenure": "Owned?"}, missing_ranges={"tenure": [9]}
    )
    pyreadstat.write_dta(people, "people.dta", column_labels={"age": "Age in years"})
    release(study_of("homes.sav", "people.dta"), "out.sav")
    _, upper = pyreadstat.read_sav("out.households.sav", user_missing=True)
    _, lower = pyreadstat.read_sav("out.persons.sav", user_missing=True)
    assert upper.column_names == ["serial", "tenure", "rent"]
    assert lower.column_names == ["serial", "pernum", "age", "sex"]
    assert upper.column_names_to_labels["tenure"] == "Owned?"
    assert upper.missing_ranges == {"tenure": [{"lo": 9, "hi": 9}]}
    assert lower.column_names_to_labels["age"] == "Age in years"


@pytest.mark.release
def test_one_rectangular_file_is_released_as_two(tables):
    tables[1].merge(tables[0]).to_csv("whole.csv", index=False)
    release(study_of("whole.csv", "whole.csv", unit=Unit("serial", max_rows=2, fixed=["rent"])))
    assert list(pd.read_csv("out.households.csv")) == ["serial", "rent"]
    assert list(pd.read_csv("out.persons.csv")) == ["serial", "tenure", "age", "sex"]


def test_a_derived_column_that_tells_members_apart_is_never_cut_to_one_value():
    rare = {
        "is_rare": lambda t: (t.age == 99) & (t.rent == 4999),
        "odd": lambda t: t.tenure + t.age // 99 * (t.rent == 4999),
    }
    study = study_of(derived=rare)
    table = (
        study.load()[:0].reindex(range(2)).assign(serial=1, tenure=1, rent=4999, age=[99, 5], sex=1)
    )
    names = household_names(study)
    assert names == ["tenure", "rent", "odd"]
    tables = OutputTables(Path("out.csv"), study, names, {})
    tables.write(tables.paths, study.with_derived(table))
    assert pd.read_csv("out.persons.csv").odd.tolist() == [2, 1]


@pytest.mark.release
@pytest.mark.parametrize("taken", ["out.households.csv", "out.persons.csv", "out.csv"])
def test_a_file_that_exists_is_refused_before_the_spend(taken, monkeypatch, user_data):
    Path(taken).write_text("mine")
    monkeypatch.delattr(SecureMethod, "fit")
    with pytest.raises(SynrdError, match=f"{taken} exists"):
        release(study_of())
    assert written() == [taken] and not list(user_data.rglob("*.json"))


@pytest.mark.release
def test_no_file_is_left_if_the_second_cannot_be_written(monkeypatch):
    write_table = output_tables.write_table

    def failing(draft, table, domains, *, name, dictionary):
        if "persons" in name.name and draft.suffix == ".partial":
            raise OSError("the disk is full")
        write_table(draft, table, domains, name=name, dictionary=dictionary)

    monkeypatch.setattr(output_tables, "write_table", failing)
    with pytest.raises(SynrdError, match="the disk is full"):
        release(study_of())
    assert not written() and not list(Path().glob(".*.partial"))


def obstacle():
    watch = Watch()
    with watch.watching():
        collected = collect("test_homes.py")
        eval("study.load()", {"__name__": "synrd_pytest.plugin", "study": collected.study})
    return obstacle_to_release(collected, watch)


READERS = "{'households': lambda: pd.read_csv('homes.csv'), 'persons': 'people.csv'}"


@pytest.mark.parametrize("data", [PATHS, READERS])
def test_a_plain_study_has_no_obstacle(data):
    write(data=data)
    assert obstacle() is None


@pytest.mark.parametrize("data", [PATHS, READERS])
@pytest.mark.parametrize("name", ["homes.csv", "people.csv"])
def test_neither_table_nor_a_copy_of_one_may_be_read(name, data):
    write(f"SEEN = pd.read_csv('{name}')", data)
    assert f"test_homes.py:4 reads {name}, which data= reads for" in obstacle()
    shutil.copy(name, "raw.csv")
    write("SEEN = pd.read_csv('raw.csv')", data)
    assert "reads raw.csv, which has the rows or the columns" in obstacle()


def test_a_table_that_was_read_on_import_is_refused_beside_a_path():
    write("HOMES = pd.read_csv('homes.csv')", PATHS.replace("'homes.csv'", "HOMES"))
    assert "reads homes.csv" in obstacle()


@pytest.mark.release
def test_a_statistic_of_the_households_is_refused_in_a_study_in_memory(tables):
    mean = float(tables[0].rent.mean())
    study = study_of(tables[0], rules={"has a rent": lambda t: t.rent > -mean})
    with pytest.raises(SynrdError, match="holds mean, a number that may have been computed"):
        release(study)


@pytest.mark.release
@pytest.mark.slow
@pytest.mark.parametrize("name", ["homes", "people"])
def test_the_kernel_keeps_both_tables_from_the_studys_code(name):
    Path("places.csv").touch()
    skip_without_landlock()
    # The C library opens the file where no watch sees it.
    write(f"import ctypes\nif ctypes.CDLL(None).open(b'{name}' + b'.csv', 0) < 0: raise OSError")
    with pytest.raises(SynrdError, match="fails where the study's table cannot be read"):
        release("test_homes.py")


@pytest.mark.release
@pytest.mark.slow
def test_a_findings_file_is_released_and_an_analysts_file_on_the_pair_is_answered(tables, capsys):
    write()
    assert (
        main(["release", "test_homes.py", "--synth=aim-findings", "--eps=5", "--output=out.csv"])
        == 0
    )
    homes = pd.read_csv("out.households.csv")
    assert f"Wrote out.households.csv: {len(homes)} rows." in capsys.readouterr().out
    assert list(homes) == ["serial", "tenure", "rent"]
    assert pd.read_csv("out.csv.answers.csv").status.tolist() == ["answered"]
    pair = "{'households': 'out.households.csv', 'persons': 'out.persons.csv'}"
    write(data=pair, name="test_analyst.py")
    answers = verify("test_homes.py", release="out.csv", eps=50, findings="test_analyst.py")
    real = (tables[1].query("pernum == 1").sex == 2).mean()
    assert answers.estimate[0] == pytest.approx(real, abs=0.02)


@pytest.mark.release
@pytest.mark.slow
def test_one_function_may_give_both_tables_and_missed_totals_are_printed(capsys):
    both = "lambda: dict(households=pd.read_csv('homes.csv'), persons=pd.read_csv('people.csv'))"
    write("from synrd_pytest import Weight", both)
    file, weight = Path("test_homes.py"), "Weight(5000, {'tenure': {'owns': 1e6}})"
    file.write_text(file.read_text().replace("Integer(0, 5000, bins=4)", weight))
    words = ["--synth=mst", "--option=mst.steps=20", "--eps=5", "--rows=20", "--output=out.csv"]
    assert main(["release", "test_homes.py", *words]) == 0
    assert list(pd.read_csv("out.households.csv")) == ["serial", "tenure", "rent"]
    assert " for 1,000,000\n" in capsys.readouterr().out


@pytest.mark.release
def test_the_pair_is_read_back_under_any_of_its_names(tables):
    @finding(Kind.DESCRIPTIVE)
    def heads_who_own(table, stat):
        stat("age", table[(table.pernum == 1) & (table.tenure == 1)].age.mean())

    study = study_of()
    table = release(study)
    shown = table[(table.pernum == 1) & (table.tenure == "owns")].age.mean()
    # The numbers, and not the order in which an analyst saved the rows, say who is first.
    pd.read_csv("out.persons.csv")[::-1].to_csv("out.persons.csv", index=False)
    for name in ("out.csv", "out.households.csv", "out.persons.csv"):
        widths = verify(study, release=name, eps=50, findings=[heads_who_own], preview=True)
        assert widths.released[0] == pytest.approx(shown)
    real = study.load().query("pernum == 1 and tenure == 1").age.mean()
    answers = verify(study, release="out.csv", eps=200, findings=[heads_who_own])
    assert answers.estimate[0] == pytest.approx(real, abs=1)
    for name, each in zip(("households", "persons"), tables, strict=True):
        each.to_csv(f"real.{name}.csv", index=False)
    with pytest.raises(SynrdError, match="has the real rows"):
        verify(study, release="real.csv", eps=1, findings=[heads_who_own])


def test_a_pair_of_files_is_scored_as_one_table(tables):
    paths = [Path(f"fit.{name}.csv") for name in ("households", "persons")]
    tables[0].to_csv(paths[0], index=False)
    tables[1].to_csv(paths[1], index=False)
    study = study_of()
    units = study.to_units(study.load())
    settings = {
        "epsilon": 1,
        "delta": 1e-9,
        "fit": 0,
        "seed": 0,
        "bootstraps": 1,
        "table_rows": len(units),
    }
    job = Job(
        study=study.id, table=units, schema=study.unit_columns, layout=study.layout, **settings
    )
    assert rows.one_for_each_table([*paths, Path("other.csv")]) == [paths[1], Path("other.csv")]
    read = rows.read_long_or_wide(paths[1], job)
    pd.testing.assert_frame_equal(job.schema.unpack(read.arrays), units)


@pytest.mark.release
def test_the_statement_says_which_members_are_used():
    sorted_text = release(study_of(), None).attrs["privacy"]
    assert "at most the first 2 are used, sorted by `age`" in sorted_text
    assert "at random" not in sorted_text and "with no persons" in sorted_text
    study = study_of(columns={"sex": COLUMNS["sex"]}, unit=Unit("serial", max_rows=2))
    assert "at most 2, chosen at random, are used" in release(study, None).attrs["privacy"]


@pytest.mark.release
def test_the_statement_lists_weights_and_the_totals_that_they_miss(tables):
    # No weights below 5,000 in 20 households can add up to a million.
    columns = {"tenure": COLUMNS["tenure"], "age": Weight(99)}
    columns["rent"] = Weight(5000, {"tenure": {"owns": 1_000_000}})
    text = release(study_of(columns=columns, unit=Unit("serial", max_rows=2)), None, rows=20).attrs[
        "privacy"
    ]
    lines = {line.split("`")[1]: line for line in text.splitlines() if line.startswith("| `")}
    assert "a survey weight" in lines["age"] and "total was measured within ε" in lines["age"]
    assert "totals by `tenure` are taken as public" in lines["rent"]
    assert "miss these totals" in text and " for 1,000,000`" in text
