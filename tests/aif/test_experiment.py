"""The paper's two experiments. The expected values are the authors' stored results."""

import numpy as np
import pytest

from synrd_pytest.aif import AIFClassifier, datasets, make_tasks
from synrd_pytest.aif.experiment import audit_all, authors_model, coin_mixture, unconstrained_model


def figures(model, samples):
    return [(each.error, each.spread) for each in audit_all(model, *samples).values()]


def test_the_generated_table_is_the_papers():
    X, Y = make_tasks()
    training, held_out = datasets.generated()
    assert (X.shape, Y.shape, Y.sum()) == ((200, 20), (200, 50), 4066)
    assert np.array_equal(training.X, X) and np.array_equal(training.Y, Y)
    plain = audit_all(unconstrained_model(training), training, held_out)
    assert (plain["training"].error, plain["training"].spread) == pytest.approx((0.1914, 0.34))
    for result in plain.values():  # the held-out parts come from the same process
        assert result.rates[:151].mean() + 0.05 < result.rates[151:].mean() < 0.5


@pytest.mark.slow
@pytest.mark.parametrize(("spread", "authors_error"), [(0.1, 0.2686), (0.2, 0.2454)])
def test_the_defaults_beat_the_authors_on_the_generated_table(spread, authors_error):
    model = AIFClassifier(spread / 2).fit(*make_tasks())
    assert model.spread_ <= spread
    assert model.error_ < authors_error - 0.04


def test_a_table_too_short_for_the_experiment_is_refused():
    with pytest.raises(ValueError, match="needs 400 rows, not 399"):
        datasets.communities(np.zeros((399, 95)))


@pytest.mark.real_tables
class TestCommunities:
    @pytest.fixture
    def samples(self, crime):
        return datasets.communities(crime)

    def test_the_labels_are_the_authors(self, samples):
        assert [(s.Y.sum(), s.Y_new.sum()) for s in samples] == [(4285, 2137), (4224, 2102)]

    def test_unconstrained_error_and_spread(self, samples):
        expected = [(0.17, 0.44), (0.2314, 0.52), (0.1778, 0.6), (0.227, 0.56)]
        for model in unconstrained_model(samples[0]), authors_model(samples[0], alpha=1):
            np.testing.assert_allclose(figures(model, samples), expected)

    def test_the_authors_loop_gives_their_results_in_and_out_of_sample(self, samples):
        stored = [(0.3012, 0.1982), (0.3418, 0.2904), (0.2996, 0.4056), (0.3292, 0.3813)]
        model = authors_model(samples[0], alpha=0.1)
        np.testing.assert_allclose(figures(model, samples), stored, atol=1e-3)

    @pytest.mark.parametrize(("spread", "most_error"), [(0.1, 0.22), (0.2, 0.20), (0.3, 0.19)])
    def test_the_defaults_meet_the_spread_at_a_low_error(self, samples, spread, most_error):
        model = AIFClassifier(spread / 2).fit(samples[0].X, samples[0].Y)
        assert model.spread_ <= spread
        assert model.error_ <= most_error

    @pytest.mark.parametrize("first_row", [400, 800, 1400])
    @pytest.mark.parametrize("spread", [0.1, 0.2, 0.3])
    def test_on_other_rows_the_defaults_are_far_better_than_a_coin(self, crime, first_row, spread):
        rows, others = datasets.communities(crime[first_row:])
        plain = audit_all(unconstrained_model(rows), rows, others)["training"]
        model = AIFClassifier(spread / 2).fit(rows.X, rows.Y)
        assert model.spread_ <= spread
        assert model.error_ <= coin_mixture(plain, spread).error - 0.1
