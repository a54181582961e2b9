"""What the views lead with, and what they advise, as the terminal shows it."""

import subprocess
import sys

import pytest

from synrd_pytest import Results
from synrd_pytest.gates.verdict import verdict as verdict_of
from synrd_pytest.labels import SynthesizerRun
from synrd_pytest.report.advice import Adviser
from synrd_pytest.report.answer import (
    FAILED_ITS_AUDIT,
    GIVES_AWAY_ROWS,
    IS_NOT_PRIVATE,
    answer_of,
    standings,
)
from synrd_pytest.report.cautions import cautions_of
from synrd_pytest.report.grid import Grid
from synrd_pytest.report.outline import plain
from synrd_pytest.report.views import render
from synrd_pytest.results.assemble import assemble
from synrd_pytest.results.document import claims_privacy
from synrd_pytest.results.notices import notice
from synrd_pytest.results.side_by_side import side_by_side
from synrd_pytest.results.upgrade import upgrade
from synrd_pytest.run.recording import describe_synthesizer
from synrd_pytest.run.reporter import UNFINISHED
from synrd_pytest.synthesizers.registry import resolve
from tests.report import documents


def printed(document):
    return " ".join(repr(Results(document)).split())


def league_without(unwanted):
    document = documents.league()
    for key in ("results", "fits", "fidelity", "rules", "audits", "synthesizers"):
        document[key] = [each for each in document[key] if not unwanted(each)]
    return assemble(document["settings"], [document])


def advice(document, at=0):
    grid = Grid(document)
    return next(iter(Adviser(grid).under_each(grid.rows[at])), None)


def test_a_synthesizer_that_lacks_a_finding_is_not_ranked():
    lacking = league_without(
        lambda r: (r["synthesizer"], r.get("finding")) == ("tuned", "same_age")
    )
    lacking["audits"] = []
    answer = answer_of(Grid(lacking))
    assert answer.leader == SynthesizerRun("weak", 1)
    assert [row.run.synthesizer for row in standings(Grid(lacking)) if row.uneven] == ["tuned"]
    assert answer.context.endswith("are not ranked: tuned.")


def test_a_rate_below_the_floor_is_not_called_between():
    context = answer_of(Grid(documents.sample())).context
    assert context == "That is below the floor (36%) and below the ceiling (78%)."


def test_absent_controls_are_named_with_their_flag():
    answer = answer_of(Grid(league_without(lambda each: each["synthesizer"] == "top")))
    assert answer.context.startswith("That is above the floor (25%).")
    assert answer.hint.endswith("To compare them with the ceiling, add `--synth=resample`.")


def test_a_leader_that_copies_rows_has_that_beside_it():
    document = documents.league()
    document["warning_details"] = [
        notice("near copies", "it gives near copies.", SynthesizerRun("tuned", 1.0))
    ]
    assert answer_of(Grid(document)).caveats[0] == GIVES_AWAY_ROWS


def test_a_synthesizer_with_a_violation_is_never_said_to_keep_the_most():
    document = documents.league()
    document["audits"] = [documents.audit("tuned", "violation", epsilon=2.0)]
    answer = answer_of(Grid(document))
    assert answer.leader == SynthesizerRun("weak", 1) and "most" not in answer.headline
    document["audits"].append(documents.audit("weak", "violation"))
    answer = answer_of(Grid(document))
    assert "most" not in answer.headline and answer.caveats[0] == FAILED_ITS_AUDIT


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"warnings": ["One pair was left out."]}, "in sound, but gave a warning"),
        ({"verdict": "inconclusive"}, "could not judge the claim of sound"),
        ({"epsilon_reach": 0.91}, "in sound, but had too few fits"),
        ({"epsilon_reach": 3.5}, "no violation in sound, which is no proof"),
        ({"verdict": "error"}, "could not be finished for sound"),
        ({"verdict": "not private"}, "No privacy is claimed by sound"),
    ],
)
def test_the_answer_does_not_make_an_audit_sound_better_than_it_was(change, said):
    document = documents.audits_only()
    document["audits"][0] |= change
    assert said in answer_of(Grid(document)).headline


