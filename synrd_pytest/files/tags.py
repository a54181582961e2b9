"""The label by which one of Stata's missing values .a to .z tells the code that it replaces."""

import re
from collections.abc import Mapping
from typing import Any

_TAG_LABEL = re.compile(r"(?:(.*) )?\(missing code (-?\d+(?:\.\d+)?)\)", re.DOTALL)


def tag_label(code: float, label: str) -> str:
    """The label of the tag that takes the place of a code.

    >>> tag_label(99, "Refused")
    'Refused (missing code 99)'
    """
    return f"{label} (missing code {code})".lstrip()


def codes_of_tags(labels: Mapping[Any, str]) -> dict[str, tuple[float, str]]:
    """The code and the label that each tag was given by `tag_label`.

    >>> codes_of_tags({1: "Yes", "a": "Refused (missing code 99)", "b": "Not asked"})
    {'a': (99.0, 'Refused')}
    """
    return {
        tag: (float(match[2]), match[1] or "")
        for tag, label in labels.items()
        if isinstance(tag, str) and (match := _TAG_LABEL.fullmatch(label))
    }
