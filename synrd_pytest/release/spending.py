"""What a release and a set of answers share: a budget, a ledger, and files that are new."""

import argparse
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from synrd_pytest.errors import SynrdError, describe
from synrd_pytest.files.atomic import refuse_existing
from synrd_pytest.labels import parse_epsilons
from synrd_pytest.options import Settings, checked, path_type
from synrd_pytest.release.fingerprints import real_fingerprints
from synrd_pytest.release.ledger import Ledger, Totals, is_bundled, ledger_paths
from synrd_pytest.release.public_study import SplitStudy
from synrd_pytest.release.secure_method import why_not_spendable
from synrd_pytest.run.collecting import Collected, collect_functions
from synrd_pytest.run.outputs import check_outputs
from synrd_pytest.study.study import Study


def _only_epsilon(text: str) -> float:
    (epsilon,) = parse_epsilons(text)
    return epsilon


one_epsilon = checked(_only_epsilon, "one number above 0, or a power such as e^-1", bool)


def add_ledger_options(parser: argparse.ArgumentParser) -> None:
    """Declare the options that name a ledger and set its budget."""
    add = parser.add_argument
    add(
        "--ledger",
        type=path_type,
        metavar="PATH",
        help="Count the spend in this ledger too. A findings file has its own beside it.",
    )
    add(
        "--budget",
        type=one_epsilon,
        metavar="E",
        help="Refuse this and later spends that would take the ledger's total past this. "
        "It can set or lower a budget, but not raise one.",
    )
    add("--raise-budget", type=one_epsilon, metavar="E", help="Raise the ledger's budget to this.")


def parsed(
    declare: Callable[[argparse.ArgumentParser], None],
    keywords: Mapping[str, object],
    more: Iterable[str] = (),
) -> argparse.Namespace:
    """A function's keywords, checked as the options of its command are."""
    parser = argparse.ArgumentParser(exit_on_error=False)
    declare(parser)
    words = [f"--{name}={value}" for name, value in keywords.items() if value is not None]
    try:
        return parser.parse_args([*words, *more])
    except argparse.ArgumentError as error:
        raise SynrdError(str(error)) from None


def study_given(
    study: Study | str | os.PathLike[str], findings: Iterable[Callable[..., Any]] | None
) -> str | Collected:
    """The study that a function was given, with the findings that go with one in memory."""
    if isinstance(study, Study):
        return collect_functions(study, [findings] if callable(findings) else findings or ())
    if findings is not None:
        raise SynrdError("findings= goes with a Study; a findings file brings its own")
    if not isinstance(study, str | os.PathLike):
        raise SynrdError(f"a study is a Study, a path or an id, not a {type(study).__name__}")
    return os.fspath(study)


@dataclass(frozen=True)
class Spending:
    """What to spend, where to count it, and where to write. `data` is the folder of tables."""

    epsilon: float
    delta: float
    data: Path | None
    output: Path | None
    ledger: Path | None
    budget: float | None
    may_raise_budget: bool

    @classmethod
    def read(cls, args: argparse.Namespace, epsilon: float) -> "Spending":
        """The spending in a command's parsed options."""
        delta = Settings().delta if args.delta is None else args.delta
        if reason := why_not_spendable(epsilon, delta):
            raise SynrdError(reason)
        budget, raised = args.budget, args.raise_budget
        if budget and raised:
            raise SynrdError("give --budget or --raise-budget, not both")
        return cls(
            epsilon, delta, args.data, args.output, args.ledger, budget or raised, bool(raised)
        )

    @property
    def files(self) -> list[Path]:
        """The output's path and its statement's, if they are to be written."""
        return [self.output, Path(f"{self.output}.privacy.md")] if self.output else []

    def checked_ledger(self, split: SplitStudy, others: Mapping[str, Path]) -> Ledger:
        """The study's ledger, once it is known to have room, and the files to be free.

        `others` are those that are written beside `files`, each under what it holds.
        """
        study = split.public.study
        paths = ledger_paths(study.id, split.declared_in, self.ledger)
        outputs = dict(zip(("--output", "the statement"), self.files, strict=False)) | dict(others)
        refuse_existing(list(outputs.values()))
        outputs |= zip(("--ledger", "the study's ledger")[not self.ledger :], paths, strict=False)
        locks = {f"the lock of {path}": Path(f"{path.resolve()}.lock") for path in paths}
        check_outputs(outputs, locks)
        unit = study.unit.id if study.unit else None
        ledger = Ledger(paths, study.id, unit, self.budget, self.may_raise_budget)
        if not is_bundled(split.declared_in):
            fingerprints = real_fingerprints(study, split.source, split.table)
            ledger = ledger.of_table(fingerprints, is_named=self.ledger is not None)
        ledger.check(self.epsilon)
        return ledger


@contextmanager
def telling_of_the_spend(ledger: Path, loss: str) -> Iterator[Callable[[Totals], None]]:
    """Once the given function is called, any failure of the block says that the spend stays."""
    recorded: list[Totals] = []
    try:
        yield recorded.append
    except BaseException as error:
        if not recorded:
            raise
        stays = f"{loss}, and the spend stays in {ledger}"
        if change := recorded[0].budget_change:
            stays += f", where this {recorded[0].last} {change}"
        if isinstance(error, KeyboardInterrupt):
            raise KeyboardInterrupt(f"interrupted. {stays}") from None
        cause = "the memory ran out" if isinstance(error, MemoryError) else describe(error)
        raise SynrdError(f"{cause}. {stays}") from error
