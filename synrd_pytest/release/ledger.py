"""The ledger: a JSON file that adds up the releases from one study.

`docs/reference/release.md` describes the format. It holds nothing that comes from the rows.
Private files of the same format, named after a table's fingerprints, carry its spends to any study
of that table.
"""

import hashlib
import json
import logging
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
import platformdirs
from filelock import FileLock, Timeout

from synrd_pytest.errors import SynrdError
from synrd_pytest.files.atomic import replacing
from synrd_pytest.labels import counting
from synrd_pytest.study import bundled

FORMAT = 1
# What an entry has in place of a synthesizer, if it is for a set of answers.
VERIFY = "verify"
_LOCK_SECONDS = 60
_Amount = Annotated[float, msgspec.Meta(ge=0, le=sys.float_info.max)]


class Entry(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """One release. `budget` is the limit that was in force, and `output` is a file's name.

    Its random `id` keeps it apart from a release with the same settings in another ledger.
    """

    date: str
    synthesizer: str
    epsilon: _Amount
    delta: _Amount
    rho: float | None
    budget: _Amount | None
    output: str | None
    id: str | None = None


class _Content(msgspec.Struct, frozen=True):
    """What a file holds. `released` has the digests of released tables.

    Only a private file has `ledgers`, the paths of those with which it was kept in step.
    """

    releases: list[Entry]
    released: list[str] = []
    ledgers: list[str] = []


@dataclass(frozen=True)
class Totals:
    """The sums over a ledger's releases, and the budget that they must stay within.

    `replaced_budget` is the one that held until the last release, if that release changed it.
    `verifications` are not among the `releases`, and `last` says which the last entry is.
    """

    releases: int
    epsilon: float
    delta: float
    budget: float | None
    replaced_budget: float | None = None
    verifications: int = 0
    last: str = "release"

    @property
    def spends(self) -> str:
        """What the ledger lists, as in "1 release and 2 verify runs"."""
        counts = {"release": self.releases, "verify run": self.verifications}
        return " and ".join(counting(count, noun) for noun, count in counts.items() if count)

    @property
    def budget_change(self) -> str | None:
        """What the last release did to the budget, as in "raised the budget from 2 to 3"."""
        if self.replaced_budget is None or self.budget is None:
            return None
        verb = "raised" if self.budget > self.replaced_budget else "lowered"
        return f"{verb} the budget from {self.replaced_budget:.12g} to {self.budget:.12g}"


@dataclass(frozen=True)
class Ledger:
    """The releases of a study, for the id column of its unit, which each of `paths` lists.

    A release that only one of the files lists is counted, and is added to the others. With no
    `budget`, the one that was last recorded holds. A higher one is refused unless `may_raise`.
    The `private` files are the table's. They count in the same way, whatever the study's id, but
    one that cannot be written stops nothing.
    """

    paths: Sequence[Path]
    study: str
    unit: str | None
    budget: float | None = None
    may_raise: bool = False
    private: Sequence[Path] = ()

    def of_table(self, fingerprints: Iterable[str], *, is_named: bool) -> "Ledger":
        """This ledger, in step with all that this account has spent on a table.

        One that `is_named` stays apart, as a trial in a new folder needs, unless the table has a
        budget or this ledger has been in step with it.
        """
        private = [_users_ledgers() / "tables" / f"{each}.json" for each in fingerprints]
        joined = replace(self, private=private)
        must_join = (
            any(entry.budget is not None for entry in each.releases)
            or self._names & {*each.ledgers}
            for each in map(joined._read, private)
        )
        return joined if not is_named or any(must_join) else self

    def check(self, epsilon: float) -> None:
        """Refuse now what `record` would refuse after the fit."""
        with self._locked():
            self._budget_for(*self._state(), epsilon)

    def record(self, entry: Entry, on_spend: Callable[[Totals], None] | None = None) -> Totals:
        """Add a release if the budget allows it. It is on the disk when this returns.

        `on_spend` is told as soon as a file lists it, even if something then fails.
        """
        with self._locked():
            entries, earlier = self._state()
            budget = self._budget_for(entries, earlier, entry.epsilon)
            random_id = np.random.default_rng().bytes(8).hex()
            entries.append(msgspec.structs.replace(entry, budget=budget, id=random_id))
            epsilon, delta = _sum(e.epsilon for e in entries), _sum(e.delta for e in entries)
            replaced = None if earlier == budget else earlier
            runs = sum(each.synthesizer == VERIFY for each in entries)
            last = "verify run" if entry.synthesizer == VERIFY else "release"
            totals = Totals(
                len(entries) - runs, float(epsilon), float(delta), budget, replaced, runs, last
            )
            try:
                self._write_all(entries)
            finally:
                if on_spend and self._read(self.paths[0]).releases == entries:
                    on_spend(totals)
        return totals

    def entries(self) -> list[Entry]:
        """The releases so far. A file that is not there has none, and a damaged one is an error."""
        return self._state()[0]

    def remember(self, released: str) -> None:
        """Note the digest of a released table. The table is paid for, so a failure is let pass."""
        with suppress(OSError, SynrdError), self._locked():
            self._write_all(self.entries(), released)

    def released(self) -> set[str]:
        """The digests of the tables that the releases wrote."""
        return {digest for path in self._files for digest in self._read(path).released}

    def earlier_ledgers(self) -> list[str]:
        """The paths of the other ledgers that have counted spends from the same table."""
        names = {name for path in self.private for name in self._read(path).ledgers}
        return sorted(names - self._names)

    @property
    def _files(self) -> list[Path]:
        return [*self.paths, *self.private]

    @property
    def _names(self) -> set[str]:
        return {str(path.resolve()) for path in self.paths}

    def _state(self) -> tuple[list[Entry], float | None]:
        """The releases, and the lowest budget of the files that are not behind another."""
        files = [self._read(path).releases for path in self._files]
        entries: list[Entry] = []
        for listed in sorted(files, key=len, reverse=True):
            entries += (Counter(listed) - Counter(entries)).elements()
        current = (a for a in files if a and not any(Counter(a) < Counter(b) for b in files))
        budgets = [each[-1].budget for each in current if each[-1].budget is not None]
        return entries, min(budgets, default=None)

    def _read(self, path: Path) -> _Content:
        if not os.path.lexists(path):
            return _Content(releases=[])
        try:
            content = json.loads(path.read_bytes())
            if type(content["format"]) is int and content["format"] > FORMAT:
                raise SynrdError(f"the ledger {path} is of a newer format; upgrade synrd-pytest")
            if content.pop("checksum") != _checksum(content) or content["format"] != FORMAT:
                raise ValueError
            found = msgspec.convert(content, _Content)
            study, unit = content["study"], content["unit"]
        except SynrdError:
            raise
        except (OSError, ValueError, TypeError, KeyError, RecursionError, msgspec.ValidationError):
            remedy = "restore it from a copy"
            if path in self.private:
                remedy += ", or delete it and name the earlier ledger with --ledger"
            raise SynrdError(
                f"the ledger {path} is damaged, was edited or cannot be read, so what has "
                f"been spent is unknown; {remedy}"
            ) from None
        if study != self.study and path not in self.private:
            raise SynrdError(
                f"the ledger {path} is that of the study {study}, not {self.study}; if they "
                "are about the same people, give them one id, and otherwise a ledger each"
            )
        if unit != self.unit:
            raise SynrdError(
                f"the ledger {path} counts eps for one {unit or 'row'}, which cannot be "
                f"added to eps for one {self.unit or 'row'}"
            )
        return found

    def _budget_for(self, entries: list[Entry], earlier: float | None, eps: float) -> float | None:
        """The budget in force, which must have room for `eps`."""
        budget = earlier if self.budget is None else self.budget
        if budget is None:
            return None
        if earlier is not None and budget > earlier and not self.may_raise:
            raise SynrdError(
                f"the ledger {self.paths[0]} has a budget of {earlier:.12g}, which --budget cannot "
                f"raise; if that is meant, give --raise-budget={budget:.12g}{self._origin()}"
            )
        if earlier is not None and budget < earlier and self.may_raise:
            raise SynrdError(
                f"the ledger {self.paths[0]} has a budget of {earlier:.12g} already; to lower it, "
                f"give --budget={budget:.12g}{self._origin()}"
            )
        spent = _sum(entry.epsilon for entry in entries)
        if spent + _sum([eps]) > _sum([budget]):
            left = max(_sum([budget]) - spent, Fraction())
            raise SynrdError(
                f"eps {eps:.12g} would pass the budget of {budget:.12g}: by {self.paths[0]}, "
                f"{float(spent):.12g} is spent and {float(left):.12g} is left; to spend more, "
                f"give --raise-budget={float(spent + _sum([eps])):.12g}{self._origin()}"
            )
        return budget

    def _origin(self) -> str:
        """The end of a refusal, if the study's own files do not explain it."""
        own = replace(self, private=())
        if not Counter(self.entries()) - Counter(own.entries()):
            return ""
        earlier = " and ".join(self.earlier_ledgers()) or "a ledger that was here before"
        files = " ".join(str(path) for path in self.private if os.path.lexists(path))
        return (
            f". This counts what was spent on the same table under {earlier}. If its rows are "
            f"invented, and you want to start again, delete {files}"
        )

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with ExitStack() as locks:
            # Every link to a ledger must lead to one lock.
            private = {each.resolve() for each in self.private}
            for path in sorted({each.resolve() for each in self._files}):
                mode = 0o700 if path in private else 0o777
                try:
                    path.parent.mkdir(mode, parents=True, exist_ok=True)
                    locks.enter_context(FileLock(f"{path}.lock", timeout=_LOCK_SECONDS))
                except Timeout:
                    raise SynrdError(
                        f"another release holds the ledger {path}; try again"
                    ) from None
                except OSError:
                    if path not in private:
                        raise
            yield

    def _write_all(self, entries: list[Entry], *released: str) -> None:
        digests = sorted(self.released().union(released))
        lists: dict[str, object] = {"releases": msgspec.to_builtins(entries)}
        lists |= {"released": digests} if digests else {}
        for path in self.paths:
            self._write(path, lists)
        lists["ledgers"] = sorted(self._names.union(self.earlier_ledgers()))
        try:
            for path in self.private:
                self._write(path, lists)
        except OSError as error:
            if not released:
                logging.getLogger(__name__).warning(
                    "A copy of this study will not know of this spend, unless it names %s with "
                    "--ledger, since your data folder cannot be written to: %s",
                    self.paths[0],
                    error,
                )

    def _write(self, path: Path, lists: dict[str, object]) -> None:
        content = {"format": FORMAT, "study": self.study, "unit": self.unit, **lists}
        text = json.dumps(content | {"checksum": _checksum(content)}, indent=1)
        drafting = replacing(path, private=path in self.private)
        with drafting as draft, draft.open("w", encoding="utf-8") as file:
            print(text, file=file, flush=True)
            os.fsync(file.fileno())
        if os.name == "posix":
            # The renaming too must outlast a power cut that the table outlasts.
            folder = os.open(path.resolve().parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)


def ledger_paths(study: str, declared_in: Path | None, named: Path | None) -> list[Path]:
    """The files that count a study's releases. None of them depends on the working folder.

    A study has its ledger beside the file that declares it, or else in the user's data folder,
    and a `named` one is kept in step with that. A bundled study, whose table is public, keeps
    the named one alone.
    """
    is_public = is_bundled(declared_in)
    folder = declared_in.parent if declared_in and not is_public else _users_ledgers()
    own = folder / f"{study}-ledger.json"
    if named is None:
        return [own]
    nearest = next(each for each in own.parents if os.path.exists(each))  # noqa: PTH110
    can_keep_own = os.access(nearest, os.W_OK) or os.path.exists(own)  # noqa: PTH110
    if can_keep_own and not is_public and named.resolve() != own.resolve():
        return [named, own]
    return [named]


def is_bundled(declared_in: Path | None) -> bool:
    """Whether this is the file of a bundled study, whose table is public."""
    return declared_in in bundled.paths().values()


def _users_ledgers() -> Path:
    return platformdirs.user_data_path("synrd") / "ledgers"


def _sum(numbers: Iterable[float]) -> Fraction:
    """The sum of numbers as they are written, so that 0.1 and 0.2 fit in a budget of 0.3."""
    return sum((Fraction(str(number)) for number in numbers), Fraction())


def _checksum(content: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
