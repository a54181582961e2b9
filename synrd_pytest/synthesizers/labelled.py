"""A synthesizer under a name of the user's choice."""

import dataclasses
from collections.abc import Callable

from synrd_pytest.synthesizers.protocol import Draw, Exposed, Job, Returned, Synthesizer


class Labelled(Synthesizer):
    """Another synthesizer, which never sees the label and so cannot be changed by it."""

    def __init__(self, label: str, inner: Synthesizer) -> None:
        self.inner = inner
        self.about = dataclasses.replace(inner.about, name=label, spec=inner.about.name)
        self.reads_workload = inner.reads_workload
        self.keeps_rules = inner.keeps_rules
        self.runs_locally = inner.runs_locally
        self.runs_in_child = inner.runs_in_child

    def draw(self, job: Job) -> Draw:
        return self.inner.draw(job)

    def expose(self, function: Callable[[Exposed], Returned], timeout: float) -> Returned:
        return self.inner.expose(function, timeout)

    def code_version(self) -> str | None:
        return self.inner.code_version()

    def code_here(self) -> str | None:
        return self.inner.code_here()

    def fits(self, study: str, wanted: int) -> int:
        return self.inner.fits(study, wanted)

    def close(self) -> None:
        self.inner.close()
