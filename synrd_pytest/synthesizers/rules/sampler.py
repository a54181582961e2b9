"""The one way from a built-in model's codes to a table in which every row obeys the rules."""

from dataclasses import replace

import numpy as np
import pandas as pd

from synrd_pytest.domains import Array, Domain, Weight
from synrd_pytest.errors import SynrdError
from synrd_pytest.methods.constrained import Constrained, Uniform
from synrd_pytest.methods.constraints import Constraints, Truths
from synrd_pytest.methods.marginals import Codes
from synrd_pytest.methods.raking import chosen_evenly, raked, shares_of
from synrd_pytest.study.study import Study
from synrd_pytest.synthesizers.protocol import Draw, Job
from synrd_pytest.synthesizers.rules.search import constraints_of
from synrd_pytest.synthesizers.rules.wide_rows import WideRows

_TRIAL_UNITS = (2_000, 200_000)
_MOST_VALUES = 10_000_000
_MOST_SPARE_PER_UNIT = 100
_NEGLIGIBLE_SHARE = 1e-3
_MOST_UNDRAWABLE_SHARE = 0.01
_REAL_UNITS_TRIED = 3_000
_LEAST_WEIGHT = 1e-12


class Sampler:
    """What a study's rules and unit mean for drawing rows. It follows from the declarations alone.

    `constraints` go to the model, and `complete` deals with what they cannot express. A rule that
    no table could be made to obey is refused here, before any budget is spent.
    """

    def __init__(self, study: Study) -> None:
        self._study, self._units, rng = study, WideRows(study), np.random.default_rng(0)
        self.constraints: Constraints | None = None
        self._usable_share = 1.0
        if not study.rules and not self._units.has_index:
            return
        self.constraints = constraints_of(self._units, rng)
        sizes = self._units.schema.sizes
        model = Constrained(Uniform(sizes), sizes, self.constraints, rng)
        for count in _TRIAL_UNITS:
            codes = model.sample(min(count, _MOST_VALUES // len(sizes)), rng)
            values, is_usable = self._units.obeying_values(codes, rng)
            self._check_units_stand_alone(codes[: _TRIAL_UNITS[0]], values)
            self._check_weights_may_scale(codes[is_usable], [each[is_usable] for each in values])
            if is_usable.any():
                break
        else:
            raise SynrdError(
                f"no invented row obeys {_hardest_rule(self._units, codes, values)}, so no table "
                "could be drawn. Check the rule, or declare a column that follows from others in "
                "derived="
            )
        self._usable_share = float(is_usable.mean())
        # These obey the rules whatever the model is, so a table can always be made.
        self._reserve = codes[is_usable], [each[is_usable] for each in values]

    def spare_rows(self, units: int) -> int:
        """How many more units to draw, so that enough of them obey the rules."""
        if self._usable_share >= 1 - _NEGLIGIBLE_SHARE:
            return 0
        per_unit = min(4 / self._usable_share, _MOST_SPARE_PER_UNIT)
        return max(units, min(int(per_unit * units), _MOST_VALUES // len(self._units.domains)))

    def complete(self, draw: Draw, units: int, rng: np.random.Generator) -> list[Array]:
        """The packed values of so many units that obey the rules, from a model's rows.

        The rows that obey are weighted, so that each column keeps the shares that all rows had.
        """
        drawn = list(draw.arrays) if draw.form == "packed" else []
        codes = np.array(self._units.schema.encode_packed(drawn) if drawn else draw.arrays).T
        values, is_usable = self._units.obeying_values(codes, rng, drawn)
        if is_usable.all() and len(codes) == units:
            return values
        targets = shares_of(codes, self._units.schema.sizes)
        codes, values = codes[is_usable], [each[is_usable] for each in values]
        if not len(codes):
            codes, values = self._reserve
        weights = np.ones(len(codes))
        if is_usable.mean() < 1 - _NEGLIGIBLE_SHARE:
            weights = raked(np.asfortranarray(codes), weights, targets)
        chosen = chosen_evenly(codes, weights, units, rng)
        return [each[chosen] for each in values]

    def completed(self, job: Job, draw: Draw) -> Draw:
        """An evaluation's draw as the values that `complete` gives for it."""
        rng = np.random.default_rng([job.seed, 2])
        parts = (self.complete(part, job.rows // draw.parts, rng) for part in draw.split())
        return Draw.joined([replace(draw, form="packed", arrays=values) for values in parts])

    def table(self, draw: Draw, units: int, rng: np.random.Generator) -> pd.DataFrame:
        """One long table of so many units, from a model's shuffled rows."""
        study, values = self._study, self.complete(draw, units, rng)
        wide = draw.calibrated(study.unit_columns.unpack(values), study.unit_columns, study.layout)
        return study.from_units(wide)

    def _check_weights_may_scale(self, codes: Codes, values: list[Array]) -> None:
        """Refuse a rule that units which obey it could break once their weights are calibrated."""
        domains = self._units.domains
        if not any(domain.is_weight for domain in domains):
            return
        rng = np.random.default_rng(0)

        def scaled(domain: Domain, own: Array) -> Array:
            """Each weight above 0 becomes the least, the greatest, or any other."""
            if not isinstance(domain, Weight):
                return own
            least = domain.high * _LEAST_WEIGHT if domain.grain is None else domain.step or 1
            shares = rng.uniform(-1, 2, len(own)).clip(0, 1)
            return np.where(
                own > 0, domain.span.nearest(least + shares * (domain.high - least)), own
            )

        for rule, breaks in _breaking(self._units, codes, [*map(scaled, domains, values)]).items():
            if breaks.any():
                raise SynrdError(
                    f"the rule {rule!r} depends on the size of a weight, which calibration "
                    "changes. A rule may ask only whether a weight is 0 or missing"
                )

    def _check_units_stand_alone(self, codes: Codes, values: list[Array]) -> None:
        """Refuse a rule whose answer for a unit changes with the other units in the table."""
        count = len(codes)
        whole = _breaking(self._units, codes, [each[:count] for each in values])
        # A rule may look at the table's size, at repeats, at a mean or at a neighbour.
        order = np.lexsort(codes.T)
        for part in (np.tile(order[::-1], 2), order[:3], order[-count // 3 :]):
            for rule, breaks in _breaking(
                self._units, codes[part], [v[part] for v in values]
            ).items():
                if (breaks != whole[rule][part]).any():
                    raise SynrdError(
                        f"the rule {rule!r} compares different units, so drawing cannot keep it. "
                        "A rule may compare only the rows of one unit; check the rest in a "
                        'finding. If it sorts rows that can tie, sort with kind="stable"'
                    )


def check_drawable(study: Study, constraints: Constraints | None, real: pd.DataFrame) -> None:
    """Refuse a rule that the real units obey only by exact values, which their bins do not give."""
    if constraints is None or not study.rules:
        return
    units, rng = WideRows(study), np.random.default_rng(0)
    tried = real.iloc[rng.permutation(len(real))[:_REAL_UNITS_TRIED]]
    codes, own_values = units.schema.encode(tried), units.schema.pack(tried, "the table")
    # A unit may break a rule because `max_rows` cut it, which is no fault of the bins.
    codes = codes[~np.any(list(_breaking(units, codes, own_values).values()), axis=0)]
    values, is_usable = units.obeying_values(codes, rng)
    if (~is_usable | ~constraints.hold_for(codes)).sum() > _MOST_UNDRAWABLE_SHARE * len(codes):
        raise SynrdError(
            f"rows like the real ones cannot be drawn under {_hardest_rule(units, codes, values)}, "
            "which allows too few of the values in a bin. Give such a value a spike or a step, or "
            "declare a column that follows from others in derived="
        )


def _breaking(units: WideRows, codes: Codes, values: list[Array]) -> dict[str, Truths]:
    """For each rule, whether each unit breaks it."""
    found = units.breaches(codes, values, units.study.rules)
    return {rule: breaks.any(axis=1) for rule, breaks in found}


def _hardest_rule(units: WideRows, codes: Codes, values: list[Array]) -> str:
    breaking = _breaking(units, codes, values)
    return f"the rule {max(breaking, key=lambda rule: breaking[rule].sum())!r}"
