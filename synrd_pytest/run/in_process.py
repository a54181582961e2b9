"""A whole run with no pytest around it, for `evaluate` and for the `synrd` commands."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial

from synrd_pytest.errors import SynrdError, TableMissing
from synrd_pytest.fitting.progress import shown_on_stderr
from synrd_pytest.options import Options
from synrd_pytest.parity.observe import Analyst, Observation, is_interruption
from synrd_pytest.parity.score import check_real, failed, why_it_stopped
from synrd_pytest.results.assemble import no_evidence
from synrd_pytest.results.document import Document, Evidence
from synrd_pytest.results.notices import notice
from synrd_pytest.run.auditing import audits_of
from synrd_pytest.run.collecting import Collected
from synrd_pytest.run.loading import LoadedStudy
from synrd_pytest.run.outputs import cache_here, temporary_folder
from synrd_pytest.run.reporter import Reporter
from synrd_pytest.run.runner import Runner
from synrd_pytest.run.skips import skipped_finding, skipped_study
from synrd_pytest.study.findings import Finding


@contextmanager
def open_runner(options: Options, *, cached: bool = True) -> Iterator[Runner]:
    """A runner with the working directory's cache, and progress on standard error."""
    with ExitStack() as cleanup:
        progress = cleanup.enter_context(shown_on_stderr())
        cache = partial(cache_here if cached else temporary_folder, cleanup)
        with closing(Runner(options, cache, progress=progress)) as runner:
            yield runner


def run_all(
    options: Options, studies: Sequence[Collected], reporter: Reporter
) -> tuple[Document, bool]:
    """Score the studies and make any audits. Returns the results, and whether all went well."""
    reporter.start()
    try:
        with open_runner(options) as runner:
            reporter.describe(runner.synthesizers.values())
            for each in studies:
                runner.admit(each.study)
            present = sum(runner.may_have(each.study) for each in studies)
            cells = present * len(options.synthesizers) * len(options.epsilons)
            runner.progress.expect(cells * options.settings.fits)
            pieces = [piece for each in studies for piece in _score_study(runner, each)]
            if options.audit:
                pieces.append(no_evidence())
                pieces[-1]["audits"] = list(audits_of(runner))
    except SynrdError:
        reporter.abandon()
        raise
    is_empty = bool(studies) and not any(piece["results"] for piece in pieces)
    return reporter.finish(pieces, [notice("empty", "it scored no finding")] if is_empty else [])


def _score_study(runner: Runner, collected: Collected) -> Iterator[Evidence]:
    options, own = runner.options, no_evidence()
    runs = [(name, epsilon) for name in runner.synthesizers for epsilon in options.epsilons]
    try:
        loaded = runner.load(collected.study, collected.declared, bar=True)
    except TableMissing as error:
        own["skipped"].append(skipped_study(collected.study.id, str(error), options))
        yield own
        return
    real, analyst = {}, Analyst(loaded.table)
    for finding in collected.findings:
        if finding.declared.slow and not options.slow:
            continue
        if finding in collected.pytest_only:
            own["skipped"].append(skipped_finding(finding, collected.pytest_only[finding]))
        elif isinstance(seen := _on_real(runner, analyst, finding), str):
            names = ((runner.synthesizers[name].about.name, epsilon) for name, epsilon in runs)
            own["results"] += [failed(finding, *run, seen) for run in names]
        else:
            real[finding] = seen
    yield own
    if real:
        yield from _score_cells(runner, loaded, real, runs)


def _score_cells(
    runner: Runner,
    loaded: LoadedStudy,
    real: dict[Finding, Observation],
    runs: Sequence[tuple[str, float]],
) -> Iterator[Evidence]:
    cells = [runner.cell(loaded, *run) for run in runs]
    runner.look_ahead(cells)
    for cell in cells:
        try:
            scores = runner.score(cell, real)
        except TableMissing as error:
            evidence = no_evidence()
            evidence["skipped"].append(skipped_study(loaded.study.id, str(error), runner.options))
            yield evidence
        else:
            scores.evidence["results"] = list(scores.results.values())
            yield scores.evidence


def _on_real(runner: Runner, analyst: Analyst, finding: Finding) -> Observation | str:
    """What a finding gives on the real table, or why it cannot be scored."""
    with runner.one_thread(), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        seen = analyst.observe(finding)
    try:
        check_real(finding, seen)
    except BaseException as error:  # A finding may call pytest.fail or sys.exit.
        if is_interruption(error):
            raise
        return why_it_stopped(error)
    return seen
