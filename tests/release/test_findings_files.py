"""In a release, a findings file's domains, rules and findings cannot have the real rows."""

import json
import shutil
import sqlite3
import subprocess
import sys
import textwrap
from contextlib import closing

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from synrd_pytest import SynrdError, synthesize
from synrd_pytest.cli import main
from synrd_pytest.release.public_study import obstacle_to_release
from synrd_pytest.release.reads import Watch
from synrd_pytest.release.screening import Screen
from synrd_pytest.release.secure_method import SecureMethod
from synrd_pytest.run.collecting import collect

HEAD = """\
import csv, functools, json, pathlib, pickle, sqlite3, subprocess
import numpy as np, pandas as pd, pyarrow as pa, pyarrow.csv, pyarrow.parquet as pq, pyreadstat
from synrd_pytest import Categorical, Integer, Kind, Study, finding
AREAS, CUT, RULES, DERIVED = range(50), 50, {}, {}
"""
TAIL = """
columns = {"area": Categorical(AREAS), "age": Integer(18, 79), "sex": Categorical([0, 1])}
study = Study("places", data=DATA, columns=columns, rules=RULES, derived=DERIVED)
@finding(Kind.DESCRIPTIVE)
def test_older(table, stat):
    '''Both sexes are among the older people.'''
    cut = CUT() if callable(CUT) else CUT
    assert stat("share", table.sex[table.age > cut].mean(), alpha=0.1) > 0.1
"""
HAS_LANDLOCK = (
    "from pathlib import Path; from synrd_pytest.release.landlock import deny_reading;"
    "raise SystemExit(not deny_reading([Path('places.csv').resolve()]))"
)


@pytest.fixture
def write(pytester):
    """Write the table in several formats, and give a function that writes its findings file."""
    rng = np.random.default_rng(0)
    sizes = {"area": (0, 50), "age": (18, 80), "sex": (0, 2)}
    table = pd.DataFrame({name: rng.integers(*ends, size=300) for name, ends in sizes.items()})
    table.to_csv("places.csv", index=False)
    table.to_parquet("places.parquet")
    table.to_pickle("places.pkl")
    pyreadstat.write_sav(table, "places.sav")
    with closing(sqlite3.connect("places.db")) as database:
        table.to_sql("places", database)

    def write(code="", data="'places.csv'"):
        text = HEAD + textwrap.dedent(code).lstrip("\n") + TAIL.replace("DATA", data)
        (pytester.path / "test_places.py").write_text(text)

    return write


def release(synth="mst"):
    options = {"mst.steps": 20} if synth == "mst" else {}
    return synthesize("test_places.py", synth=synth, eps=1, options=options, output="out.csv")


def watched():
    watch = Watch()
    with watch.watching():
        collected = collect("test_places.py")
        # Like the plugin, this must not count as the user's own code.
        eval("study.load()", {"__name__": "synrd_pytest.plugin", "study": collected.study})
    return collected, watch


def obstacle():
    """What `pytest` and `synrd plan` would warn of. It needs no second process, so it is quick."""
    return obstacle_to_release(*watched())


def skip_without_landlock():
    if subprocess.run([sys.executable, "-c", HAS_LANDLOCK], check=False).returncode:
        pytest.skip("this system has no Landlock")


@pytest.fixture
def refusal(pytester, monkeypatch):
    def refused(synth="mst"):
        monkeypatch.delattr(SecureMethod, "fit", raising=False)
        with pytest.raises(SynrdError, match="the study cannot be released") as caught:
            release(synth)
        assert not list(pytester.path.glob("out.csv*")) + list(pytester.path.glob("*ledger.json"))
        return str(caught.value)

    return refused


