"""The outline of a run, and one snapshot of each format.

A snapshot that is missing is written, and its test fails, so delete one to renew it.
"""

import re
from pathlib import Path

import pytest

from synrd_pytest.audit import auditor
from synrd_pytest.audit.plan import DEFAULT_FITS
from synrd_pytest.gates.baseline import baseline_gate
from synrd_pytest.report import sections, terminal
from synrd_pytest.report.grid import Grid
from synrd_pytest.report.outline import Command, Row, Span, Table, plain, prose, walk
from synrd_pytest.report.sections.context import Context
from synrd_pytest.report.views import render
from synrd_pytest.results.upgrade import upgrade
from synrd_pytest.synthesizers.registry import resolve
from tests.report import documents

SNAPSHOTS = Path(__file__).with_name("snapshots")


def outline(document, saved_as=None):
    return {each.id: each for each in sections.whole(Context(Grid(document), saved_as))}


def commands(section):
    return [" ".join(each.words) for each in walk([section]) if isinstance(each, Command)]


VIEWS = {
    "summary.txt": lambda document: terminal.render(sections.summary(document | {"gates": []})),
    "report.txt": lambda document: terminal.render(outline(document).values(), spaced=True),
    "report.md": lambda document: render("markdown", document),
    # The browser tests hold the rest of the page.
    "header.html": lambda document: re.search(r"(?s)<header>.*</header>", render("html", document))[
        0
    ],
}


@pytest.mark.parametrize("name", VIEWS)
def test_a_format_is_as_its_snapshot(name):
    path, view = SNAPSHOTS / name, VIEWS[name](documents.league()).rstrip() + "\n"
    if not path.exists():
        path.write_text(view, "utf-8")
        pytest.fail(f"wrote {path}; read it, and commit it")
    assert view == path.read_text("utf-8")


def test_a_gate_that_passes_prints_little_else_and_one_that_fails_leads_with_its_cause():
    old, same, broken = (documents.version(seed, is_broken=seed == 2) for seed in range(3))
    (passed,) = sections.summary(same | {"gates": [baseline_gate(old, same)]})
    assert passed.tone == "good" and len(terminal.lines([passed])) <= 6
    (failed,) = sections.summary(broken | {"gates": [baseline_gate(old, broken)]})
    (cause,) = failed.blocks
    assert "column score" in plain(cause.text)
    text = terminal.render([failed])
    assert "worse: toy::gap" in " ".join(text.split()) and not re.search("hours|group", text)


def test_a_table_that_is_too_wide_for_the_terminal_loses_no_value():
    cells = [f"{at}.00 [0.00, 1.00]" for at in range(9)]
    table = Table(["name", *"abcdefghi"], [Row(["x" * 90 + " (after)", *cells])])
    text = terminal.render([table])
    assert max(map(len, text.splitlines())) <= 80
    assert all(cell in text for cell in cells) and "(after)" in text


@pytest.mark.parametrize("long", ["corner", "name"])
def test_a_table_in_the_terminal_cuts_no_name(long):
    names = {"corner": "At eps 1", "name": "toy"}
    names[long] = "▼ wooldridge2002econometric::education_raises_participation"
    cells = [f"0.{at}0 [0.00, 1.00]" for at in range(2)]
    text = terminal.render([Table([names["corner"], "a", "b"], [Row([names["name"], *cells])])])
    assert all(each in text for each in (*names.values(), *cells))
    assert len(text.splitlines()) == {"corner": 3, "name": 4}[long]


@pytest.mark.parametrize(
    ("fits", "recorded", "last"),
    [
        (1, {"summary": "Replayed.", "replay": {"summary": "Replayed."}}, "--fits=0"),
        (200, {"replay": {"summary": "Replayed."}}, "--fits=200"),
        (DEFAULT_FITS, {}, "--seed=0"),
        (5, {}, "--seed=0"),
    ],
)
def test_the_command_that_repeats_an_old_audit_has_the_fits_on_file(fits, recorded, last):
    document = documents.audits_only()
    document["settings"]["fits"] = fits
    document["audits"][0] |= recorded
    del document["audits"][0]["planned_fits"]
    assert commands(outline(upgrade(document))["audits"])[-1].split()[-1] == last


@pytest.mark.slow
def test_the_command_that_repeats_the_audit_of_a_scored_run_has_its_fits():
    record = auditor.audit(resolve("independent", {}), 1, fits=40)
    document = documents.sample() | {"audits": [record]}
    assert commands(outline(document)["audits"])[-1].split()[-1] == "--fits=40"


def test_an_offered_command_writes_over_no_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("audit.json", "violation.json", "violation-2.json"):
        Path(name).touch()
    make, replay, _ = commands(outline(documents.audits_only())["audits"])
    assert make.endswith(" --json=violation-3.json") and "--replay=violation-3.json" in replay


@pytest.mark.parametrize("name", ["c<b>x</b>|`y`_z", "`y`", "a `b", "n|`resample`.json"])
def test_backticks_in_a_name_are_not_markup(name):
    before = f"The column {name} is off; try "
    assert prose(f"{before}`synrd plan`.") == [before, Span("synrd plan", "code"), "."]


def test_a_column_that_is_far_off_is_folded_away_only_under_a_control():
    report = outline(documents.league())
    for id, names in (("warnings", {"weak", "tuned"}), ("routine", {"top", "bottom"})):
        lines = (plain(item.text) for item in report[id].blocks)
        assert {line.split()[0] for line in lines if "columns are off" in line} == names


def test_an_audit_has_a_command_and_every_symbol_is_defined():
    document = documents.audits_only()
    document["audits"][1]["violations"] = [{"summary": "The first."}, {"summary": "The second."}]
    document["synthesizers"][1] |= {"spec": "my.module:Class", "options": {"k": 2}}
    naming = "--synth=leaky=my.module:Class --option=leaky.k=2"
    report = outline(document, "my audit.json")
    assert commands(report["audits"])[0] == f"synrd audit '--replay=my audit.json' {naming}"
    make, replay, _ = commands(outline(document)["audits"])
    assert make.startswith(f"synrd audit {naming} --eps=1") and make.endswith("=violation.json")
    assert replay == f"synrd audit --replay=violation.json {naming}"
    assert [item.text[0].text for item in report["terms"].blocks] == ["ε", "δ", "μ", "Canary"]
    text = terminal.render([report["audits"]])
    assert "The second." in text and "The first." not in text


@pytest.mark.parametrize("shape", documents.SHAPES)
def test_no_shape_of_run_shows_a_missing_value_or_a_long_line(shape):
    text = terminal.render([*outline(shape()).values(), *sections.summary(shape())])
    assert not re.search(r"(?<!is )\bnan\b|\bNone\b|\x1b", text)
    assert shape is documents.odd_text or max(map(len, text.splitlines())) <= 80
