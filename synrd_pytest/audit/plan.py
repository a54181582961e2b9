"""Which tables an audit fits, how often, at which budgets and with which seeds."""

import hashlib
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

from synrd_pytest.audit import tables
from synrd_pytest.audit.bounds import gaussian_mu
from synrd_pytest.audit.pairs import PAIRS
from synrd_pytest.audit.records import Seeds
from synrd_pytest.errors import SynrdError
from synrd_pytest.synthesizers.protocol import About

DEFAULT_FITS = 1500
FEWEST_FITS = 40
FEWEST_FITS_FOR_NOISE = 200
FEWEST_FITS_FOR_PAIRS = 600

_SHARE_OF_PAIRS = 1 / 3
_CANARIES = {"outlier": tables.OUTLIER, "rare row": tables.RARE_ROW}
# An odd step visits every seed once. A long one keeps apart code that adds 1, 2, ... to its seed.
_SEED_STEP = 1_327_217_885
_SEED_LIMIT = 2**31
# The tables that test the Gaussian claim are so far apart that the claim allows about this μ.
_ALLOWED_DISTANCE = 1.6


class _Share(NamedTuple):
    """The part of the fits that a batch gets, and the table and budget that they are made on."""

    of_fits: float
    table: str
    at_lower_budget: bool = False


# The rest of the fits go to "common", the table without a canary.
_SHARES = {
    "outlier": _Share(0.17, "outlier"),
    "rare row": _Share(0.1, "rare row"),
    "low": _Share(0.125, "low"),
    "nudged": _Share(0.125, "nudged"),
    "high": _Share(0.125, "high"),
    "low at a lower budget": _Share(0.045, "low", at_lower_budget=True),
    "high at a lower budget": _Share(0.045, "high", at_lower_budget=True),
}
_SHARES_OF_FEW_FITS = {"outlier": _Share(0.5, "outlier")}


def check_fits(fits: int | None, about: About) -> int:
    """The number of fits that an audit of outputs will make, or a `SynrdError` if too few."""
    if fits is None:
        return DEFAULT_FITS
    if type(fits) is not int or (fits < FEWEST_FITS and not (fits == 0 and about.noise)):
        raise SynrdError(
            f"an audit of {about.name} needs a whole number of at least {FEWEST_FITS} fits, not "
            f"{fits!r}; the default is {DEFAULT_FITS}, and a class with synrd_noise may have 0"
        )
    return fits


@dataclass(frozen=True)
class Batch:
    """The fits on one table at one budget."""

    table: tables.InventedTable
    epsilon: float
    seeds: Seeds
    has_canary: bool = False
    at_lower_budget: bool = False


