"""Re-run published findings on differentially private synthetic data.

Every pytest run imports this module, so the names that need NumPy are loaded on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from synrd_pytest.api import evaluate
    from synrd_pytest.domains import Categorical, Continuous, Date, DaysBetween, Integer, Weight
    from synrd_pytest.errors import SynrdError
    from synrd_pytest.release.releasing import synthesize
    from synrd_pytest.release.verifying import verify
    from synrd_pytest.report.results import Results
    from synrd_pytest.study.declare import Kind, finding, per_table
    from synrd_pytest.study.sources import Download
    from synrd_pytest.study.study import Study
    from synrd_pytest.study.units import Unit

__all__ = [
    "Categorical",
    "Continuous",
    "Date",
    "DaysBetween",
    "Download",
    "Integer",
    "Kind",
    "Results",
    "Study",
    "SynrdError",
    "Unit",
    "Weight",
    "evaluate",
    "finding",
    "per_table",
    "synthesize",
    "verify",
]

_MODULES = {
    "Categorical": "domains",
    "Continuous": "domains",
    "Date": "domains",
    "DaysBetween": "domains",
    "Download": "study.sources",
    "Integer": "domains",
    "Kind": "study.declare",
    "Results": "report.results",
    "Study": "study.study",
    "SynrdError": "errors",
    "Unit": "study.units",
    "Weight": "domains",
    "evaluate": "api",
    "finding": "study.declare",
    "per_table": "study.declare",
    "synthesize": "release.releasing",
    "verify": "release.verifying",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
