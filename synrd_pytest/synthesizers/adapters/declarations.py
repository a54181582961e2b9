"""What a class or a command says about itself: its claim, neighbours, input and noise."""

from collections.abc import Mapping
from typing import Any, get_args

from synrd_pytest.errors import SynrdError
from synrd_pytest.synthesizers.options import parse
from synrd_pytest.synthesizers.protocol import Claim, Neighbours

PREFIX = "synrd_"
CHOICES = {
    "claim": get_args(Claim),
    "neighbours": get_args(Neighbours),
    "input": ("values", "codes"),
}
_DEFAULTS = {"claim": "dp", "neighbours": None, "input": "values"}
_STEPS = {"add-remove": "adding or removing", "replace": "replacing"}


def attributes_of(cls: Any) -> dict[str, Any]:
    """The declarations of a class, without their prefix, in types that any process can read."""
    found = {key: getattr(cls, PREFIX + key, default) for key, default in _DEFAULTS.items()}
    found = {key: value if value is None else _text(value) for key, value in found.items()}
    noise = getattr(cls, PREFIX + "noise", {})
    return found | {"noise": dict(noise) if _names_functions(noise) else repr(noise)}


def checked(given: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    """Every declaration, with defaults for those not given. Errors put `prefix` before a key."""
    declared = {key: given.get(key, default) for key, default in _DEFAULTS.items()}
    for key, value in declared.items():
        if value not in (*CHOICES[key], _DEFAULTS[key]):
            *others, last = map(repr, CHOICES[key])
            raise SynrdError(f"{prefix}{key} must be {', '.join(others)} or {last}, not {value!r}")
    if not _names_functions(noise := given.get("noise", {})):
        raise SynrdError(
            f"{prefix}noise must be a dict from the name of each function that adds noise to that "
            f'of its private argument, such as {{"measure": "counts"}}, not {noise}'
        )
    return declared | {"noise": noise}


def from_options(name: str, options: Mapping[str, str]) -> tuple[str, dict[str, Any]]:
    """The version and the declarations of a command or a folder, which are its only options."""
    given = parse(name, options, dict.fromkeys(["version", "claim", "neighbours"], ""))
    return given.get("version", "unknown"), checked(given, "the option ")


def in_words(declared: Mapping[str, Any], usual: str) -> str:
    """What reports say of its privacy: the `usual` sentence, and whatever it has declared."""
    if declared["claim"] == "none":
        return "Not private, as it declares."
    sentences = [usual]
    if declared["claim"] == "gaussian":
        sentences.append("It claims to be as private as one Gaussian mechanism.")
    if declared["neighbours"]:
        sentences.append(f"Its claim is for {_STEPS[declared['neighbours']]} a row.")
    return " ".join(sentences)


def _names_functions(noise: Any) -> bool:
    is_mapping = isinstance(noise, Mapping)
    return is_mapping and all(type(name) is str for name in (*noise, *noise.values()))


def _text(value: Any) -> str:
    return str.__str__(value) if isinstance(value, str) else repr(value)
