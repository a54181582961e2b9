"""How budgets, labels and lists of names are written. This needs only the standard library."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from synrd_pytest.errors import SynrdError

# A way to write some budgets in a sentence.
BudgetSpelling = Callable[[Iterable[float]], str]

PAPER = "e^-1,1,e,e^2"
LABEL = r"[A-Za-z_][\w.-]*"
_LABELLED = re.compile(rf"({LABEL})=(.*)", re.DOTALL)


def split_label(name: str) -> tuple[str | None, str]:
    """The label of `LABEL=SPEC`, if there is one, and the rest.

    >>> split_label("new=cmd:generate --rows={rows} {output}")
    ('new', 'cmd:generate --rows={rows} {output}')
    """
    if not (found := _LABELLED.fullmatch(name)):
        return None, name
    label, spec = found.groups()
    if not spec:
        raise SynrdError(f"the label {label!r} needs a synthesizer after it, as in {label}=mst")
    return label, spec


def parse_epsilons(text: str) -> list[float]:
    """Read a comma-separated list of numbers, powers of e, or `paper`."""
    words = [word.strip().lower() for word in text.split(",")]
    words = [part for word in words for part in (PAPER.split(",") if word == "paper" else [word])]
    return list(dict.fromkeys(map(_parse_epsilon, words)))


def _parse_epsilon(word: str) -> float:
    try:
        power = "1" if word == "e" else word[2:] if word.startswith("e^") else None
        value = float(word) if power is None else math.exp(float(power))
    except (ValueError, OverflowError):
        value = math.nan
    if not 0 < value < math.inf:
        raise SynrdError(
            f"epsilon must be a number above 0, a power such as e^-1, or 'paper', not {word!r}"
        )
    return value


def power_of_e(epsilon: float) -> int | None:
    """The whole power of e that a budget is, other than 0."""
    power = round(math.log(epsilon))
    return power if 0 < abs(power) < 700 and math.exp(power) == epsilon else None


def epsilon_label(epsilon: float) -> str:
    """The shortest spelling that `parse_epsilons` reads back as the same number."""
    if power := power_of_e(epsilon):
        return "e" if power == 1 else f"e^{power}"
    return repr(float(epsilon)).removesuffix(".0")


def plain_budgets(epsilons: Iterable[float]) -> str:
    """Budgets for a sentence in plain text, as in "eps e^-1, 1"."""
    return f"eps {', '.join(map(epsilon_label, epsilons))}"


class SynthesizerRun(NamedTuple):
    """One synthesizer at one budget."""

    synthesizer: str
    epsilon: float

    @classmethod
    def of(cls, record: Mapping[str, Any]) -> "SynthesizerRun":
        """The synthesizer and budget that a record of a results file is about."""
        return cls(record["synthesizer"], record["epsilon"])

    @property
    def label(self) -> str:
        """Its name in a sentence."""
        return f"{self.synthesizer} at {plain_budgets([self.epsilon])}"


def listed(names: Iterable[str], most: int = 6) -> str:
    """Names with commas between them, cut short if they are many."""
    distinct = list(dict.fromkeys(names))
    rest = f" and {len(distinct) - most} more" if len(distinct) > most else ""
    return ", ".join(distinct[:most]) + rest


def counting(count: int, noun: str, plural: str = "") -> str:
    """A count with its noun."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
