"""What every privacy statement says: the guarantee, and what it does not cover."""

from collections.abc import Iterator
from importlib import metadata

from synrd_pytest.release.ledger import Totals
from synrd_pytest.release.markup import code
from synrd_pytest.release.secure_method import Spend
from synrd_pytest.study.units import Unit

_WEAK_EPSILON = 10
_NOT_COVERED = """\
## What the guarantee does not cover

A review under NIST SP 800-226 is likely to ask the publisher about these.

- **Choices made by looking at the real rows.** {public}
  A choice that was made from the rows, or from a report or a plan computed on them, is outside ε.
  So is a release that was picked as the best of several.
- **Other releases.** Reports, plans, evaluation tables and published statistics are not counted
  here. Privacy losses from the same people add up.
- **A different unit.** A person who is in several units, or a group of people, is protected less.
  This ε cannot be compared with one for another unit, other neighbours or another δ.
- **Preparation.** Any earlier step in which one unit's values depend on others, such as
  imputing, weighting or standardising, is outside the guarantee.
- **What is true of the population.** What is published is meant to show that, and may be used
  to infer things about anyone, whether or not they are in the data.
- **The real data.** The publisher holds it and is trusted. Its collection, its storage and access
  to it are separate matters.
- **Side channels.** The running time, the memory used, the files' own times and any error message
  can depend on the rows. They are for the publisher alone.
- **Faults in software.** The noise is OpenDP's, but the code around it has had no outside security
  review."""


def promise(subject: str, spend: Spend, unit: Unit | None) -> Iterator[str]:
    """The paragraphs that say what is guaranteed of the `subject`, such as "table"."""
    yield (
        f"The {subject} and this statement are (ε, δ)-differentially private. Adding or removing "
        f"one {unit_name(unit)} multiplies the chance of any outcome by at most e^ε, plus δ."
    )
    if spend.epsilon > _WEAK_EPSILON:
        yield f"**An ε above {_WEAK_EPSILON} may give little protection.**"


def not_covered(public: str) -> str:
    """The section on limits. `public` is a sentence that lists what is taken as public."""
    return _NOT_COVERED.format(public=public)


def unit_name(unit: Unit | None) -> str:
    """What ε protects one of."""
    return "row" if unit is None else code(unit.id)


def spend_facts(spend: Spend) -> dict[str, str]:
    """The rows of a table of facts that give the spend."""
    rho = "not used" if spend.rho is None else f"{spend.rho:.6g}, checked by OpenDP's privacy maps"
    return {
        "ε": f"{spend.epsilon:.12g}",
        "δ": f"{spend.delta:.12g}",
        "ρ": rho,
        "Accounting": spend.accounting,
    }


def noise_facts() -> dict[str, str]:
    """The rows that say where the noise came from."""
    packages = ("synrd-pytest", "opendp", "numpy")
    return {
        "Noise": "OpenDP's exact samplers, from a secure source of randomness with no seed",
        "Versions": ", ".join(f"{name} {metadata.version(name)}" for name in packages),
    }


def totals_fact(totals: Totals) -> str:
    """What the ledger holds."""
    budget = "" if totals.budget is None else f", within a budget of ε = {totals.budget:.12g}"
    change = f"; this {totals.last} {totals.budget_change}" if totals.budget_change else ""
    return (
        f"ε = {totals.epsilon:.12g} and δ = {totals.delta:.12g} over the "
        f"{totals.spends} in the ledger, this one included{budget}{change}"
    )
