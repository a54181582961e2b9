"""`synrd init` writes a findings file that runs as it stands."""

import errno
import os
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from synrd_pytest.cli import main
from synrd_pytest.parity.observe import observe_all
from synrd_pytest.scaffold.code import comment, docstring, literal
from synrd_pytest.study.findings import findings_of
from tests.domains.strategies import plain, tables
from tests.files.survey import save, survey


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def checked(path):
    """A findings file's study and findings, once these are seen to hold on the real table."""
    module = SimpleNamespace(**runpy.run_path(str(path)))
    findings = findings_of(module)
    seen = observe_all(findings, module.study.load())
    assert seen
    assert [(each.holds, each.undefined) for each in seen] == [(True, None)] * len(seen)
    return module.study, findings


def init(frame):
    pd.DataFrame(frame).to_csv("t.csv", index=False)
    assert main(["init", "t.csv"]) == 0
    return checked("test_t.py")


@pytest.mark.parametrize(
    "suffix",
    [".csv", *(pytest.param(each, marks=pytest.mark.slow) for each in (".dta", ".sav", ".xlsx"))],
)
def test_from_an_export_to_a_run(pytester, suffix):
    data = save(survey(), pytester.path / f"survey{suffix}")
    assert main(["init", str(data), f"--output={pytester.path / 'test_survey.py'}"]) == 0
    result = pytester.runpytest("--synth=mst", "--eps=1")
    outcomes = result.parseoutcomes()
    assert result.ret == 0
    assert outcomes.get("passed", 0) + outcomes.get("xfailed", 0) == 3
    assert "guessed from the rows" in " ".join(result.stdout.str().split())


def test_the_examples_and_their_alphas_outlast_resampling():
    study, findings = init(survey())
    table = study.load()
    real = observe_all(findings, table)
    kept = []
    for seed in range(30):
        again = table.sample(frac=1, replace=True, random_state=seed).reset_index(drop=True)
        for before, after in zip(real, observe_all(findings, again), strict=True):
            ((name, statistic),) = before.statistics.items()
            moved = abs(after.statistics[name].value - statistic.value)
            kept.append(after.holds and moved <= statistic.alpha < abs(statistic.value))
    assert len(findings) == 3
    assert np.mean(kept) > 0.95


def test_it_says_what_it_guessed_and_left_out(capsys):
    study, _ = init(survey())
    assert not study.domains_checked
    assert list(study.columns) == ["sex", "region", "school", "wage", "savings"]
    assert study.columns["savings"].spikes == (0,)
    for text in (capsys.readouterr().out, Path("test_t.py").read_text(encoding="utf-8")):
        assert "NOT PUBLIC" in text and "an identifier" in text and "free text" in text
        words = " ".join(text.replace("#", "").split())
        assert "so were their spikes and steps, and any" in words
        assert "replace or remove" in words


@pytest.mark.parametrize(
    ("cells", "domain"),
    [
        (["007", "012"], "Categorical(['007', '012'])"),
        (["NA", "EU"], "Categorical(['EU', 'NA'])"),
        (["NA", "north"], "Categorical(['north'], missing=True)"),
        (["None", "Some", ""], "Categorical(['None', 'Some'], missing=True)"),
        (["Male", "male ", "Male", "Female"], "Categorical(['Female', 'Male'])"),
        (["Su\u0308d", "Nord"], "Categorical(['Nord', 'Süd'])"),
        (["Nord", "Île"], "Categorical(['Île', 'Nord'])"),
        (["10-14", "5-9"], "Categorical(['5-9', '10-14'])"),
        (["1", "2", "3+"], "Categorical(['1', '2', '3+'])"),
        (["TRUE", "false"], "Categorical([False, True])"),
        ([10, 20, 99], "Categorical([10, 20, 99])"),
        ([1, 2, 3, "-"], "Integer(1, 3, missing=['-'])"),
        (["1.0", "2", "3", "."], "Integer(1, 3, missing=True)"),
        (np.arange(30) / 7 + 0.3, "Continuous(0, 5)"),
        (["Often", "Never", "Rarely"], "Categorical(['Never', 'Rarely', 'Often'], ordered=True)"),
        ([20190131, 20191226], "Date('2019-01-31', '2019-12-26')"),
        (["01feb2019", "27jan2019", ""], "Date('2019-01-27', '2019-02-01', missing=True)"),
        (["13/01/2020", "01/02/2020"], "Date('2020-01-13', '2020-02-01')"),
        (["03/01/2020", "01/02/2020"], "Categorical(['01/02/2020', '03/01/2020'])"),
        (pd.date_range("2020-01-05", periods=40, freq="9D"), "Date('2020-01-01', '2020-12-31')"),
    ],
)
def test_guessed_domains(cells, domain):
    study, _ = init({"x": list(cells) * 5, "y": 1})
    assert repr(study.columns["x"]) == domain


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("x", range(1, 41), "it numbers the rows"),
        ("caseID", [n**2 for n in range(40)], "an identifier, by its name"),
        ("x", [f"P{n}" for n in range(40)], "an identifier"),
        ("x", ["", "no", *(f"it took {n} days too long" for n in range(38))], "free text"),
        ("x", pd.date_range("2020", periods=40, freq="min").strftime("%H:%M"), "times"),
        ("x", pd.date_range("2020", periods=40).strftime("%d.%m.%y"), "1920-01-01 or 2020-01-01"),
        ("x", [*pd.date_range("2020", periods=39).date, "soon"], "row 41, 'soon' is not a date"),
        ("x", range(412_345_678, 999_999_999, 14_700_001), "its own long number"),
        ("x", [f"10.0.{n}.1" for n in range(40)], "an identifier"),
        ("x", [*range(39), "many"], "in row 41, 'many' stands among numbers"),
        ("x", [f"${n}.50" for n in range(40)], "in row 2, '$0.50' is not a plain number"),
        ("x", [""] * 40, "it has no values"),
        ("", range(40), "it has no name"),
    ],
)
def test_columns_that_are_left_out(capsys, name, cells, reason):
    study, _ = init({name: cells, "kept": 1})
    assert list(study.columns) == ["kept"]
    assert reason in capsys.readouterr().out


