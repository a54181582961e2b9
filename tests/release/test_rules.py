"""A release keeps the rules as its evaluation did, and never fails by one after its spend."""

import pytest

from synrd_pytest import Categorical, Integer, Kind, Study, SynrdError, evaluate, finding
from tests.methods.test_rules import panel, skip_patterns
from tests.release.surveys import people, released

pytestmark = pytest.mark.release


def test_a_release_keeps_what_its_evaluation_kept():
    @finding(Kind.DESCRIPTIVE)
    def a_fifth_are_children(table, stat):
        assert 0.18 < stat("share", (table.age < 15).mean(), alpha=0.02) < 0.22

    study, findings = skip_patterns(), [a_fifth_are_children]
    results = evaluate(study, findings=findings, synth="mst", eps=3, fits=2, bootstraps=2)
    assert results.to_frame().tolerance_rate.tolist() == [1]
    table = released(study, eps=3, findings=findings)
    assert study.obeys_rules(table).all()
    assert (table.age < 15).mean() == pytest.approx(0.2, abs=0.02)


def test_a_released_panel_keeps_those_who_stay():
    study = panel()
    table = released(study, eps=3, findings=None)
    assert study.obeys_rules(table).all()
    assert table.groupby("person").poor.first().mean() == pytest.approx(0.25, abs=0.02)
    assert len(table) == pytest.approx(len(study.load()), rel=0.04)


def test_a_rule_that_cannot_be_kept_is_refused_before_any_spend(user_data):
    study = Study(
        "ranks",
        data=people(300).assign(rank=range(300)),
        columns={"works": Categorical([0, 1]), "rank": Integer(0, 999)},
        rules={"distinct": lambda t: ~t["rank"].duplicated()},
        unit="row",
    )
    ledger = user_data / "named.json"
    with pytest.raises(SynrdError, match="'distinct' compares different units"):
        released(study, findings=None, ledger=ledger)
    assert not ledger.exists()
