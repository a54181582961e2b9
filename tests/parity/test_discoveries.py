import numpy as np
import pandas as pd
import pytest
from scipy import stats

from synrd_pytest import Categorical, Continuous, Integer, Study, Unit
from synrd_pytest.domains.schema import Schema
from synrd_pytest.methods import rounding
from synrd_pytest.options import Settings
from synrd_pytest.parity import associations
from synrd_pytest.parity.associations import PairTests
from synrd_pytest.parity.discoveries import Scan
from synrd_pytest.run.cell import Cell, evaluate_fits
from synrd_pytest.run.discoveries import FEW_TABLES, DiscoverySearch
from synrd_pytest.run.loading import LoadedStudy
from synrd_pytest.study import bundled
from synrd_pytest.synthesizers import registry

BIT = Categorical([0, 1])


def scanned(columns, real, *synthetic):
    schema = Schema(columns)
    tests = PairTests(schema, schema.conform(pd.DataFrame(real), "real"))
    scan = Scan(tests)
    for table in synthetic:
        scan.add(tests.of_table(schema.conform(pd.DataFrame(table), "synthetic")))
    return scan.record(("study", "synthesizer", 1.0), {}, scan.rates({}))


def test_invented_and_reversed_pairs_are_counted_and_named():
    a, c = np.tile([0, 0, 1, 1], 25), np.tile([0, 1, 0, 1], 25)
    real = {"a": a, "b": a, "c": c}
    invents, reverses = real | {"c": a}, real | {"b": 1 - a}
    got = scanned(dict.fromkeys("abc", BIT), real, real, invents, invents, reverses)
    assert (got["unassociated_pairs"], got["signed_pairs"]) == (2, 1)
    assert (got["rate"], got["reversed_rate"], got["null_rate"]) == (0.5, 0.25, None)
    assert [tuple(pair.values()) for pair in got["worst"]] == [
        (["a", "c"], "invented", 0.5, 0, pytest.approx(0.5)),
        (["b", "c"], "invented", 0.5, 0, pytest.approx(0.5)),
        (["a", "b"], "reversed", 0.25, pytest.approx(1), pytest.approx(0.5)),
    ]


def test_an_association_that_fades_is_no_discovery():
    a = np.tile([0, 1], 50)
    faded = np.r_[1 - a[:54], a[54:]]
    got = scanned({"a": BIT, "b": BIT}, {"a": a, "b": a}, {"a": a, "b": faded})
    assert (got["rate"], got["reversed_rate"], got["worst"]) == (None, 0, [])


@pytest.mark.parametrize(
    ("domain", "values"),
    [
        (Integer(0, 3), [0, 1, 2, 3]),
        (Categorical([2, 0, 3, 1]), [0, 1, 2, 3]),
        (Categorical(["low", "mid", "high", "top"]), ["low", "mid", "high", "top"]),
        (Continuous(0, 3, bins=3, spikes=[0]), [0, 0.5, 1.5, 2.5]),
    ],
)
def test_the_correlation_is_spearmans_in_the_order_of_the_values(domain, values, monkeypatch):
    monkeypatch.setattr(associations, "_VALUES_AT_ONCE", 128)
    rng = np.random.default_rng(0)
    level = rng.integers(4, size=300)
    y = level + rng.integers(6, size=300)
    real = {"x": np.array(values)[level], "y": y}
    (pair,) = scanned({"x": domain, "y": Integer(0, 8)}, real, real | {"y": 8 - y})["worst"]
    assert pair["real"] == pytest.approx(stats.spearmanr(level, y).statistic)


def test_missing_values_neither_dilute_nor_make_an_association():
    columns = dict.fromkeys("ab", Categorical([0, 1], missing=True))
    # Where both are known they are unrelated; where one is missing, the other is 0.
    lone, unknown = np.zeros(400), np.full(400, np.nan)
    a, b = np.tile([0, 0, 1, 1], 50), np.tile([0, 1, 0, 1], 50)
    real = {"a": np.r_[a, lone, unknown], "b": np.r_[b, unknown, lone]}
    (pair,) = scanned(columns, real, real | {"b": np.r_[a, unknown, lone]})["worst"]
    assert pair["fault"] == "invented"
    assert (pair["real"], pair["synthetic"]) == pytest.approx((0, 1))


def test_two_rare_values_that_never_meet_are_not_associated():
    rows = np.arange(5000)
    table = {"a": (rows < 20) * 1, "b": (rows >= 4980) * 1}
    got = scanned({"a": BIT, "b": BIT}, table, table)
    assert (got["unassociated_pairs"], got["rate"]) == (1, 0)


def test_unrelated_columns_are_significant_one_time_in_twenty():
    rng = np.random.default_rng(0)
    columns = {name: Integer(0, 4, missing=True) for name in "abcdefghij"}
    values = [0, 0, 0, 1, 2, 4, np.nan]
    tables = [{name: rng.choice(values, 300) for name in columns} for _ in range(61)]
    assert scanned(columns, *tables)["rate"] == pytest.approx(0.05, abs=0.012)


