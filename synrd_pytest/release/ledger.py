"""The ledger: a JSON file that adds up the releases from one study.

`docs/reference/release.md` describes the format. It holds nothing that comes from the rows.
"""

import hashlib
import json
import math
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from synrd_pytest.errors import SynrdError
from synrd_pytest.files.atomic import replacing

FORMAT = 1
_LOCK_SECONDS = 60


@dataclass(frozen=True)
class Entry:
    """One release. `budget` is the limit that was in force, and `output` is a file's name."""

    date: str
    synthesizer: str
    epsilon: float
    delta: float
    rho: float | None
    budget: float | None
    output: str | None


@dataclass(frozen=True)
class Totals:
    """The sums over a ledger's releases, and the budget that they must stay within.

    `replaced_budget` is the one that held until the last release, if that release changed it.
    """

    releases: int
    epsilon: float
    delta: float
    budget: float | None
    replaced_budget: float | None = None

    @property
    def budget_change(self) -> str | None:
        """What the last release did to the budget, as in "raised the budget from 2 to 3"."""
        if self.replaced_budget is None or self.budget is None:
            return None
        verb = "raised" if self.budget > self.replaced_budget else "lowered"
        return f"{verb} the budget from {self.replaced_budget:.12g} to {self.budget:.12g}"


@dataclass(frozen=True)
class Ledger:
    """The ledger at `path`, for a study and the id column of its unit.

    With no `budget`, the one that was last recorded holds.
    """

    path: Path
    study: str
    unit: str | None
    budget: float | None = None

    def check(self, epsilon: float) -> None:
        """Refuse now what `record` would refuse after the fit."""
        with self._locked():
            self._budget_for(self.entries(), epsilon)

    def record(self, entry: Entry) -> Totals:
        """Add a release if the budget allows it. It is on the disk when this returns."""
        with self._locked():
            entries = self.entries()
            budget = self._budget_for(entries, entry.epsilon)
            earlier = entries[-1].budget if entries else None
            entries.append(replace(entry, budget=budget))
            self._write(entries)
        epsilon, delta = _sum(e.epsilon for e in entries), _sum(e.delta for e in entries)
        replaced = None if earlier == budget else earlier
        return Totals(len(entries), float(epsilon), float(delta), budget, replaced)

    def entries(self) -> list[Entry]:
        """The releases so far. A file that is not there has none, and a damaged one is an error."""
        if not os.path.lexists(self.path):
            return []
        try:
            content = json.loads(self.path.read_bytes())
            if type(content["format"]) is int and content["format"] > FORMAT:
                raise SynrdError(
                    f"the ledger {self.path} is of a newer format; upgrade synrd-pytest"
                )
            if content.pop("checksum") != _checksum(content) or content["format"] != FORMAT:
                raise ValueError
            entries = [_checked(Entry(**each)) for each in content["releases"]]
            study, unit = content["study"], content["unit"]
        except SynrdError:
            raise
        except (OSError, ValueError, TypeError, KeyError, RecursionError):
            raise SynrdError(
                f"the ledger {self.path} is damaged, was edited or cannot be read, so what has "
                "been spent is unknown; restore it from a copy"
            ) from None
        if study != self.study:
            raise SynrdError(
                f"the ledger {self.path} is that of the study {study}, not {self.study}; if they "
                "are about the same people, give them one id, and otherwise a ledger each"
            )
        if unit != self.unit:
            raise SynrdError(
                f"the ledger {self.path} counts eps for one {unit or 'row'}, which cannot be "
                f"added to eps for one {self.unit or 'row'}"
            )
        return entries

    def _budget_for(self, entries: list[Entry], epsilon: float) -> float | None:
        """The budget in force, which must have room for `epsilon`."""
        budget = entries[-1].budget if self.budget is None and entries else self.budget
        spent = _sum(entry.epsilon for entry in entries)
        if budget is not None and spent + _sum([epsilon]) > _sum([budget]):
            left = max(_sum([budget]) - spent, Fraction())
            raise SynrdError(
                f"eps {epsilon:.12g} would pass the budget of {budget:.12g}: by {self.path}, "
                f"{float(spent):.12g} is spent and {float(left):.12g} is left"
            )
        return budget

    @contextmanager
    def _locked(self) -> Iterator[None]:
        # Every link to a ledger must lead to one lock.
        path = self.path.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(f"{path}.lock", timeout=_LOCK_SECONDS):
                yield
        except Timeout:
            raise SynrdError(f"another release holds the ledger {self.path}; try again") from None

    def _write(self, entries: list[Entry]) -> None:
        releases = [asdict(entry) for entry in entries]
        content = {"format": FORMAT, "study": self.study, "unit": self.unit, "releases": releases}
        text = json.dumps(content | {"checksum": _checksum(content)}, indent=1)
        with replacing(self.path) as draft, draft.open("w", encoding="utf-8") as file:
            print(text, file=file, flush=True)
            os.fsync(file.fileno())
        if os.name == "posix":
            # The renaming too must outlast a power cut that the table outlasts.
            folder = os.open(self.path.resolve().parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)


def _sum(numbers: Iterable[float]) -> Fraction:
    """The sum of numbers as they are written, so that 0.1 and 0.2 fit in a budget of 0.3."""
    return sum((Fraction(str(number)) for number in numbers), Fraction())


def _checksum(content: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _checked(entry: Entry) -> Entry:
    amounts = (entry.epsilon, entry.delta, entry.budget or 0)
    if not all(0 <= amount < math.inf for amount in amounts):
        raise ValueError
    return entry
