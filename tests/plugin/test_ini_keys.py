"""An ini key is read and checked as its flag is, in each kind of ini file."""

import pytest

from synrd_pytest.plugin.state import STATE

TABLES = ["tool.pytest.ini_options"] + ["tool.pytest"] * (pytest.version_tuple >= (9,))
STUDIES = ("card1995using", "meyer1995workers")


def options_with(pytester, table, line):
    pytester.makepyprojecttoml(f"[{table}]\n{line}")
    return pytester.parseconfigure().stash[STATE].options


@pytest.mark.slow
@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("value", [list(STUDIES), ",".join(STUDIES)], ids=["list", "string"])
def test_studies_are_a_list_or_a_string(pytester, table, value):
    assert options_with(pytester, table, f"synrd_study = {value!r}").study == STUDIES


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('synrd_fits = "0"', "synrd_fits in the ini file: expected a whole number above 0"),
        ('synrd_outside = "keep"', "synrd_outside in the ini file: invalid choice: 'keep'"),
        ('synrd_json = ["a", "b"]', "synrd_json in the ini file: expected one value"),
    ],
)
@pytest.mark.filterwarnings("ignore:Passing a value that is not a string")
def test_a_bad_value_is_named_with_its_key(pytester, line, cause):
    with pytest.raises(pytest.UsageError, match=cause):
        options_with(pytester, TABLES[0], line)
