"""However a sound finding asserts, it is scored, and a change of its threshold is seen."""

import importlib
import sys

import pytest

from synrd_pytest.study import definition
from tests.plugin.project import by_finding

CHECKS = "def below(value, most):\n    assert value < most\n"
# No probe table makes these false, as with most null findings. Only their checks can clear them.
SOUND = """
import functools
import checks
from checks import below

def claims(function):
    @functools.wraps(function)
    def asserted(*arguments, **named):
        assert function(*arguments, **named)
    return asserted

@per_table
def age(table):
    return table.age.mean()

@pytest.fixture
def judge():
    return below

young = functools.partial(below, most=30)
MOST = {"mean": 30, "other": 99}
MARK = finding(Kind.DESCRIPTIVE)

@MARK
def test_through_a_module(age, stat):
    checks.below(stat("age", age, alpha=1), 30)

@MARK
def test_returned_call(age, stat):
    return below(stat("age", age, alpha=1), 30)

@MARK
def test_flag(age, stat):
    is_young = True
    if stat("age", age, alpha=1) >= 30:
        is_young = False
    assert is_young

@MARK
def test_early_return(age, stat):
    if stat("age", age, alpha=1) < 30:
        return
    raise AssertionError

@pytest.mark.parametrize("key", ["mean"])
@MARK
def test_looked_up(age, stat, key):
    assert stat("age", age, alpha=1) < MOST[key]

class TestMethods:
    most = 30

    def under(self, value, most):
        assert value < most

    @MARK
    def test_method(self, age, stat):
        self.under(stat("age", age, alpha=1), self.most)

@MARK
def test_inner_function(age, stat):
    def is_young(value):
        assert value < 30
    is_young(stat("age", age, alpha=1))

@MARK
def test_comprehension(age, stat):
    [below(each, 30) for each in [stat("age", age, alpha=1)]]

@MARK
def test_partial(age, stat):
    young(stat("age", age, alpha=1))

@MARK
def test_fixture(age, stat, judge):
    judge(stat("age", age, alpha=1), 30)

@MARK
def test_handler(age, stat):
    try:
        decade = [0, 1, 2][int(stat("age", age, alpha=1) // 10)]
    except IndexError:
        raise AssertionError

@MARK
@claims
def test_decorated(age, stat):
    return stat("age", age, alpha=1) < 30
"""
LONG = """
def smoothed(value):
    for _ in range(1):
{}    return value

@finding(Kind.DESCRIPTIVE)
def test_long(table, stat):
    stat("age", table.age.mean(), alpha=1)
    assert smoothed(table.age.mean()) < 30
"""


def codes(document):
    return {name: each["code"] for name, each in by_finding(document, "behaviour").items()}


def test_a_sound_finding_is_scored_however_it_asserts(project, monkeypatch):
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    project.pytester.makepyfile(checks=CHECKS)
    project.write(SOUND)
    document = project.run("--synth=resample").document
    assert list(by_finding(document, "reason").values()) == [None] * 12
    project.write(SOUND.replace("30", "29"))
    before, after = codes(document), codes(project.run("--synth=resample").document)
    assert [name for name in before if before[name] == after[name]] == ["handler"]


def test_helpers_that_call_each_other_are_each_read_once(project):
    helpers = "".join(
        f"def step{n}(x):\n    return step{n + 1}(x) if x else step{n + 1}(x)\n" for n in range(30)
    )
    body = LONG.format("        value = step0(value)\n")
    project.write(f"{helpers}def step30(x):\n    return x\n{body}")
    assert by_finding(project.run("--synth=resample").document) == {"long": "reproduced"}


@pytest.mark.parametrize("is_installed", [True, False])
def test_a_package_installed_in_editable_mode_is_a_library(tmp_path, monkeypatch, is_installed):
    (tmp_path / "src/own_library").mkdir(parents=True)
    (tmp_path / "src/own_library/__init__.py").write_text(CHECKS)
    monkeypatch.syspath_prepend(tmp_path / "src")
    monkeypatch.setattr(
        definition, "_editable_projects", lambda: [tmp_path] if is_installed else []
    )
    helper = importlib.import_module("own_library").below
    del sys.modules["own_library"]
    assert definition.is_own_code(helper.__globals__, globals()) is not is_installed