@pytest.mark.filterwarnings("error")
def test_tables_with_nothing_to_correlate():
    assert scanned({"a": BIT}, {"a": [0, 1]}, {"a": [1, 1]})["rate"] is None
    columns = {"a": BIT, "same": BIT, "gone": Categorical([], missing=True)}
    table = {"a": [0, 1, 1], "same": [1] * 3, "gone": [None] * 3}
    got = scanned(columns, table, table, {name: values[:1] for name, values in table.items()})
    assert (got["unassociated_pairs"], got["rate"], got["reversed_rate"]) == (3, 0, None)


@pytest.mark.parametrize("missing", [0, 50])
def test_a_column_whose_bins_hold_nearly_all_rows_together_is_ranked_by_its_values(missing):
    rng = np.random.default_rng(0)
    income = np.r_[[np.nan] * missing, rng.lognormal(size=499 - missing), 90_000]
    real = {"income": income, "y": (income > 1) * 1}
    columns = {"income": Continuous(0, 100_000, missing=True), "y": BIT}
    (pair,) = scanned(columns, real, real | {"y": 1 - real["y"]})["worst"]
    exact = stats.spearmanr(income, real["y"], nan_policy="omit").statistic
    assert (pair["fault"], pair["real"]) == ("reversed", pytest.approx(exact))


def test_a_wide_table_has_a_fair_sample_of_its_pairs_tested():
    rng = np.random.default_rng(0)
    # Each column is a copy of its nine neighbours, so 3% of all pairs are the same column twice.
    bits = rng.integers(2, size=(200, 30)).repeat(10, axis=1)
    table = pd.DataFrame(bits).add_prefix("c")
    tests = PairTests(Schema(dict.fromkeys(table, BIT)), table, widest=40)
    found = tests.real.correlations
    assert 18 * 300 < len(found) < 20 * 300
    assert np.mean(found > 0.99) == pytest.approx(9 / 299, abs=0.01)
    for pair in range(0, len(found), 500):
        assert found[pair] == pytest.approx(table[tests.names(pair)].corr().iloc[0, 1])


def people(unit):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({name: rng.integers(2, size=100).repeat(4) for name in "abcdefgh"})
    table["income"] = rng.lognormal(size=100).repeat(4)
    columns = dict.fromkeys("abcdefgh", BIT) | {"income": Continuous(0, 1000)}
    study = Study("s", data=table.assign(id=np.arange(400) // 4), columns=columns, unit=unit)
    return LoadedStudy(study, study.load())


def invented_by(name, loaded):
    """A cell's record, and the scan of the same tables with no short cut."""
    synthesizer, search = registry.resolve(name, {}), DiscoverySearch(thorough=False)
    cell = Cell(loaded, synthesizer, 1.0, Settings(fits=2, bootstraps=FEW_TABLES + 2, seed=1))
    watcher, draws = search.watcher(cell), [synthesizer.draw(job) for job in cell.jobs()]
    evaluate_fits(loaded, cell.jobs(), ((draw, False) for draw in draws), [], [watcher])
    tests = PairTests(loaded.study.columns, loaded.table)
    plain = Scan(tests)
    for job, draw in zip(cell.jobs(), draws, strict=True):
        for index in range(FEW_TABLES):
            plain.add(tests.of_table(loaded.study.from_units(draw.table(job, index))))
    return search.invented(cell, watcher.scan), plain.rates({})["rate"]


@pytest.mark.slow
@pytest.mark.parametrize("unit", ["row", Unit("id", max_rows=4)])
def test_the_short_cuts_give_the_rates_of_the_tables_that_findings_see(unit):
    loaded = people(unit)
    (record, own), (_, chance) = (invented_by(name, loaded) for name in ("mst", "resample"))
    assert (record["invented_rate"], record["resample_invented_rate"]) == (own, chance)
    assert own != chance


def test_the_reference_redraws_whole_people():
    rows, whole = (invented_by("resample", people(u))[0] for u in ("row", Unit("id", max_rows=4)))
    assert whole["resample_invented_rate"] > rows["resample_invented_rate"] + 0.1


def test_the_scan_separates_mst_from_a_sampler_that_does_not_shuffle(monkeypatch):
    study = bundled.module_of("hernan2020causal").study
    subject, mst = LoadedStudy(study, study.load()), registry.resolve("mst", {})
    cell = Cell(subject, mst, 1.0, Settings(fits=3, bootstraps=4))

    def discoveries_now():
        # No cache: it would hand the sound sampler's rows to the broken one.
        search = DiscoverySearch(thorough=True)
        watcher, draws = search.watcher(cell), ((mst.draw(job), False) for job in cell.jobs())
        evaluate_fits(subject, cell.jobs(), draws, [], [watcher])
        return search.record(cell, watcher.scan, {}, {})

    sound = discoveries_now()
    monkeypatch.setattr(
        rounding, "shuffle_within_groups", lambda groups, rng: np.argsort(groups, kind="stable")
    )
    broken = discoveries_now()
    assert sound["resample"] == broken["resample"]
    assert sound["rate"] < sound["resample"]["rate"] + 0.2
    assert broken["rate"] > sound["rate"] + 0.4
    assert broken["reversed_rate"] > sound["reversed_rate"] + 0.1
