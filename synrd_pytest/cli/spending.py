"""What the commands that spend a privacy budget share."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from synrd_pytest.labels import counting
from synrd_pytest.release.ledger import Ledger, Totals


@contextmanager
def ending_cleanly() -> Iterator[None]:
    """A job that is cancelled in this block cleans up and tells of its spend, as after Ctrl-C."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def print_ledger(ledger: Ledger, totals: Totals) -> None:
    """Say what the ledger now holds."""
    budget = "" if totals.budget is None else f" of {totals.budget:g}"
    holds = "is new, and holds" if totals.releases + totals.verifications == 1 else "holds"
    spent = f"{totals.spends}, for eps {totals.epsilon:g}{budget}"
    print(f"The ledger {ledger.paths[0]} {holds} {spent}.")
    if earlier := ledger.earlier_ledgers():
        others = f" and {counting(len(earlier) - 1, 'other ledger')}" if earlier[1:] else ""
        print(f"That includes what was spent on the same table under {earlier[0]}{others}.")
    if totals.budget_change:
        print(f"This {totals.last} {totals.budget_change}, for later releases too.")