@pytest.mark.release
@pytest.mark.parametrize(
    ("data", "read"),
    [
        ("'places.csv'", "pd.read_csv('places.csv')"),
        ("'places.csv'", "list(csv.reader(pathlib.Path('places.csv').read_text().split()))"),
        ("'places.csv'", "np.loadtxt('places.csv', delimiter=',', skiprows=1)"),
        ("'places.csv'", "pa.csv.read_csv('places.csv')"),
        ("'places.csv'", "subprocess.run(['cat', 'places.csv'], capture_output=True)"),
        ("'places.parquet'", "pq.read_table('places.parquet')"),
        ("'places.parquet'", "pq.ParquetFile('places.parquet').metadata"),
        ("'places.sav'", "pyreadstat.read_sav('places.sav')"),
        ("lambda: pd.read_csv('places.csv')", "pd.read_csv('places.csv', nrows=1)"),
        ("lambda: pyreadstat.read_sav('places.sav')[0]", "pd.read_spss('places.sav')"),
        (
            "lambda: pd.read_sql('select * from places', sqlite3.connect('places.db'))",
            "sqlite3.connect('places.db').execute('select max(age) from places').fetchone()",
        ),
        ("seen", "pd.read_csv('places.csv')"),
        ("lambda: seen", "pd.read_csv('places.csv')"),
        ("'places.csv'", "pd.read_pickle('places.pkl').age.median()"),
        ("'places.csv'", "pd.read_parquet('places.parquet', columns=['age'])"),
        ("'places.csv'", "pyreadstat.read_sav('places.sav', row_limit=20)"),
    ],
)
def test_a_read_on_import_is_refused_by_its_line(write, refusal, data, read):
    write(f"seen = {read}", data)
    said = refusal()
    assert "test_places.py:5 " in said and "Type domains, rules and thresholds" in said


@pytest.mark.release
def test_a_table_that_data_holds_is_refused_however_it_was_changed(write, refusal):
    (pd.read_csv("places.csv") + 100).add_prefix("v_").to_csv("raw.csv", index=False)
    write("frame = pd.read_csv('raw.csv').rename(columns=lambda name: name[2:])[9:] - 100", "frame")
    assert "test_places.py:5 reads raw.csv, which may be the table" in refusal()


@pytest.mark.release
@pytest.mark.parametrize("link", ["symlink_to", "hardlink_to"])
def test_another_name_for_the_file_is_the_same_file(write, refusal, pytester, link):
    getattr(pytester.path / "other.txt", link)(pytester.path / "places.csv")
    write("text = open('other.txt').read()")
    assert "test_places.py:5 reads" in refusal()


@pytest.mark.release
def test_a_helper_module_is_refused_even_if_it_was_imported_before(write, refusal, pytester):
    pytester.makepyfile(shared="import pandas\nCUT = pandas.read_csv('places.csv').age.median()")
    pytester.syspathinsert()
    __import__("shared")
    write("from shared import CUT")
    assert "shared.py:2 reads places.csv" in refusal()


@pytest.mark.release
@pytest.mark.parametrize(
    ("code", "data", "said"),
    [
        ("CUT = lambda: pq.read_table('places.parquet')['age'][0]", "'places.parquet'", ":5 reads"),
        ("RULES = {'seen': lambda t: t.age <= study.load().age.max()}", "'places.csv'", ":5 "),
        (
            """
            def CUT():
                try:
                    return pd.read_csv('places.csv').age.median()
                except OSError:
                    return 50
            """,
            "'places.csv'",
            ":7 reads places.csv",
        ),
        (
            """
            def invent():
                return pd.DataFrame({'area': 1, 'age': range(18, 80), 'sex': 0})
            CUT = int(invent().age.median())
            """,
            "invent",
            ":7 loads the study's table",
        ),
    ],
    ids=["finding", "rule", "caught", "the data function"],
)
def test_a_read_inside_a_function_is_refused(write, refusal, code, data, said):
    write(code, data)
    assert f"test_places.py{said}" in refusal("aim-findings")


@pytest.mark.release
@pytest.mark.parametrize(
    ("code", "data"),
    [
        ("seen = pa.OSFile('places.csv').read()", "'places.csv'"),
        ("CUT = lambda: len(pa.OSFile('places.csv').read())", "'places.csv'"),
        ("seen = pa.OSFile('places.csv').read()", "lambda: pd.read_csv(pa.OSFile('places.csv'))"),
    ],
)
def test_on_linux_a_reader_that_nothing_watches_cannot_open_the_table(write, refusal, code, data):
    skip_without_landlock()
    write(code, data)
    assert "test_places.py:5 fails where the study's table cannot be read" in refusal()


@pytest.mark.parametrize(
    "read",
    [
        "pickle.load(open('places.pkl', 'rb'))",
        "open('places.parquet', 'rb').read()",
        "list(csv.DictReader(open('sample.csv')))",
        "pd.read_csv('raw.csv', usecols=['q_age'], nrows=5)",
        "json.load(open('records.json'))",
        "np.load('ages.npy')",
    ],
)
def test_a_copy_or_a_cache_of_the_table_is_refused(write, read):
    table = pd.read_csv("places.csv")
    table[:20].rename(columns=str.upper).to_csv("sample.csv")
    pd.concat([table[::-1], table[:40].assign(age=-1)]).add_prefix("q_").to_csv("raw.csv")
    table.to_json("records.json", orient="records")
    np.save("ages.npy", table.age)
    write(f"seen = {read}")
    said = obstacle()
    assert "test_places.py:5 reads" in said and "has the rows or the columns" in said


