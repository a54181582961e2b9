"""A synthesizer's own settings, which arrive as text."""

import inspect
import json
import math
from collections.abc import Callable, Mapping
from typing import Any

from synrd_pytest.errors import SynrdError

_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_WANTED = {bool: "true or false", int: "a whole number", float: "a finite number"}


def keyword_defaults(function: Callable[..., Any]) -> dict[str, Any]:
    """The parameters of `function` that a user can set: those with a plain default."""
    parameters = inspect.signature(function).parameters.values()
    return {p.name: p.default for p in parameters if type(p.default) in (bool, int, float, str)}


def parse(name: str, given: Mapping[str, str], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """The given options, each in the type of its default. `name` is the synthesizer's."""
    for key in given:
        if key not in defaults:
            known = f"it has {', '.join(defaults)}" if defaults else "it takes none"
            raise SynrdError(f"{name} has no option {key!r}; {known}")
    return {key: _convert(f"{name}.{key}", text, defaults[key]) for key, text in given.items()}


def guess(text: str) -> Any:
    """The value of an option whose type is not known: JSON if it reads as such, or else text."""
    spelled = {"True": "true", "False": "false", "None": "null"}.get(text, text)
    try:
        value = json.loads(spelled)
        json.dumps(value, allow_nan=False)  # The results file is strict JSON.
    except ValueError:
        return text
    return value


def _convert(label: str, text: str, default: Any) -> Any:
    kind = type(default)
    if kind not in _WANTED:
        return text if kind is str else guess(text)
    try:
        value = _BOOLEANS[text.lower()] if kind is bool else kind(text)
        if math.isfinite(value):
            return value
    except (KeyError, ValueError, OverflowError):
        pass
    raise SynrdError(f"{label} must be {_WANTED[kind]}, not {text!r}")
