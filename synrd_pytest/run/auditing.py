"""Privacy audits on the runner, which gives them its workers, its cache and its progress."""

from collections.abc import Iterator, Sequence
from functools import partial

from synrd_pytest.audit import auditor
from synrd_pytest.audit.records import AuditRecord
from synrd_pytest.run.runner import Runner
from synrd_pytest.synthesizers.protocol import Draw, Job, Synthesizer


def audits_of(runner: Runner) -> Iterator[AuditRecord]:
    """One audit for each of the run's synthesizers and budgets."""
    settings = runner.options.settings
    for synthesizer in runner.synthesizers.values():
        for epsilon in runner.options.epsilons:
            with runner.one_thread():
                record = auditor.audit(
                    synthesizer,
                    epsilon,
                    delta=settings.delta,
                    seed=settings.seed,
                    fits=runner.options.audit_fits,
                    timeout=settings.timeout,
                    outside=settings.outside,
                    draw_all=partial(counted_draws, runner),
                )
            yield record
        synthesizer.close()


def counted_draws(runner: Runner, synthesizer: Synthesizer, jobs: Sequence[Job]) -> Iterator[Draw]:
    """The draws of one batch of an audit's fits, which are added to the progress."""
    runner.progress.expect_more(len(jobs))
    # Stored draws serve a later run, or the audit of another budget in this one.
    if synthesizer.code_version() or len(runner.options.epsilons) > 1:
        draws: Iterator[Draw] = (draw for draw, _ in runner.draw_all(synthesizer, jobs))
    else:
        draws = runner.queue.draw_unstored(synthesizer, jobs)
    for draw in draws:
        runner.progress.advance()
        yield draw
