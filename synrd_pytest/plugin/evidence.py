"""The evidence of a finding that stopped before it could be scored."""

import pytest

from synrd_pytest.errors import describe
from synrd_pytest.parity.document import no_evidence
from synrd_pytest.parity.records import Evidence
from synrd_pytest.parity.score import failed
from synrd_pytest.plugin.state import FINDING, RUN, setting_of


def evidence_of_stop(item: pytest.Item, cause: BaseException | None, no_table: bool) -> Evidence:
    """Record a skip or an error. `no_table` says that the skip is of the whole study."""
    finding, setting, evidence = item.stash[FINDING], setting_of(item), no_evidence()
    if cause is None or setting is None:
        return evidence
    if isinstance(cause, pytest.skip.Exception):
        reason = str(cause) if no_table else f"the finding {finding.id} ({cause})"
        if item.config.stash[RUN].options.slow or not finding.declared.slow:
            evidence["skipped"].append({"study": finding.study.id, "reason": reason})
        return evidence
    if isinstance(cause, pytest.fail.Exception):
        reason = str(cause)
    elif isinstance(cause, AssertionError):
        reason = f"the claim is false on the real table ({describe(cause)})"
    else:
        reason = describe(cause)
    evidence["results"].append(failed(finding, setting.synthesizer, setting.epsilon, reason))
    return evidence
