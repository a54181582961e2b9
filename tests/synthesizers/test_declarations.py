"""Labels, class objects, and what a synthesizer declares about itself."""

import sys
import threading
from pathlib import Path

import pytest

from synrd_pytest.errors import FitError, SynrdError
from synrd_pytest.fitting.store import DrawStore
from synrd_pytest.synthesizers.adapters.source import literal_attributes
from synrd_pytest.synthesizers.registry import name_of, resolve
from tests.synthesizers.jobs import JOB, all_rows, same

BASE = "class Base:\n    synrd_claim = 'gaussian'\n    synrd_neighbours = 'add-remove'\n"
MINE = "class Mine(Base):\n    synrd_neighbours = 'replace'\n"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("start", [BASE, "from base import Base\n"], ids=["one file", "two files"])
def test_declarations_are_inherited_and_read_without_an_import_here(start):
    Path("base.py").write_text(BASE)
    Path("mine.py").write_text(start + MINE)
    about = resolve("mine:Mine", {}).about
    assert (about.claim, about.neighbours) == ("gaussian", "replace")
    assert not {"base", "mine"} & set(sys.modules)


@pytest.mark.parametrize(
    "source",
    [
        "class Mine: ...\nMine.synrd_claim = 'none'",
        "class Mine: ...\nsetattr(Mine, 'synrd_claim', 'none')",
        "class Mine:\n    synrd_claim = CLAIM",
        "class Mine:\n    if True:\n        synrd_claim = 'none'",
        "@declare\nclass Mine: ...",
        "from other import Mine",
        "class Mine(other.Base): ...",
    ],
)
def test_source_that_does_not_settle_the_declarations_is_not_guessed_at(source):
    Path("mine.py").write_text(source)
    assert literal_attributes(Path("mine.py"), "Mine", "synrd_") is None


@pytest.mark.slow
def test_declarations_are_not_lost_if_the_class_imports_only_once_pytest_collects(monkeypatch):
    Path("tests").mkdir()
    Path("tests/helper.py").write_text("class Base: ...")
    Path("plain.py").write_text("import helper\nclass Mine:\n    synrd_claim = 'none'")
    Path("heir.py").write_text("import helper\nclass Mine(helper.Base):\n    synrd_claim = 'none'")
    assert resolve("plain:Mine", {}).about.claim == "none"
    heir = resolve("heir:Mine", {})
    monkeypatch.syspath_prepend("tests")
    with pytest.raises(FitError, match=r"declarations could not be read .*'helper'"):
        heir.draw(JOB)


def test_a_wrong_declaration_is_named():
    Path("mine.py").write_text("class Mine:\n    synrd_claim = 'DP'")
    with pytest.raises(
        SynrdError, match="synrd_claim must be 'dp', 'gaussian' or 'none', not 'DP'"
    ):
        resolve("mine:Mine", {})
    with pytest.raises(
        SynrdError, match="neighbours must be 'add-remove' or 'replace', not 'swap'"
    ):
        resolve("cmd:true {output}", {"neighbours": "swap"})


def test_a_command_declares_through_options():
    options = {"version": "2.10", "claim": "none", "neighbours": "replace"}
    about = resolve("new=cmd:true --to={output}", options).about
    assert (about.name, about.spec) == ("new", "cmd:true --to={output}")
    assert (about.version, about.claim, about.neighbours) == ("2.10", "none", "replace")
    assert about.privacy.startswith("Not private")


def test_a_label_changes_neither_the_draw_nor_its_key(tmp_path):
    plain, labelled = resolve("binned", {}), resolve("resample=binned", {})
    store = DrawStore(tmp_path, "run", 10**6)
    assert name_of("resample=binned") == labelled.about.name == "resample"
    assert same(plain.draw(JOB), labelled.draw(JOB))
    assert store.key(plain, JOB) == store.key(labelled, JOB)
    assert store.key(resolve("resample", {}), JOB) != store.key(labelled, JOB)
    with pytest.raises(SynrdError, match="the label 'new' needs a synthesizer after it"):
        resolve("new=", {})


def test_a_class_of_a_function_is_sent_with_what_it_refers_to():
    region = "never seen"

    class Local:
        synrd_claim = "none"

        def __init__(self, epsilon, wage=0.5):
            self.wage = wage

        def fit(self, frame):
            self.frame = frame

        def sample(self, rows):
            return self.frame.sample(rows, replace=True).assign(region=region, wage=self.wage)

    synthesizer = resolve(Local, {"wage": "0.25"})
    rows = all_rows(synthesizer.draw(JOB))
    assert (synthesizer.about.name, synthesizer.about.claim) == ("Local", "none")
    assert set(zip(rows.region, rows.wage, strict=True)) == {("never seen", 0.25)}
    Local.lock = threading.Lock()
    with pytest.raises(SynrdError, match=r"Local is fitted in a child process.*cannot pickle"):
        resolve(Local, {})


@pytest.mark.slow
def test_an_importable_class_is_named_by_its_module():
    assert resolve(Importable, {}).about.name == f"{__name__}:Importable"
    assert name_of(type("Notebook", (), {"__module__": "__main__"})) == "Notebook"
    with pytest.raises(SynrdError, match="a synthesizer must be a name or a class, not 3"):
        resolve(3, {})


class Importable:
    pass


@pytest.mark.parametrize("spec", ["cmd:sh {output}", "files:."])
def test_reports_repeat_what_was_declared(spec):
    assert resolve(spec, {"claim": "none"}).about.privacy == "Not private, as it declares."
    usual = resolve(spec, {}).about.privacy
    assert resolve(spec, {"claim": "gaussian", "neighbours": "replace"}).about.privacy == (
        f"{usual} It claims to be as private as one Gaussian mechanism. "
        "Its claim is for replacing a row."
    )
