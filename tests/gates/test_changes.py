"""What changed between two runs: a gate's causes, and the differences of joined files."""

import pytest

from synrd_pytest.cli import main
from synrd_pytest.gates.baseline import baseline_gate
from synrd_pytest.gates.causes import causes_of
from synrd_pytest.gates.differences import differences
from synrd_pytest.labels import SynthesizerRun
from synrd_pytest.report import words
from synrd_pytest.report.answer import answer_of
from synrd_pytest.report.grid import Grid
from synrd_pytest.results.file import as_json
from synrd_pytest.results.notices import notice
from synrd_pytest.results.side_by_side import before_and_after, side_by_side
from tests.report.documents import version

RUN = SynthesizerRun("mine", 1.0)


def joined(old, new):
    return side_by_side([("before.json", old), ("after.json", new)])


def failure(kind, column=None, study="toy", run=RUN):
    return notice(kind, f"{kind} {column}", run, studies=[study], columns=[column] * bool(column))


def test_one_broken_column_is_one_cause():
    failures = baseline_gate(version(0), version(1, is_broken=True))["failure_details"]
    (cause,) = causes_of(failures)
    assert (cause.failure["kind"], cause.failure["columns"]) == ("column error", ["score"])
    assert cause.effects == sorted(failures[1:], key=cause.effects.index)
    assert {"pair error", "table error", "worse finding"} <= {e["kind"] for e in cause.effects}


@pytest.mark.parametrize(
    ("other", "is_its_own_cause"),
    [
        (failure("column error", "b"), True),
        (failure("values", "b"), True),
        (failure("values", "a"), False),
        (failure("pair error", "b"), False),
        (failure("pair error", "b", study="other"), True),
        (failure("table error", run=RUN._replace(epsilon=2.0)), True),
        (failure("copies"), True),
        (failure("row order", "b"), True),
    ],
)
def test_a_column_explains_only_what_can_follow_from_it(other, is_its_own_cause):
    assert len(causes_of([failure("column error", "a"), other])) == 1 + is_its_own_cause


def test_many_worse_columns_are_a_fault_of_the_whole_table():
    columns = [failure("column error", name) for name in "abc"]
    (cause,) = causes_of([*columns, failure("table error")])
    assert (cause.failure["kind"], cause.effects) == ("table error", columns)


def test_a_verdict_that_luck_changed_is_not_marked():
    (difference,) = differences(joined(version(0), version(1)))
    assert (difference.is_real, difference.other_verdicts) == (False, 1)


@pytest.mark.parametrize("is_mended", [False, True])
def test_a_joined_report_marks_the_column_and_the_finding_in_either_direction(is_mended):
    document = joined(version(0, is_broken=is_mended), version(1, is_broken=not is_mended))
    grid = Grid(document)
    (difference,) = grid.differences
    (move,) = difference.moves
    assert (move.pair[1]["finding"], move.is_worse) == ("gap", not is_mended)
    found = difference.better if is_mended else difference.worse
    assert [each["columns"] for each in found if each["kind"] == "column error"] == [["score"]]
    assert difference.loser == (difference.old if is_mended else difference.new)
    assert answer_of(grid).leader != difference.loser and "luck" not in answer_of(grid).context
    assert [name.split()[-1] for name in grid.names.values()] == ["(before)", "(after)"]
    assert words.scope(document).endswith("seed 0 in before, 1 in after")


def test_what_cannot_be_compared_is_left_out_of_a_comparison():
    old, new = version(0), version(1, is_broken=True)
    new["results"][0]["statistics"]["gap"]["alpha"] = 9
    (difference,) = differences(before_and_after(("a", old), ("b", new)))
    assert difference.moves == [] and difference.worse
    new["studies"][0] |= {"digest": "other", "rows": 7}
    assert differences(before_and_after(("a", old), ("a", new))) == []


def test_the_page_of_a_comparison_is_as_private_as_either_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old.json").write_text(as_json(version(0) | {"private": True}))
    (tmp_path / "new.json").write_text(as_json(version(1, is_broken=True) | {"private": False}))
    assert main(["compare", "old.json", "new.json", "--html=page.html"]) == 1
    assert (tmp_path / "page.html").stat().st_mode & 0o777 == 0o600
    assert 'id="changes"' in (tmp_path / "page.html").read_text("utf-8")
    assert main(["compare", "old.json", "new.json", "--html=old.json"]) == 2
