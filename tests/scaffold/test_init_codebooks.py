"""`synrd init --codebook` writes domains that owe nothing to the rows."""

import csv
import json
import runpy
from pathlib import Path

import pandas as pd
import pytest

from synrd_pytest import Categorical, Continuous, Date, Integer, Weight
from synrd_pytest.cli import main
from synrd_pytest.errors import SynrdError
from synrd_pytest.files.codebooks.branching import parse_logic
from synrd_pytest.release.secure_method import DEFAULT_METHOD
from tests.scaffold.test_init import checked

HEADINGS = (
    "field_name,form_name,field_type,field_label,select_choices_or_calculations,"
    "text_validation_type_or_show_slider_number,text_validation_min,text_validation_max,"
    "identifier,branching_logic"
)
REDCAP = f"""{HEADINGS}
record_id,intake,text,Record,,,,,,
surname,intake,text,Surname,,,,,y,
hello,intake,descriptive,Welcome,,,,,,
sex,intake,radio,<b>Sex</b>,"0, Female | 1, Male, or other",,,,,
gave_birth,intake,yesno,Birth,,,,,,[sex] = '0'
children,intake,text,Children,,integer,1,20,,"[sex] = ""0"" AND ([gave_birth] = 1 or [mood] > 90)"
meds,intake,checkbox,Medicines,"1, Aspirin | -9, None",,,,,[sex] <> ''
dose,intake,text,Dose,,number_1dp,0,5,,[meds(1)] = '1'
mood,intake,slider,Mood,Sad | Glad,,,,,
agrees,intake,truefalse,Agrees,,,,,,"datediff([seen], 'today', 'd') > 1"
seen,intake,text,Seen,,date_dmy,2020-01-01,2020-12-31,,
remarks,intake,notes,Remarks,,,,,,
"""
EXPORT = """\
record_id,surname,sex,gave_birth,children,meds___1,meds____9,dose,mood,agrees,seen,remarks,intake_complete
1,Ash,0,1,2,1,0,1.5,40,1,2020-03-01,fine,2
2,Elm,1,,,0,1,,70,0,2020-04-11,fine,2
3,Oak,0,0,,0,0,,55,1,,,0
"""


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(rows, name, codebook, *options):
    """The findings file for these rows and this codebook."""
    Path("test_t.py").unlink(missing_ok=True)
    Path("t.csv").write_text(rows, "utf-8")
    Path(name).write_text(codebook if isinstance(codebook, str) else json.dumps(codebook), "utf-8")
    assert main(["init", "t.csv", f"--codebook={name}", *options]) == 0
    return Path("test_t.py").read_text("utf-8")


def init(*arguments):
    written(*arguments)
    return checked("test_t.py")[0]


def declares(study, columns):
    found = {name: (d.describe(), getattr(d, "labels", {})) for name, d in study.columns.items()}
    assert found == {name: (d.describe(), getattr(d, "labels", {})) for name, d in columns.items()}


def ddi(*variables):
    return f"<codeBook><dataDscr>{''.join(variables)}</dataDscr></codeBook>"


def categories(labels, more=""):
    pairs = (f"<catValu>{code}</catValu><labl>{text}</labl>" for code, text in labels.items())
    return "".join(f"<catgry>{pair}{more}</catgry>" for pair in pairs)


def said(capsys):
    return " ".join(" ".join(capsys.readouterr()).split())


def test_a_redcap_dictionary_settles_its_export(capsys):
    study = init(EXPORT, "book.csv", REDCAP)
    box = Categorical({0: "Unchecked", 1: "Checked"})
    statuses = {0: "Incomplete", 1: "Unverified", 2: "Complete"}
    declares(
        study,
        {
            "sex": Categorical({0: "Female", 1: "Male, or other"}, missing=True),
            "gave_birth": Categorical({0: "No", 1: "Yes"}, missing=True),
            "children": Integer(1, 20, missing=True),
            "meds___1": box,
            "meds____9": box,
            "dose": Continuous(0, 5, step=0.1, missing=True),
            "mood": Integer(0, 100, missing=True),
            "agrees": Categorical({0: "False", 1: "True"}, missing=True),
            "seen": Date("2020-01-01", "2020-12-31", missing=True),
            "intake_complete": Categorical(statuses, missing=True),
        },
    )
    assert study.domains_checked
    told = said(capsys)
    assert "owes nothing to the rows" in told and "'agrees': Its branching logic is not" in told
    assert f"Next: pytest --synth={DEFAULT_METHOD} " in told


