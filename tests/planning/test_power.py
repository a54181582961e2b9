import tempfile
import weakref
from pathlib import Path
from statistics import fmean

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from synrd_pytest import Categorical, Continuous, Kind, Study, finding
from synrd_pytest.errors import FitError
from synrd_pytest.fitting.progress import Progress
from synrd_pytest.options import Options, Settings
from synrd_pytest.parity.observe import observe_all
from synrd_pytest.parity.rates import interval_over_fits as interval
from synrd_pytest.parity.rates import wilson
from synrd_pytest.planning import power as planning
from synrd_pytest.planning import report as power
from synrd_pytest.planning.plan_file import smallest
from synrd_pytest.planning.power import Planner
from synrd_pytest.report import terminal
from synrd_pytest.run.loading import LoadedStudy
from synrd_pytest.run.runner import Runner
from synrd_pytest.study.declare import declaration_of
from synrd_pytest.study.findings import Finding
from synrd_pytest.synthesizers.controls import Control

EFFECT, REAL_ROWS = 0.3, 400


def load():
    """Two equal groups with a standard deviation of 1, whose means are EFFECT apart."""
    scores = norm.ppf((np.arange(REAL_ROWS // 2) + 0.5) / (REAL_ROWS // 2))
    scores /= scores.std()
    return pd.DataFrame({"x": np.repeat([0, 1], len(scores)), "y": np.r_[scores, scores + EFFECT]})


STUDY = Study("groups", data=load, columns={"x": Categorical([0, 1]), "y": Continuous(-5, 5)})
DECLARED = declaration_of(finding(Kind.BETWEEN_CLASS)(lambda: None))


def z_score(table):
    x, y = table.to_numpy().T
    first, second = y[x == 0], y[x == 1]
    variance = first.var(ddof=1) / len(first) + second.var(ddof=1) / len(second)
    return (second.mean() - first.mean()) / variance**0.5


def differ(table, stat):
    assert stat("z", z_score(table), alpha=1) > 1.96


def alike(table, stat):
    assert stat("z", z_score(table), alpha=1) < 8


def plan_of(rows, epsilons=(1.0,), functions=(differ,), synthesizer=None, told=None, **settings):
    findings = [Finding(each.__name__, STUDY, each, DECLARED) for each in functions]
    subject = LoadedStudy(STUDY, STUDY.load())
    real = dict(zip(findings, observe_all(findings, subject.table), strict=True))
    settings = Settings(**{"fits": 10, "bootstraps": 2} | settings)
    progress = Progress()
    progress.advance = ([] if told is None else told).append
    with tempfile.TemporaryDirectory() as cache:
        options = Options({}, list(epsilons), settings, cache_size=0)
        runner = Runner(options, lambda: Path(cache), progress=progress)
        runner.synthesizers["resample"] = synthesizer or Control("resample", {})
        return Planner(runner, subject, rows).plan(real, {})


@pytest.mark.slow
def test_power_matches_the_closed_form_for_a_two_group_difference():
    (planned,) = plan_of([100, 800], fits=400)["findings"]
    assert len(planned["points"]) == 6
    for point in planned["points"]:
        margin = EFFECT * point["rows"] ** 0.5 / 2 - 1.96
        # Resampling a sample doubles the estimate's variance, but not its reported error.
        expected = norm.cdf(margin if point["epsilon"] is None else margin / 2**0.5)
        noise = (expected * (1 - expected) / 400) ** 0.5
        assert point["power"] == pytest.approx(expected, abs=3 * noise)
    # The closed forms reach 0.8 at 441 rows after resampling, and at 349 without.
    answers = [(each["value"], each["extrapolated"]) for each in planned["smallest_rows"]]
    assert answers == [(800, True), (400, False)]


def test_a_point_depends_on_the_seed_and_not_on_the_rest_of_the_grid():
    def points(plan):
        return [each for each in plan["findings"][-1]["points"] if each["epsilon"] == 1]

    alone = points(plan_of([200]))
    among = points(plan_of([800, 200, 50], [3.0, 1.0], [alike, differ]))
    assert alone == among[1:3]
    assert alone != points(plan_of([200], seed=1))


def test_each_fit_has_a_sample_of_its_own_which_the_budgets_share():
    jobs = []

    class Spy(Control):
        def draw(self, job):
            jobs.append(job)
            return super().draw(job)

    plan_of([50], [1.0, 2.0], synthesizer=Spy("resample", {}), fits=2)
    assert [(len(job.table), job.table_rows) for job in jobs] == [(50, 50)] * 4 + [(400, 400)] * 4
    assert jobs[0].table.equals(jobs[2].table) and not jobs[0].table.equals(jobs[1].table)
    assert len({job.seed for job in jobs}) == 8


def test_a_claim_of_no_effect_falls_again_and_every_finding_needs_the_same_size():
    plan = plan_of([20, 4000], functions=[differ, alike], fits=30, threshold=0.99)
    found = [each["smallest_rows"][0] for each in (*plan["findings"], plan["every_finding"])]
    assert [(each["value"], each["falls_again"]) for each in found] == [
        (4000, []),
        (20, [4000]),
        (None, []),
    ]
    text = " ".join(terminal.render(power.outline(plan)).split())
    assert "eps 1: 4,000 (extrapolation; borderline)" in text
    assert "eps 1: 20 (borderline; below the target again at 4,000)" in text
    assert "at once Fewest rows for power 0.99 eps 1: not reached" in text


def test_a_failed_fit_costs_one_setting():
    class Picky(Control):
        def draw(self, job):
            if job.table_rows == 50 and job.fit == 3:
                raise FitError("too few rows")
            return super().draw(job)

    told = []
    plan = plan_of([50, 4000], synthesizer=Picky("resample", {}), told=told)
    (planned,) = plan["findings"]
    assert [point["power"] is None for point in planned["points"]] == [True] + [False] * 5
    assert planned["smallest_rows"][0]["unknown"] == [50]
    assert sum(told) == 30
    assert "Error at 50 rows, eps 1: a fit failed: too few rows" in terminal.render(
        power.outline(plan)
    )
    (axes,) = power.figure(plan).axes
    drawn = axes.get_lines()[0].get_ydata()
    assert np.isnan(drawn[0]) and list(drawn[1:]) == [p["power"] for p in planned["points"][2::2]]


def test_large_samples_are_held_a_few_at_a_time_and_give_the_same_plan(monkeypatch):
    samples, held = {}, []

    class Counting(Control):
        def draw(self, job):
            samples[job.fit] = weakref.ref(job.table)
            held.append(sum(sample() is not None for sample in samples.values()))
            return super().draw(job)

    whole = plan_of([], epsilons=(1.0, 2.0), synthesizer=Counting("resample", {}))
    assert max(held) == 10
    samples.clear()
    held.clear()
    monkeypatch.setattr(planning, "MAX_VALUES_HELD", 3 * REAL_ROWS * 2)
    assert plan_of([], epsilons=(1.0, 2.0), synthesizer=Counting("resample", {})) == whole
    assert max(held) == 3


def test_a_fit_that_fails_in_one_batch_ends_its_setting_in_the_later_ones(monkeypatch):
    class Tiring(Control):
        def draw(self, job):
            if (job.epsilon, job.fit) == (1, 4):
                raise FitError("worn out")
            return super().draw(job)

    told = []
    monkeypatch.setattr(planning, "MAX_VALUES_HELD", 3 * REAL_ROWS * 2)
    plan = plan_of([], epsilons=(1.0, 2.0), synthesizer=Tiring("resample", {}), told=told)
    errors = [point["error"] for point in plan["findings"][0]["points"]]
    assert errors == ["a fit failed: worn out", None, None]
    assert sum(told) == 20


@pytest.mark.parametrize(
    ("powers", "value", "clear", "falls_again"),
    [
        ([0.1, 0.8, 1.0, 1.0], 2, False, []),
        ([0.1, 0.95, 0.5, 0.9], 2, True, [3]),
        ([0.95, 0.1, 0.9, 0.7], 1, True, [2, 4]),
        ([0.1, 0.79, 0.5, 0.0], None, False, []),
    ],
)
def test_smallest_does_not_assume_that_power_rises(powers, value, clear, falls_again):
    line = {
        at: [{"power": p, "interval": [p - 0.1, p], "error": None, "extrapolated": False}]
        for at, p in reversed(list(enumerate(powers, start=1)))
    }
    got = smallest(line, 0.8)
    assert (got["value"], got["clear"], got["falls_again"]) == (value, clear, falls_again)


def test_a_fit_whose_tables_all_agree_is_one_trial():
    assert interval([1.0] * 20) == wilson(1, 20)
    assert interval([1.0] * 15 + [0.0] * 5) == wilson(0.75, 20)
    assert interval([0.7, 0.8] * 10)[0] > wilson(0.75, 20)[0] + 0.1
    assert interval([1.0]) is None


@pytest.mark.parametrize(("a", "b"), [(0.095, 0.005), (0.4, 0.1), (2, 2), (40, 10)])
def test_the_interval_covers_however_much_the_fits_differ(a, b):
    rng = np.random.default_rng(0)
    ends = [interval((rng.binomial(5, rng.beta(a, b, 20)) / 5).tolist()) for _ in range(600)]
    assert fmean(low <= a / (a + b) <= high for low, high in ends) > 0.92