@pytest.mark.release
def test_on_linux_a_reader_that_nothing_watches_cannot_open_a_copy(write, refusal):
    skip_without_landlock()
    write("seen = pa.OSFile('places.parquet').read()")
    assert "test_places.py:5 fails where the study's table cannot be read" in refusal()


def test_the_tables_that_were_not_read_are_those_kept_from_the_code(write, pytester):
    for name in ("codebook.csv", "old/wave.dta", "old/deep/far.csv", ".git/x.csv", "notes.md"):
        (pytester.path / name).parent.mkdir(exist_ok=True)
        (pytester.path / name).write_text("area\n1\n")
    write("pd.read_csv('codebook.csv')")
    screen = Screen(*watched(), is_from_file=True)
    screen.check_declaration()
    copies = {f"places.{suffix}" for suffix in ("csv", "db", "parquet", "sav")}
    assert {each.name for each in screen.unread_tables()} == {*copies, "wave.dta"}


@pytest.mark.parametrize(
    "code",
    [
        "AREAS = pd.read_csv('areas.csv').area",
        "AREAS = [int(row['area']) for row in csv.DictReader(open('areas.csv'))]",
        "AREAS = json.load(open('areas.json'))['area']",
        "book = pd.read_csv('areas.csv'); DERIVED = {'rent': lambda t: t.area.map(book.rent)}",
        "AREAS = pd.read_csv('frequencies.csv').area",
    ],
)
def test_a_codebook_is_no_copy(write, pytester, code):
    rents = np.random.default_rng(1).integers(400, 2000, 350)
    pd.DataFrame({"area": range(350), "rent": rents}).to_csv("areas.csv", index=False)
    (pytester.path / "areas.json").write_text(json.dumps({"area": [*range(60)], "note": "2020"}))
    pd.read_csv("places.csv").area.value_counts().reindex(range(50)).to_csv("frequencies.csv")
    write(code)
    assert obstacle() is None


@pytest.mark.slow
@pytest.mark.release
def test_a_codebook_that_a_helper_module_read_earlier_stays_readable(write, pytester):
    pd.DataFrame({"area": range(60)}).to_csv("codebook.csv")
    pytester.makepyfile(book="import pandas\nAREAS = pandas.read_csv('codebook.csv').area")
    pytester.syspathinsert()
    __import__("book")
    write("from book import AREAS")
    assert "`58`, `59`" in release().attrs["privacy"]


def test_a_codebook_that_data_reads_too_is_refused_with_the_remedy(write):
    pd.DataFrame({"area": range(60)}).to_csv("book.csv", index=False)
    data = "lambda: pd.read_csv('places.csv').merge(pd.read_csv('book.csv'))"
    write("AREAS = pd.read_csv('book.csv').area", data)
    assert "read it once at the top of the file" in obstacle()


@pytest.mark.parametrize(
    ("code", "said"),
    [
        (
            "M = pd.read_csv('means.csv').age; DERIVED = {'m': lambda t: t.area.map(M)}",
            "the derived column 'm' holds M",
        ),
        (
            "DERIVED = {'m': lambda t: t.age / t.area.map(pd.read_csv('means.csv').age)}",
            "the derived column 'm' holds means.csv",
        ),
        (
            "S = json.load(open('s.json')); RULES = {'r': lambda t: t.age < 2 * S['mean']}",
            "the rule 'r' holds S",
        ),
    ],
)
def test_a_summary_that_was_saved_from_the_rows_is_no_codebook(write, pytester, code, said):
    table = pd.read_csv("places.csv")
    table.groupby("area").age.mean().round(1).reindex(range(50)).fillna(50).to_csv("means.csv")
    (pytester.path / "s.json").write_text(json.dumps({"mean": table.age.mean()}))
    write(code)
    assert f"{said}, which has values or statistics of the real rows" in obstacle()


@pytest.mark.slow
@pytest.mark.release
def test_a_saved_threshold_is_refused_where_findings_steer_the_fit(write, refusal, pytester):
    (pytester.path / "cut.json").write_text(json.dumps(pd.read_csv("places.csv").age.mean()))
    write("CUT = json.load(open('cut.json'))")
    assert obstacle() is None
    assert "holds CUT, which has values or statistics" in refusal("aim-findings")


