"""REDCap's branching logic, where it only compares fields with constants."""

import ast
import re
from dataclasses import dataclass

_COMPARISON = re.compile(
    r"""\[(?P<field>\w+)(\((?P<box>[\w.-]+)\))?\]\s*(?P<sign><>|!=|<=|>=|==?|<|>)\s*"""
    r"""("(?P<double>[^"]*)"|'(?P<single>[^']*)'|(?P<bare>-?\d+(\.\d+)?))"""
)
_SIGNS = {"<>": "!=", "=": "=="}
_MOST_CHARACTERS = 2000


@dataclass(frozen=True)
class Comparison:
    """A column against a constant, by a sign as Python spells it. "" stands for no answer."""

    column: str
    sign: str
    value: str


@dataclass(frozen=True)
class Junction:
    """Conditions of which all must hold, or else any."""

    needs_all: bool
    parts: "tuple[Condition, ...]"


Condition = Comparison | Junction


def box_column(field: str, code: str) -> str:
    """The column in which REDCap exports one choice of a field of tick boxes."""
    return f"{field}___{re.sub('[.-]', '_', code.lower())}"


def parse_logic(logic: str) -> Condition | None:
    """The condition, or None if it has more than comparisons, `and`, `or` and brackets.

    >>> parse_logic("[meds(2)] = '1'")
    Comparison(column='meds___2', sign='==', value='1')
    """
    comparisons: list[Comparison] = []

    def set_aside(found: re.Match[str]) -> str:
        column = box_column(found["field"], found["box"]) if found["box"] else found["field"]
        value = found["double"] or found["single"] or found["bare"] or ""
        comparisons.append(Comparison(column, _SIGNS.get(found["sign"], found["sign"]), value))
        return " _ "

    outline = " ".join(_COMPARISON.sub(set_aside, logic).lower().split())
    is_simple = re.fullmatch(r"([_() ]|and|or)+", outline) and len(logic) <= _MOST_CHARACTERS
    if not is_simple or outline.count("_") != len(comparisons):
        return None

    def build(node: ast.expr) -> Condition:
        if isinstance(node, ast.BoolOp):
            return Junction(isinstance(node.op, ast.And), tuple(map(build, node.values)))
        if isinstance(node, ast.Name) and node.id == "_":
            return comparisons.pop(0)
        raise SyntaxError

    try:
        return build(ast.parse(outline, mode="eval").body)
    except SyntaxError:
        return None
