"""Faults that leave the errors of columns and pairs alone, from a folder of files to the gate."""

import copy
import json
import tempfile
from contextlib import chdir
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from synrd_pytest import Categorical, Continuous, Kind, Study, SynrdError, Unit, evaluate, finding
from synrd_pytest.gates.baseline import baseline_gate
from synrd_pytest.results import file
from tests.results.runs import kinds

ROWS = 2000
COLUMNS = {
    "origin": Categorical(["north", "south", "abroad"]),
    "employed": Categorical([0, 1]),
    "school": Continuous(-6, 6, bins=12),
    "pay": Continuous(-6, 6, bins=12),
}


def people(seed, rows=ROWS):
    """Pay follows school only among the 4% from abroad."""
    rng = np.random.default_rng(seed)
    origin = rng.choice(["north", "south", "abroad"], rows, p=[0.48, 0.48, 0.04])
    school, luck = rng.normal(size=(2, rows))
    pay = np.where(origin == "abroad", 0.77 * school + 0.64 * luck, luck)
    employed = rng.integers(2, size=rows)
    return pd.DataFrame({"origin": origin, "employed": employed, "school": school, "pay": pay})


def employment(table, stat):
    assert stat("share", table.employed.mean(), alpha=0.2) > 0.2


def sound(table):
    return table


def minority_erased(table):
    inside = table.origin == "abroad"
    table.loc[inside, "pay"] = np.roll(table.pay[inside], 1)
    return table


def middles(table):
    return table.assign(pay=np.floor(table.pay) + 0.5)


def truncated_to_cents(table):
    return table.assign(pay=np.floor(table.pay * 100) / 100)


def lower_halves(table):
    return table.assign(pay=(table.pay + np.floor(table.pay)) / 2)


def sorted_by_level(table):
    return table.sort_values("employed", kind="stable")


def sorted_by_amount(table):
    return table.sort_values("pay")


def taking_turns(table):
    return table.iloc[np.argsort(table.groupby("employed").cumcount(), kind="stable")]


def repeated(table):
    return table.iloc[np.arange(len(table)) % 250]


def run(spoil=sound, seed=1, reverse=False):
    return copy.deepcopy(_run(spoil, seed, reverse))


@cache
def _run(spoil, seed, reverse):
    columns = dict(reversed(COLUMNS.items())) if reverse else COLUMNS
    tables = [spoil(people([seed, fit], 2 * ROWS)) for fit in range(5)]
    return evaluated(Study("toy", data=people(0), columns=columns), tables)


def evaluated(study, tables):
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path("made/toy").mkdir(parents=True)
        for fit, table in enumerate(tables):
            table.to_parquet(f"made/toy/{fit}.parquet")
        size = {"fits": len(tables), "bootstraps": 2, "eps": 1}
        findings = [finding(Kind.DESCRIPTIVE)(employment)]
        return evaluate(study, findings=findings, synth="files:made", **size).to_dict()


def as_released(document):
    for fit in document["fidelity"]:
        del fit["detail"]
    return document


def reopened(document, folder):
    (folder / "run.json").write_text(json.dumps(document))
    return file.load(folder / "run.json")


@pytest.mark.parametrize(
    ("spoil", "kind", "column"),
    [
        (minority_erased, "group", "origin"),
        (middles, "values", "pay"),
        (truncated_to_cents, "values", "pay"),
        (lower_halves, "values", "pay"),
        (sorted_by_level, "row order", "employed"),
        (sorted_by_amount, "row order", "pay"),
        (taking_turns, "row order", "employed"),
    ],
)
def test_a_fault_fails_by_its_column_and_its_repair_passes(spoil, kind, column):
    failure, *others = baseline_gate(run(), run(spoil, seed=2))["failure_details"]
    # A group shares rows with other groups, which lose something too.
    assert set(kinds(others)) <= {kind} & {"group"}
    assert (failure["kind"], failure["studies"], failure["columns"]) == (kind, ["toy"], [column])
    assert kind != "group" or "'abroad'" in failure["text"]
    assert baseline_gate(run(spoil, seed=2), run())["passed"]


def test_a_repeated_batch_fails():
    assert "repeated rows" in kinds(baseline_gate(run(), run(repeated, seed=2))["failure_details"])


def test_another_seed_passes():
    assert baseline_gate(run(), run(seed=2))["passed"]


def test_the_measures_have_their_known_values():
    def detail(spoil):
        return run(spoil, seed=2)["fidelity"][0]["detail"]

    north, south, abroad = detail(sound)["groups"]["origin"]
    assert (north, south, abroad) == (None, None, pytest.approx(0.85, abs=0.2))
    assert detail(minority_erased)["groups"]["origin"][2] == pytest.approx(0, abs=0.2)
    assert detail(sound)["values"]["pay"]["distinct"] == ROWS
    assert detail(middles)["values"]["pay"]["distinct"] <= 12
    assert detail(middles)["values"]["pay"]["real_distinct"] == ROWS
    assert detail(lower_halves)["values"]["pay"]["error"] == pytest.approx(0.45, abs=0.1)
    assert detail(sorted_by_level)["clumping"] == pytest.approx(
        {"origin": 0, "employed": 1, "school": 0, "pay": 0}, abs=0.05
    )


def test_the_declared_order_of_columns_changes_no_measure():
    for one, other in zip(run()["fidelity"], run(reverse=True)["fidelity"], strict=True):
        assert one["detail"] == other["detail"]


def test_a_baseline_without_these_measures_passes_and_says_so(tmp_path):
    old = reopened(as_released(run()), tmp_path)
    gate, whole = baseline_gate(old, run(middles, seed=2)), baseline_gate(run(), run(seed=2))
    assert gate["passed"]
    assert sum("inside bins" in note for note in gate["notes"]) == 1
    assert not any("inside bins" in note for note in whole["notes"])
    assert kinds(baseline_gate(run(), old)["failure_details"]) == ["absent"]


def test_groups_that_are_not_levels_are_damage(tmp_path):
    document = run()
    document["fidelity"][1]["detail"]["groups"]["origin"].pop()
    with pytest.raises(SynrdError, match=r"fidelity\[1\] has groups"):
        reopened(document, tmp_path)


def test_the_adjacent_rows_of_one_person_are_not_out_of_order():
    def panel(seed):
        table = people(seed, 800).rename_axis("person").reset_index()
        return table.loc[table.index.repeat(2)].assign(year=[1, 2] * 800).reset_index(drop=True)

    columns = COLUMNS | {"year": Categorical([1, 2])}
    study = Study("toy", data=panel(0), columns=columns, unit=Unit("person", index="year"))
    (fit,) = evaluated(study, [panel(1)])["fidelity"]
    assert 0 < max(map(abs, fit["detail"]["clumping"].values())) < 0.15
