"""A results file as a Python object, for notebooks and scripts."""

import copy
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from synrd_pytest.errors import SynrdError
from synrd_pytest.report import sections, terminal
from synrd_pytest.report.frames import frame_of
from synrd_pytest.report.views import write_view
from synrd_pytest.results import file
from synrd_pytest.results.document import Document

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_VIEWS = {".json": "json", ".md": "markdown", ".html": "html", ".htm": "html"}


class Results:
    """The results of one run. Get them from `evaluate` or `Results.load`.

    Printing them gives the summary that a run prints.

    Examples:
        >>> from synrd_pytest import evaluate
        >>> results = evaluate("card1995using", synth="mst", fits=2, bootstraps=2)
        >>> print(results)  # doctest: +ELLIPSIS
        At eps 1, mst keeps ...% of conclusions, and ...% of findings within tolerance.
        ...
    """

    def __init__(self, document: Document) -> None:
        self._document = document

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Results":
        """Read a results file, from this version or any earlier one.

        Examples:
            >>> from synrd_pytest import evaluate
            >>> results = evaluate("card1995using", synth="mst", fits=2, bootstraps=2)
            >>> import tempfile
            >>> with tempfile.TemporaryDirectory() as folder:
            ...     results.save(f"{folder}/results.json")
            ...     loaded = Results.load(f"{folder}/results.json")
            >>> loaded.to_dict() == results.to_dict()
            True
        """
        return cls(file.load(Path(path).expanduser()))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the results file (.json) or a report (.html, .md), as the suffix says.

        With a study of your own, only you can read the file.

        Examples:
            >>> from synrd_pytest import evaluate
            >>> results = evaluate("card1995using", synth="mst", fits=2, bootstraps=2)
            >>> import pathlib, tempfile
            >>> with tempfile.TemporaryDirectory() as folder:
            ...     results.save(f"{folder}/report.md")
            ...     print(pathlib.Path(folder, "report.md").read_text("utf-8").splitlines()[0])
            ## Epistemic parity
        """
        if (suffix := Path(path).suffix.lower()) not in _VIEWS:
            raise SynrdError(f"cannot tell what to write to {path}: use .json, .html or .md")
        write_view(_VIEWS[suffix], self._document, Path(path).expanduser())

    def to_dict(self) -> dict[str, Any]:
        """A copy of the whole results file.

        Examples:
            >>> from synrd_pytest import evaluate
            >>> results = evaluate("card1995using", synth="mst", fits=2, bootstraps=2)
            >>> results.to_dict()["settings"]["fits"]
            2
        """
        return copy.deepcopy(dict(self._document))

    def to_frame(
        self, level: Literal["findings", "statistics", "studies", "summary"] = "findings"
    ) -> pd.DataFrame:
        """One row for each synthesizer and budget, and each finding, statistic or study.

        The columns are the single values of the file's records, and are the same for every run. An
        interval becomes two columns, such as `conclusion_low` and `conclusion_high`, and a missing
        number is NaN. Statistics also have `combined_estimate`, `combined_low`, `combined_high` and
        `combined_confidence`. That is a 95% interval only where `combined_is_95_percent`.

        Args:
            level: `"findings"`, `"statistics"`, `"studies"`, or `"summary"` for the overall rates.

        Examples:
            >>> from synrd_pytest import evaluate
            >>> results = evaluate("card1995using", synth="mst", fits=2, bootstraps=2)
            >>> results.to_frame("summary")[["synthesizer", "epsilon", "findings"]]
              synthesizer  epsilon  findings
            0         mst      1.0        10
        """
        return frame_of(self._document, level)

    def plot(self) -> "Figure":
        """A Matplotlib figure of both rates against the budget, with their intervals.

        Examples:
            >>> from synrd_pytest import evaluate
            >>> results = evaluate("card1995using", synth="mst", fits=2, bootstraps=2)
            >>> figure = results.plot()
            >>> [axes.get_xlabel() for axes in figure.axes]
            ['privacy budget ε', 'privacy budget ε']
        """
        from synrd_pytest.report.figures import parity_figure

        return parity_figure(self._document)

    def __repr__(self) -> str:
        return terminal.render(sections.summary(self._document))
