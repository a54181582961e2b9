"""Fingerprints of a finding's code, to tell whether two runs scored the same thing."""

import ast
import dis
import hashlib
import inspect
import json
import re
import sys
import sysconfig
from collections import defaultdict
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import cache, partial
from importlib import metadata
from numbers import Real
from pathlib import Path
from types import CellType, CodeType, SimpleNamespace
from typing import Any
from urllib.parse import urlparse
from urllib.request import url2pathname

import numpy as np

from synrd_pytest.study.declare import PerTable, declaration_of
from synrd_pytest.study.findings import Finding

Statements = dict[str, list[tuple[str, set[str]]]]

_DEFINITIONS = (ast.FunctionDef, ast.ClassDef)
_GLOBAL_LOADS = ("LOAD_GLOBAL", "LOAD_NAME")
_MOST_IN_AN_ARRAY = 1000
_INSTALLED = [
    *(Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")),
    Path(__file__).parents[1],
]


def definition_of(finding: Finding) -> str:
    """A hash of the finding's body, its parameters, and all in its file that it refers to.

    Comments, docstrings, layout and decorators are left out, since they change no number.
    Baselines of every release hold this hash, so the way to compute it must not change.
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
    return _digest([*code, parameters])


def code_of(finding: Finding, owner: type | None = None) -> str:
    """A hash of the author's functions and numbers that a finding reaches, in whichever file.

    One from before any finding ran is kept, since a run may fill the author's lists and caches.
    """
    if finding.code:
        return finding.code
    start = [finding.function, dict(finding.parameters), owner]
    return _digest(_reached(start, inspect.unwrap(finding.function).__globals__, [], set()))


def is_own_code(module: dict[str, Any], findings_file: dict[str, Any]) -> bool:
    """Whether a module was written for a findings file, and is no installed package.

    Each is given by its globals. A package that is installed with `pip install -e` is installed
    too. Otherwise a baseline from a laptop would describe a finding in another way than CI does.
    """
    if module is findings_file:
        return True
    file = Path(module.get("__file__") or "")
    if not file.name or is_installed(file):
        return False
    if not module.get("__package__") or _root_of(module) == _root_of(findings_file):
        return True
    return not any(map(file.is_relative_to, _editable_projects()))


def is_installed(file: Path) -> bool:
    """Whether a file belongs to Python, to this package, or to a folder of installed packages."""
    return "site-packages" in file.parts or any(map(file.is_relative_to, _INSTALLED))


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
        nodes = list(ast.walk(_undecorated(statement)))
        names = [node for node in nodes if isinstance(node, ast.Name)]
        stored = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        arguments = {node.arg for node in nodes if isinstance(node, ast.arg)}
        used = ({name.id for name in names} - stored | arguments) - {"study"}
        for name in {statement.name} if isinstance(statement, _DEFINITIONS) else stored:
            found[name].append((ast.unparse(statement), used))
    return dict(found)


def _undecorated(tree: ast.AST) -> ast.AST:
    """The tree, once its decorators and docstrings have been taken out."""
    for node in ast.walk(tree):
        if isinstance(node, _DEFINITIONS):
            node.decorator_list = []
            node.body = node.body[ast.get_docstring(node) is not None :] or [ast.Pass()]
    return tree


def _digest(lines: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:16]


def _reached(value: Any, home: dict[str, Any], names: list[str], seen: set[Any]) -> Iterator[str]:
    """The numbers and the own functions in a value. `names` are those of the code that uses it."""
    if isinstance(value, Real | Decimal):
        yield f"{value:.6g}" if isinstance(value, float) else str(value)
        return
    # Only some attributes of a module are followed, and which ones depends on who uses it.
    key = (id(value), tuple(names) if inspect.ismodule(value) else ())
    if key in seen:
        return
    seen.add(key)
    parts: list[Any] = []
    if isinstance(value, dict | list | tuple):
        parts = list(value.values() if isinstance(value, dict) else value)
    elif isinstance(value, set | frozenset):
        parts = sorted(each for each in value if isinstance(each, int | float))
    elif isinstance(value, np.ndarray):
        parts = value.flat[:_MOST_IN_AN_ARRAY].tolist() if value.dtype.kind in "iuf" else []
    elif isinstance(value, SimpleNamespace):
        parts = list(vars(value).values())
    elif isinstance(value, PerTable):
        parts = [value.function]
    elif isinstance(value, partial):
        parts = [value.func, *value.args, *value.keywords.values()]
    elif inspect.ismodule(value):
        if is_own_code(vars(value), home):
            parts = [vars(value).get(name) for name in names]
    elif inspect.isfunction(value) and is_own_code(value.__globals__, home):
        yield _syntax_of(value.__code__)
        names = sorted(_names_in(value.__code__))
        parts = _values_used_by(value)
    elif inspect.isroutine(value):  # A library's decorator may hold a function of the author's.
        parts = [getattr(value, name, None) for name in ("__wrapped__", "__func__")]
    elif _is_own_class(value if isinstance(value, type) else type(value), home):
        members = inspect.getmembers_static(value)
        parts = [member for name, member in members if _is_plain_member(name, member)]
    for part in parts:
        yield from _reached(part, home, names, seen)


def _values_used_by(function: Any) -> list[Any]:
    """A function's globals, its `per_table` arguments, its defaults and its closure."""
    code = function.__code__
    arguments = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    shared = (function.__globals__.get(name) for name in arguments)
    return [
        *(function.__globals__.get(name) for name in sorted(_globals_in(code))),
        *(value for value in shared if isinstance(value, PerTable)),
        function.__defaults__,
        function.__kwdefaults__,
        *(cell.cell_contents for cell in function.__closure__ or () if cell != CellType()),
    ]


def _names_in(code: CodeType) -> set[str]:
    inner = (_names_in(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*inner)


def _globals_in(code: CodeType) -> set[str]:
    """The names that are not attributes: `table.mean()` does not use a variable called `mean`."""
    inner = (_globals_in(each) for each in code.co_consts if isinstance(each, CodeType))
    loads = (each for each in dis.get_instructions(code) if each.opname in _GLOBAL_LOADS)
    return {each.argval for each in loads}.union(*inner)


def _is_own_class(owner: type, home: dict[str, Any]) -> bool:
    if owner.__module__ == home.get("__name__"):
        return True
    return is_own_code(getattr(sys.modules.get(owner.__module__), "__dict__", {}), home)


def _is_plain_member(name: str, member: Any) -> bool:
    """Whether a member is neither another finding nor Python's own, such as a line number."""
    return not declaration_of(member) and (inspect.isfunction(member) or not name.startswith("__"))


def _syntax_of(code: CodeType) -> str:
    """A function's syntax tree, as text that is the same in every version of Python."""
    try:
        source = inspect.getsource(code)
        # The `if` lets an indented function be parsed.
        tree = ast.parse(f"if True:\n{source}" if source[:1].isspace() else source)
    except (OSError, SyntaxError):  # It has no file, or is a lambda inside a longer statement.
        return repr([each for each in code.co_consts if isinstance(each, Real)])
    return repr(_as_lists(_undecorated(tree)))


def _as_lists(node: Any) -> Any:
    """Empty fields are left out, since each version of Python adds some."""
    if isinstance(node, list):
        return list(map(_as_lists, node))
    if not isinstance(node, ast.AST):
        return node
    filled = (field for field in ast.iter_fields(node) if field[1] not in (None, []))
    return [type(node).__name__, *((name, _as_lists(value)) for name, value in filled)]


def _root_of(module: dict[str, Any]) -> Path:
    """The folder on the import path in which a module or its package was found."""
    folder = Path(module.get("__file__") or "").parent
    for _ in filter(None, (module.get("__package__") or "").split(".")):
        folder = folder.parent
    return folder


@cache
def _editable_projects() -> list[Path]:
    records = filter(None, (each.read_text("direct_url.json") for each in metadata.distributions()))
    return [
        Path(url2pathname(urlparse(origin["url"]).path))
        for origin in map(json.loads, records)
        if origin.get("dir_info", {}).get("editable")
    ]
