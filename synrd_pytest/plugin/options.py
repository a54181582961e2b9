"""The command-line options and ini keys, read into one `Options`."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import pytest

from synrd_pytest.errors import SynrdError
from synrd_pytest.parity.labels import parse_epsilons
from synrd_pytest.parity.settings import Settings


@dataclass(frozen=True)
class Options:
    """What the user asked for. `synthesizers` maps each name to its own options."""

    synthesizers: dict[str, dict[str, str]]
    epsilons: list[float]
    settings: Settings
    bundled: bool = False
    slow: bool = False
    data: Path | None = None
    download: bool = False
    discoveries: bool = False
    json: Path | None = None
    markdown: Path | None = None
    html: Path | None = None
    fail_under: float | None = None
    fail_under_tolerance: float | None = None
    baseline: Path | None = None
    strict: bool = False
    cache_size: float = 10.0
    dask: str | None = None
    shard: tuple[int, int] | None = None


@dataclass(frozen=True)
class Form:
    """How a value is written. `read` raises ValueError, or `valid` is false, for a bad one."""

    metavar: str
    wanted: str
    read: Callable[[str], Any]
    valid: Callable[[Any], bool] = lambda value: True


def _shard(text: str) -> tuple[int, int]:
    index, count = map(int, text.split("/"))
    return index, count


COUNT = Form("N", "a whole number above 0", int, lambda value: value > 0)
SEED = Form("N", "a whole number", int)
RATE = Form("RATE", "a rate from 0 to 1", float, lambda value: 0 <= value <= 1)
DELTA = Form("DELTA", "a number above 0 and below 1", float, lambda value: 0 < value < 1)
SECONDS = Form("SECONDS", "a number above 0", float, lambda value: value > 0)
SIZE = Form("GB", "a number above 0", float, lambda value: 0 < value < math.inf)
PATH = Form("PATH", "a path", Path)
ADDRESS = Form("ADDRESS", "an address", str)
SHARD = Form("K/N", "K/N with K from 1 to N", _shard, lambda pair: 1 <= pair[0] <= pair[1])

# A form of None makes a switch.
OPTIONS: dict[str, tuple[Form | None, str]] = {
    "fits": (COUNT, "fits of each synthesizer (default: 5)"),
    "bootstraps": (COUNT, "tables drawn from each fit (default: 25)"),
    "seed": (SEED, "the seed that all others follow from (default: 0)"),
    "delta": (DELTA, "the privacy parameter delta (default: 1e-9)"),
    "threshold": (RATE, "the rate that a finding needs to count as kept (default: 0.8)"),
    "timeout": (SECONDS, "time allowed for one fit (default: 3600)"),
    "bundled": (None, "add the bundled studies (implied by --synth in a folder with no tests)"),
    "slow": (None, "also run the findings that are declared slow"),
    "data": (PATH, "the folder of downloaded tables (default: SYNRD_DATA, or the user's cache)"),
    "download": (None, "download the tables that are missing"),
    "discoveries": (None, "also look for effects that are only in the synthetic data"),
    "json": (PATH, "write the results file"),
    "markdown": (PATH, "write a Markdown report"),
    "html": (PATH, "write an HTML report"),
    "fail_under": (RATE, "fail if the overall conclusion rate is lower"),
    "fail_under_tolerance": (RATE, "fail if the overall tolerance rate is lower"),
    "baseline": (PATH, "fail if the run is significantly worse than this results file"),
    "strict": (None, "fail each finding that drifted or was lost"),
    "cache_size": (SIZE, "the size of the cache of draws (default: 10)"),
    "dask": (ADDRESS, "send the fits to this dask.distributed scheduler"),
    "shard": (SHARD, "run part K of N; `synrd merge` joins the parts"),
}
_WITHOUT_SYNTH = {"--synrd-bundled", "--synrd-slow", "--synrd-data", "--synrd-download"}


def flag(name: str) -> str:
    """An option's spelling on the command line."""
    return f"--synrd-{name.replace('_', '-')}"


