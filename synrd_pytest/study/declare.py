"""The decorators of a findings file. This module imports only the standard library."""

import enum
import inspect
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, overload

from synrd_pytest.errors import SynrdError

Function = TypeVar("Function", bound=Callable[..., Any])

_FINDING = re.compile(r"^\s*@(\w+\.)*finding\(", re.MULTILINE)
_STUDY = re.compile(r"^study\b[^=\n]*= *(\w+\.)*Study\(", re.MULTILINE)


class Kind(enum.Enum):
    """The kinds of finding, after Rosenblatt et al. (2023). Reports group the rates by kind.

    >>> Kind.COEFFICIENT_SIGN.value
    'coefficient_sign'
    """

    DESCRIPTIVE = "descriptive"
    BETWEEN_COEFFICIENTS = "between_coefficients"
    COEFFICIENT_SIGN = "coefficient_sign"
    PATH_VARIABILITY = "path_variability"
    PATH_INTERACTION = "path_interaction"
    PATH_COEFFICIENT_DIFFERENCE = "path_coefficient_difference"
    ACCURACY = "accuracy"
    FALSE_POSITIVE_RATE = "false_positive_rate"
    FALSE_NEGATIVE_RATE = "false_negative_rate"
    PREDICTED_BASE_RATE = "predicted_base_rate"
    BETWEEN_CLASS = "between_class"
    TEMPORAL = "temporal"
    PEARSON = "pearson"
    SPEARMAN = "spearman"


@dataclass(frozen=True)
class Declaration:
    """The arguments of one `@finding`."""

    kind: Kind
    null: bool
    fragile: bool
    unreplicated: str | None
    scored: bool
    slow: bool
    uses: tuple[str, ...]


def finding(
    kind: Kind,
    *,
    null: bool = False,
    fragile: bool = False,
    unreplicated: str | None = None,
    scored: bool = True,
    slow: bool = False,
    uses: Iterable[str] = (),
) -> Callable[[Function], Function]:
    """Declare a test function to be a finding of its module's `study`.

    The docstring is the claim, the `assert`s are the conclusion, and `stat` records statistics.

    Args:
        kind: The `Kind` of claim, by which reports group the rates.
        null: Whether this is a claim of no effect.
        fragile: Whether even resampled real rows often lose the claim.
        unreplicated: For a published claim that is false on the real table, the reason.
        scored: If false, the finding is shown but counts in no rate.
        slow: If true, the finding runs only with `--synrd-slow`.
        uses: The columns that the body analyses together, the outcome first and controls last.
            If neither the finding nor its `per_table` values give any, they are inferred.

    Examples:
        >>> @finding(Kind.BETWEEN_CLASS, uses=["wage", "union"])
        ... def test_members_earn_more(table, stat):
        ...     means = table.groupby("union").wage.mean()
        ...     assert stat("gap", means[1] - means[0], alpha=0.5) > 0
    """
    if not isinstance(kind, Kind):
        raise SynrdError("@finding needs a kind, as in @finding(Kind.DESCRIPTIVE)")
    if unreplicated is not None and not (isinstance(unreplicated, str) and unreplicated):
        raise SynrdError('unreplicated= takes the reason, as in unreplicated="the table lacks ..."')
    declaration = Declaration(kind, null, fragile, unreplicated, scored, slow, _names(uses))

    def declare(function: Function) -> Function:
        vars(function)["synrd_finding"] = declaration
        return function

    return declare


def declaration_of(function: object) -> Declaration | None:
    """What `@finding` said of `function`, if it is a finding."""
    return (
        vars(function).get("synrd_finding")
        if inspect.isroutine(function) and hasattr(function, "__dict__")
        else None
    )


def declares_findings(path: Path) -> bool:
    """Whether a file looks, without being imported, as if it declares findings."""
    try:
        text = path.read_text("utf-8", errors="replace")
    except OSError:
        return False
    # A file with a study may import its findings, or give the decorator another name.
    return bool(_FINDING.search(text) or ("synrd_pytest" in text and _STUDY.search(text)))


class PerTable:
    """A value computed once for each table. Calling it runs the plain function."""

    def __init__(self, function: Callable[..., Any], uses: tuple[str, ...]) -> None:
        self.function = function
        self.uses = uses

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)


@overload
def per_table(function: Callable[..., Any], /) -> PerTable: ...
@overload
def per_table(*, uses: Iterable[str] = ()) -> Callable[[Callable[..., Any]], PerTable]: ...
def per_table(
    function: Callable[..., Any] | None = None, /, *, uses: Iterable[str] = ()
) -> PerTable | Callable[[Callable[..., Any]], PerTable]:
    """Declare a value that is computed once for each table and shared by the study's findings.

    A finding asks for it by name, as for a fixture. The function may itself ask for `table` and
    for other `per_table` values. `uses` names the columns that it analyses together.

    >>> @per_table(uses=["wage"])
    ... def top_wage(table):
    ...     return max(table["wage"])
    >>> top_wage({"wage": [8, 21]})
    21
    """
    names = _names(uses)
    if function is None:
        return lambda decorated: PerTable(decorated, names)
    if not callable(function):
        raise SynrdError("@per_table takes its columns by keyword, as in @per_table(uses=[...])")
    return PerTable(function, names)


def _names(uses: Iterable[str]) -> tuple[str, ...]:
    if isinstance(uses, str):
        raise SynrdError(f"uses= takes a list of columns, as in uses=[{uses!r}]")
    return tuple(uses)
