"""A pilot round: all the second moments of every model, measured as one clipped vector a unit."""

from collections.abc import Mapping, Sequence

import numpy as np

from synrd_pytest.domains import Array
from synrd_pytest.methods.accountant import Accountant, sigma_for
from synrd_pytest.methods.answering.belief import Belief
from synrd_pytest.methods.answering.reference import Reference
from synrd_pytest.methods.answering.rows import ModelRows

# The moments among the controls, and the outcome's variance, matter less than the others.
_AMONG_CONTROLS = 0.3
_MOST_CLIPPED = 0.08
# This share of what clipping takes from a released moment is counted as an error in the real one.
_CLIPPING_ERROR = 0.5
# A small group's model may make up this share of the length of its units' vectors.
_GROUP_LENGTH = 0.6
# The clip is never so low that the noise is below this share of the sampling error.
_HARMLESS_NOISE = 0.3


class PilotQuery:
    """It is made from the released table alone. `units` is the real number of them, or a guess."""

    def __init__(self, references: Sequence[Reference], units: float, rho: float) -> None:
        self._references, self._units = references, units
        self._sigma = sigma_for(rho)
        self._weights = _all_weights(references)
        self._lengths = self._lengths_of([(each.rows, each.vectors) for each in references])
        entries = sum(map(np.count_nonzero, self._weights))
        # Bias and noise balance where about this many units are clipped (Huang, Liang and Yi 2021).
        clipped = min(np.sqrt(entries) * self._sigma / units, _MOST_CLIPPED)
        harmless = _HARMLESS_NOISE * self._lengths.mean() * np.sqrt(units / entries) / self._sigma
        self._clip = float(
            max(np.quantile(self._lengths[self._lengths > 0], 1 - clipped), harmless)
        )

    def noise(self) -> list[Array]:
        """For each model, the standard deviation of the noise in each moment."""
        noise = self._sigma * self._clip / self._units
        return [noise / np.maximum(each, each.T) for each in self._weights]

    def teach(self, real: Mapping[Belief, ModelRows], accountant: Accountant) -> None:
        """Measure the real moments, and update each belief. They are in the references' order.

        An entry that has grown is scaled back. Otherwise the clip would cut it, its variance would
        seem smaller still, and each round would make that worse.
        """
        growths = [each.possible_vectors()[1] for each in real]
        parts = [
            (rows, rows.vectors(each.basis, each.slopes) / growth)
            for (each, rows), growth in zip(real.items(), growths, strict=True)
        ]
        kept = self._kept(self._lengths_of(parts))
        exact = [
            (_moments(vectors, kept[rows.units]) * weights)[weights > 0]
            for (rows, vectors), weights in zip(parts, self._weights, strict=True)
        ]
        noisy = accountant.gaussian(
            np.concatenate(exact) / self._clip, sensitivity=1, sigma=self._sigma
        )
        pieces = np.split(noisy * self._clip / self._units, np.cumsum(list(map(len, exact))))
        for belief, weights, piece, noise, growth in zip(
            real, self._weights, pieces, self.noise(), growths, strict=False
        ):
            measured = np.zeros(weights.shape)
            measured[weights > 0] = piece / weights[weights > 0]
            factors = np.outer(growth, growth)
            self._unclip(belief, (measured + np.triu(measured, 1).T) * factors, noise * factors)

    def _unclip(self, belief: Belief, measured: Array, noise: Array) -> None:
        """Undo what clipping does to the released table's moments, and count that as doubt.

        Clipping takes the `shortfall` from each moment, and lets only the share `response` of any
        difference between the real and the released moment through.
        """
        vectors, rows = belief.reference.vectors, belief.reference.rows
        kept = self._kept(self._lengths)[rows.units]
        sizes, is_clipped = abs(vectors), kept < 1
        lost = _moments(sizes[is_clipped], 1 - kept[is_clipped]) / rows.unit_count
        shortfall = _moments(vectors[is_clipped], 1 - kept[is_clipped]) / rows.unit_count
        response = 1 - lost / np.maximum(sizes.T @ sizes / rows.unit_count, 1e-12)
        identity = np.eye(len(measured))
        belief.learn(
            identity + (measured + shortfall - identity) / response,
            noise / response,
            _CLIPPING_ERROR * lost,
        )

    def _kept(self, lengths: Array) -> Array:
        return self._clip / np.maximum(lengths, self._clip)

    def _lengths_of(self, parts: Sequence[tuple[ModelRows, Array]]) -> Array:
        """For each unit, a bound on the length of the sum of its rows' weighted outer products."""
        squares = 0.0
        for (rows, vectors), weights in zip(parts, self._weights, strict=True):
            squared = vectors**2
            of_rows = np.sqrt(np.einsum("ij,ij->i", squared @ weights**2, squared))
            squares = squares + rows.by_unit(of_rows) ** 2
        return np.sqrt(squares)


def _all_weights(references: Sequence[Reference]) -> list[Array]:
    """A small group gets more weight, as far as its units stay among the others in length."""
    found = [_weights(reference) for reference in references]
    sizes = [
        np.linalg.norm(w * np.outer(r.reach, r.reach))
        for w, r in zip(found, references, strict=True)
    ]
    return [
        weights
        * np.clip(_GROUP_LENGTH * np.linalg.norm(sizes) / size, 1, max(1, reference.reach.min()))
        for weights, size, reference in zip(found, sizes, references, strict=True)
    ]


def _weights(reference: Reference) -> Array:
    """The weight of each moment, in the upper triangle. It spares rare columns the clip."""
    controls = len(reference.arrangement.controls)
    weights = 1 / np.outer(reference.reach, reference.reach)
    weights[:controls, :controls] *= _AMONG_CONTROLS
    weights[-1, -1] *= _AMONG_CONTROLS
    return np.triu(weights)


def _moments(vectors: Array, shares: Array) -> Array:
    return vectors.T * shares @ vectors
