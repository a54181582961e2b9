"""The ledger adds up, refuses, and stops at damage."""

import hashlib
import json
import math
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from synrd_pytest import SynrdError
from synrd_pytest.release.ledger import Entry, Ledger, Totals

FROZEN = Path(__file__).parent.parent / "compatibility/releases/0.2.0/ledger.json"


def spend(path, epsilon, budget=None, study="card1995using", unit=None, may_raise=False):
    entry = Entry("2026-01-31", "mst", epsilon, 1e-9, 0.01, None, "table.csv")
    paths = path if isinstance(path, list) else [path]
    return Ledger(paths, study, unit, budget, may_raise).record(entry)


@pytest.fixture
def path(tmp_path):
    return Path(shutil.copy(FROZEN, tmp_path))


def test_the_frozen_ledger_is_read_and_its_budget_still_holds(path):
    assert spend(path, 0.25) == Totals(releases=3, epsilon=1.75, delta=2e-9, budget=2)
    before = path.read_bytes()
    with pytest.raises(SynrdError, match=r"budget of 2: .* 1\.75 is spent and 0\.25 is left"):
        spend(path, 0.26)
    assert path.read_bytes() == before
    with pytest.raises(SynrdError, match="cannot raise; if that is meant, give --raise-budget=3"):
        spend(path, 0.26, budget=3)
    with pytest.raises(SynrdError, match=r"to lower it, give --budget=1\.9"):
        spend(path, 0.1, budget=1.9, may_raise=True)
    assert path.read_bytes() == before
    raised = spend(path, 0.26, budget=3, may_raise=True)
    assert raised.budget_change == "raised the budget from 2 to 3"
    assert spend(path, 0.1, budget=3).budget_change is None
    assert spend(path, 0.1, budget=2.5).budget_change == "lowered the budget from 3 to 2.5"
    assert (
        json.loads(path.read_text())["releases"][:2] == json.loads(FROZEN.read_text())["releases"]
    )


def test_two_files_are_kept_in_step_and_no_release_is_counted_twice(path):
    own = path.with_name("own.json")
    assert spend(own, 0.1).releases == 1
    assert spend([path, own], 0.1) == Totals(releases=4, epsilon=1.7, delta=3e-9, budget=2)
    assert own.read_bytes() == path.read_bytes()
    assert spend(own, 0.5, budget=3, may_raise=True).releases == 5
    assert spend([path, own], 0.5) == Totals(releases=6, epsilon=2.7, delta=5e-9, budget=3)


def test_budgets_add_as_they_are_written(tmp_path):
    spend(tmp_path / "new/ledger.json", 0.1, 0.3)
    assert spend(tmp_path / "new/ledger.json", 0.2, 0.3).epsilon == 0.3
    with pytest.raises(SynrdError, match="0 is left"):
        spend(tmp_path / "new/ledger.json", 1e-12)


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: "",
        lambda text: text[:-20],
        lambda text: "[]",
        lambda text: "{}",
        lambda text: text.replace('"epsilon": 1.0', '"epsilon": 0.1'),
        lambda text: json.dumps(json.loads(text) | {"releases": []}),
    ],
)
def test_a_damaged_ledger_is_refused_and_left_alone(path, damage):
    path.write_text(damaged := damage(path.read_text()))
    with pytest.raises(SynrdError, match="is damaged"):
        spend(path, 0.1)
    assert path.read_text() == damaged


@pytest.mark.parametrize("fault", [{"epsilon": -1}, {"delta": math.nan}, {"date": 5}, {"new": 1}])
def test_an_impossible_release_is_refused_though_the_checksum_is_right(path, fault):
    content = json.loads(path.read_text())
    del content["checksum"]
    content["releases"][0] |= fault
    checksum = hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
    path.write_text(json.dumps(content | {"checksum": checksum}))
    with pytest.raises(SynrdError, match="is damaged"):
        spend(path, 0.1)


def test_another_study_unit_or_format_is_refused(path):
    with pytest.raises(SynrdError, match="of the study card1995using, not other"):
        spend(path, 0.1, study="other")
    with pytest.raises(SynrdError, match="one row, which cannot be added to eps for one person"):
        spend(path, 0.1, unit="person")
    path.write_text('{"format": 2}')
    with pytest.raises(SynrdError, match="newer format"):
        spend(path, 0.1)


def test_a_link_leads_to_the_same_ledger_and_a_broken_one_is_no_empty_ledger(path):
    (link := path.with_name("link.json")).symlink_to(path)
    spend(link, 0.1)
    assert spend(path, 0.1).releases == 4
    path.unlink()
    with pytest.raises(SynrdError, match="cannot be read"):
        spend(link, 0.1)


def test_releases_at_the_same_time_cannot_pass_the_budget(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        tries = [pool.submit(spend, tmp_path / "ledger.json", 1, 5) for _ in range(8)]
    assert sorted(each.result().epsilon for each in tries if not each.exception()) == [
        1,
        2,
        3,
        4,
        5,
    ]
    assert len(Ledger([tmp_path / "ledger.json"], "card1995using", None).entries()) == 5


def test_releases_with_the_same_settings_in_two_ledgers_are_two(tmp_path):
    paths = [tmp_path / "one.json", tmp_path / "other.json"]
    entry = Entry("2026-01-31", "mst", 1, 1e-9, 0.01, None, "table.csv")
    for path in paths:
        Ledger([path], "survey", None).record(entry)
    assert Ledger(paths, "survey", None).record(entry).epsilon == 3
