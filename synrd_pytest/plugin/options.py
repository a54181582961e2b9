"""The table of options as pytest sees it: flags and ini keys."""

import argparse
from pathlib import Path
from typing import Any

import pytest

from synrd_pytest import options as table
from synrd_pytest.errors import SynrdError
from synrd_pytest.options import LISTS, OPTIONS, Options, SynthesizerChoice, flag, keywords_of

# The classes that `evaluate` was given, by the names that stand for them in --synth.
CLASSES = pytest.StashKey[dict[str, type]]()

_WITHOUT_SYNTH = ("bundled", "study", "slow", "data", "download")
# With one of these, pytest runs no test.
_LISTING_OPTIONS = {
    "collectonly": "--collect-only",
    "showfixtures": "--fixtures",
    "show_fixtures_per_test": "--fixtures-per-test",
    "setuponly": "--setup-only",
    "setupplan": "--setup-plan",
    "cacheshow": "--cache-show",
    "markers": "--markers",
    "help": "--help",
}


def add_options(parser: pytest.Parser) -> None:
    """Declare every option, and for all but `--synth` and `--eps` an ini key."""
    group = parser.getgroup(
        "synrd", "published findings on synthetic data (write each value with =, as in --synth=mst)"
    )
    for name in LISTS | OPTIONS:
        keywords = keywords_of(name, "1" if name == "eps" else None)
        group.addoption(flag(name), dest=f"synrd_{name}", **keywords)
        if name in OPTIONS:
            is_switch = keywords.get("action") == "store_true"
            ini_type: Any = "bool" if is_switch else "linelist" if name == "study" else "string"
            parser.addini(f"synrd_{name}", keywords["help"], type=ini_type)
    parser.addini(
        "synrd_option", "Give synthesizers their own settings, one per line.", type="linelist"
    )


def read_options(config: pytest.Config) -> Options:
    """Read and check the options. The command line beats the ini file."""
    synthesizers = table.read_synthesizers(config.getoption("synrd_synth") or ())
    synthesizers |= {
        name: SynthesizerChoice(each) for name, each in config.stash.get(CLASSES, {}).items()
    }
    if synthesizers:
        own, kept = config.getoption("synrd_option") or [], ini_lines(config, "synrd_option")
        table.add_own_options(synthesizers, own, flag("option"), kept)
    words = {str(word).partition("=")[0] for word in config.invocation_params.args}
    typed = [name for name in LISTS | OPTIONS if flag(name) in words]
    # A gate or report that was typed out must not be ignored. One in an ini file may be.
    if not synthesizers and (idle := [name for name in typed if name not in _WITHOUT_SYNTH]):
        raise SynrdError(f"{flag(idle[0])} has no effect without --synth")
    values = given_values(config, config.option)
    options = table.make_options(values, synthesizers, config.getoption("synrd_eps") or ())
    table.check_dependent_options(typed, options)
    # A project may keep its gate in `addopts`, and nobody takes the help text for a verdict.
    if (
        synthesizers
        and options.has_gate
        and (listing := listing_option(config)) not in (None, "--help")
    ):
        raise SynrdError(f"{listing} scores nothing, so no gate can pass; leave out one of the two")
    return options


def listing_option(config: pytest.Config) -> str | None:
    """The option that keeps pytest from running any test, if one was given."""
    given = (text for name, text in _LISTING_OPTIONS.items() if getattr(config.option, name, None))
    return next(given, None)


def given_values(config: pytest.Config, parsed: argparse.Namespace) -> dict[str, Any]:
    """The options that the arguments give, or failing that the ini file, with absolute paths."""
    values, here = {}, config.invocation_params.dir
    for name in OPTIONS:
        value, folder = getattr(parsed, f"synrd_{name}"), here
        if value is None:
            value = _ini_value(config, name)
            folder = config.inipath.parent if config.inipath else here
        if value is not None:
            values[name] = folder / value if isinstance(value, Path) else value
    return values


def ini_lines(config: pytest.Config, key: str) -> list[str]:
    """An ini key that holds a list, or a string with one entry on each line."""
    try:
        return list(config.getini(key))
    except (TypeError, pytest.UsageError):
        # In `[tool.pytest]` a key has one type, and pytest has no type for "a list or a string".
        config._parser.addini(key, "", type="string")
        return str(_ini(config, key)).splitlines()


def _ini_value(config: pytest.Config, name: str) -> Any:
    """An ini key, read and checked as its flag is."""
    key = f"synrd_{name}"
    text = ",".join(ini_lines(config, key)) if name == "study" else _ini(config, key)
    if isinstance(text, bool) or text == "":
        return text or None
    if not isinstance(text, str):
        raise SynrdError(f"{key} in the ini file: expected one value, not {text!r}")
    parser = argparse.ArgumentParser(exit_on_error=False)
    parser.add_argument("--value", **OPTIONS[name])
    try:
        return parser.parse_args([f"--value={text}"]).value
    except argparse.ArgumentError as error:
        raise SynrdError(f"{key} in the ini file: {error.message}") from None


def _ini(config: pytest.Config, key: str) -> Any:
    try:
        return config.getini(key)
    except (TypeError, ValueError) as error:
        hint = "; put the value in quotes" if isinstance(error, TypeError) else ""
        raise SynrdError(f"{key} in the ini file: {error}{hint}") from None
