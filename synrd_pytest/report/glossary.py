"""The words and symbols that reports use, with a line on each."""

from synrd_pytest.report import words
from synrd_pytest.report.grid import Grid
from synrd_pytest.results.document import CEILING, FLOOR

_BUDGET = "the privacy budget. A smaller one means more privacy and more noise."
_DELTA = "the small chance that the guarantee of ε fails. DP stands for differential privacy."
_P = "the chance of so large a difference between two runs if nothing had changed."
OF_AUDITS = {
    "μ": (
        "how many standard deviations of the noise one row can move the output. Less noise "
        "raises it, and the number after ± is its standard error."
    ),
    "Canary": "a made-up row, which the audit puts in one of two tables and looks for.",
}


def terms(grid: Grid) -> dict[str, str]:
    """The terms that the report of this grid needs."""
    is_compared = grid.differences or any(g["kind"] == "baseline" for g in grid.document["gates"])
    of_tests = ({"p": _P} if is_compared else {}) | (OF_AUDITS if grid.audits else {})
    if not grid.rows:
        budget = {"ε": f"{_BUDGET} In an audit it is per row.", "δ": _DELTA}
        return budget | of_tests if grid.audits else {}
    return {
        "Conclusion": "the share of synthetic tables on which a finding's claim holds.",
        "Tolerance": "the share on which its statistics stay within α of the real ones.",
        "Invented": _meaning_of_invented(grid),
        "Reproduced": (
            f"both rates reach {grid.threshold:g}. A finding has drifted if only the first does. "
            "Otherwise it is lost, or fragile if it was declared weak on the real table."
        ),
        "ε": f"{_BUDGET} It is {words.units(grid.document)}.",
        "δ": _DELTA,
        "Floor": f"`{FLOOR}` draws each column alone, so it keeps no association.",
        "Ceiling": f"`{CEILING}` redraws the real rows, with no privacy at all.",
        **of_tests,
    }


def _meaning_of_invented(grid: Grid) -> str:
    meaning = "the share of unrelated pairs of columns that test as related."
    scored = {run: each for run, each in grid.overall.items() if each["findings"]}
    lacking = [run for run, each in scored.items() if each["unassociated_pairs"] is None]
    if len(lacking) == len(scored):
        return f"{meaning} It was not measured."
    lines = [meaning, f"The share for `{CEILING}` is in parentheses."]
    if lacking:
        lines.append(f"It was not measured for {grid.named(lacking, list(scored))}.")
    if any(each["unassociated_pairs"] == 0 for each in grid.document["by_study"]):
        lines.append("A study in which every pair is related has no such rate.")
    return " ".join(lines)