@pytest.mark.slow
@pytest.mark.release
def test_a_lookup_that_the_data_function_fills_is_refused(write, refusal):
    code = """
        MEANS = {}
        def load():
            table = pd.read_csv('places.csv')
            MEANS.update(table.groupby('sex').age.mean())
            return table
        DERIVED = {'mean': lambda t: t.sex.map(MEANS)}
    """
    write(code, "load")
    assert "'mean' has values only once the table has been read" in refusal()


def test_a_rule_that_lists_the_rows_is_refused_even_if_it_was_pasted(write):
    rows = set(pd.read_csv("places.csv").itertuples(index=False, name=None))
    write(f"S = {rows}\nRULES = {{'ok': lambda t: [r in S for r in zip(t.area, t.age, t.sex)]}}")
    assert "the rule 'ok' allows just the values that occur" in obstacle()


@pytest.mark.release
def test_a_list_that_was_saved_from_the_rows_is_no_codebook(write, refusal, pytester):
    areas = pd.read_csv("places.csv").area.unique().tolist()
    (pytester.path / "areas.json").write_text(json.dumps(areas))
    write("AREAS = json.load(open('areas.json'))")
    assert "the domain of 'area' came from the rows" in refusal()


@pytest.mark.release
def test_a_rule_cannot_remember_the_real_rows_that_it_checked(write):
    write("""
        SEEN = []
        def is_plausible(table):
            SEEN.append(set(table.itertuples(index=False)) if len(table) == 300 else None)
            return [not SEEN[0] or row in SEEN[0] for row in table.itertuples(index=False)]
        RULES = {"plausible": is_plausible}
    """)
    assert len(release().merge(pd.read_csv("places.csv").drop_duplicates())) < 100


@pytest.mark.release
@pytest.mark.parametrize("data", ["'places.csv'", "lambda: pd.read_csv('places.csv')"])
def test_a_public_codebook_can_be_read_for_domains_and_rules(write, data):
    pd.DataFrame({"area": range(500), "oldest": 79}).to_csv("codebook.csv", index=False)
    write(
        """
        AREAS = pd.read_csv('codebook.csv').area[:60]
        def is_allowed(table):
            print("checking")
            return table.age <= table.area.map(pd.read_csv('codebook.csv').oldest)
        RULES = {"allowed": is_allowed}
        """,
        data,
    )
    assert "`58`, `59`" in release().attrs["privacy"]


@pytest.mark.release
def test_a_table_that_the_file_invents_is_released_if_no_rule_holds_it(write, refusal):
    invented = "age = 20\nframe = pd.DataFrame({'area': 1, 'age': [age, 60] * 150, 'sex': 0})\n"
    write(invented + "RULES = {'adult': lambda t: t.age >= 18}", "frame")
    assert set(release()) == {"area", "age", "sex"}
    for path in ("out.csv", "out.csv.privacy.md", "places-ledger.json"):
        shutil.move(path, f"first-{path}.kept")
    write(invented + "RULES = {'seen': lambda t: t.age.isin(frame.age)}", "frame")
    assert "the rule 'seen' holds frame, a table" in refusal()


@pytest.mark.slow
@pytest.mark.parametrize("options", [[], ["--synth=resample", "--synrd-fits=1"], ["-n2"]])
def test_pytest_passes_and_says_once_that_a_release_would_be_refused(write, pytester, options):
    write("CUT = pd.read_csv('places.csv').age.median()")
    run = pytester.runpytest("-W", "error::UserWarning", *options)
    said = " ".join(run.stdout.str().split())
    assert run.ret == 0
    assert said.count("places could not be released: test_places.py:5 reads places.csv") == 1


def test_pytest_says_nothing_of_a_study_that_can_be_released(write, pytester):
    write(data="lambda: pd.read_csv('places.csv')")
    run = pytester.runpytest()
    assert run.ret == 0 and "could not be released" not in run.stdout.str()


def test_a_plan_says_so_before_its_fits_and_gives_no_command(write, capsys):
    write("CUT = lambda: pd.read_csv('places.csv').age.median()")
    grid = ["--synth=privbayes", "--eps=9", "--rows=1x", "--fits=2", "--bootstraps=1"]
    assert main(["plan", "test_places.py", *grid]) == 0
    out, err = capsys.readouterr()
    assert err.startswith("synrd plan: warning: places could not be released: test_places.py:5")
    assert "No release of places yet" in out and "synrd release" not in out
