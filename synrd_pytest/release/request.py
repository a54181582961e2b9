"""The options of a release, and what can be checked of them without the study."""

import argparse
from dataclasses import dataclass

from synrd_pytest.domains.limits import MAX_ROWS
from synrd_pytest.errors import SynrdError
from synrd_pytest.methods.secure_noise import SecureNoise
from synrd_pytest.options import add_options, checked, options_of, path_type, unlabelled
from synrd_pytest.release.secure_method import (
    DEFAULT_METHOD,
    METHODS,
    SecureMethod,
    why_not_releasable,
)
from synrd_pytest.release.spending import Spending, add_ledger_options


def add_release_options(parser: argparse.ArgumentParser) -> None:
    """Declare the options of a release."""
    add = parser.add_argument
    rows = checked(int, f"a public count from 1 to {MAX_ROWS:,}", lambda rows: 0 < rows <= MAX_ROWS)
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
    add_ledger_options(parser)


@dataclass(frozen=True)
class Request:
    """What was asked for, read and checked as far as it can be without the study."""

    method: SecureMethod
    rows: int | None
    spending: Spending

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
        if method.needs_public_rows and args.rows is None:
            raise SynrdError(
                f"{name} takes the row count as public, so it needs --rows: "
                "give a published count, or one that is rounded down"
            )
        spending = Spending.read(args, epsilon)
        SecureNoise()  # Say now if the extra is not installed.
        return cls(method, args.rows, spending)
