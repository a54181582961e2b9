"""The one table of options, which the plugin, the `synrd` command and `evaluate` all read.

Every pytest run imports this module, so it uses only the standard library.
"""

import argparse
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, TypeVar

from synrd_pytest.errors import SynrdError
from synrd_pytest.labels import LABEL, parse_epsilons

Value = TypeVar("Value")


@dataclass(frozen=True)
class Settings:
    """The settings that a run's numbers depend on, with the defaults of the command line."""

    fits: int = 5
    bootstraps: int = 25
    seed: int = 0
    delta: float = 1e-9
    threshold: float = 0.8
    timeout: float = 3600.0
    outside: Literal["error", "drop", "clip"] = "error"


@dataclass(frozen=True)
class SynthesizerChoice:
    """A synthesizer as it was asked for, with its label if it has one, and its own options."""

    spec: str | type
    options: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Options:
    """What the user asked for. `synthesizers` is keyed by the names that reports use."""

    synthesizers: dict[str, SynthesizerChoice]
    epsilons: list[float]
    settings: Settings
    bundled: bool = False
    study: tuple[str, ...] = ()
    slow: bool = False
    data: Path | None = None
    download: bool = False
    discoveries: bool = False
    audit: bool = False
    audit_fits: int | None = None
    json: Path | None = None
    markdown: Path | None = None
    html: Path | None = None
    fail_under: float | None = None
    fail_under_tolerance: float | None = None
    baseline: Path | None = None
    allow_changed: bool = False
    accept: bool = False
    strict: bool = False
    cache_size: float = 10.0
    workers: int | None = None
    dask: str | None = None
    shard: tuple[int, int] | None = None

    @property
    def has_gate(self) -> bool:
        """Whether the run is asked for a verdict, and not only for a measurement."""
        rates = (self.fail_under, self.fail_under_tolerance)
        return self.strict or self.audit or self.baseline is not None or rates != (None, None)

    @property
    def can_meet_a_baseline(self) -> bool:
        """Whether the run is compared with a baseline, or is saved and so could be later."""
        return self.baseline is not None or self.json is not None


def checked(
    convert: Callable[[str], Value], wanted: str, accepts: Callable[[Value], bool]
) -> Callable[[str], Value]:
    """A `type=` for argparse, whose error says what was wanted."""

    def read(text: str) -> Value:
        with suppress(ValueError):
            if text.strip() and accepts(value := convert(text)):
                return value
        raise argparse.ArgumentTypeError(f"expected {wanted}, not {text!r}")

    return read


def _shard(text: str) -> tuple[int, int]:
    index, count = map(int, text.split("/"))
    return index, count


def _names(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.split(","))))


def _path(text: str) -> Path:
    return Path(text).expanduser()


path_type = checked(_path, "a path", bool)
_count = checked(int, "a whole number above 0", lambda value: value > 0)
_rate = checked(float, "a rate from 0 to 1", lambda value: 0 <= value <= 1)

DATA_HELP = "Keep downloaded tables in this folder. The default is SYNRD_DATA, or your cache."