@pytest.mark.parametrize(
    ("cells", "note"),
    [
        ([*range(20, 60), 999, -9], "read as missing: -9, 999."),
        ([1, 2, 3, 4, 5, 9], "Check 9,"),
        ([*range(100, 300, 3), 7777, 9999], "read as missing: 7777, 9999."),
        ([*range(-4000, 50_000, 900), -99999], "read as missing: -99999."),
        ([*range(60), 77, 88, 99], "Check 77, 88, 99,"),
        ([1, 2, ".a", ".b"], "'.a', '.b', merged into one missing value"),
        ([*pd.date_range("2020", periods=40).date, "9999-12-31"], "Check '9999-12-31'"),
        (["None", "Some"], "Read as an answer: 'None'"),
        ([1, 2, 3, "-"], "Read as missing: '-'"),
        ([1, 2, 3, "K"], "read as text, because of 'K'"),
        (["Male", "Female", "Female."], "may be one value: 'Female', 'Female.'"),
    ],
)
def test_a_doubtful_value_is_pointed_out(capsys, cells, note):
    init({"x": cells * 3})
    assert note in capsys.readouterr().out


@pytest.mark.parametrize("repeats", [1, 5])
@pytest.mark.parametrize("answers", [range(20, 61), np.arange(41) / 80, np.arange(41) ** 2 / 4])
def test_a_code_for_no_answer_is_not_smeared_over_a_bin(answers, repeats):
    study, _ = init({"x": [*answers, 999, -9] * repeats, "y": 1})
    schema, table = study.columns, study.load()
    drawn = schema.decode(schema.encode(table).T, np.random.default_rng(0))["x"]
    is_code = pd.read_csv("t.csv")["x"].isin([999, -9])
    assert drawn[is_code].equals(table["x"][is_code])
    assert drawn[~is_code].between(min(answers), max(answers) + 1).all()


def test_labels_and_missing_codes_come_from_the_file():
    pyreadstat.write_sav(
        pd.DataFrame({"vote": [1, 2, 9] * 9, "age": [20, 20, *range(22, 46), 999]}),
        "t.sav",
        variable_value_labels={"vote": {1: "Yes", 2: "No", 3: "Void", 9: "?"}, "age": {999: "?"}},
        missing_ranges={"vote": [9], "age": [999]},
    )
    assert main(["init", "t.sav"]) == 0
    columns = checked("test_t.py")[0].columns
    assert columns["vote"].labels == {1: "Yes", 2: "No", 3: "Void"}
    assert columns["vote"].missing_codes == (9,)
    assert repr(columns["age"]) == "Integer(20, 45, missing=[999])"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Survey\nExported;today\n\n;a;b\n0;1,5;u\n1;2,5;v\n;;\n",
            {"a": [1.5, 2.5], "b": ["u", "v"]},
        ),
        ("Survey,\na,b\nu,v\nw,v\n", {"a": ["u", "w"], "b": ["v", "v"]}),
        ("land,2019,2020\nu,1,2\nv,3,4", {"land": ["u", "v"], "2019": [1, 3], "2020": [2, 4]}),
        ("a,b,\n1,2,\n3,4,check this\n", {"a": [1, 3], "b": [2, 4]}),
        ("a,b\n1,u\n2,v\n" * 2, {"a": [1, 2, 1, 2], "b": ["u", "v", "u", "v"]}),
        ("a\n1,5\n\n2,5\n", {"a": [1.5, None, 2.5]}),
        ("a,b,\nu,x,\nv,y,call back\nu,y,\nv,x,\n", {"a": list("uvuv"), "b": list("xyyx")}),
        ("a,b,\nu,x,call back\nv,y,\nu,y,\nv,x,\n", {"a": list("uvuv"), "b": list("xyyx")}),
        (
            "land,1,2,3\nu,1,2,3\nv,3,1,1",
            {"land": ["u", "v"], "1": [1, 3], "2": [2, 1], "3": [3, 1]},
        ),
        (
            "Mail,Phone\nMail,\n,Phone\nMail,\n",
            {"Mail": ["Mail", None, "Mail"], "Phone": [None, "Phone", None]},
        ),
        ("home town\nNew York\nSan Jose\n", {"home town": ["New York", "San Jose"]}),
    ],
)
def test_the_header_is_found_without_a_declaration(text, expected):
    Path("t.csv").write_text(text)
    assert main(["init", "t.csv"]) == 0
    assert plain(checked("test_t.py")[0].load()) == expected


