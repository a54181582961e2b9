"""The table of options as argparse sees it, for the `synrd` command and for `evaluate`."""

import argparse
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from synrd_pytest.options import (
    LISTS,
    OPTIONS,
    Choice,
    Given,
    Option,
    Options,
    add_own_options,
    argument_kind,
    flag,
    help_of,
    read_options,
    read_synthesizers,
    read_value,
)


class Arguments:
    """Some options of the table, a command's `own` ones, and the defaults that it changes."""

    def __init__(
        self,
        names: Iterable[str],
        *,
        own: Mapping[str, Option] | None = None,
        defaults: Mapping[str, object] | None = None,
        prefix: str = "--",
    ) -> None:
        self._table = {name: (LISTS | OPTIONS)[name] for name in names} | dict(own or {})
        self._own = set(own or ())
        self._defaults = defaults or {}
        self._prefix = prefix

    def add_to(self, parser: argparse.ArgumentParser) -> None:
        """Declare the options."""
        for name, option in self._table.items():
            kind = argument_kind(name, option)
            text = help_of(name, option, self._defaults.get(name))
            parser.add_argument(self._flag(name), dest=name, default=None, help=text, **kind)

    def value(self, args: argparse.Namespace, name: str) -> Any:
        """One option's value, read and checked, or None if it has none."""
        given = self._given(args, name)
        return None if given is None else read_value(self._table[name].form, given)

    def read(
        self, args: argparse.Namespace, synthesizers: dict[str, Choice] | None = None
    ) -> Options:
        """The options of a run. `synthesizers` stands in for --synth."""
        for name in self._own:
            self.value(args, name)
        if synthesizers is None:
            synthesizers = read_synthesizers(self._list(args, "synth"))
        add_own_options(synthesizers, self._list(args, "option"), self._flag("option"))
        names = [name for name in self._table if name in OPTIONS]
        given = {name: each for name in names if (each := self._given(args, name))}
        return read_options(given, synthesizers, self._list(args, "eps"))

    def _flag(self, name: str) -> str:
        return flag(name, self._prefix)

    def _list(self, args: argparse.Namespace, name: str) -> list[str]:
        default = [str(self._defaults[name])] if name in self._defaults else []
        return getattr(args, name, None) or default

    def _given(self, args: argparse.Namespace, name: str) -> Given | None:
        text = getattr(args, name)
        if text is None:
            text = self._defaults.get(name)
        return None if text is None else Given(text, self._flag(name), Path())
