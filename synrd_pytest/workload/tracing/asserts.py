"""The lines on which a condition can be taken to hold, since nothing but an assert rests on it."""

import ast
import builtins
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

# These ask for truth values, and run in their caller's frame.
_DECIDING = ("all", "any", "bool", "filter", "max", "min", "sorted")


@lru_cache(maxsize=16)
def assert_lines(source: str) -> frozenset[int]:
    """The lines that hold only an assert, in which no branch can choose what is recorded."""
    nodes = list(ast.walk(ast.parse(source)))
    starts = Counter(node.lineno for node in nodes if isinstance(node, ast.stmt))
    tried = (each for n in nodes if isinstance(n, ast.Try) and n.handlers for each in n.body)
    caught = {node for each in tried for node in ast.walk(each)}
    found: set[int] = set()
    for node in nodes:
        if isinstance(node, ast.Assert) and node not in caught and not _chooses(node.test):
            lines = range(node.lineno, (node.end_lineno or node.lineno) + 1)
            if sum(starts[line] for line in lines) == 1:
                found.update(lines)
    return frozenset(found)


def _chooses(test: ast.expr) -> bool:
    inner = (node for part in _parts(test) for node in ast.walk(part))
    return any(map(_may_record, ast.walk(test))) and any(map(_is_branch, inner))


def _parts(test: ast.expr) -> Iterator[ast.AST]:
    """What is left of a test without the branches that only decide whether it passes."""
    match test:
        case ast.BoolOp(ast.And(), values):
            yield from (part for each in values for part in _parts(each))
        case ast.BoolOp(ast.Or(), values):
            yield from values
        case ast.Call(ast.Name("all"), [ast.GeneratorExp(each, loops) | ast.ListComp(each, loops)]):
            yield from (*_parts(each), *loops)
        case ast.Compare(left, _, others):
            yield from (left, *others)
        case _:
            yield test


def _may_record(node: ast.AST) -> bool:
    match node:
        case ast.Name("stat") | ast.NamedExpr():
            return True
        case ast.Call(ast.Name(name)):
            return not hasattr(builtins, name)
    return False


def _is_branch(node: ast.AST) -> bool:
    match node:
        case ast.IfExp() | ast.BoolOp() | ast.Not() | ast.In() | ast.NotIn():
            return True
        case ast.Compare(ops=[_, _, *_]) | ast.comprehension(ifs=[_, *_]):
            return True
    return isinstance(node, ast.Name) and node.id in _DECIDING