@pytest.mark.parametrize(
    ("change", "broken"),
    [
        ({}, []),
        ({"sex": 1}, ["gave_birth", "children"]),
        ({"gave_birth": 0}, ["children"]),
        ({"gave_birth": 0, "mood": 95}, []),
        ({"meds___1": 0}, ["dose"]),
        ({"sex": None}, ["gave_birth", "children", "meds___1"]),
    ],
)
def test_branching_becomes_rules(change, broken):
    study = init(EXPORT, "book.csv", REDCAP)
    shares = study.broken_rules(study.load().head(1).assign(**change))
    assert [name.split()[0] for name, share in shares.items() if share] == broken


@pytest.mark.parametrize(
    "logic",
    ["", "[a] = [b]", "[e][a] = 1", "_ and [a] = 1", "[a] = 1 ([b] = 2)", "not [a] = 1", "()"],
)
def test_other_logic_gives_no_rule(logic):
    assert parse_logic(logic) is None


def test_other_rows_give_the_same_study():
    header = EXPORT.partition("\n")[0]
    rows = "".join(f"{i},Yew,1,,,1,1,{i % 5},{i % 5},1,2020-12-31,,1\n" for i in range(200))
    first, second = (written(each, "book.csv", REDCAP) for each in (EXPORT, f"{header}\n{rows}"))
    assert first != second
    assert [line for line in first.splitlines() if not line.startswith("    assert")] == [
        line for line in second.splitlines() if not line.startswith("    assert")
    ]


def test_rows_that_contradict_the_codebook_are_named_and_change_no_domain(capsys):
    source = written(EXPORT.replace("Elm,1,,,0,1,,70", "Elm,1,1,,0,1,,170"), "b.csv", REDCAP)
    told = said(capsys)
    assert "In 'mood', the rows contradict the codebook: row 3: 170" in told
    assert "In 'gave_birth', the rows contradict the codebook: it is answered where" in told
    assert '"mood": Integer(0, 100, missing=True)' in source and "CONTRADICT" in source
    study = runpy.run_path("test_t.py")["study"]
    assert not study.domains_checked
    with pytest.raises(SynrdError, match="'mood', row 3"):
        study.load()


def test_only_what_the_codebook_leaves_open_needs_checking(capsys):
    book = REDCAP.replace("slider,Mood,Sad | Glad,,,", "text,Mood,,integer,0,")
    study = init(EXPORT.replace("remarks", "site"), "book.csv", book)
    assert not study.domains_checked and study.columns["mood"].low == 0
    assert "Left open: 'mood', 'site'. Only these" in said(capsys)
    assert Path("test_t.py").read_text("utf-8").count("# OPEN") == 2


def test_the_events_of_a_record_are_its_periods():
    rows = "".join(f"{i},{event},{i % 2}\n" for i in range(9) for event in ("first", "last"))
    study = init(f"record_id,redcap_event_name,sex\n{rows}", "book.csv", REDCAP)
    assert (study.unit.id, study.unit.index) == ("record_id", "redcap_event_name")


def test_a_downloaded_dictionary_is_read_as_a_spreadsheet_saves_it():
    expected = written(EXPORT, "book.csv", REDCAP)
    _, *rows = csv.reader(REDCAP.splitlines())
    headings = (
        "Variable / Field Name|Form Name|Field Type|Field Label|Choices, Calculations, OR Slider "
        "Labels|Text Validation Type OR Show Slider Number|Text Validation Min|Text Validation Max|"
        "Identifier?|Branching Logic (Show field only if...)"
    )
    text = pd.DataFrame(rows, columns=headings.split("|")).to_csv(sep=";", index=False)
    assert written(EXPORT, "book.csv", f"\ufeff{text}") == expected


SCHEMA = {
    "primaryKey": "ref",
    "missingValues": ["", {"value": "-9", "label": "Refused"}],
    "fields": [
        {"name": "ref", "type": "integer", "constraints": {"minimum": 1, "maximum": 50}},
        {"name": "area", "type": "string", "constraints": {"enum": ["n", "s"], "required": True}},
        {
            "name": "health",
            "type": "integer",
            "categories": [{"value": 1, "label": "Poor"}, {"value": 2, "label": "Good"}],
            "categoriesOrdered": True,
        },
        {
            "name": "age",
            "type": "integer",
            "missingValues": ["999"],
            "constraints": {"minimum": 18, "exclusiveMaximum": 100},
        },
        {"name": "works", "type": "boolean", "constraints": {"required": True}},
    ],
}
OTHER = {"fields": [{"name": "area", "constraints": {"enum": ["e"]}}]}


