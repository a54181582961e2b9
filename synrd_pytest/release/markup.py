"""The Markdown of privacy statements, in which a user's text stays text."""

import re
from collections.abc import Iterable, Sequence


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A table, whose cells are Markdown already."""
    lines = [head, ["---"] * len(head), *rows]
    escaped = ([cell.replace("|", r"\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in escaped)


def codes(values: Iterable[object]) -> str:
    """Several texts, each as a code span."""
    return ", ".join(map(code, values))


def code(value: object) -> str:
    """A user's text as a code span, in which no Markdown reader sees markup."""
    text = "".join(each if each.isprintable() else " " for each in str(value)) or " "
    if "`" not in text:
        return f"`{text}`"
    fence = "`" * (1 + max(map(len, re.findall("`+", text))))
    return f"{fence} {text} {fence}"
