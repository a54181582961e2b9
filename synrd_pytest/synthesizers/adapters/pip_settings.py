"""What pip is told to install and from where, translated for uv, which does not read it."""

import configparser
import os
import re
import sys
from pathlib import Path

import platformdirs

from synrd_pytest.errors import SynrdError

# For each setting of pip: the variables that give it to uv, and what uv puts between values.
_VARIABLES = {
    "index-url": (("UV_DEFAULT_INDEX", "UV_INDEX_URL"), None),
    "extra-index-url": (("UV_EXTRA_INDEX_URL", "UV_INDEX"), " "),
    "find-links": (("UV_FIND_LINKS",), ","),
    "trusted-host": (("UV_INSECURE_HOST",), " "),
    "cert": (("SSL_CERT_FILE",), None),
    "client-cert": (("SSL_CLIENT_CERT",), None),
    "proxy": (("ALL_PROXY",), None),
    "constraint": (("UV_CONSTRAINT",), " "),
    "require-hashes": (("UV_REQUIRE_HASHES",), None),
}
# A password that was not escaped can hold any character, so all up to the last @ is taken for one.
_ADDRESS = re.compile(
    r"(?!file:)\b([a-z][\w+]*://)(?:(?:(?!://).)*@)?([\w.:\[\]-]*)([^\s'`)]*)", re.I
)
_LOGIN = re.compile(r"[^\s'`(]+:[^\s]+@")


def without_secrets(text: str) -> str:
    """`text` with each address cut down to its host, since the rest can hold a password or token.

    >>> without_secrets("cannot fetch (https://me:pass#word@index.example/token/simple?key=1)")
    'cannot fetch (https://index.example/...)'
    """
    text = _ADDRESS.sub(lambda found: found[1] + found[2] + ("/..." if found[3] else ""), text)
    return _LOGIN.sub("", text)


def for_uv() -> tuple[list[str], dict[str, str]]:
    """Arguments and variables for `uv pip install`. A variable that is already set is left alone.

    Addresses go in variables, since they may hold passwords and anyone can read a command line.
    """
    settings = _settings()
    variables = {}
    for key, (names, separator) in _VARIABLES.items():
        if (value := settings.get(key)) and not any(map(os.environ.get, names)):
            variables[names[0]] = separator.join(value.split()) if separator else value
    if "UV_EXTRA_INDEX_URL" in variables and "UV_INDEX_STRATEGY" not in os.environ:
        variables["UV_INDEX_STRATEGY"] = "unsafe-best-match"  # pip looks in every index.
    no_index = settings.get("no-index", "").lower() in ("1", "true", "yes", "on")
    arguments = ["--no-index"] if no_index else []
    for key in ("only-binary", "no-binary"):
        arguments += [f"--{key}={each}" for each in settings.get(key, "").replace(",", " ").split()]
    return arguments, variables


def _settings() -> dict[str, str]:
    parser = configparser.RawConfigParser()
    for file in _files():
        try:
            parser.read(file)
        except (configparser.Error, UnicodeError) as error:
            # The error's own text quotes the faulty line, which may hold a password.
            raise SynrdError(
                f"cannot read pip's settings in {file} ({type(error).__name__}); "
                "`pip config list` shows the fault"
            ) from None
    sections = [parser[name] for name in ("global", "install") if parser.has_section(name)]
    pairs = [pair for section in sections for pair in section.items()]
    pairs += [(key[4:], value) for key, value in os.environ.items() if key.startswith("PIP_")]
    return {key.lower().replace("_", "-"): value for key, value in pairs if value}


def _files() -> list[Path]:
    """pip's configuration files. A later one overrides an earlier one."""
    chosen = os.environ.get("PIP_CONFIG_FILE")
    if chosen == os.devnull:
        return []
    windows = os.name == "nt"
    machine = platformdirs.site_config_dir("pip", appauthor=False, multipath=True)
    folders = [*map(Path, machine.split(os.pathsep)), Path("/etc")]
    if not (chosen and Path(chosen).exists()):
        folders.append(Path.home() / ("pip" if windows else ".pip"))
        if sys.platform == "darwin":
            folders.append(Path.home() / ".config" / "pip")
        folders.append(platformdirs.user_config_path("pip", appauthor=False, roaming=True))
    files = [each / ("pip.ini" if windows else "pip.conf") for each in [*folders, Path(sys.prefix)]]
    return [*files, Path(chosen)] if chosen else files
