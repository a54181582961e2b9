"""The options of a release, and what can be checked of them without the study."""

import argparse
from dataclasses import dataclass
from pathlib import Path

from synrd_pytest.domains.limits import MAX_ROWS
from synrd_pytest.errors import SynrdError
from synrd_pytest.labels import parse_epsilons
from synrd_pytest.methods.secure_noise import SecureNoise
from synrd_pytest.options import PATH, Form, Option, Options, unlabelled
from synrd_pytest.release.secure_method import METHODS, SecureMethod, why_not_releasable
from synrd_pytest.run.arguments import Arguments


def _one_epsilon(text: str) -> float:
    (epsilon,) = parse_epsilons(text)
    return epsilon


_ROWS = Form("N", f"a public count from 1 to {MAX_ROWS:,}", int, lambda rows: 0 < rows <= MAX_ROWS)
_BUDGET = Form("E", "one number above 0, or a power such as e^-1", _one_epsilon)
ARGUMENTS = Arguments(
    ["option", "delta", "data"],
    own={
        "synth": Option(Form("NAME", "a name", str), f"Use this method: {', '.join(METHODS)}."),
        "eps": Option(Form("E", "a budget", str), "Spend this privacy budget."),
        "output": Option(PATH, "Write this new .csv, .parquet, .dta or .sav file."),
        "rows": Option(
            _ROWS, "Draw this public number of rows or units. The default is the fit's noisy count."
        ),
        "ledger": Option(
            PATH, "Count the release in this ledger too. A findings file has its own beside it."
        ),
        "budget": Option(
            _BUDGET,
            "Refuse this and later releases that would take the ledger's total past this. "
            "It can set or lower a budget, but not raise one.",
        ),
        "raise_budget": Option(_BUDGET, "Raise the ledger's budget to this."),
    },
)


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
    def read(cls, args: argparse.Namespace) -> "Request":
        """The request in the parsed values of `ARGUMENTS`."""
        if not args.synth or not args.eps:
            raise SynrdError("a release needs its method and budget, as in --synth=mst --eps=1")
        options = ARGUMENTS.read(args)
        if len(options.synthesizers) > 1 or len(options.epsilons) > 1:
            raise SynrdError("a release has one method and one eps; `synrd plan` compares several")
        (epsilon,) = options.epsilons
        (choice,) = options.synthesizers.values()
        name = unlabelled(str(choice.spec))
        if reason := why_not_releasable(name, epsilon, options.settings.delta):
            raise SynrdError(reason)
        method = SecureMethod(name, choice.options)
        names = ("rows", "output", "ledger", "budget", "raise_budget")
        rows, output, ledger, budget, raised = (ARGUMENTS.value(args, each) for each in names)
        if method.needs_public_rows and rows is None:
            raise SynrdError(
                f"{name} takes the row count as public, so it needs --rows: "
                "give a published count, or one that is rounded down"
            )
        if budget and raised:
            raise SynrdError("give --budget or --raise-budget, not both")
        SecureNoise()  # Say now if the extra is not installed.
        return cls(method, epsilon, options, rows, output, ledger, budget or raised, bool(raised))

    @property
    def files(self) -> list[Path]:
        """The table's path and its statement's, if they are to be written."""
        return [self.output, Path(f"{self.output}.privacy.md")] if self.output else []