@pytest.mark.parametrize(
    "codebook",
    [
        SCHEMA,
        {"resources": [{"path": "u.csv", "schema": OTHER}, {"path": "d/t.csv", "schema": SCHEMA}]},
        {"resources": [{"path": "notes.pdf"}, {"path": "old.csv", "schema": "schema.json"}]},
    ],
)
def test_a_table_schema_settles_its_table(codebook):
    Path("schema.json").write_text(json.dumps(SCHEMA))
    study = init("ref,Area,health,age,works\n1,n,1,30,true\n2,n,-9,999,false\n", "p.json", codebook)
    declares(
        study,
        {
            "Area": Categorical(["n", "s"]),
            "health": Categorical({1: "Poor", 2: "Good"}, ordered=True, missing=[-9]),
            "age": Integer(18, 99, missing=[999]),
            "works": Categorical([False, True]),
        },
    )
    assert study.domains_checked


def test_a_ddi_that_a_person_wrote_gives_ranges_weights_and_missing_codes():
    book = ddi(
        '<var name="caseid" dcml="0"><valrng><range min="1" max="9999"/></valrng></var>',
        '<var name="age" dcml="0"><valrng><range min="18" max="99"/></valrng>'
        '<invalrng><range min="997" max="999"/></invalrng></var>',
        '<var name="w" wgt="wgt"><valrng><range min="0" max="50"/></valrng></var>',
        f'<var name="vote">{categories({1: "Yes", 2: "No"})}'
        '<catgry missing="Y"><catValu>9</catValu></catgry></var>',
    )
    declares(
        init("caseid,age,w,vote\n1,30,1.5,1\n2,998,2.5,9\n3,41,2,2\n", "book.xml", book),
        {
            "age": Integer(18, 99, missing=[997, 998, 999]),
            "w": Weight(50, missing=True),
            "vote": Categorical({1: "Yes", 2: "No"}, missing=[9]),
        },
    )


def test_nothing_is_taken_that_an_archive_computed_from_the_rows(capsys):
    count = '<catStat type="freq">4321</catStat>'
    book = ddi(
        '<var name="pay" intrvl="contin"><valrng><range min="-4321" max="4321"/></valrng>'
        '<sumStat type="max">4321</sumStat></var>',
        f'<var name="kids">{categories({0: "", 1: "", 4321: ""}, count)}</var>',
        f'<var name="job">{categories({1: "Baker", 2: "Cook", 3: "Mayor 4321"}, count)}</var>',
        f'<var name="vote">{categories({1: "Yes", 2: "No", 3: "Maybe"}, count)}</var>',
    )
    source = written("pay,kids,job,vote\n5,0,1,1\n9,1,2,1\n7,1,2,2\n", "book.xml", book)
    assert "4321" not in source and '{1: "Yes", 2: "No", 3: "Maybe"}' in source
    assert "Left open: 'pay', 'kids', 'job'." in said(capsys)


def test_a_codebook_s_text_stays_text(capsys):
    text = 'a"""\'\\\n\rraise SystemExit\x1b\u2028{x} #'
    field = {"name": "a", "title": text, "categories": [{"value": "u", "label": text}, text]}
    study = init("a\nu\nu\n", "book.json", {"fields": [field]})
    assert study.columns["a"].values == ("u", text) and "\x1b" not in said(capsys)


VARIABLE = '<var name="a"><labl>&b;</labl></var>'
INCLUDE = '<include xmlns="http://www.w3.org/2001/XInclude" href="t.csv"/>'


@pytest.mark.parametrize(
    ("name", "codebook", "cause"),
    [
        ("b.xml", f'<!DOCTYPE c [<!ENTITY b "x">]>{ddi(VARIABLE)}', "can declare entities"),
        ("b.xml", f'<!DOCTYPE c [<!ENTITY b SYSTEM "t.csv">]>{ddi(VARIABLE)}', "DOCTYPE"),
        ("b.xml", f'<!DOCTYPE c SYSTEM "c.dtd">{ddi()}', "DOCTYPE"),
        ("b.xml", ddi(INCLUDE), "includes another file"),
        ("b.xml", "<codeBook>", "cannot be read as XML"),
        ("b.xml", "<html/>", "not a DDI Codebook"),
        ("b.xml", ddi('<var name="z"/>'), "describes none of the columns"),
        ("b.json", '{"fields": [{"type": "integer"}]}', "missing required field `name`"),
        ("b.json", '{"schema": "../schema.json"}', "not a file in the package's folder"),
        ("b.json", "{}", "describes no table"),
        (
            "b.json",
            json.dumps({"fields": [{"name": "a", "categories": [7]}]}),
            "against the codebook",
        ),
        ("b.csv", "name,label\na,Age\n", "not a REDCap data dictionary"),
        ("b.pdf", "text", "a codebook is DDI"),
    ],
    ids=range(13),
)
def test_a_codebook_that_cannot_be_used_says_why(name, codebook, cause, capsys):
    Path("t.csv").write_text("a\n1\n2\n")
    Path(name).write_text(codebook)
    assert main(["init", "t.csv", f"--codebook={name}"]) == 2
    assert cause in said(capsys) and not Path("test_t.py").exists()
