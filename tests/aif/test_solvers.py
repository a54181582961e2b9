import numpy as np
import pytest
from scipy.optimize import linprog

from synrd_pytest.aif import AIFClassifier, SpreadWarning, blend, make_tasks, mixture
from synrd_pytest.aif.game import Game
from synrd_pytest.aif.solvers import paper_constants

missed_spread_is_fine = pytest.mark.filterwarnings("ignore::synrd_pytest.aif.SpreadWarning")


def test_the_papers_constants_take_half_of_alpha():
    bound, rounds, step = paper_constants(people=6, slack=0.2, nu=0.2)
    assert (bound, rounds, step) == (pytest.approx(14), 289_573, pytest.approx(0.2 / 80.64))


def test_an_astronomical_number_of_rounds_is_refused_by_number(table):
    with pytest.raises(ValueError, match=r"T = 10,165,\d{3},\d{3} rounds"):
        AIFClassifier(0.2, solver="paper", nu=0.001).fit(*table)
    with pytest.raises(ValueError, match="T = inf rounds"):
        AIFClassifier(1e-200, solver="paper").fit(*table)


def test_so_is_a_number_of_rounds_whose_weights_would_fill_the_memory():
    with pytest.raises(ValueError, match=r"T = 935,\d{3} rounds"):
        AIFClassifier(0.2, solver="paper", nu=0.2).fit(*make_tasks(1980, 2, 1))


@pytest.mark.parametrize("solver", ["paper", "authors"])
def test_a_missed_spread_draws_a_warning(table, solver):
    with pytest.warns(SpreadWarning, match=r"spread is 0\.\d+, above the allowed 0.1;"):
        model = AIFClassifier(solver=solver, rounds=2).fit(*table)
    assert model.spread_ > 0.1


@missed_spread_is_fine
def test_batches_show_each_task_to_the_auditor_once(table, monkeypatch):
    X, Y = table
    seen, respond = [], Game.best_response

    def spy(game, weights):
        seen.append(game.labels.T.tolist())
        return respond(game, weights)

    monkeypatch.setattr(Game, "best_response", spy)
    model = AIFClassifier(solver="paper", rounds=5, batches=True).fit(X, Y)
    assert [len(batch) for batch in seen] == [3, 3, 2, 2, 2]
    assert sorted(task for batch in seen for task in batch) == sorted((Y.T == 1).tolist())
    assert model.predict(X).shape == Y.shape
    with pytest.raises(ValueError, match="T = 13 rounds, but Y has only 12"):
        model.set_params(rounds=13).fit(X, Y)


@missed_spread_is_fine
def test_rounds_too_many_to_keep_are_replayed_to_the_same_predictions(table, monkeypatch):
    model = AIFClassifier(solver="paper", rounds=20)
    kept = model.fit(*table).predict_proba(table[0])
    monkeypatch.setattr(mixture, "MOST_ROUNDS_KEPT", 0)
    assert np.array_equal(model.fit(*table).predict_proba(table[0]), kept)


def test_the_trajectory_ends_at_the_fitted_model(table):
    model = AIFClassifier(0.1, solver="authors", rounds=200).fit(*table)
    final = model.error_, np.abs(model.rates_ - model.gamma_).max()
    assert tuple(model.trajectory_[-1]) == pytest.approx(final)


@pytest.mark.parametrize("slack", [0.01, 0.1, 0.3])
def test_the_sifted_programme_finds_the_optimum_of_the_whole(slack, monkeypatch):
    monkeypatch.setattr(blend, "INTAKE", 4)
    rng = np.random.default_rng(0)
    rates = np.vstack([rng.random((80, 30)) * rng.random(30), np.full(30, 0.5)])
    errors = rates.mean(axis=1)
    offsets = np.column_stack([rates.T, -np.ones(30)])
    limits = np.vstack([offsets, -offsets]), np.full(60, slack)
    whole = linprog([*errors, 0], *limits, [[1] * 81 + [0]], [1])

    shares, gamma = blend.best_blend(errors, rates, slack, safe=1)

    assert shares @ errors == pytest.approx(whole.fun, abs=1e-5)
    assert np.abs(shares @ rates - gamma).max() <= slack
    assert shares.min() >= 0 and shares.sum() == pytest.approx(1)
