"""What the queue of fits asks of the place where they are made."""

from typing import Protocol

from synrd_pytest.synthesizers.protocol import Draw, Job, Synthesizer


class Pending(Protocol):
    """A fit that was submitted."""

    def done(self) -> bool:
        """Whether it has ended, in any way."""

    def wait(self, seconds: float) -> None:
        """Wait for it to end, at most this long. Raises `FitError` if it never can."""

    def result(self) -> Draw:
        """Its draw, once it is done. Raises `FitError` if it failed."""

    def cancel(self) -> None:
        """Give it up, if it has not started."""


class Executor(Protocol):
    """A pool of workers. It is used from one thread."""

    def slots(self) -> int:
        """How many fits it can make at once."""

    def accepts(self, synthesizer: Synthesizer) -> bool:
        """Whether it takes this synthesizer's fits. The caller makes the others itself."""

    def observe(self, synthesizer: Synthesizer, draw: Draw) -> None:
        """Learn from a fit that the caller made itself."""

    def submit(self, synthesizer: Synthesizer, job: Job, *, urgent: bool) -> Pending:
        """Start a fit. An `urgent` one is being waited for."""

    def close(self) -> None:
        """End the fits that are under way, and leave no process behind."""