# The keywords of each option's `add_argument`. Its default is in `Options` or `Settings`.
OPTIONS: dict[str, dict[str, Any]] = {
    "fits": {
        "type": _count,
        "metavar": "N",
        "help": "Fit each synthesizer this many times for each study and budget.",
    },
    "bootstraps": {
        "type": _count,
        "metavar": "N",
        "help": "Draw this many synthetic tables from each fit.",
    },
    "seed": {"type": int, "metavar": "N", "help": "Derive every random seed from this number."},
    "delta": {
        "type": checked(float, "a number above 0 and below 1", lambda value: 0 < value < 1),
        "metavar": "DELTA",
        "help": "Use this delta in the (eps, delta) guarantee of privacy.",
    },
    "threshold": {
        "type": _rate,
        "metavar": "RATE",
        "help": "Count a finding as kept if its rate is at least this.",
    },
    "timeout": {
        "type": checked(float, "a number above 0", lambda value: value > 0),
        "metavar": "SECONDS",
        "help": "Stop a fit that takes longer than this.",
    },
    "outside": {
        "choices": ("error", "drop", "clip"),
        "help": "Choose what happens to a synthetic value that is outside its column's domain.",
    },
    "bundled": {
        "action": "store_true",
        "help": "Add the default set of bundled studies to the run.",
    },
    "study": {
        "type": checked(_names, "names that are separated by commas", bool),
        "metavar": "NAMES",
        "help": "Run these bundled studies. Give ids, or the suites "
        "offline, synrd, extended or all.",
    },
    "slow": {"action": "store_true", "help": "Also run the findings that are declared slow."},
    "data": {"type": path_type, "metavar": "PATH", "help": DATA_HELP},
    "download": {"action": "store_true", "help": "Download the tables that are missing."},
    "discoveries": {
        "action": "store_true",
        "help": "Scan every table for false discoveries, and name the worst.",
    },
    "audit": {
        "action": "store_true",
        "help": "Audit each synthesizer's privacy, and fail on a violation or on doubt.",
    },
    "audit_fits": {
        "type": checked(int, "a whole number of 0 or more", lambda value: value >= 0),
        "metavar": "N",
        "help": "Plan this many fits for each audit of outputs. With 0, only the "
        "replay test is made.",
    },
    "json": {"type": path_type, "metavar": "PATH", "help": "Write the results to this JSON file."},
    "markdown": {
        "type": path_type,
        "metavar": "PATH",
        "help": "Write a Markdown report to this file.",
    },
    "html": {"type": path_type, "metavar": "PATH", "help": "Write an HTML report to this file."},
    "fail_under": {
        "type": _rate,
        "metavar": "RATE",
        "help": "Fail if the overall conclusion rate is below this.",
    },
    "fail_under_tolerance": {
        "type": _rate,
        "metavar": "RATE",
        "help": "Fail if the overall tolerance rate is below this.",
    },
    "baseline": {
        "type": path_type,
        "metavar": "PATH",
        "help": "Fail if the run is significantly worse than this results file.",
    },
    "allow_changed": {
        "action": "store_true",
        "help": "Let the baseline gate pass over whatever has changed and so cannot be compared.",
    },
    "accept": {
        "action": "store_true",
        "help": "Write this run to the baseline's path, after comparing it with any earlier one.",
    },
    "strict": {"action": "store_true", "help": "Fail each finding that drifted or was lost."},
    "cache_size": {
        "type": checked(float, "a number above 0", lambda value: 0 < value < math.inf),
        "metavar": "GB",
        "help": "Keep at most this many gigabytes of synthetic tables for reuse.",
    },
    "workers": {
        "type": _count,
        "metavar": "N",
        "help": "Run this many slow fits at once. The default is one for each core.",
    },
    "dask": {
        "type": checked(str, "an address", bool),
        "metavar": "ADDRESS",
        "help": "Send the fits to this dask.distributed scheduler.",
    },
    "shard": {
        "type": checked(_shard, "K/N with K from 1 to N", lambda pair: 1 <= pair[0] <= pair[1]),
        "metavar": "K/N",
        "help": "Run only part K of N. `synrd merge` joins the parts.",
    },
}
# These three can be repeated, and their values add up.
LISTS: dict[str, dict[str, Any]] = {
    "synth": {
        "action": "append",
        "metavar": "NAMES",
        "help": "Use these synthesizers, separated by commas. The built-in methods are mst, aim, "
        "privbayes, privmrf, moments and aim-findings. The controls are resample, binned and "
        "independent. `synrd list` shows those of other libraries, which may end in @VERSION. Give "
        "your own as package.module:Class, cmd:COMMAND or files:DIR. Put LABEL= before one to "
        "rename it.",
    },
    "eps": {
        "action": "append",
        "metavar": "BUDGETS",
        "help": "Use these privacy budgets, separated by commas. Each is a number or a "
        "power such as e^-1. "
        "The word paper stands for e^-1,1,e,e^2.",
    },
    "option": {
        "action": "append",
        "metavar": "NAME.KEY=VALUE",
        "help": "Give a synthesizer one of its own settings, as in mst.steps=500. "
        "This can be repeated.",
    },
}
_NEEDS = {"audit_fits": "audit", "allow_changed": "baseline", "accept": "baseline"}
_LABEL = re.compile(rf"({LABEL})=")
_COMMAND = re.compile(rf",\s*(?=({LABEL}=)?cmd:)")


def flag(name: str, prefix: str = "--synrd-") -> str:
    """An option's spelling on pytest's command line, or with another prefix on another."""
    return f"--{name}" if name in ("synth", "eps") else prefix + name.replace("_", "-")


def keywords_of(name: str, default: object = None) -> dict[str, Any]:
    """The keywords that declare an option to argparse or pytest. Its help names its default."""
    keywords: dict[str, Any] = {**(LISTS | OPTIONS)[name], "default": None}
    if default is None:
        default = Options.cache_size if name == "cache_size" else getattr(Settings, name, None)
    if default is not None:
        shown = f"{default:g}" if isinstance(default, float) else default
        keywords["help"] += f" The default is {shown}."
    return keywords


