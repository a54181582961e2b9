"""The one table of options, which the plugin, the `synrd` command and `evaluate` all read.

Every pytest run imports this module, so it uses only the standard library.
"""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, NamedTuple

from synrd_pytest.errors import SynrdError
from synrd_pytest.labels import LABEL, parse_epsilons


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
class Choice:
    """A synthesizer as it was asked for, with its label if it has one, and its own options."""

    spec: str | type
    options: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Options:
    """What the user asked for. `synthesizers` is keyed by the names that reports use."""

    synthesizers: dict[str, Choice]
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


@dataclass(frozen=True)
class Form:
    """How a value is written. `read` raises ValueError, or `valid` is false, for a bad one."""

    metavar: str
    wanted: str
    read: Callable[[str], Any]
    valid: Callable[[Any], bool] = lambda value: True


class Option(NamedTuple):
    """An option, which is a switch if it has no form. Its default is in `Options` or `Settings`."""

    form: Form | None
    help: str


class Given(NamedTuple):
    """A value as it was written, how its option was spelled, and the folder of a relative path."""

    text: object
    spelling: str
    folder: Path


def _shard(text: str) -> tuple[int, int]:
    index, count = map(int, text.split("/"))
    return index, count


def _names(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.split(","))))


def one_of(*words: str) -> Form:
    """The form of an option that takes one of a few words."""
    return Form("|".join(words), f"{', '.join(words[:-1])} or {words[-1]}", str, words.__contains__)


COUNT = Form("N", "a whole number above 0", int, lambda value: value > 0)
SEED = Form("N", "a whole number", int)
RATE = Form("RATE", "a rate from 0 to 1", float, lambda value: 0 <= value <= 1)
DELTA = Form("DELTA", "a number above 0 and below 1", float, lambda value: 0 < value < 1)
SECONDS = Form("SECONDS", "a number above 0", float, lambda value: value > 0)
SIZE = Form("GB", "a number above 0", float, lambda value: 0 < value < math.inf)
PATH = Form("PATH", "a path", Path)
ADDRESS = Form("ADDRESS", "an address", str)
SHARD = Form("K/N", "K/N with K from 1 to N", _shard, lambda pair: 1 <= pair[0] <= pair[1])
NAMES = Form("NAMES", "names that are separated by commas", _names, bool)

DATA_HELP = "Keep downloaded tables in this folder. The default is SYNRD_DATA, or your cache."

OPTIONS = {
    "fits": Option(COUNT, "Fit each synthesizer this many times for each study and budget."),
    "bootstraps": Option(COUNT, "Draw this many synthetic tables from each fit."),
    "seed": Option(SEED, "Derive every random seed from this number."),
    "delta": Option(DELTA, "Use this delta in the (eps, delta) guarantee of privacy."),
    "threshold": Option(RATE, "Count a finding as kept if its rate is at least this."),
    "timeout": Option(SECONDS, "Stop a fit that takes longer than this."),
    "outside": Option(
        one_of("error", "drop", "clip"),
        "Choose what happens to a synthetic value that is outside its column's domain.",
    ),
    "bundled": Option(None, "Add the default set of bundled studies to the run."),
    "study": Option(
        NAMES, "Run these bundled studies. Give ids, or the suites offline, synrd, extended or all."
    ),
    "slow": Option(None, "Also run the findings that are declared slow."),
    "data": Option(PATH, DATA_HELP),
    "download": Option(None, "Download the tables that are missing."),
    "discoveries": Option(None, "Also look for effects that are only in the synthetic data."),
    "audit": Option(None, "Audit each synthesizer's privacy, and fail on a violation or on doubt."),
    "audit_fits": Option(
        Form("N", "a whole number", int, lambda value: value >= 0),
        "Plan this many fits for each audit of outputs. With 0, only the replay test is made.",
    ),
    "json": Option(PATH, "Write the results to this JSON file."),
    "markdown": Option(PATH, "Write a Markdown report to this file."),
    "html": Option(PATH, "Write an HTML report to this file."),
    "fail_under": Option(RATE, "Fail if the overall conclusion rate is below this."),
    "fail_under_tolerance": Option(RATE, "Fail if the overall tolerance rate is below this."),
    "baseline": Option(PATH, "Fail if the run is significantly worse than this results file."),
    "allow_changed": Option(
        None, "Let the baseline gate pass over whatever has changed and so cannot be compared."
    ),
    "accept": Option(
        None, "Write this run to the baseline's path, after comparing it with any earlier one."
    ),
    "strict": Option(None, "Fail each finding that drifted or was lost."),
    "cache_size": Option(SIZE, "Keep at most this many gigabytes of synthetic tables for reuse."),
    "workers": Option(COUNT, "Run this many slow fits at once. The default is one for each core."),
    "dask": Option(ADDRESS, "Send the fits to this dask.distributed scheduler."),
    "shard": Option(SHARD, "Run only part K of N. `synrd merge` joins the parts."),
}
# These three can be repeated, and their values add up.
LISTS = {
    "synth": Option(
        NAMES,
        "Use these synthesizers, separated by commas. The built-in methods are mst, aim, "
        "privbayes, privmrf and aim-findings. The controls are resample, binned and independent. "
        "`synrd list` shows those of other libraries, which may end in @VERSION. Give your own as "
        "package.module:Class, cmd:COMMAND or files:DIR. Put LABEL= before one to rename it.",
    ),
    "eps": Option(
        Form("BUDGETS", "budgets", str),
        "Use these privacy budgets, separated by commas. Each is a number or a power such as e^-1. "
        "The word paper stands for e^-1,1,e,e^2.",
    ),
    "option": Option(
        Form("NAME.KEY=VALUE", "a setting", str),
        "Give a synthesizer one of its own settings, as in mst.steps=500. This can be repeated.",
    ),
}
_NEEDS = {"audit_fits": "audit", "allow_changed": "baseline", "accept": "baseline"}
_LABEL = re.compile(rf"({LABEL})=")
_COMMAND = re.compile(rf",\s*(?=({LABEL}=)?cmd:)")


