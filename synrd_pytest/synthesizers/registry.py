"""From a name on the command line to a synthesizer."""

from collections.abc import Mapping

from synrd_pytest.errors import SynrdError
from synrd_pytest.synthesizers import builtin, controls
from synrd_pytest.synthesizers.protocol import Synthesizer


def names() -> list[str]:
    """The names that `resolve` knows."""
    return [*builtin.MODULES, *controls.PRIVACY]


def resolve(name: str, options: Mapping[str, str]) -> Synthesizer:
    """The synthesizer called `name`, with its options checked. Nothing is fitted."""
    if name in builtin.MODULES:
        return builtin.BuiltIn(name, options)
    if name in controls.PRIVACY:
        return controls.Control(name, options)
    raise SynrdError(f"unknown synthesizer {name!r}; choose from {', '.join(names())}")
