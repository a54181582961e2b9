"""From a name on the command line to a synthesizer."""

import dataclasses
import difflib
from collections.abc import Callable, Mapping
from importlib import metadata

from synrd_pytest.errors import SynrdError
from synrd_pytest.labels import split_label
from synrd_pytest.synthesizers import builtin, controls
from synrd_pytest.synthesizers.adapters import classes, command, files, library
from synrd_pytest.synthesizers.adapters.libraries import ADAPTERS, smartnoise
from synrd_pytest.synthesizers.protocol import Draw, Exposed, Job, Returned, Synthesizer

ENTRY_POINT_GROUP = "synrd_pytest.synthesizers"


def names() -> list[str]:
    """The names that `resolve` knows, those of installed entry points included."""
    ours = [*builtin.MODULES, *controls.PRIVACY, *ADAPTERS]
    return [*ours, *sorted(metadata.entry_points(group=ENTRY_POINT_GROUP).names - set(ours))]


def name_of(synthesizer: str | type) -> str:
    """The name that `resolve` will give it, by which options refer to it."""
    if isinstance(synthesizer, type):
        return classes.import_name(synthesizer) or synthesizer.__name__
    if not isinstance(synthesizer, str):
        raise SynrdError(f"a synthesizer must be a name or a class, not {synthesizer!r}")
    return split_label(synthesizer)[0] or synthesizer


def resolve(name: str | type, options: Mapping[str, str]) -> Synthesizer:
    """The synthesizer of a name, a `LABEL=SPEC` or a class, with its options checked.

    No other people's code is imported in this process. For `NAME@VERSION`, the environment is built
    if it is not yet there.

    >>> resolve("baseline=independent", {}).about.spec
    'independent'
    """
    shown = name_of(name)
    if isinstance(name, type):
        if classes.import_name(name):
            return classes.UserClass(shown, shown, options)
        return classes.ClassObject(name, options)
    label, spec = split_label(name)
    synthesizer = _resolve_spec(spec, options)
    return Labelled(label, synthesizer) if label else synthesizer


def _resolve_spec(name: str, options: Mapping[str, str]) -> Synthesizer:
    if name in builtin.MODULES:
        return builtin.BuiltIn(name, options)
    if name in controls.PRIVACY:
        return controls.Control(name, options)
    if name.partition("@")[0] in ADAPTERS and not _is_offered_by_its_package(name):
        return library.Library(name, options)
    if name.startswith("cmd:"):
        return command.Command(name, options)
    if name.startswith("files:"):
        return files.Files(name, options)
    if ":" in name:
        return classes.UserClass(name, name, options)
    if "@" in name:
        raise SynrdError(f"{name}: only a library's adapter takes @VERSION: {', '.join(ADAPTERS)}")
    return classes.UserClass(name, _entry_point(name), options, entry_point=True)


def _is_offered_by_its_package(name: str) -> bool:
    """Whether an entry point has an adapter's name. Only SmartNoise's names are reserved."""
    if name in smartnoise.ADAPTERS:
        return False
    return bool(metadata.entry_points(group=ENTRY_POINT_GROUP, name=name))


def _entry_point(name: str) -> str:
    found = metadata.entry_points(group=ENTRY_POINT_GROUP, name=name)
    targets = sorted({f"{point.module}:{point.attr or ''}" for point in found})
    if len(targets) > 1:
        raise SynrdError(
            f"two installed packages offer {name!r}; choose one with {' or '.join(targets)}"
        )
    if not targets:
        known = names()
        close = difflib.get_close_matches(name.lower(), known, n=1)
        if not close and "." in name:
            close = [":".join(name.rsplit(".", 1))]
        hint = f" (did you mean {close[0]}?)" if close else ""
        raise SynrdError(
            f"unknown synthesizer {name!r}{hint}; choose from {', '.join(known)}, "
            "package.module:Class, cmd:COMMAND or files:DIR"
        )
    return targets[0]


class Labelled(Synthesizer):
    """Another synthesizer, which never sees the label and so cannot be changed by it."""

    def __init__(self, label: str, inner: Synthesizer) -> None:
        self.inner = inner
        self.about = dataclasses.replace(inner.about, name=label, spec=inner.about.name)
        self.reads_workload = inner.reads_workload
        self.keeps_rules = inner.keeps_rules
        self.runs_locally = inner.runs_locally
        self.runs_in_child = inner.runs_in_child
        self.takes_budget = inner.takes_budget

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