def add_options(parser: argparse.ArgumentParser, *names: str, **defaults: str) -> None:
    """Give a `synrd` command some options of the table, and others with `defaults` of its own."""
    for name in (*defaults, *names):
        keywords = keywords_of(name, defaults.get(name))
        if name in OPTIONS:
            keywords["default"] = defaults.get(name)
        else:  # argparse would append to the default of a list.
            parser.set_defaults(**{f"default_{name}": [defaults[name]] if name in defaults else []})
        parser.add_argument(flag(name, "--"), **keywords)


def options_of(args: argparse.Namespace) -> Options:
    """The options of a `synrd` command's run."""
    synthesizers = read_synthesizers(args.synth or args.default_synth)
    add_own_options(synthesizers, args.option or (), "--option")
    # A command's STUDY is a findings file, and not the option of that name.
    values = {name: getattr(args, name, None) for name in OPTIONS.keys() - {"study"}}
    return make_options(values, synthesizers, args.eps or args.default_eps)


def make_options(
    values: Mapping[str, Any], synthesizers: dict[str, SynthesizerChoice], budgets: Sequence[str]
) -> Options:
    """The options with these values, by their names in `OPTIONS`. None stands for the default."""
    if not budgets and any(is_files(choice) for choice in synthesizers.values()):
        raise SynrdError("files: needs --eps, the budget that its tables were made with")
    given = {name: value for name, value in values.items() if value is not None}
    settings = {each.name: given.pop(each.name) for each in fields(Settings) if each.name in given}
    epsilons = parse_epsilons(",".join(budgets or ["1"]))
    return Options(synthesizers, epsilons, Settings(**settings), **given)


def check_dependent_options(typed: Iterable[str], options: Options) -> None:
    """An option that was typed out must not be ignored for want of another."""
    for name in typed:
        if name in _NEEDS and not getattr(options, _NEEDS[name]):
            raise SynrdError(f"{flag(name)} has no effect without {flag(_NEEDS[name])}")


def is_files(choice: SynthesizerChoice) -> bool:
    """Whether a choice is a folder of tables that were made elsewhere."""
    return isinstance(choice.spec, str) and unlabelled(choice.spec).startswith("files:")


def unlabelled(spec: str) -> str:
    """What `LABEL=SPEC` stands for."""
    label = _LABEL.match(spec)
    return spec[label.end() :] if label else spec


def read_synthesizers(arguments: Iterable[str]) -> dict[str, SynthesizerChoice]:
    """The synthesizers that the values of --synth name."""
    chosen: dict[str, SynthesizerChoice] = {}
    for spec in (spec for argument in arguments for spec in _split_specs(argument)):
        name = label[1] if (label := _LABEL.match(spec)) else spec
        if chosen.setdefault(name, SynthesizerChoice(spec)).spec != spec:
            raise SynrdError(f"two synthesizers are called {name}; give each a label of its own")
    return chosen


def _split_specs(argument: str) -> list[str]:
    # A command keeps its commas, so it runs to the end of its argument.
    text = f",{argument}"
    command = _COMMAND.search(text)
    listed = text[: command.start()] if command else text
    specs = [*_names(listed), *([text[command.end() :]] if command else [])]
    if not specs:
        raise SynrdError("--synth needs a name, such as --synth=mst")
    return specs


def add_own_options(
    chosen: dict[str, SynthesizerChoice],
    typed: Sequence[str],
    spelling: str,
    kept: Sequence[str] = (),
) -> None:
    """Give each synthesizer its own settings. Those `kept` in an ini file may be for other runs."""
    for text in [*kept, *typed]:
        name, key, value = _split_option(text, chosen, spelling)
        if name in chosen:
            chosen[name].options[key] = value
        elif text in typed:
            raise SynrdError(f"{spelling}={text} is for {name}, which --synth does not name")


def _split_option(text: str, names: Iterable[str], spelling: str) -> tuple[str, str, str]:
    # A command's name can hold "=" itself, so the known names are tried first.
    known = max((name for name in names if text.startswith(f"{name}.")), key=len, default="")
    target, equals, value = text[len(known) :].partition("=")
    name, _, key = (known + target).strip().rpartition(".")
    if not (name and key and equals):
        raise SynrdError(f"{spelling} takes NAME.KEY=VALUE, not {text!r}")
    return name, key, value.strip()
