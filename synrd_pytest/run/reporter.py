"""The end of a run, whatever started it: from its evidence to its gates and its files."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from stat import S_IRWXG, S_IRWXO

from synrd_pytest.errors import SynrdError
from synrd_pytest.files.atomic import write_bytes, write_text
from synrd_pytest.gates import Demands, judge
from synrd_pytest.gates.comparison import FEWEST_FITS
from synrd_pytest.gates.verdict import copied_rows, missing_evidence
from synrd_pytest.options import Options, flag
from synrd_pytest.parity.rates import counted
from synrd_pytest.report import sections
from synrd_pytest.report.outline import Block, Paragraph
from synrd_pytest.report.views import write_view
from synrd_pytest.results import file
from synrd_pytest.results.assemble import assemble, no_evidence
from synrd_pytest.results.document import Document, Evidence, Notice, Shard
from synrd_pytest.results.notices import notice, sentence
from synrd_pytest.results.side_by_side import before_and_after
from synrd_pytest.run.outputs import check_outputs
from synrd_pytest.run.recording import describe_settings, describe_synthesizer
from synrd_pytest.synthesizers.protocol import Synthesizer

UNFINISHED = notice("unfinished", "it had not finished")
_NO_REPORT_YET = "The run that writes this report has not finished.\n"


class Reporter:
    """Checks the paths and reads the baseline at once, so that a mistake costs no long run."""

    def __init__(
        self, options: Options, *, prefix: str = "--synrd-", audits_only: bool = False
    ) -> None:
        self._options = options
        views = {"json": options.json, "markdown": options.markdown, "html": options.html}
        check_outputs(
            {flag(view, prefix): path for view, path in views.items()},
            {"the baseline": options.baseline},
        )
        self._outputs = {view: path for view, path in views.items() if path}
        self._baseline: Document | None = None
        if options.baseline and options.accept:
            check_outputs({flag("accept", prefix): options.baseline}, {})
        if options.baseline and (options.baseline.exists() or not options.accept):
            self._baseline = file.load(options.baseline)
        if self._baseline and audits_only:
            self._baseline = _audits_of(self._baseline, options.baseline)
        elif self._baseline and not self._baseline["results"] and self._baseline["audits"]:
            raise SynrdError(f"{options.baseline} holds only audits; give it to `synrd audit`")
        self._header = no_evidence()
        self._replaced: dict[Path, bytes | None] = {}
        self._were_private: set[Path] = set()
        self._done: list[Paragraph] = []
        self._accepted: list[Notice] | None = None
        self._saved_as = str(_shown(options.json)) if options.json else None

    def start(self) -> None:
        """Mark the outputs as unfinished, so that a killed run leaves no earlier verdict."""
        for view, path in self._outputs.items():
            if path.is_file() or not path.exists():
                with suppress(OSError):  # `finish` reports it.
                    self._replaced[path] = path.read_bytes() if path.exists() else None
                    if path.exists() and not path.stat().st_mode & (S_IRWXG | S_IRWXO):
                        self._were_private.add(path)
                    if view == "json":
                        self.checkpoint([])
                    else:
                        write_text(path, _NO_REPORT_YET, private=True)

    def abandon(self) -> None:
        """Put the earlier files back, since a mistake in the command kept the run from starting."""
        for path, content in self._replaced.items():
            with suppress(OSError):
                if content is None:
                    path.unlink()
                else:
                    write_bytes(path, content, private=path in self._were_private)
        self._replaced = {}

    def describe(self, synthesizers: Iterable[Synthesizer]) -> None:
        """Take note of the run's synthesizers."""
        self._header["synthesizers"] = list(map(describe_synthesizer, synthesizers))

    def checkpoint(self, pieces: Iterable[Evidence], shard: Shard | None = None) -> None:
        """Write the results so far, which are what a killed run leaves behind."""
        if (path := self._outputs.get("json")) in self._replaced:
            with suppress(OSError):
                write_view("json", self._assemble(pieces, [UNFINISHED], shard), path)

    def finish(
        self,
        pieces: Iterable[Evidence],
        partial: Sequence[Notice] = (),
        shard: Shard | None = None,
        *,
        tests_failed: bool = False,
    ) -> tuple[Document, bool]:
        """Judge the run and write its files. Returns its results, and whether all went well."""
        options, document = self._options, self._assemble(pieces, partial, shard)
        demands = Demands(
            strict=options.strict,
            audit=options.audit,
            fail_under=options.fail_under,
            fail_under_tolerance=options.fail_under_tolerance,
            baseline=self._baseline,
            allow_changed=options.allow_changed,
        )
        document["gates"] = list(judge(document, demands))
        if self._baseline and self._baseline["private"]:
            document["private"] = True  # The gate's reasons quote the baseline.
        steps = [self._accept(document, options.baseline, tests_failed)] if options.accept else []
        steps += [self._write(view, document, path) for view, path in self._outputs.items()]
        return document, all(steps) and all(gate["passed"] for gate in document["gates"])

    def summary(self, document: Document) -> list[Block]:
        """What to print of the finished run, and what became of its files."""
        if self._accepted is None:
            return [*sections.summary(document, self._saved_as), *self._done]
        old = self._baseline
        joined = old and before_and_after(("old", old), ("new", document))
        return [*sections.accepted(document, joined, self._accepted), *self._done]

    def _assemble(
        self, pieces: Iterable[Evidence], partial: Sequence[Notice], shard: Shard | None
    ) -> Document:
        header = self._header.copy()
        header["partial_details"] = list(partial)
        return assemble(describe_settings(self._options.settings, shard), [header, *pieces])

    def _accept(self, document: Document, path: Path | None, tests_failed: bool) -> bool:
        """Make the run the baseline. Its differences from the old one become notes."""
        assert path
        faults = [each["text"] for each in missing_evidence(document)]
        faults += map(sentence, copied_rows(document))
        faults += [
            f"the gate '{gate['gate']}' failed"
            for gate in document["gates"]
            if gate["kind"] != "baseline" and not gate["passed"]
        ]
        if tests_failed:
            faults.append("another test of the run failed, or had an error")
        if any(len(each["per_fit"]) < FEWEST_FITS for each in counted(document["results"])):
            faults.append(f"the baseline gate needs {FEWEST_FITS} fits in each run (--synrd-fits)")
        if faults:
            self._done.append(Paragraph(f"Not accepted as the baseline: {faults[0]}", "bad"))
            return False
        baseline = document.copy()
        baseline["gates"] = []
        if not self._write("json", baseline, path):
            return False
        self._accepted = []
        for gate in document["gates"]:
            if gate["kind"] == "baseline":
                self._accepted = gate["failure_details"]
                gate["gate"] = "baseline, which this run replaces"
                gate["notes"] += [f"accepted: {failure}" for failure in gate["failures"]]
                gate["passed"], gate["failures"], gate["failure_details"] = True, [], []
        self._done.append(Paragraph("This run is accepted as the baseline.", "good"))
        return True

    def _write(self, view: str, document: Document, path: Path) -> bool:
        try:
            write_view(view, document, path, self._saved_as)
        except OSError as error:
            self._done.append(Paragraph(f"Could not write {path}: {error.strerror}", "bad"))
            return False
        self._done.append(Paragraph(f"Wrote {_shown(path)}"))
        return True


def _shown(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _audits_of(baseline: Document, path: Path | None) -> Document:
    """A baseline without its findings, for a run that only audits."""
    if not baseline["audits"]:
        raise SynrdError(
            f"{path} holds no audit; make it with `synrd audit --json` or --synrd-audit"
        )
    evidence = no_evidence()
    evidence["audits"], evidence["synthesizers"] = baseline["audits"], baseline["synthesizers"]
    return assemble(baseline["settings"], [evidence])


def require_baseline(options: Options, remedy: str = "add --synrd-accept") -> None:
    """Refuse a baseline that does not exist, and say how a first one is recorded."""
    path = options.baseline
    # A baseline that is also an output is another mistake, which has its own message.
    if path is None or options.accept or path in (options.json, options.markdown, options.html):
        return
    if not path.exists():
        raise SynrdError(f"there is no baseline at {path}; to record the first one, {remedy}")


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
