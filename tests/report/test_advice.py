"""The next steps for a finding: its `synrd plan` command, and the names of its columns."""

import argparse
import copy
import shlex

import pytest

from synrd_pytest import Categorical, Integer, Unit
from synrd_pytest.cli import plan
from synrd_pytest.domains.schema import Schema
from synrd_pytest.labels import parse_epsilons
from synrd_pytest.options import options_of
from synrd_pytest.report import words
from synrd_pytest.report.advice import Adviser
from synrd_pytest.report.commands import PlanCommands
from synrd_pytest.report.grid import Grid
from synrd_pytest.report.outline import plain
from synrd_pytest.results.assemble import assemble
from synrd_pytest.results.column_errors import slot_of
from synrd_pytest.results.upgrade import upgrade
from synrd_pytest.run.recording import describe_synthesizer
from synrd_pytest.study.wide import WideLayout
from synrd_pytest.synthesizers.options import parse_foreign
from synrd_pytest.synthesizers.registry import resolve
from tests.report import documents


def command(about=None, settings=None, **changes):
    """The command for the lost finding of `weak`."""
    document = documents.league()
    document["synthesizers"][1] |= (about or {}) | {"synthesizer": "weak"}
    document["settings"] = document["settings"] | (settings or {})
    result = next(each for each in document["results"] if each["synthesizer"] == "weak")
    return " ".join(PlanCommands(Grid(document)).for_result(result | changes))


def as_plan_reads(line):
    parser = argparse.ArgumentParser()
    plan.add_arguments(parser)
    args = parser.parse_args(shlex.split(line)[2:])
    options = options_of(args)
    (choice,) = options.synthesizers.values()
    return options, choice, args.target


def test_a_built_in_method_is_planned_with_the_options_that_differ_from_its_defaults():
    scored = resolve("new=aim", {"degree": "3", "rounds_per_column": "2.5", "steps": "15"})
    line = command(describe_synthesizer(scored))
    assert line.endswith("--synth=aim --option=aim.degree=3 --option=aim.rounds_per_column=2.5")
    _, choice, _ = as_plan_reads(line)
    assert resolve(choice.spec, choice.options).about.options == scored.about.options
    assert command(describe_synthesizer(resolve("aim", {}))).endswith("--synth=aim")


@pytest.mark.parametrize("spec", ["dpmm-mst@0.1.9", "from-an-entry-point", "my.module:Class"])
def test_the_options_of_any_other_synthesizer_read_back_as_they_were(spec):
    given = {"k": 2, "fast": True, "cap": None, "layers": ["a", 1], "mode": "two words"}
    _, choice, _ = as_plan_reads(command({"spec": spec, "options": given}))
    assert choice.spec.removeprefix("own=") == spec
    assert parse_foreign(spec, choice.options, None) == given


@pytest.mark.parametrize(
    ("delta", "threshold", "outside", "epsilon"), [(1e-9, 0.8, "error", 1), (1e-6, 0.9, "clip", 10)]
)
def test_the_plan_has_the_settings_and_the_budget_of_the_run(delta, threshold, outside, epsilon):
    settings = {"delta": delta, "threshold": threshold, "outside": outside}
    options, _, target = as_plan_reads(command(settings=settings, epsilon=epsilon))
    assert (options.settings.delta, target, options.settings.outside) == (delta, threshold, outside)
    assert set(options.epsilons) == {*parse_epsilons("paper"), epsilon}


def panel(unit, errors):
    """The league on a study with a unit, where the wide columns have these errors."""
    columns = {"year": Integer(1980, 1982), "score": Integer(0, 1), "group": Categorical([0, 1])}
    layout, document = WideLayout(unit, Schema(columns)), documents.league()
    levels = {"labels": ["low", "high"], "shares": [0.5, 0.5], "has_missing": False}
    document["studies"][0]["levels"] = {
        name: levels | {"column": layout.long_names.get(name), "slot": slot_of(layout, name)}
        for name in layout.columns
    }
    for fit in document["fidelity"]:
        every = {name: errors.get(name, 0.01) for name in layout.columns}
        fit["columns"] = {
            name: {"error": e, "missing": 0.0, "pair_error": 2 * e, "shares": [0.5 - e, 0.5 + e]}
            for name, e in every.items()
        }
    return assemble(document["settings"], [document])


@pytest.mark.parametrize(
    ("unit", "errors", "slot", "rows"),
    [
        (
            Unit("pupil", index="year", fixed=["group"]),
            {"score.1980": 0.3, "score.1982": 0.4, "has_row.1981": 0.2},
            "period 1982",
            "20% in period 1981",
        ),
        (
            Unit("pupil", max_rows=3, fixed=["group"]),
            {"score.1": 0.3, "score.2": 0.4, "row_count": 0.2},
            "row 2",
            "20%",
        ),
    ],
)
def test_with_a_unit_each_column_is_named_once_as_it_was_declared(unit, errors, slot, rows):
    document = panel(unit, errors)
    warning = next(each for each in document["warning_details"] if each["kind"] == "large error")
    assert warning["text"].endswith(f": toy.score (40% in {slot}), toy.rows per pupil ({rows}).")
    grid = Grid(document)
    adviser = Adviser(grid)
    assert plain(adviser.under_each(grid.rows[0])[0].columns).endswith(
        f": score 40% in {slot}, group 1%; in pairs, score 80% in {slot}."
    )


@pytest.mark.parametrize("slots", [{"index": "year"}, {"max_rows": 3}])
def test_a_file_of_an_earlier_release_gets_the_slots_of_its_columns(slots):
    document = panel(Unit("pupil", fixed=["group"], **slots), {})
    old = copy.deepcopy(document)
    for column in old["studies"][0]["levels"].values():
        del column["slot"]
    assert upgrade(old)["studies"] == document["studies"]


def test_a_privacy_claim_says_what_a_row_is_under_a_unit():
    document, mst = documents.league(), describe_synthesizer(resolve("mst", {}))
    assert words.privacy(mst, document).endswith(
        "removing one row. To the synthesizer, a row is all the rows of one pupil in toy."
    )
    document["studies"][0]["unit"] = None
    assert words.privacy(mst, document) == mst["privacy"]
