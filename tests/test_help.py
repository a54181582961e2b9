"""Every help text is made of whole sentences."""

import argparse
from importlib import import_module

import pytest

from synrd_pytest.cli import COMMANDS
from synrd_pytest.options import LISTS, OPTIONS, help_of


def fragments(texts):
    return [text for text in texts if not (text and text[0].isupper() and text.endswith("."))]


def test_the_options_of_pytest():
    assert fragments(help_of(name, option) for name, option in (LISTS | OPTIONS).items()) == []


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command(name):
    parser = argparse.ArgumentParser(add_help=False)
    import_module(f"synrd_pytest.cli.{name}").add_arguments(parser)
    assert fragments([COMMANDS[name], *(action.help for action in parser._actions)]) == []