@pytest.mark.parametrize(
    "text",
    [
        "name,job,kids\nAnn,pilot,3+\n" + "".join(f"P{n},job {n},{n % 3}\n" for n in range(20)),
        "a,b\nother,no\n" + "u,yes\nv,no\n" * 10,
        "a,b\n" + "0,0\n" * 19 + "1,0\n1,0\n",
    ],
    ids=["a first row of words", "a rare first answer", "a last row that equals the sums"],
)
def test_an_unusual_record_is_still_a_record(text):
    Path("t.csv").write_text(text)
    assert main(["init", "t.csv"]) == 0
    assert len(checked("test_t.py")[0].load()) == 21


def test_odd_names_and_labels_reach_the_examples():
    frame = survey().drop(columns="remark")
    frame["sex"] = frame["sex"].map({"male": 'a """b\\', "female": "it's\n女"})
    frame["rich"] = (frame["wage"] > 18).astype("boolean").mask(frame["wage"].isna())
    frame = frame.rename(columns={"sex": 'the "sex"\n{x}', "wage": "löhn\\", "school": "class"})
    study, findings = init(frame)
    assert len(findings) == 3
    assert study.columns['the "sex"\n{x}'].values == ('a """b\\', "it's\n女")


@settings(max_examples=30)
@given(st.text())
def test_any_text_gives_valid_source(text):
    source = [*comment(text), "def f():", *docstring(f"A {text}."), f"    return {literal(text)}"]
    names = {}
    exec("\n".join(source), names)
    assert names["f"]() == text


@pytest.mark.slow
@settings(max_examples=30)
@given(tables())
def test_any_table_gives_findings_that_hold(tmp_path_factory, case):
    folder = tmp_path_factory.mktemp("any")
    case[1].assign(wave=1).to_csv(folder / "t.csv", index=False)
    assert main(["init", str(folder / "t.csv"), f"--output={folder / 'test_t.py'}"]) == 0
    assert len(checked(folder / "test_t.py")[0].load()) == len(case[1])


def test_the_output_may_be_elsewhere_and_hold_chosen_columns(capsys):
    save(survey(50), Path("My Survey (2).csv"))
    assert main(["init", "My Survey (2).csv", "--output=a/mine.py", "--columns=Wage, sex"]) == 0
    study, _ = checked("a/mine.py")
    assert (study.id, list(study.columns)) == ("my_survey_2", ["wage", "sex"])
    assert "pytest a/mine.py --synth" in capsys.readouterr().out


def test_a_full_disk_is_reported_and_leaves_no_file(capsys, monkeypatch):
    def write_half(path, text, encoding):
        path.write_bytes(text[:100].encode(encoding))
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    save(survey(50), Path("t.csv"))
    monkeypatch.setattr(Path, "write_text", write_half)
    assert main(["init", "t.csv"]) == 2
    assert f"test_t.py was not written ({os.strerror(errno.ENOSPC)})" in capsys.readouterr().err
    assert list(Path().iterdir()) == [Path("t.csv")]


def test_it_never_overwrites(capsys):
    save(survey(50), Path("t.csv"))
    Path("test_t.py").write_text("mine")
    assert main(["init", "t.csv"]) == 2
    assert Path("test_t.py").read_text() == "mine"
    assert "test_t.py exists" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\n", "no rows"),
        ("1,u\n2,u\n3,v\n", "there is no header"),
        ("p0,f,30\np1,m,33\np2,f,36\n", "there is no header"),
        ("Ann,31,170\nBo,45,182\nCy,28,165\n", "there is no header"),
        ("age sex\n30 f\n41 m\n", "separated by spaces"),
        ("id\n1\n2\n3\n", "no column can be analysed"),
        ("a,b\nu,1\nv,2\nTotal,3\n", "is a total"),
        ("a,b\nHow many?,Which?\n" + "1,u\n2,v\n" * 8, "row 2 ('How many?', 'Which?') holds"),
        ("a,b,c\nyears,,kg\n" + "1,u,5\n2,v,6\n" * 8, "questions or units"),
        ("a,b\n" + "u,1\nv,2\n" * 8 + ",24\n", "row 18 holds the sums"),
        ("a,b\n" + "u,1\nv,2\n" * 8 + "Source: GSS,\n", "is a note"),
        (",".join(f"c{n}" for n in range(1001)) + "\n" + "1," * 1000 + "1", "--columns"),
    ],
    ids=lambda text: text[:20],
)
def test_a_file_without_a_study_in_it_writes_nothing(capsys, text, cause):
    Path("t.csv").write_text(text)
    assert main(["init", "t.csv"]) == 2
    assert cause in capsys.readouterr().err
    assert not Path("test_t.py").exists()
