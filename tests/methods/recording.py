"""Watching every release that a method makes, and replaying them on a neighbouring table.

The replay follows Cebere et al. (2026). A second run is handed the first run's noisy answers. If
the rows reach the method through those answers alone, it asks the same questions and draws the
same table, and the two runs' exact answers show the true sensitivities.
"""

from contextlib import ExitStack
from dataclasses import dataclass, field
from unittest import mock

import numpy as np

from synrd_pytest.methods.accountant import Accountant


@dataclass
class Release:
    """One call of a mechanism. `drawn` is the distribution and scale of each draw that it made."""

    mechanism: str
    exact: np.ndarray
    settings: dict
    allowed: list | None
    drawn: list = field(default_factory=list)
    answer: object = None

    @property
    def question(self):
        """All of it that must not depend on the rows."""
        return self.mechanism, self.exact.shape, self.settings, self.allowed, self.drawn

    def movement(self, other):
        """How far the exact answer is from `other`'s, in the norm that the mechanism needs."""
        change = (self.exact - other.exact).ravel()
        order = {"gaussian": 2, "laplace": 1, "exponential": np.inf}[self.mechanism]
        return np.linalg.norm(change if self.allowed is None else change[self.allowed], order)


class NoiseWatch:
    """A generator that notes the noise asked of it, and checks that every cell gets its own."""

    def __init__(self, rng, release):
        self._rng, self._release = rng, release

    def __getattr__(self, distribution):
        def draw(loc=0.0, scale=1.0, size=None):
            noise = getattr(self._rng, distribution)(loc, scale, size)
            assert np.shape(noise) == self._release.exact.shape
            self._release.drawn.append((distribution, scale))
            return noise

        return draw


def record(subject, codes, sizes, epsilon, seed, answers=()):
    """The releases of one run and its synthetic rows. `answers` replace its own noisy ones."""
    releases = []

    def watched(mechanism):
        real = getattr(Accountant, mechanism)

        def call(accountant, exact, **keywords):
            exact, settings = np.array(exact, float), dict(keywords)
            is_allowed = settings.pop("allowed", None)
            allowed = list(filter(is_allowed, range(exact.size))) if is_allowed else None
            release = Release(mechanism, exact, settings, allowed)
            with mock.patch.object(accountant, "_rng", NoiseWatch(accountant._rng, release)):
                release.answer = real(accountant, exact, **keywords)
            if len(releases) < len(answers):
                release.answer = answers[len(releases)]
            releases.append(release)
            return release.answer if mechanism == "exponential" else release.answer.copy()

        return call

    with ExitStack() as stack:
        for mechanism in ("gaussian", "laplace", "exponential"):
            stack.enter_context(mock.patch.object(Accountant, mechanism, watched(mechanism)))
        return releases, subject.run(codes, sizes, epsilon, seed, 200)


def check_replay(subject, first, second, sizes, epsilon, seed):
    """Assert that two neighbouring tables differ only as much as each release declares."""
    releases, rows = record(subject, first, sizes, epsilon, seed)
    answers = [release.answer for release in releases]
    replayed, replayed_rows = record(subject, second, sizes, epsilon, seed, answers)
    questions, replayed_questions = ([r.question for r in run] for run in (releases, replayed))
    assert questions == replayed_questions, "the questions depend on the rows"
    for release, again in zip(releases, replayed, strict=True):
        declared = release.settings["sensitivity"]
        assert release.movement(again) <= declared * (1 + 1e-9), "the sensitivity is understated"
    assert np.array_equal(rows, replayed_rows), "the output depends on the rows"
