"""The rule of every gate: a synthesizer that claims privacy must not hand out real rows."""

from collections.abc import Iterator

from synrd_pytest.labels import SynthesizerRun
from synrd_pytest.parity.rates import grouped
from synrd_pytest.results.records import Document, FitRecord, Notice
from synrd_pytest.results.roles import claims_privacy
from synrd_pytest.results.warnings import copy_notices


def copied_rows(document: Document) -> Iterator[Notice]:
    """The copies and near copies that the synthesizer's budget does not explain."""
    fits = (fit for fit in document["fits"] if not _is_allowed(fit))
    for run, own in grouped(fits, SynthesizerRun.of).items():
        if claims_privacy(document, run.synthesizer):
            yield from copy_notices(run, own)


def _is_allowed(fit: FitRecord) -> bool:
    return fit["epsilon_to_copy"] is not None and fit["epsilon"] >= fit["epsilon_to_copy"]
