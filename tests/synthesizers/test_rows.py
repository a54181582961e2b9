"""The forms in which rows go to other code and come back: codes, dates, and values outside."""

import dataclasses
import json
import shlex
import sys

import numpy as np
import pandas as pd
import pytest

from synrd_pytest.errors import FitError, SynrdError
from synrd_pytest.methods.accountant import rho_for
from synrd_pytest.synthesizers.adapters import rows
from synrd_pytest.synthesizers.adapters.command import split_words
from synrd_pytest.synthesizers.adapters.recipe import ClassRecipe
from synrd_pytest.synthesizers.registry import resolve
from tests.synthesizers.jobs import DATED, JOB, SCHEMA, all_rows, job, make_table

SIZES = {"region": 3, "age": 7, "wage": 4}
COPY = (
    "import sys; header, *lines = open(sys.argv[1]); print(header + lines[0], *sys.argv[3:]);"
    "open(sys.argv[2], 'w').writelines([header, *lines * 3])"
)


def copying(*fields):
    return resolve(f"cmd:{shlex.join([sys.executable, '-c', COPY, *fields])}", {})


def with_strays(count=120):
    """Rows of which the first four are outside the domain. Two of those can be clipped."""
    table = make_table(count).astype({"region": object})
    table.loc[0, "wage"], table.loc[1, "age"] = 1.5, -2
    table.loc[2, "region"], table.loc[3, "wage"] = "east", np.nan
    return table


def in_order(table):
    return table.sort_values(list(table)).reset_index(drop=True)


@pytest.mark.slow
def test_a_class_can_ask_for_codes_their_sizes_and_rho():
    class OnCodes:
        synrd_input = "codes"

        def __init__(self, rho, sizes):
            print(json.dumps([rho, sizes]))

        def fit(self, codes):
            self.codes = codes.to_numpy()
            assert self.codes.dtype == "int64"

        def sample(self, rows):
            return self.codes.repeat(3, axis=0)

    draw = resolve(OnCodes, {}).draw(JOB)
    assert json.loads(draw.output) == [rho_for(1.0, 1e-9), SIZES]
    binned = sorted(SCHEMA.encode(all_rows(draw)).tolist())
    assert binned == sorted(SCHEMA.encode(JOB.table).tolist() * 3)
    with pytest.raises(SynrdError, match="rho is not an option: the run sets it"):
        resolve(OnCodes, {"rho": "9"})


@pytest.mark.parametrize(
    ("constructor", "given"),
    [
        (lambda epsilon, rho=0.9, sizes=(8,): None, {"epsilon"}),
        (lambda epsilon, rho: None, {"epsilon", "rho"}),
    ],
)
def test_a_class_that_takes_values_keeps_its_own_rho_and_sizes(constructor, given):
    assert set(ClassRecipe("", "", {})._keywords(constructor, JOB, codes=False)) == given


def test_a_command_can_ask_for_codes_their_sizes_and_rho():
    draw = copying("{codes}", "{output}", "{rho}").draw(JOB)
    first = ",".join(map(str, SCHEMA.encode(JOB.table)[0]))
    assert draw.output.split() == ["region,age,wage", first, str(rho_for(1.0, 1e-9))]
    assert np.array_equal(
        np.sort(SCHEMA.encode(all_rows(draw)), axis=0),
        np.sort(SCHEMA.encode(JOB.table).repeat(3, axis=0), axis=0),
    )
    with pytest.raises(FitError) as caught:
        resolve("cmd:sh -c 'cat $0' {sizes} {output}", {}).draw(JOB)
    assert json.loads(caught.value.output) == SIZES
    with pytest.raises(SynrdError, match=r"takes \{input\} or \{codes\}, not both"):
        copying("{codes}", "{output}", "{input}")


@pytest.mark.slow
def test_dates_and_ordered_categories_come_back_from_a_class_a_command_and_a_file(tmp_path):
    class Repeats:
        def __init__(self, epsilon, schema):
            assert schema["day"]["type"] == "date"

        def fit(self, frame):
            assert frame.day.dtype.kind == "M" and frame.health.max() == "good"
            self.frame = frame

        def sample(self, rows):
            return pd.concat([self.frame] * 3)

    tripled = pd.concat([DATED.table] * 3)
    (tmp_path / "toy").mkdir()
    tripled.to_csv(tmp_path / "toy" / "fit.csv", index=False)
    command = copying("{input}", "{output}")
    for synthesizer in (resolve(Repeats, {}), command, resolve(f"files:{tmp_path}", {})):
        draw = synthesizer.draw(DATED)
        pd.testing.assert_frame_equal(in_order(all_rows(draw, DATED)), in_order(tripled))


@pytest.mark.parametrize("source", ["frame", "file"])
@pytest.mark.parametrize(("rule", "first_kept"), [("drop", []), ("clip", [0, 1])])
def test_rows_outside_the_domain_are_repaired_and_counted(tmp_path, source, rule, first_kept):
    given, lenient = with_strays(), job(outside=rule)
    given.to_csv(tmp_path / "a.csv", index=False)
    if source == "file":
        checked = rows.read(tmp_path / "a.csv", lenient)
    else:
        checked = rows.check(given.set_axis([0] * 120), lenient, "sample()")
    given.loc[0, "wage"], given.loc[1, "age"] = 1.0, 0
    wanted = SCHEMA.conform(given.iloc[[*first_kept, *range(4, 120)]], "the test's table")
    pd.testing.assert_frame_equal(SCHEMA.unpack(checked.arrays), wanted)
    draw = checked.to_draw(lenient, 0, 0)
    assert draw.outside_share == 4 / 120
    assert [len(table) for table in draw.tables(lenient)] == [40, 40]


def test_without_a_rule_the_error_names_the_row_and_the_remedy(tmp_path):
    with_strays().to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(FitError, match=r"row 4: 'east' is outside.*--synrd-outside=drop"):
        rows.read(tmp_path / "a.csv", JOB)
    with pytest.raises(FitError, match=r"row 3: 'east' is outside.*--synrd-outside=drop"):
        rows.check(with_strays(), JOB, "sample()")


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (make_table().assign(region="east"), "no row is inside the domain"),
        (make_table().drop(columns="age"), r"sample\(\): no column 'age'"),
        (make_table().to_numpy(), r"sample\(\): expected a DataFrame, got ndarray"),
    ],
)
def test_a_rule_does_not_excuse_other_faults(frame, message):
    with pytest.raises(FitError, match=message):
        rows.check(frame, job(outside="clip"), "sample()")


def test_a_code_outside_its_range_is_dropped_and_never_clipped():
    checked = rows.check(np.array([[0, 7, 0], [2, 6, 3]]), job(outside="clip"), "", codes=True)
    assert np.array_equal(checked.arrays, [[2], [6], [3]]) and checked.outside_share == 0.5


def test_a_command_whose_rows_are_dropped_has_still_given_enough():
    stray = dataclasses.replace(JOB, table=with_strays(40), outside="drop")
    draw = copying("{input}", "{output}").draw(stray)
    assert draw.outside_share == 0.1 and len(draw.arrays[0]) == 108
    assert draw.cpu_seconds > 0


def test_a_backslash_is_part_of_a_path_only_on_windows():
    line = r'C:\tools\synth.exe "\\server\my data\" #1 {output}'
    words = [r"C:\tools\synth.exe", "\\\\server\\my data\\", "#1", "{output}"]
    assert split_words(line, windows=True) == words
    assert split_words(r"my\ tool 'a b' #1", windows=False) == ["my tool", "a b", "#1"]