def test_runs_side_by_side_are_ranked_together():
    files = [(name, documents.league()) for name in ("old.json", "new.json")]
    grid = Grid(side_by_side(files))
    assert answer_of(grid).leader == SynthesizerRun("tuned (old)", 1)
    ranked = [(row.run.synthesizer, row.summary["conclusion_rate"]) for row in standings(grid)]
    assert ranked[1:3] == [("tuned (old)", 0.75), ("tuned (new)", 0.75)]


@pytest.mark.parametrize(
    "kind", ["copies", "near copies", "audit", "guessed domains", "outside", "other", "a new kind"]
)
def test_a_warning_that_may_be_about_privacy_is_never_routine(kind):
    document = documents.league()
    document["warning_details"] = [notice(kind, f"Number {at}.") for at in range(9)]
    assert cautions_of(document).routine == []
    assert printed(document).count("Warning: Number") == 9


def test_a_large_run_stays_short_and_shows_the_worst_false_discoveries():
    document = documents.whole_grid(studies=6, findings=6)
    document["warning_details"] = [notice("rule", f"Number {at}.") for at in range(9)]
    scans = {(s["study"], s["synthesizer"], s["epsilon"]): s for s in document["discoveries"]}
    scans["author2003findings", "aim", 1]["reversed_rate"] = 0.9
    scans["author2001findings", "independent", 1]["reversed_rate"] = 1.0
    lines = repr(Results(document)).splitlines()
    start = lines.index("False discoveries (resample's rates in parentheses)")
    assert lines[start + 1].strip() == "author2003findings, aim at eps 1" and len(lines) < 80
    assert max(map(len, lines)) <= 80
    assert "7 more warnings" in printed(document)


def test_advice_names_who_keeps_a_finding_and_its_own_columns():
    _, kept, columns, _ = advice(documents.league())
    assert kept == "Reproduced by tuned at eps 1."
    assert plain(columns).endswith(
        "Columns furthest off under weak at eps 1: score 5%, group 2%; in pairs, score 10%."
    )
    _, kept, columns, _ = advice(documents.league(), 1)
    assert kept.endswith("keeps it; the closest is tuned at eps 1, with 0.50.")
    assert "The study's columns furthest off under tuned at eps 1: hours 30%, score 5%" in plain(
        columns
    )


def test_advice_names_costly_bins_and_is_silent_on_what_is_false():
    document = documents.league()
    document["results"][0]["costly_bins"] = ["score"]
    assert advice(document).kept.endswith("The bins of score cost it even with no noise.")
    assert advice(documents.sample(), 3) is None


@pytest.mark.parametrize(
    ("study", "file", "named"),
    [
        ("card1995using", None, "card1995using"),
        ("card1995using", "../findings/test_card1995using.py", "card1995using"),
        ("card1995using", "test_mine.py", "test_mine.py"),
        ("toy", None, "FINDINGS_FILE"),
    ],
)
def test_the_plan_command_names_a_bundled_study_by_its_id(study, file, named):
    document = documents.league()
    for record in (*document["results"], *document["studies"]):
        record["study"] = study
    document["studies"][0]["file"] = file
    assert advice(document).plan[:4] == ["synrd", "plan", named, "--finding=gap"]


@pytest.mark.slow
def test_the_terminal_view_imports_neither_matplotlib_nor_jinja():
    code = "import sys, synrd_pytest.report.views; print({'matplotlib', 'jinja2'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("verdict", "is_claimed", "caveat"),
    [
        ("not private", True, IS_NOT_PRIVATE),
        (None, False, IS_NOT_PRIVATE),
        ("none found", True, "It is tuned to the findings."),
    ],
)
def test_a_leader_that_is_not_private_has_that_as_its_first_caveat(verdict, is_claimed, caveat):
    document = documents.league()
    document["audits"] = [documents.audit("tuned", verdict)] if verdict else []
    document["synthesizers"][2]["claims_privacy"] = is_claimed
    assert answer_of(Grid(document)).caveats[0] == caveat


