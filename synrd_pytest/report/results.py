"""A results file as a Python object, for notebooks and scripts."""

import copy
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from synrd_pytest.errors import SynrdError
from synrd_pytest.parity.records import Document
from synrd_pytest.report import file, terminal
from synrd_pytest.report.views import write_view

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_VIEWS = {".json": "json", ".md": "markdown", ".html": "html", ".htm": "html"}


class Results:
    """The results of one run. Get them from `evaluate` or `Results.load`."""

    def __init__(self, document: Document) -> None:
        self._document = document

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Results":
        """Read a results file, from this release or any earlier one."""
        return cls(file.load(path))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the results file (.json) or a report (.html, .md), as the suffix says."""
        if (suffix := Path(path).suffix.lower()) not in _VIEWS:
            raise SynrdError(f"cannot tell what to write to {path}: use .json, .html or .md")
        write_view(_VIEWS[suffix], self._document, Path(path))

    def to_dict(self) -> dict[str, Any]:
        """A copy of the whole results file."""
        return copy.deepcopy(dict(self._document))

    def to_frame(
        self, level: Literal["findings", "statistics", "studies", "summary"] = "findings"
    ) -> pd.DataFrame:
        """One row for each synthesizer and budget, and each finding, statistic or study."""
        document = self._document
        levels: dict[str, Any] = {
            "findings": document["results"],
            "statistics": (
                {key: result[key] for key in ("study", "finding", "synthesizer", "epsilon")}
                | {"statistic": name, **statistic}
                for result in document["results"]
                for name, statistic in result["statistics"].items()
            ),
            "studies": document["by_study"],
            "summary": document["summary"],
        }
        if level not in levels:
            raise SynrdError(f"the level is one of {', '.join(levels)}, not {level!r}")
        return pd.DataFrame(map(_flat, levels[level]))

    def plot(self) -> "Figure":
        """A Matplotlib figure of both rates against the budget, with their intervals."""
        from synrd_pytest.report.figures import parity_figure

        return parity_figure(self._document)

    def __repr__(self) -> str:
        return "\n".join(line.text for line in terminal.all_lines(self._document))


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """A record's single values, and the two ends of each rate's interval."""
    row = {}
    for key, value in record.items():
        if key.endswith("_interval"):
            rate = key.removesuffix("_interval")
            row[f"{rate}_low"], row[f"{rate}_high"] = value or (None, None)
        elif key not in ("per_fit", "statistics", "combined"):
            row[key] = value
    return row
