"""`synrd audit`: the privacy audit alone, with no study."""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

from synrd_pytest.audit.fitting import Fitter
from synrd_pytest.audit.plan import DEFAULT_FITS
from synrd_pytest.audit.repeating import repeat
from synrd_pytest.errors import SynrdError
from synrd_pytest.labels import SynthesizerRun
from synrd_pytest.options import Options, add_options, keywords_of, options_of, path_type
from synrd_pytest.report import terminal
from synrd_pytest.report.outline import Paragraph
from synrd_pytest.results import file
from synrd_pytest.results.assemble import no_evidence
from synrd_pytest.results.document import Evidence
from synrd_pytest.run.auditing import audits_of, counted_draws
from synrd_pytest.run.reporter import Reporter, require_baseline
from synrd_pytest.run.runner import open_runner


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_options(parser, "synth")
    add_options(parser, "option", "seed", "delta", "timeout", "outside", eps="1")
    add_options(parser, "json", "markdown", "html", "allow_changed")
    add_options(parser, "workers", "dask", "cache_size")
    parser.add_argument("--fits", **keywords_of("audit_fits", DEFAULT_FITS))
    for option, text in (
        ("--baseline", "Fail if there is less noise than in this earlier audit."),
        ("--replay", "Repeat the fits that showed the violations in this results file."),
    ):
        parser.add_argument(option, type=path_type, metavar="PATH", help=text)
    parser.set_defaults(fits=DEFAULT_FITS)
    parser.epilog = (
        'The exit status is 0 only if the verdict is "none found" and the noise has not shrunk.'
    )


def run(args: argparse.Namespace) -> int:
    if not args.synth:
        raise SynrdError("name the synthesizers to audit, as in --synth=mst")
    # --fits also goes into the settings of the results file, which has at least one.
    options = options_of(argparse.Namespace(**vars(args) | {"fits": max(args.fits, 1)}))
    if args.replay:
        if options.json or options.markdown or options.html or options.baseline:
            raise SynrdError("--replay only prints, so it takes no report and no baseline")
        return _replay(options, args.replay)
    options = replace(options, audit=True, audit_fits=args.fits)
    require_baseline(options, "give that path to --json in place of --baseline")
    reporter = Reporter(options, prefix="--", audits_only=True)
    document, passed = reporter.finish([_audit(options, reporter)])
    terminal.show(reporter.summary(document))
    return 0 if passed else 1


def _audit(options: Options, reporter: Reporter) -> Evidence:
    evidence = no_evidence()
    reporter.start()
    try:
        with open_runner(options) as runner:
            reporter.describe(runner.synthesizers.values())
            evidence["audits"] = list(audits_of(runner))
    except SynrdError:
        reporter.abandon()
        raise
    return evidence


def _replay(options: Options, path: Path) -> int:
    """A replay is made afresh, so its fits never come from the cache."""
    document = file.load(path)
    records = [each for each in document["audits"] if each["verdict"] == "violation"]
    saved = {each["synthesizer"]: each["options"] for each in document["synthesizers"]}
    if not records:
        raise SynrdError(f"{path} holds no violation to replay")
    names = {each["synthesizer"] for each in records}
    if len(names) > 1 or len(options.synthesizers) > 1:
        records = [each for each in records if each["synthesizer"] in options.synthesizers]
    if not records:
        raise SynrdError(f"{path} holds violations of {', '.join(sorted(names))}; name one of them")
    shows_again = False
    with open_runner(options, cached=False) as runner:
        for record in records:
            only = next(iter(runner.synthesizers.values()))
            synthesizer = runner.synthesizers.get(record["synthesizer"], only)
            draw_all, label = partial(counted_draws, runner), synthesizer.about.name
            before, now = saved.get(record["synthesizer"], {}), synthesizer.about.options
            if before != now:
                text = f"Warning: the audit had the options {before}, and this replay has {now}."
                terminal.show([Paragraph(text)])
            timeout = options.settings.timeout
            fitter = Fitter(synthesizer, record["delta"], timeout, record["outside"], draw_all)
            for each in repeat(record, fitter):
                shows_again |= each.shows_again
                run = SynthesizerRun(label, record["epsilon"])
                terminal.show([Paragraph(f"{run.label}: {each.sentence}")])
    return int(shows_again)
