"""What a certificate costs on Communities and Crime, and whether it holds for new communities.

    python -m benchmarks.fairness.certified [--splits N] [--first-seed N] [--rate RATE] [--data DIR]

It needs `synrd fetch kearns2019average`. Each split fits and certifies on 1,500 communities and
tests on the other 494. For the error rate, it exits 1 if a target is missed.
"""

import argparse
import sys
import time
from collections import defaultdict
from typing import get_args

import numpy as np
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from synrd_pytest import SynrdError
from synrd_pytest.aif import AIFClassifier, audit
from synrd_pytest.aif.certificate import Target, certify
from synrd_pytest.aif.datasets import community_tasks
from synrd_pytest.aif.metrics import Rate
from synrd_pytest.cli.fairness import load_communities

ALPHA, BETA, CONFIDENCE, FITTED = 0.1, 0.1, 0.95, 1500
MOST_ERROR = 0.27
CERTIFIED, UNCONSTRAINED = "AIF, certified", "No constraint"
BASELINES = (
    "Logistic decisions and a coin, certified",
    "Logistic probabilities and a coin, certified",
)


def logistic_baselines(X, Y, X_test, split, target):
    """Logistic regressions, mixed with a coin and certified on the same people by the same code."""
    model = make_pipeline(StandardScaler(), MultiOutputClassifier(LogisticRegression(max_iter=500)))
    model.fit(X[split.training], Y[split.training])
    fitted, tested = (np.array(model.predict_proba(rows))[:, :, 1].T for rows in (X, X_test))
    forms = [(fitted.round(), tested.round()), (fitted, tested)]
    for name, (seen, unseen) in zip(BASELINES, forms, strict=True):
        choice = certify([seen], Y, split, target)
        coin_share, model_share = choice.shares
        yield name, coin_share * choice.coin + model_share * unseen, choice.certificate.gamma


def one_split(sample, seed, rate):
    """Return each model's test error and test β, and the CPU seconds of the certified fit."""
    fitted, tested = np.split(np.random.default_rng(seed).permutation(len(sample.X)), [FITTED])
    X, Y, X_test = sample.X[fitted], sample.Y[fitted], sample.X[tested]
    start = time.process_time()
    model = AIFClassifier(ALPHA, beta=BETA, rate=rate, random_state=seed).fit(X, Y)
    seconds = time.process_time() - start
    mapped = model.for_tasks(sample.Y_new[fitted])
    # The first round weighs everybody alike.
    plain = AIFClassifier(1, solver="authors", rounds=1).fit(X, Y)
    in_sample = AIFClassifier(ALPHA, rate=rate, rounds=400).fit(X, Y)
    target = Target(ALPHA, BETA, CONFIDENCE, rate)
    models = [
        (CERTIFIED, model.predict_proba(X_test), model.gamma_),
        *logistic_baselines(X, Y, X_test, model._path.split, target),
        ("AIF without `beta`", in_sample.predict_proba(X_test), in_sample.gamma_),
        (UNCONSTRAINED, plain.predict_proba(X_test), None),
    ]
    figures = {name: scores(sample.Y[tested], *rest, rate) for name, *rest in models}
    if rate == "error":  # Some communities have no one-sided rate on the 25 new tasks.
        figures["`for_tasks` on the 25 other tasks, certified"] = scores(
            sample.Y_new[tested], mapped.predict_proba(X_test), mapped.gamma_, rate
        )
    return figures, seconds


def scores(Y, probabilities, gamma, rate):
    result = audit(Y, probabilities, rate=rate)
    return result.error, result.beta(ALPHA, gamma=gamma)


def with_interval(values):
    """The mean over the splits, and its 95% t interval."""
    margin = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
    return f"{values.mean():.3f} ({values.mean() - margin:.3f} to {values.mean() + margin:.3f})"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--splits", type=int, default=20, help="at least 2 (default: 20)")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--rate", choices=get_args(Rate), default="error")
    parser.add_argument("--data", metavar="DIR", help="default: SYNRD_DATA, or your cache")
    args = parser.parse_args()
    if args.splits < 2:
        parser.error("an interval needs at least 2 splits")
    try:
        sample = community_tasks(load_communities(args.data))
    except SynrdError as error:
        parser.error(str(error))

    runs, times = defaultdict(list), []
    for seed in range(args.first_seed, args.first_seed + args.splits):
        with threadpool_limits(1):
            figures, seconds = one_split(sample, seed, args.rate)
        times.append(seconds)
        for name, pair in figures.items():
            runs[name].append(pair)
    errors = {name: np.array(pairs)[:, 0] for name, pairs in runs.items()}
    betas = {name: np.array(pairs)[:, 1] for name, pairs in runs.items()}

    print(f"| Model | Test error | Test β | Splits with a test β above {BETA} |\n|---|---|---|---|")
    for name in runs:
        above = f"{np.sum(betas[name] > BETA)} of {args.splits}"
        print(
            f"| {name} | {with_interval(errors[name])} | {with_interval(betas[name])} | {above} |"
        )
    for name in (UNCONSTRAINED, *BASELINES):
        print(f"Certified error minus '{name}': {with_interval(errors[CERTIFIED] - errors[name])}")
    print(f"CPU seconds per certified fit: median {np.median(times):.1f}, most {max(times):.1f}")
    if args.rate != "error":
        return 0
    error = errors[CERTIFIED].mean()
    beats_baselines = all(error < errors[name].mean() for name in BASELINES)
    met = betas[CERTIFIED].mean() <= BETA and error <= MOST_ERROR and beats_baselines
    print("Targets met" if met else "Target missed")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
