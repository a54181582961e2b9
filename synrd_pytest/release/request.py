"""The options of a release, and what can be checked of them without the study."""

import argparse
from dataclasses import dataclass
from pathlib import Path

from synrd_pytest.domains.limits import MAX_ROWS
from synrd_pytest.errors import SynrdError
from synrd_pytest.labels import parse_epsilons
from synrd_pytest.methods.secure_noise import SecureNoise
from synrd_pytest.options import Options, add_options, checked, options_of, path_type, unlabelled
from synrd_pytest.release.secure_method import (
    DEFAULT_METHOD,
    METHODS,
    SecureMethod,
    why_not_releasable,
)


def _one_epsilon(text: str) -> float:
    (epsilon,) = parse_epsilons(text)
    return epsilon


def add_release_options(parser: argparse.ArgumentParser) -> None:
    """Declare the options of a release."""
    add = parser.add_argument
    rows = checked(int, f"a public count from 1 to {MAX_ROWS:,}", lambda rows: 0 < rows <= MAX_ROWS)
    budget = checked(_one_epsilon, "one number above 0, or a power such as e^-1", bool)
    methods = f"Use this method: {', '.join(METHODS)}. The default is {DEFAULT_METHOD}."
    add("--synth", action="append", metavar="NAME", help=methods)
    parser.set_defaults(default_synth=[DEFAULT_METHOD])
    add("--eps", action="append", metavar="E", help="Spend this privacy budget.")
    add_options(parser, "option", "delta", "data")
    add(
        "--output",
        type=path_type,
        metavar="PATH",
        help="Write this new .csv, .parquet, .dta or .sav file.",
    )
    add(
        "--rows",
        type=rows,
        metavar="N",
        help="Draw this public number of rows or units. The default is the fit's noisy count.",
    )
    add(
        "--ledger",
        type=path_type,
        metavar="PATH",
        help="Count the release in this ledger too. A findings file has its own beside it.",
    )
    add(
        "--budget",
        type=budget,
        metavar="E",
        help="Refuse this and later releases that would take the ledger's total past this. "
        "It can set or lower a budget, but not raise one.",
    )
    add("--raise-budget", type=budget, metavar="E", help="Raise the ledger's budget to this.")


@dataclass(frozen=True)
class Request:
    """What was asked for, read and checked as far as it can be without the study."""

    method: SecureMethod
    epsilon: float
    options: Options
    rows: int | None
    output: Path | None
    ledger: Path | None
    budget: float | None
    may_raise_budget: bool

    @classmethod
    def parse(cls, words: list[str]) -> "Request":
        """The request in the arguments of `synrd release`, without its study."""
        parser = argparse.ArgumentParser(exit_on_error=False)
        add_release_options(parser)
        try:
            return cls.read(parser.parse_args(words))
        except argparse.ArgumentError as error:
            raise SynrdError(str(error)) from None

    @classmethod
    def read(cls, args: argparse.Namespace) -> "Request":
        """The request in the parsed options of a release."""
        if not args.eps:
            raise SynrdError("a release needs its budget, as in --eps=1")
        options = options_of(args)
        if len(options.synthesizers) > 1 or len(options.epsilons) > 1:
            raise SynrdError("a release has one method and one eps; `synrd plan` compares several")
        (epsilon,) = options.epsilons
        (choice,) = options.synthesizers.values()
        name = unlabelled(str(choice.spec))
        if reason := why_not_releasable(name, epsilon, options.settings.delta):
            raise SynrdError(reason)
        method = SecureMethod(name, choice.options)
        rows, budget, raised = args.rows, args.budget, args.raise_budget
        if method.needs_public_rows and rows is None:
            raise SynrdError(
                f"{name} takes the row count as public, so it needs --rows: "
                "give a published count, or one that is rounded down"
            )
        if budget and raised:
            raise SynrdError("give --budget or --raise-budget, not both")
        SecureNoise()  # Say now if the extra is not installed.
        return cls(
            method, epsilon, options, rows, args.output, args.ledger, budget or raised, bool(raised)
        )

    @property
    def files(self) -> list[Path]:
        """The table's path and its statement's, if they are to be written."""
        return [self.output, Path(f"{self.output}.privacy.md")] if self.output else []
