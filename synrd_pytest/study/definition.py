"""A fingerprint of a finding's code, to tell whether two runs scored the same thing."""

import ast
import hashlib
import inspect
import re
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any

from synrd_pytest.study.findings import Finding

Statements = dict[str, list[tuple[str, set[str]]]]

_DEFINITIONS = (ast.FunctionDef, ast.ClassDef)


def definition_of(finding: Finding) -> str:
    """A hash of the finding's body, its parameters, and all in its file that it refers to.

    Comments, docstrings, layout and decorators are left out, since they change no number.
    """
    function = inspect.unwrap(finding.function)
    statements = _statements(function.__code__.co_filename)
    waiting, reached = [function.__qualname__.split(".")[0]], set()
    while waiting:
        if (name := waiting.pop()) not in reached:
            reached.add(name)
            waiting += [used for _, names in statements.get(name, ()) for used in names]
    code = [text for name in sorted(reached) for text, _ in statements.get(name, ())]
    parameters = re.sub(r" at 0x\w+", "", repr(sorted(finding.parameters.items())))
    return hashlib.sha256("\n".join([*code, parameters]).encode()).hexdigest()[:16]


def times_defined(function: Any) -> int:
    """How often the function's file defines its name, all but the last of which are lost."""
    plain = inspect.unwrap(function)
    found = _statements(plain.__code__.co_filename).get(plain.__qualname__, ())
    return sum(text.startswith("def ") for text, _ in found)


def _statements(file: str) -> Statements:
    return _parse(Path(file).read_bytes() if Path(file).is_file() else b"")


@cache
def _parse(source: bytes) -> Statements:
    """For each top-level name: the statements that bind it, and the names that those use."""
    found = defaultdict(list)
    for statement in ast.parse(source).body:
        for node in ast.walk(statement):
            if isinstance(node, _DEFINITIONS):
                node.decorator_list = []
                node.body = node.body[ast.get_docstring(node) is not None :] or [ast.Pass()]
        nodes = list(ast.walk(statement))
        names = [node for node in nodes if isinstance(node, ast.Name)]
        stored = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        arguments = {node.arg for node in nodes if isinstance(node, ast.arg)}
        used = ({name.id for name in names} - stored | arguments) - {"study"}
        for name in {statement.name} if isinstance(statement, _DEFINITIONS) else stored:
            found[name].append((ast.unparse(statement), used))
    return dict(found)
