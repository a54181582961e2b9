"""The learner's speed, as ratios of CPU time on one thread. Exits 1 if a target is missed.

python -m benchmarks.fairness.speed
"""

import argparse
import sys
import time

import numpy as np
from sklearn.linear_model import LinearRegression
from threadpoolctl import threadpool_limits

from synrd_pytest.aif import AIFClassifier, make_tasks
from synrd_pytest.aif.game import Auditor, Game
from synrd_pytest.aif.oracles import bind_oracle
from synrd_pytest.aif.solvers import solve_practical

ALPHA, ROUNDS = 0.05, 1000
LEAST_SPEED_UP = 100
SIZES = [(200, 50), (2000, 50), (2000, 500), (5000, 500), (10_000, 500), (20_000, 500)]
# Time against cells, both on log scales, has slope 1 if linear and 2 if quadratic.
STEEPEST_SLOPE = 1.15


class TaskByTask:
    """The paper's oracle done plainly: scikit-learn regressions of both costs, for each task."""

    def __init__(self, X):
        self.design = X

    def solve(self, gains):
        # A cost common to both decisions changes nothing, so split each gain by its sign.
        return [
            [LinearRegression().fit(self.design, cost.clip(0)) for cost in (task, -task)]
            for task in gains.T
        ]

    def decide(self, classifiers, X):
        return np.column_stack([one.predict(X) < zero.predict(X) for zero, one in classifiers])


def cpu_seconds(work, repeats=1):
    """Return the least CPU time of some runs, and the result."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return min(times), result


def speed_up(baseline_rounds):
    """Whole fits, final LP included, beside the same solver on the plain oracle."""
    X, Y = make_tasks(200, 50)
    plain = Game(TaskByTask(X), Y == 1, "error")
    sample, solution = cpu_seconds(lambda: solve_practical(plain, ALPHA, rounds=baseline_rounds))
    twin = AIFClassifier(ALPHA, oracle="regression", rounds=baseline_rounds).fit(X, Y)
    if not np.isclose(twin.gamma_, solution.gamma):
        sys.exit("the baseline and the regression oracle gave different models")

    baseline = sample * ROUNDS / baseline_rounds
    print(f"{ROUNDS:,} rounds at n = 200, m = 50")
    print(f"  task by task  {baseline:8.2f} s  from {baseline_rounds:,} rounds")
    ratios = []
    for oracle in "regression", "weighted", "refined":
        model = AIFClassifier(ALPHA, oracle=oracle, rounds=ROUNDS)
        seconds, _ = cpu_seconds(lambda model=model: model.fit(X, Y), repeats=3)
        ratios.append(baseline / seconds)
        print(f"  {oracle:12}  {seconds:8.2f} s  {ratios[-1]:5.0f}× faster")
    return min(ratios)


def round_seconds(people, tasks):
    """The time of one round with the default oracle."""
    X, Y = make_tasks(people, tasks)
    game, auditor = Game(bind_oracle(None, X, seed=0), Y == 1, "error"), Auditor(people, 1.0)

    def play():
        auditor.update(game.best_response(auditor.weights()).violations(ALPHA), 1.0)

    return cpu_seconds(play, repeats=10)[0]


def growth(sizes):
    """The slope of a round's time against n·m, on log scales."""
    print("One round")
    cells, times = np.prod(sizes, axis=1), [round_seconds(*size) for size in sizes]
    for (people, tasks), seconds in zip(sizes, times, strict=True):
        each = 1e9 * seconds / (people * tasks)
        print(f"  n = {people:6,}, m = {tasks:3}  {1e3 * seconds:8.2f} ms  {each:5.1f} ns a cell")
    slope = np.polyfit(np.log(cells), np.log(times), 1)[0]
    print(f"  time grows as (n·m)^{slope:.2f}")
    return slope


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "--baseline-rounds",
        type=int,
        default=100,
        help="its rounds all cost the same, so this many are timed and scaled (default: 100)",
    )
    rounds = parser.parse_args().baseline_rounds
    with threadpool_limits(1):
        met = [speed_up(rounds) >= LEAST_SPEED_UP, growth(SIZES) <= STEEPEST_SLOPE]
    print("Targets met" if all(met) else "Target missed")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