@pytest.mark.parametrize("is_from_a_release", [False, True])
def test_patectgan_is_said_not_to_be_private_and_is_still_held_to_its_claim(
    is_from_a_release, tmp_path, monkeypatch
):
    # A stand-in for the library, of which only the constructor's source is read.
    folder = tmp_path / "snsynth/pytorch/nn"
    folder.mkdir(parents=True)
    for package in (folder, *folder.parents[:2]):
        (package / "__init__.py").touch()
    (folder / "patectgan.py").write_text("class PATECTGAN:\n    def __init__(self, epsilon): ...\n")
    monkeypatch.syspath_prepend(tmp_path)
    record = describe_synthesizer(resolve("patectgan", {}))
    if is_from_a_release:
        del record["claims_privacy"], record["claim_is_false"]
    document = documents.league() | {"audits": []}
    document["synthesizers"][2] = record | {"synthesizer": "tuned"}
    assert answer_of(Grid(upgrade(document))).leader.synthesizer == "weak"
    document["audits"] = [documents.audit("weak", "violation")]
    assert answer_of(Grid(document)).caveats[0] == IS_NOT_PRIVATE
    assert claims_privacy(document, "tuned")


@pytest.mark.parametrize(
    ("kinds", "is_advised"),
    [
        (["empty"], True),
        (["unfinished"], False),
        (["interrupted"], False),
        (["empty", "selection"], False),
    ],
)
def test_more_studies_are_offered_only_to_a_run_that_had_none(kinds, is_advised):
    document = documents.no_results()
    document["partial_details"] = [notice(kind, kind) for kind in kinds]
    assert ("--synrd-study=offline" in printed(document)) == is_advised


def test_a_report_of_audits_says_what_was_tested_and_that_the_audit_warned():
    document = documents.audits_only()
    document["synthesizers"][0]["privacy"] = "Whatever it claims: it was given the real values."
    document["audits"][0] |= {"neighbours": "replace", "warnings": ["It may copy rows."]}
    text = render("markdown", document).replace("\\", "")
    assert "real values" not in text and "sound at ε = 1: none found (warned)" in text
    assert "made-up tables to test a claim of (ε, δ)-DP for replacing one row." in text


def test_the_findings_that_fell_since_the_baseline_come_first():
    document = documents.league()
    assert [row.name for row, _ in Grid(document).worst(1)] == ["toy::same_age"]
    fell = notice(
        "worse finding", "worse: toy::gap", SynthesizerRun("weak", 1.0), findings=["toy::gap"]
    )
    document["gates"] = [verdict_of("baseline", [fell], ["It covers 2.", "tuned is new."])]
    assert [row.name for row, _ in Grid(document).worst(1)] == ["toy::gap"]


def test_side_by_side_a_gates_warning_names_the_run_that_it_is_about():
    old, new = documents.league(), documents.league()
    new["gates"][0]["warning_details"] = [
        notice("error fell", "it fell.", SynthesizerRun("tuned", 1.0))
    ]
    gates = side_by_side([("old.json", old), ("new.json", new)])["gates"]
    (warning,) = (each for gate in gates for each in gate["warning_details"])
    assert SynthesizerRun.of(warning) == ("tuned (new)", 1)


def test_what_a_killed_run_leaves_does_not_say_that_no_gate_was_set():
    whole = documents.league()
    killed = assemble(whole["settings"], [whole | {"partial_details": [UNFINISHED]}])
    for text in (printed(killed), render("markdown", killed), render("html", killed)):
        assert "no gate was judged" in text and "No gate was set" not in text


def joined_with_a_higher_rate(new):
    """The later run has the higher rate, by less than chance."""
    document = side_by_side([("old.json", documents.version(0)), ("new.json", new)])
    for summary, rate in zip(document["summary"], (0.8, 0.9), strict=True):
        summary["conclusion_rate"] = rate
    return Grid(document)


def test_a_run_that_got_worse_leads_neither_the_headline_nor_the_leaderboard():
    grid = joined_with_a_higher_rate(documents.version(1, is_broken=True))
    assert answer_of(grid).leader == standings(grid)[0].run == grid.differences[0].old


def test_neither_of_two_runs_that_differ_by_chance_alone_keeps_the_most():
    grid = joined_with_a_higher_rate(documents.version(2))
    assert not grid.differences[0].is_real and " keeps 90% " in answer_of(grid).headline
