"""Deciding from the released table what can be answered, and then answering it."""

import math
from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from synrd_pytest.methods.accountant import Accountant, sigma_for
from synrd_pytest.methods.answering.belief import Belief
from synrd_pytest.methods.answering.formulas import Formula
from synrd_pytest.methods.answering.intervals import UNSURE, interval
from synrd_pytest.methods.answering.pilot import PilotQuery
from synrd_pytest.methods.answering.quantiles import Quantile
from synrd_pytest.methods.answering.reference import Degenerate, Reference
from synrd_pytest.methods.answering.rows import Arrangement, ModelRows
from synrd_pytest.methods.answering.scores import ScoreRounds
from synrd_pytest.study.expressions import NumericTable
from synrd_pytest.study.questions import Answer, Model, Question, Unsupported, estimates_in

# The shares of the budget for the number of units, each pilot round, and the scores.
_COUNT, _PILOTS, _SCORES = 0.01, (0.04, 0.1, 0.21), 0.64
# If the whole budget would leave this much noise in a target's ties to the other regressors, its
# interval would rest on the released table, and not on measurements.
_MOST_NOISE = 0.4
_FEWEST_UNITS = 50
_TOO_FEW = Unsupported(
    "too few units decide it for this budget; ask fewer questions, or spend more"
)
_NO_BUDGET = Unsupported("no budget was kept for answers")
_OTHER_VALUE = Unsupported(
    "what its code was traced to does not give its value on the released table"
)


class Questionnaire:
    """The questions that are worth asking at a budget of `rho`. It has not seen the real table.

    `asked` gives each question's value on the released table, and how much it matters.
    `most_rows` is the public limit on the rows of a unit.
    """

    def __init__(
        self,
        asked: Mapping[Question, tuple[float, float]],
        released: NumericTable,
        most_rows: int,
        rho: float,
    ) -> None:
        self._rho, self._released_units = rho, released.unit_count
        self._importance = {question: importance for question, (_, importance) in asked.items()}
        self.refused: dict[Question, Unsupported] = {}
        self._quantiles = {
            question: Quantile(question.formula, released, most_rows)
            for question in asked
            if question.formula.operation == "quantile"
        }
        for question, quantile in self._quantiles.items():
            if quantile.released_units < _FEWEST_UNITS:
                self.refused[question] = _TOO_FEW
        self._references: dict[Model, Reference] = {}
        for model, positions in self._asked_positions().items():
            try:
                self._references[model] = Reference(Arrangement.of(model, positions), released)
            except Degenerate as error:
                self._refuse_model(model, Unsupported(str(error)))
        for question, value in self._released_values().items():
            if not math.isclose(value, asked[question][0], rel_tol=1e-5, abs_tol=1e-10):
                self.refused[question] = _OTHER_VALUE
        if not rho:
            self.refused |= dict.fromkeys(self.questions, _NO_BUDGET)
        while hopeless := self._noisiest_model():
            self._refuse_model(hopeless, _TOO_FEW)

    @property
    def questions(self) -> list[Question]:
        """Those on which the budget is spent."""
        return [each for each in self._importance if each not in self.refused]

    def answers(
        self, real: NumericTable, accountant: Accountant, rng: np.random.Generator
    ) -> dict[Question, Answer | Unsupported]:
        """Spend the budget, all of it on Gaussian noise. `rng` makes the public choices."""
        found: dict[Question, Answer | Unsupported] = dict(self.refused)
        for question in self.questions:
            if question in self._quantiles:
                rho = self._rho_for([question])
                found[question] = self._quantiles[question].answer(real, rho, accountant)
        if self._smooth:
            found |= self._smooth_answers(real, accountant, rng)
        return found

    @property
    def _smooth(self) -> list[Question]:
        return [each for each in self.questions if each not in self._quantiles]

    def _rho_for(self, questions: list[Question]) -> float:
        own, total = (
            sum(map(self._importance.__getitem__, e)) for e in (questions, self.questions)
        )
        return self._rho * own / total

    def _asked_positions(self) -> dict[Model, set[int]]:
        positions = defaultdict(set)
        for question in self._smooth:
            for estimate in estimates_in(question.formula):
                model, position = estimate.settings
                positions[model].add(position)
        return positions

    def _refuse_model(self, model: Model, why: Unsupported) -> None:
        for question in self._smooth:
            if any(each.settings[0] == model for each in estimates_in(question.formula)):
                self.refused[question] = why

    def _beliefs(self, rng: np.random.Generator) -> dict[Model, Belief]:
        return {model: Belief(self._references[model], rng) for model in self._asked_positions()}

    def _released_values(self) -> dict[Question, float]:
        beliefs = self._beliefs(np.random.default_rng(0))
        values = {
            question: each.released_value()
            for question, each in self._quantiles.items()
            if question not in self.refused
        }
        for question in self._smooth:
            formula = Formula(question.formula, beliefs)
            values[question] = float(formula.values(formula.centre())[0])
        return values

    def _noisiest_model(self) -> Model | None:
        """The model whose targets the pilot rounds would measure worst, if that is too badly."""
        if not (models := list(self._asked_positions())):
            return None
        references = [self._references[model] for model in models]
        rho = self._rho_for(self._smooth)
        noises = PilotQuery(references, self._released_units, rho).noise()
        worst = [
            math.inf
            if len(np.unique(reference.rows.units)) < _FEWEST_UNITS
            else np.linalg.norm(
                (noise * reference.likeness)[reference.arrangement.tail][:-1, :-1], axis=1
            ).max()
            for reference, noise in zip(references, noises, strict=True)
        ]
        return models[int(np.argmax(worst))] if max(worst) > _MOST_NOISE else None

    def _smooth_answers(
        self, real: NumericTable, accountant: Accountant, rng: np.random.Generator
    ) -> dict[Question, Answer | Unsupported]:
        rho, beliefs = self._rho_for(self._smooth), self._beliefs(rng)
        sigma = sigma_for(rho * _COUNT)
        count = accountant.gaussian([real.unit_count], sensitivity=1, sigma=sigma)[0]
        units = max(float(count), sigma)
        rows = {each: ModelRows(each.reference.arrangement, real) for each in beliefs.values()}
        references = [belief.reference for belief in rows]
        for share in _PILOTS:
            PilotQuery(references, units, rho * share).teach(rows, accountant)
        for belief in rows:
            belief.allow_for_sampling(units)

        formulas = {question: Formula(question.formula, beliefs) for question in self._smooth}
        gradients = {question: formula.gradients() for question, formula in formulas.items()}
        found: dict[Question, Answer | Unsupported] = dict.fromkeys(formulas, UNSURE)
        if steady := [q for q, each in gradients.items() if _is_steady(each)]:
            importance = np.array([self._importance[question] for question in steady])
            rounds = ScoreRounds(
                [gradients[question] for question in steady],
                importance / importance.max(),
                rows,
                units,
                rho * _SCORES,
                accountant,
                rng,
            )
            for question, score in zip(steady, rounds.measure(), strict=True):
                answer = interval(formulas[question], gradients[question], score, rng)
                found[question] = _within(question.limits, answer)
        return found


def _is_steady(gradients: Mapping[Belief, np.ndarray]) -> bool:
    """Whether a formula has a slope where the pilot rounds ended, as a logarithm of -1 has not."""
    return 0 < sum(abs(each).sum() for each in gradients.values()) < math.inf


def _within(limits: tuple[float, float], answer: Answer | Unsupported) -> Answer | Unsupported:
    return Answer(*np.clip(answer, *limits).tolist()) if isinstance(answer, Answer) else answer
