"""How close the synthetic tables themselves came: their columns, rules, repairs and copies."""

from statistics import fmean
from typing import NamedTuple

from synrd_pytest.labels import SynthesizerRun
from synrd_pytest.parity.rates import grouped, mean_of_known
from synrd_pytest.report.grid import Grid
from synrd_pytest.report.links import column_anchor
from synrd_pytest.report.outline import Span, Text
from synrd_pytest.results.column_errors import ColumnError, column_errors
from synrd_pytest.results.document import FitRecord
from synrd_pytest.results.notices import percent

ERROR_MEANS = "A column's error is the share of rows that would have to move to another level."


class Quality(NamedTuple):
    """The tables of one study under one run, as means over its fits. The worst column is first."""

    columns: list[ColumnError]
    in_pairs: list[ColumnError]
    pair_error: float | None
    rules: dict[str, float]
    outside_share: float
    near_copies: str


def qualities(grid: Grid) -> dict[tuple[str, SynthesizerRun], Quality]:
    """The quality of each study's tables under each run. Version 0.1.0 recorded none."""
    document = grid.document
    fits = grouped(document["fits"], lambda each: (each["study"], SynthesizerRun.of(each)))
    rules = grouped(document["rules"], lambda each: (each["study"], SynthesizerRun.of(each)))
    cells = grouped(document["fidelity"], lambda each: (each["study"], SynthesizerRun.of(each)))
    found = {}
    for cell, own in cells.items():
        study, made = grid.study_records.get(cell[0]), fits.get(cell, [])
        columns = column_errors(own, study)
        found[cell] = Quality(
            columns=columns,
            in_pairs=column_errors(own, study, in_pairs=True),
            pair_error=mean_of_known(fit["pair_error"] for fit in own),
            rules={each["rule"]: each["share"] for each in rules.get(cell, ())},
            outside_share=mean_of_known(fit["outside_share"] for fit in made if fit["tables"]) or 0,
            near_copies=_near_copies(made),
        )
    return found


def linked(study: str, column: ColumnError) -> Text:
    """A column's name, which leads to its distribution, and its error."""
    return [Span(column.name, link=column_anchor(study, column.key)), f" {column.amount}"]


def _near_copies(fits: list[FitRecord]) -> str:
    checks = [check for fit in fits if (check := fit["near_copies"])]
    if not checks:
        return "not checked"
    flagged = [check for check in checks if check["flagged"]]
    if not flagged:
        return "none found"
    share, chance = (
        fmean(check[key] for check in flagged) for key in ("near_share", "chance_share")
    )
    return f"{flagged[0]['kind']}: {percent(share)} of rows, where chance gives {percent(chance)}"
