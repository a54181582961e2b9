"""Copies of real rows fail every gate, unless no privacy is claimed or the budget allows them."""

import json
import shlex
import sys

import numpy as np
import pandas as pd
import pytest

from synrd_pytest import Categorical, Kind, Study, evaluate, finding
from synrd_pytest.cli import main
from synrd_pytest.domains.schema import Schema
from synrd_pytest.gates.single_run import audit_gate
from synrd_pytest.parity.copies import CopyCheck
from tests.plugin.conftest import project  # noqa: F401
from tests.results.runs import audit, kinds, run

CLASSES = """
class Copier:
    def __init__(self, epsilon, seed):
        self.seed = seed

    def fit(self, table):
        self.table = table

    def sample(self, rows):
        return self.table.sample(rows, replace=True, random_state=self.seed)

class Rounder(Copier):
    def fit(self, table):
        self.table = table.round(4)

class Honest(Copier):
    synrd_claim = "none"
"""
GATES = ("--synrd-strict", "--synrd-fail-under=0.5", "--synrd-fail-under-tolerance=0.5")
BASELINE = "--synrd-baseline=old.json"


@pytest.fixture
def copiers(project):  # noqa: F811
    project.pytester.makepyfile(copiers=CLASSES)
    project.run("--synth=resample", "--eps=10", json="old.json")
    return project


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "failures"), [("Copier", ["copies"]), ("Rounder", ["near copies"]), ("Honest", [])]
)
def test_every_gate_fails_on_copies(copiers, name, failures):
    result = copiers.run(f"--synth=copiers:{name}", "--eps=10", *GATES, BASELINE)
    assert [kinds(gate["failure_details"]) for gate in result.document["gates"]] == [failures] * 4
    assert result.ret == main(["compare", "old.json", "out.json"]) == len(failures)


@pytest.mark.slow
def test_a_copier_is_not_accepted_and_fails_when_merged(copiers):
    result = copiers.run("--synth=copiers:Copier", "--synrd-baseline=new.json", "--synrd-accept")
    assert result.ret == 1 and not (copiers.path / "new.json").exists()
    assert copiers.run("--synth=copiers:Copier", "--synrd-shard=1/1").ret == 0
    assert main(["merge", "out.json", "--output=all.json", "--fail-under=0.5"]) == 1


@pytest.mark.parametrize(("privacy", "status"), [("DP.", 1), ("Not private, as it declares.", 0)])
def test_a_released_file_is_judged_on_what_it_holds(project, privacy, status):  # noqa: F811
    document = project.run("--synth=mine=resample").document
    for fit in document["fits"]:
        del fit["epsilon_to_copy"]
    del document["synthesizers"][0]["claims_privacy"]
    document["synthesizers"][0] |= {"spec": "mine:Class", "privacy": privacy}
    (project.path / "old.json").write_text(json.dumps(document))
    assert main(["compare", "old.json", "old.json"]) == status


def on_a_coarse_table(synth, eps):
    @finding(Kind.DESCRIPTIVE)
    def spread(table, stat):
        assert stat("share", (table.a == 0).mean(), alpha=0.2) < 0.5

    frame = pd.DataFrame(np.random.default_rng(0).integers(20, size=(100, 2)), columns=["a", "b"])
    columns = dict.fromkeys(frame, Categorical(list(range(20))))
    study, size = Study("coarse", data=frame, columns=columns), {"fits": 1, "bootstraps": 1}
    return evaluate(study, findings=[spread], synth=synth, eps=eps, args=GATES[1:2], **size)


def test_a_sound_method_may_give_the_real_rows_that_its_budget_allows(tmp_path, monkeypatch):
    class Copier:
        def __init__(self, epsilon): ...

        def fit(self, table):
            self.table = table

        def sample(self, rows):
            return self.table.sample(rows, replace=True, random_state=0)

    monkeypatch.chdir(tmp_path)
    sound = on_a_coarse_table("mst", 100).to_dict()
    assert "copies" in kinds(sound["warning_details"]) and sound["gates"][0]["passed"]
    (gate,) = on_a_coarse_table(Copier, 1).to_dict()["gates"]
    assert kinds(gate["failure_details"]) == ["copies"]


def test_the_audit_gate_fails_on_copies_that_its_audit_did_not_see():
    document = run() | {"audits": [audit()]}
    assert audit_gate(document)["passed"]
    document["synthesizers"][0] |= {"spec": "mine:Class", "claims_privacy": True}
    assert kinds(audit_gate(document)["failure_details"]) == ["copies"]


def test_a_fit_that_is_piled_on_one_real_row_of_a_small_domain_needs_no_budget():
    schema = Schema(dict.fromkeys("ab", Categorical(list(range(20)))))
    real = schema.decode(np.random.default_rng(0).integers(20, size=(2, 30)), None)
    piled = real.take([0] * 30)
    copies = CopyCheck(schema, real).check(piled)
    assert copies.exact["copies"] and copies.least_epsilon == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("given", "only_its_own", "fails"),
    [("values", False, True), ("codes", False, True), ("values", True, False)],
)
def test_one_more_fit_fails_a_copier_whose_budget_explains_its_copies(
    given, only_its_own, fails, tmp_path, monkeypatch
):
    class Copier:
        synrd_input = given

        def __init__(self, epsilon): ...

        def fit(self, table):
            self.table = table[["a", "b"]] if only_its_own else table

        def sample(self, rows):
            return self.table.sample(rows, replace=True, random_state=0)

    monkeypatch.chdir(tmp_path)
    document = on_a_coarse_table(Copier, 100).to_dict()
    (fit,), (gate,) = document["fits"], document["gates"]
    assert fit["epsilon_to_copy"] < 100 and "copies" in kinds(document["warning_details"])
    assert kinds(gate["failure_details"]) == ["copies"] * fails
    assert ("also copied an invented table" in "".join(gate["failures"])) == fails


@pytest.mark.parametrize(("budget", "passes"), [("100", True), ("{epsilon}", False)])
def test_a_command_is_held_to_a_smaller_budget_only_if_it_is_told_one(
    budget, passes, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    program = "import shutil, sys; shutil.copy(*sys.argv[1:3])"
    command = shlex.join([sys.executable, "-c", program, "{input}", "{output}", budget])
    (gate,) = on_a_coarse_table(f"cmd:{command}", 100).to_dict()["gates"]
    assert gate["passed"] == passes
