"""What can be said of a run's gates before any fit, so that a mistake costs no long run."""

from collections.abc import Iterable, Iterator

from synrd_pytest.errors import SynrdError
from synrd_pytest.options import Options
from synrd_pytest.results import file
from synrd_pytest.synthesizers.protocol import Synthesizer


def require_baseline(options: Options, remedy: str = "add --synrd-accept") -> None:
    """Refuse a baseline that does not exist, and say how a first one is recorded."""
    path = options.baseline
    # A baseline that is also an output is another mistake, which has its own message.
    if path is None or options.accept or path in (options.json, options.markdown, options.html):
        return
    if not path.exists():
        raise SynrdError(f"there is no baseline at {path}; to record the first one, {remedy}")


def check_audit(synthesizers: Iterable[Synthesizer], fits: int | None) -> None:
    """Refuse an audit that cannot be made."""
    from synrd_pytest.audit.plan import check_fits
    from synrd_pytest.audit.repeating import CANNOT_REFIT

    for synthesizer in synthesizers:
        if synthesizer.about.claim != "none":
            check_fits(fits, synthesizer.about)
        if synthesizer.runs_locally and synthesizer.about.claim != "none":
            raise SynrdError(
                f"{synthesizer.about.name} cannot be audited: {CANNOT_REFIT}. Score these tables "
                "without an audit, and give the class or command that made them to `synrd audit`"
            )


def baseline_warnings(options: Options) -> Iterator[str]:
    """What the baseline has and these options leave out, for which its gate will fail."""
    # The gate reads the baseline too, and a pipe can be read only once.
    if options.baseline is None or options.accept or not options.baseline.is_file():
        return
    baseline = file.load(options.baseline)
    if baseline["audits"] and not options.audit:
        yield "the baseline has an audit, so its gate will fail without --synrd-audit"
    budgets = {each["epsilon"] for each in baseline["summary"]}
    for epsilon in sorted(budgets - set(options.epsilons)):
        yield f"the baseline has eps {epsilon:g}, so its gate will fail unless --eps has it too"
