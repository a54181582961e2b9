"""The table of options as pytest sees it: flags and ini keys."""

from argparse import Namespace
from typing import Any

import pytest

from synrd_pytest import options as table
from synrd_pytest.errors import SynrdError
from synrd_pytest.options import (
    LISTS,
    OPTIONS,
    Choice,
    Given,
    Options,
    argument_kind,
    flag,
    help_of,
)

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
    for name, option in (LISTS | OPTIONS).items():
        kind = argument_kind(name, option)
        text = help_of(name, option, "1" if name == "eps" else None)
        group.addoption(flag(name), dest=f"synrd_{name}", default=None, help=text, **kind)
        if name in OPTIONS:
            ini_type: Any = None if option.form else "bool"
            parser.addini(f"synrd_{name}", text, type=ini_type)
    parser.addini(
        "synrd_option", "Give synthesizers their own settings, one per line.", type="linelist"
    )


def read_options(config: pytest.Config) -> Options:
    """Read and check the options. The command line beats the ini file."""
    synthesizers = table.read_synthesizers(config.getoption("synrd_synth") or ())
    synthesizers |= {name: Choice(each) for name, each in config.stash.get(CLASSES, {}).items()}
    if synthesizers:
        own, kept = config.getoption("synrd_option") or [], _ini(config, "synrd_option")
        table.add_own_options(synthesizers, own, flag("option"), kept)
    words = {str(word).partition("=")[0] for word in config.invocation_params.args}
    typed = [name for name in LISTS | OPTIONS if flag(name) in words]
    # A gate or report that was typed out must not be ignored. One in an ini file may be.
    if not synthesizers and (idle := [name for name in typed if name not in _WITHOUT_SYNTH]):
        raise SynrdError(f"{flag(idle[0])} has no effect without --synth")
    given = {name: each for name in OPTIONS if (each := given_value(config, config.option, name))}
    options = table.read_options(given, synthesizers, config.getoption("synrd_eps") or ())
    table.refuse_idle(typed, options)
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


def given_value(config: pytest.Config, parsed: Namespace, name: str) -> Given | None:
    """An option as the arguments give it, or failing that the ini file."""
    here, key = config.invocation_params.dir, f"synrd_{name}"
    if (text := getattr(parsed, key)) is not None:
        return Given(text, flag(name), here)
    if (text := _ini(config, key)) == "":
        return None
    return Given(text, key, config.inipath.parent if config.inipath else here)


def _ini(config: pytest.Config, key: str) -> Any:
    try:
        return config.getini(key)
    except (TypeError, ValueError) as error:
        hint = "; put the value in quotes" if isinstance(error, TypeError) else ""
        raise SynrdError(f"{key} in the ini file: {error}{hint}") from None