def add_options(parser: pytest.Parser) -> None:
    """Declare every option, and for all but `--synth` and `--eps` an ini key."""
    group = parser.getgroup("synrd", "published findings on synthetic data (write --option=VALUE)")

    def repeatable(option: str, dest: str, metavar: str, text: str) -> None:
        group.addoption(option, dest=dest, action="append", metavar=metavar, help=text)

    names = (
        "synthesizers, separated by commas: mst, aim, privbayes, privmrf, aim-findings; the "
        "controls resample, binned, independent; patectgan, smartnoise-NAME; "
        "package.module:Class, cmd:COMMAND, files:DIR"
    )
    repeatable("--synth", "synrd_synth", "NAMES", names)
    budgets = "privacy budgets, separated by commas: numbers, e^-1, e^2, or paper (default: 1)"
    repeatable("--eps", "synrd_eps", "BUDGETS", budgets)
    repeatable("--synrd-option", "synrd_option", "NAME.KEY=VALUE", "a synthesizer's own setting")
    parser.addini("synrd_option", "a synthesizer's own setting, one a line", type="linelist")
    for name, (form, text) in OPTIONS.items():
        kind: dict[str, Any] = {"metavar": form.metavar} if form else {"action": "store_true"}
        group.addoption(flag(name), dest=f"synrd_{name}", default=None, help=text, **kind)
        ini_type: Any = None if form else "bool"
        parser.addini(f"synrd_{name}", text, type=ini_type)


def read_options(config: pytest.Config) -> Options:
    """Read and check the options. The command line beats the ini file."""
    names = _split_names(config.getoption("synrd_synth") or ())
    budgets = config.getoption("synrd_eps")
    if not names:
        _refuse_idle_options(config)
    elif not budgets and any(name.startswith("files:") for name in names):
        raise SynrdError("files: needs --eps, the budget that its tables were made with")
    values = {name: value for name in OPTIONS if (value := _value(config, name)) is not None}
    settings = {
        each.name: values.pop(each.name) for each in fields(Settings) if each.name in values
    }
    return Options(
        synthesizers=_own_options(config, names),
        epsilons=parse_epsilons(",".join(budgets or ["1"])),
        settings=Settings(**settings),
        **values,
    )


def _value(config: pytest.Config, name: str) -> Any:
    form = OPTIONS[name][0]
    text, source, base = config.getoption(f"synrd_{name}"), flag(name), config.invocation_params.dir
    if text is None:
        source, base = f"synrd_{name}", config.inipath.parent if config.inipath else base
        if (text := _ini(config, source)) == "":
            return None
    if form is None:
        return text
    try:
        if not str(text).strip() or not form.valid(value := form.read(str(text))):
            raise ValueError
    except ValueError:
        raise SynrdError(f"{source} takes {form.wanted}, not {text!r}") from None
    return base / value.expanduser() if form is PATH else value


def _ini(config: pytest.Config, key: str) -> Any:
    try:
        return config.getini(key)
    except (TypeError, ValueError) as error:
        hint = "; put the value in quotes" if isinstance(error, TypeError) else ""
        raise SynrdError(f"{key} in the ini file: {error}{hint}") from None


def _split_names(arguments: Any) -> list[str]:
    names = []
    for argument in arguments:
        # A command keeps its commas, so it runs to the end of its argument.
        listed, prefix, command = f",{argument}".partition(",cmd:")
        found = [name.strip() for name in listed.split(",") if name.strip()]
        found += [f"cmd:{command}"] * bool(prefix)
        if not found:
            raise SynrdError("--synth needs a name, such as --synth=mst")
        names += found
    return list(dict.fromkeys(names))


def _own_options(config: pytest.Config, names: list[str]) -> dict[str, dict[str, str]]:
    chosen: dict[str, dict[str, str]] = {name: {} for name in names}
    given = config.getoption("synrd_option") or []
    for text in [*_ini(config, "synrd_option"), *given] if names else ():
        target, equals, value = text.partition("=")
        name, _, key = target.strip().rpartition(".")
        if not (name and key and equals):
            raise SynrdError(f"--synrd-option takes NAME.KEY=VALUE, not {text!r}")
        if name in chosen:
            chosen[name][key] = value.strip()
        elif text in given:  # The ini file may hold settings for other runs.
            raise SynrdError(f"--synrd-option={text} is for {name}, which --synth does not name")
    return chosen


def _refuse_idle_options(config: pytest.Config) -> None:
    """A gate or report that was typed out must not be ignored. One in an ini file may."""
    for word in config.invocation_params.args:
        option = str(word).partition("=")[0]
        if option == "--eps" or (option.startswith("--synrd-") and option not in _WITHOUT_SYNTH):
            raise SynrdError(f"{option} has no effect without --synth")
