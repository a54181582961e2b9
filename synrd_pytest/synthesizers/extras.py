"""How to install one of this package's extras."""

import shlex
from importlib import metadata

from packaging.requirements import Requirement


def install_command(extra: str) -> str:
    """The command that installs what an extra requires.

    It never names this package, which is in no index, where anyone could take the name. So it works
    from any folder, whether the package came from a clone, a git URL or a wheel.
    """
    words = ["pip", "install"]
    for requirement in map(Requirement, metadata.requires("synrd-pytest") or ()):
        if requirement.marker and requirement.marker.evaluate({"extra": extra}):
            requirement.marker = None
            words.append(str(requirement))
    return shlex.join(words)
