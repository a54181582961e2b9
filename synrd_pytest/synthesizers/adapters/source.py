"""What can be learned of other people's code without importing it, which may be slow or fatal.

A child could be asked, but the import may not work yet: pytest adds folders to the import path only
as it collects, and a class's libraries may be installed on a cluster's workers alone.
"""

import ast
import importlib.util
import threading
from contextlib import suppress
from dataclasses import dataclass
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any

from synrd_pytest.synthesizers.versions import hash_files

_PARSING = threading.Lock()


@dataclass(frozen=True)
class Source:
    """A module's `file`, the outermost `package` that holds it (or the file), and its `root`.

    The root is the entry of the import path under which it lies.
    """

    file: Path
    package: Path
    root: Path

    def digest(self) -> str:
        """A hash of the Python files of the package, as they are now."""
        files = {self.file, *self.package.rglob("*.py")}
        return hash_files(filter(Path.is_file, files), self.root)


def locate(module: str, folder: Path | None = None) -> Source | None:
    """Find a module in `folder` or on the import path."""
    top, *rest = module.split(".")
    importlib.invalidate_caches()
    specs = [_top_level(top, folder)]
    for part in rest:
        places = specs[-1] and specs[-1].submodule_search_locations
        specs.append(PathFinder.find_spec(part, list(places)) if places else None)
    files = [Path(spec.origin) if spec and spec.origin else None for spec in specs]
    if files[-1] is None:
        return None
    # Namespace packages have no file, and can be any large folder, so they are passed over.
    depth, first = next((depth, file) for depth, file in enumerate(files) if file)
    package = first.parent if first.stem == "__init__" else first
    return Source(files[-1], package, package.parents[min(depth, len(package.parents) - 1)])


def _top_level(name: str, folder: Path | None) -> ModuleSpec | None:
    local = PathFinder.find_spec(name, [str(folder)]) if folder else None
    if local and local.origin:
        return local
    try:
        other = importlib.util.find_spec(name)
    except (ImportError, ValueError):
        other = None
    # As in an import, a plain folder yields to a real package later on the path.
    return other if other and other.origin else local or other


def constructor_defaults(file: Path, name: str) -> dict[str, Any] | None:
    """The keywords of a class's constructor and their defaults, if the source alone tells.

    A default that is absent, or is not a literal, is given as None.
    """
    cls = _definition(_parsed(file).body, ast.ClassDef, name)
    init = cls and _definition(cls.body, ast.FunctionDef, "__init__")
    if not init or init.args.kwarg:
        return None
    positional = init.args.args
    defaults = [None] * (len(positional) - len(init.args.defaults)) + init.args.defaults
    pairs = zip(
        [*positional, *init.args.kwonlyargs], defaults + init.args.kw_defaults, strict=False
    )
    found = {arg.arg: node.value if isinstance(node, ast.Constant) else None for arg, node in pairs}
    return {key: value for key, value in found.items() if key != "self"}


def literal_attributes(file: Path, name: str, prefix: str) -> dict[str, Any] | None:
    """A class's attributes that start with `prefix`, without it, if the source alone tells.

    It does not if the class inherits from another file, or an attribute is set in any other way
    than by a literal in the body of a class.
    """
    module = _parsed(file)
    plain = {
        target: statement.value.value
        for cls in module.body
        if isinstance(cls, ast.ClassDef)
        for statement in cls.body
        if isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Constant)
        for target in statement.targets
        if isinstance(target, ast.Name) and target.id.startswith(prefix)
    }
    for node in ast.walk(module):
        words = [getattr(node, field, None) for field in ("id", "attr", "name", "value")]
        mentions = any(isinstance(word, str) and word.startswith(prefix) for word in words)
        if mentions and node not in plain:
            return None
    found: dict[str, Any] = {}
    before = module.body
    while cls := _definition(before, ast.ClassDef, name):
        own = {t.id: value for t, value in plain.items() if t in set(ast.walk(cls))}
        found = {key.removeprefix(prefix): value for key, value in own.items()} | found
        if cls.keywords or len(cls.bases) > 1:
            return None
        if not cls.bases:
            return found
        name, before = getattr(cls.bases[0], "id", ""), before[: before.index(cls)]
    return None


def parse_file(file: Path) -> ast.Module:
    """The syntax tree of a file. Any thread may call this.

    In Python 3.11.7, `ast.parse` raises SystemError if another thread parses while it is at work.
    The lock keeps our own calls apart, and the repeats are for the calls of other code.
    """
    source = file.read_bytes()
    with _PARSING:
        for _ in range(5):
            with suppress(SystemError):
                return ast.parse(source)
        return ast.parse(source)


def _parsed(file: Path) -> ast.Module:
    """The file's syntax tree, which is empty if the file is not Python source."""
    try:
        return parse_file(file)
    except (OSError, SyntaxError, ValueError):
        return ast.Module([], [])


def _definition(body: list[ast.stmt], kind: Any, name: str) -> Any:
    """The last definition of `name`, unless a decorator may have changed it."""
    found = [node for node in body if isinstance(node, kind) and node.name == name]
    return found[-1] if found and not found[-1].decorator_list else None