@dataclass(frozen=True)
class AuditPlan:
    """The audit of one claim. Further fits that follow up a suspicion are not among its `fits`."""

    about: About
    epsilon: float
    delta: float
    seed: int
    fits: int

    @property
    def canary_steps(self) -> int:
        """The steps between a table with one canary and the table without."""
        return 1 if self.about.neighbours else 2

    @property
    def replacement_steps(self) -> int:
        """The steps that it takes to replace a row."""
        return 1 if self.about.neighbours == "replace" else 2

    @property
    def noise_steps(self) -> int:
        """The steps between the two noise tables that are furthest apart."""
        return tables.movable_rows(self.epsilon) * self.replacement_steps

    @property
    def testing_epsilon(self) -> float:
        """A budget that is small enough for some hundreds of fits to refute it."""
        return min(self.epsilon, 1.0)

    @property
    def lower_epsilon(self) -> float:
        """A budget at which the noise must be clearly larger, even beside that of sampling."""
        return min(self.epsilon / 4, 1.0)

    @cached_property
    def claimed_mu(self) -> float | None:
        """The μ that follows from a Gaussian claim."""
        if self.about.claim != "gaussian" or self.delta == 0:
            return None
        return gaussian_mu(self.epsilon, self.delta)

    @property
    def nudged_rows(self) -> int:
        """The rows of the noise table that are moved to test the claim: one, unless Gaussian."""
        if not self.claimed_mu:
            return 1
        wanted = round(_ALLOWED_DISTANCE / (self.replacement_steps * self.claimed_mu))
        return min(max(wanted, 1), tables.movable_rows(self.epsilon))

    @property
    def fits_of_pairs(self) -> int:
        """The first fits on each table of each of the further pairs."""
        if self.fits < FEWEST_FITS_FOR_PAIRS:
            return 0
        return int(_SHARE_OF_PAIRS * self.fits) // (2 * len(PAIRS))

    def steps_to(self, batch: str) -> int:
        """The steps between a batch's table and the one that attacks compare it with."""
        return self.nudged_rows * self.replacement_steps if batch == "nudged" else self.canary_steps

    def seed_of(self, purpose: str) -> int:
        digest = hashlib.sha256(f"audit {self.seed} {purpose}".encode()).digest()
        return int.from_bytes(digest[:4]) % _SEED_LIMIT

    @cached_property
    def batches(self) -> dict[str, Batch]:
        """The batches on the canary and noise tables. They use the fits that the pairs leave."""
        fits = self.fits - 2 * len(PAIRS) * self.fits_of_pairs
        shares = _SHARES_OF_FEW_FITS if fits < FEWEST_FITS_FOR_NOISE else _SHARES
        counts = [int(share.of_fits * fits) for share in shares.values()]
        common, *others = self._seeds("", fits - sum(counts), *counts)
        batches = {"common": Batch(self._table("common"), self.epsilon, common)}
        for (name, share), seeds in zip(shares.items(), others, strict=True):
            batches[name] = Batch(
                self._table(share.table),
                self.lower_epsilon if share.at_lower_budget else self.epsilon,
                seeds,
                has_canary=name in _CANARIES,
                at_lower_budget=share.at_lower_budget,
            )
        return batches

    def pair(self, name: str, epsilon: float, fits: int, stage: str) -> dict[str, Batch]:
        """So many fits without a canary and then with it, on the canary tables or another pair."""
        without, with_canary = self._seeds(f"{name} {stage}", fits, fits)
        if name in _CANARIES:
            return {
                "common": Batch(self._table("common"), epsilon, without),
                name: Batch(self._table(name), epsilon, with_canary, has_canary=True),
            }
        table = partial(PAIRS[name].table, is_added=self._is_canary_added)
        return {
            name: Batch(table(has_canary=False), epsilon, without),
            f"{name} with its canary": Batch(
                table(has_canary=True), epsilon, with_canary, has_canary=True
            ),
        }

    def noise_pair(self, epsilon: float, fits: int, stage: str) -> dict[str, Batch]:
        """So many fits on each of the two noise tables that are furthest apart."""
        sides = zip(("low", "high"), self._seeds(f"noise {stage}", fits, fits), strict=True)
        return {name: Batch(self._table(name), epsilon, seeds) for name, seeds in sides}

    def _seeds(self, purpose: str, *counts: int) -> list[Seeds]:
        """Runs of seeds, with none in common."""
        every = Seeds(first=self.seed_of(purpose), step=_SEED_STEP, count=0)
        starts = (later_seeds(every, sum(counts[:at])) for at in range(len(counts)))
        return [start | {"count": count} for start, count in zip(starts, counts, strict=True)]

    @property
    def _is_canary_added(self) -> bool:
        return self.about.neighbours == "add-remove"

    def _table(self, name: str) -> tables.InventedTable:
        if name == "common" or name in _CANARIES:
            return tables.canary_table(_CANARIES.get(name), is_added=self._is_canary_added)
        if name == "nudged":
            return tables.noise_table(self.epsilon, self.nudged_rows)
        moved = tables.movable_rows(self.epsilon) if name == "high" else 0
        return tables.noise_table(self.epsilon, moved)


def later_seeds(seeds: Seeds, skipped: int) -> Seeds:
    """The seeds without the first few."""
    first = (seeds["first"] + skipped * seeds["step"]) % _SEED_LIMIT
    return Seeds(first=first, step=seeds["step"], count=seeds["count"] - skipped)