def flag(name: str, prefix: str = "--synrd-") -> str:
    """An option's spelling on pytest's command line, or with another prefix on another."""
    return f"--{name}" if name in ("synth", "eps") else prefix + name.replace("_", "-")


def argument_kind(name: str, option: Option) -> dict[str, Any]:
    """The keywords that declare an option as a switch, a value or a list, to argparse or pytest."""
    if option.form is None:
        return {"action": "store_true"}
    return {"action": "append" if name in LISTS else "store", "metavar": option.form.metavar}


def help_of(name: str, option: Option, default: object = None) -> str:
    """An option's help text, with its default."""
    if default is None:
        default = getattr(Settings, name, None) if name != "cache_size" else Options.cache_size
    if default is None:
        return option.help
    shown = f"{default:g}" if isinstance(default, float) else default
    return f"{option.help} The default is {shown}."


def read_value(form: Form | None, given: Given) -> Any:
    """Read and check one value."""
    if form is None:
        return given.text
    text = str(given.text)
    try:
        if not text.strip() or not form.valid(value := form.read(text)):
            raise ValueError
    except ValueError:
        raise SynrdError(f"{given.spelling} takes {form.wanted}, not {given.text!r}") from None
    return given.folder / value.expanduser() if form is PATH else value


def read_options(
    given: Mapping[str, Given], synthesizers: dict[str, Choice], budgets: Sequence[str]
) -> Options:
    """Read and check the options that were given, by their names in `OPTIONS`."""
    if not budgets and any(is_files(choice) for choice in synthesizers.values()):
        raise SynrdError("files: needs --eps, the budget that its tables were made with")
    values = {name: read_value(OPTIONS[name].form, each) for name, each in given.items()}
    settings = {each.name: values.pop(each.name) for each in fields(Settings) if each.name in given}
    epsilons = parse_epsilons(",".join(budgets or ["1"]))
    return Options(synthesizers, epsilons, Settings(**settings), **values)


def refuse_idle(typed: Iterable[str], options: Options) -> None:
    """An option that was typed out must not be ignored for want of another."""
    for name in typed:
        if name in _NEEDS and not getattr(options, _NEEDS[name]):
            raise SynrdError(f"{flag(name)} has no effect without {flag(_NEEDS[name])}")


def is_files(choice: Choice) -> bool:
    """Whether a choice is a folder of tables that were made elsewhere."""
    return isinstance(choice.spec, str) and unlabelled(choice.spec).startswith("files:")


def unlabelled(spec: str) -> str:
    """What `LABEL=SPEC` stands for."""
    label = _LABEL.match(spec)
    return spec[label.end() :] if label else spec


def read_synthesizers(arguments: Iterable[str]) -> dict[str, Choice]:
    """The synthesizers that the values of --synth name."""
    chosen: dict[str, Choice] = {}
    for spec in (spec for argument in arguments for spec in _split_specs(argument)):
        name = label[1] if (label := _LABEL.match(spec)) else spec
        if chosen.setdefault(name, Choice(spec)).spec != spec:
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
    chosen: dict[str, Choice], typed: Sequence[str], spelling: str, kept: Sequence[str] = ()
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
