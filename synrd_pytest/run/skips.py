"""The records of what a run did not score, and whether a gate can pass without it."""

from synrd_pytest.errors import TableMissing
from synrd_pytest.options import Options
from synrd_pytest.results.document import Skipped
from synrd_pytest.study import bundled
from synrd_pytest.study.findings import Finding


class NotDownloaded(TableMissing):
    """It is the real table that is missing, and not the synthetic ones of `files:`."""

    def __init__(self) -> None:
        super().__init__("no table yet; run `synrd fetch`, or add --synrd-download")


def skipped_study(study: str, missing: TableMissing, options: Options) -> Skipped:
    """A study without its real table, or without the synthetic ones that `files:` should have.

    A bundled one is out of scope unless it was asked for. A suite asks for those that are here.
    """
    asked = options.study if isinstance(missing, NotDownloaded) else bundled.chosen(options.study)
    required = study not in bundled.paths() or study in asked
    return {"study": study, "reason": str(missing), "finding": None, "required": required}


def skipped_finding(finding: Finding, why: str) -> Skipped:
    """A finding that did not run. It is required if it would have counted in the rates."""
    reason = f"the finding {finding.id} ({why})"
    return {
        "study": finding.study.id,
        "reason": reason,
        "finding": finding.id,
        "required": finding.counts,
    }


def skipped_file(name: str, why: str) -> Skipped:
    """A findings file that stopped before it had declared its study."""
    return {"study": name, "reason": f"the whole file ({why})", "finding": None, "required": True}
