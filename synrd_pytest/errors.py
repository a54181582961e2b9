"""The errors that are shown to users as one line, without a traceback."""

import shlex
from importlib import metadata


class SynrdError(ValueError):
    """A mistake in the input. The message names the cause and stands on its own.

    >>> from synrd_pytest import Integer
    >>> try:
    ...     Integer(5, 1)
    ... except SynrdError as error:
    ...     print(error)
    Integer(5, 1): low is above high
    """


class TableMissing(SynrdError):
    """A study's table has not been downloaded, so the study is skipped."""


class FitError(SynrdError):
    """A synthesizer gave no usable rows. `output` is what it printed."""

    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.output = output


def describe(error: BaseException) -> str:
    """Any exception as one line, short enough to sit inside another message."""
    text = " ".join(str(error).split())
    if isinstance(error, SynrdError):
        return text
    return f"{type(error).__name__}: {text[:300]}" if text else type(error).__name__


def timed_out(seconds: float) -> str:
    """The message of a fit that was stopped."""
    advice = "--synrd-timeout raises the limit (--timeout for a `synrd` command)"
    return f"timed out after {seconds:g} s; {advice}"


def install_command(extra: str) -> str:
    """The command that installs what an extra requires.

    It never names this package, which is in no index, where anyone could take the name. So it works
    from any folder, whether the package came from a clone, a git URL or a wheel.
    """
    # A library's own environment imports this module too, and may lack packaging.
    from packaging.requirements import Requirement

    words = ["pip", "install"]
    for requirement in map(Requirement, metadata.requires("synrd-pytest") or ()):
        if requirement.marker and requirement.marker.evaluate({"extra": extra}):
            requirement.marker = None
            words.append(str(requirement))
    return shlex.join(words)
