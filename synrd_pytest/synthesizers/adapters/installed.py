"""Whether code was installed as a fixed version, and so cannot change unnoticed between runs."""

import hashlib
import json
from collections.abc import Iterator
from importlib import metadata

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from synrd_pytest.synthesizers.adapters.source import Source


def owner(source: Source) -> metadata.Distribution | None:
    """The distribution that installed this file: none if it is local, or installed editable."""
    entry = f"\n{source.file.relative_to(source.root).as_posix()},"
    for distribution in metadata.distributions(path=[str(source.root)]):
        if entry in "\n" + (distribution.read_text("RECORD") or ""):
            return distribution
    return None


def fingerprint(distribution: metadata.Distribution) -> str | None:
    """A hash of a distribution and of all it requires, or None if any of them is editable."""
    parts = [recorded_files(distribution)]
    for name, each in sorted(_with_requirements(distribution).items()):
        origin = json.loads(each.read_text("direct_url.json") or "{}")
        if origin.get("dir_info", {}).get("editable") or not _is_copy(each):
            return None
        # What came from a folder or a repository can change and keep its version number.
        parts.append(f"{name} {each.version} {recorded_files(each) if origin else ''}")
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:32]


def _is_copy(distribution: metadata.Distribution) -> bool:
    """False for `setup.py develop`, which lists the sources where they lie and installs none."""
    return not distribution.read_text("SOURCES.txt") or bool(distribution.read_text("RECORD"))


def recorded_files(distribution: metadata.Distribution) -> str:
    """The installer's hashes, without those of files that differ between environments."""
    lines = (distribution.read_text("RECORD") or "").splitlines()
    varying = ("../", ".dist-info/", ".pyc,")
    return "\n".join(sorted(line for line in lines if not any(v in line for v in varying)))


def _with_requirements(first: metadata.Distribution) -> dict[str, metadata.Distribution]:
    found: dict[str, metadata.Distribution] = {canonicalize_name(first.name): first}
    # Nothing records which of its extras were chosen, so any that is installed counts.
    waiting = list(_requirements(first, set(first.metadata.get_all("Provides-Extra") or ())))
    seen = set()
    while waiting:
        requirement = waiting.pop()
        name = canonicalize_name(requirement.name)
        if (mark := (name, frozenset(requirement.extras))) in seen:
            continue
        seen.add(mark)
        try:
            found[name] = metadata.distribution(name)
        except metadata.PackageNotFoundError:
            continue
        waiting.extend(_requirements(found[name], requirement.extras))
    return found


def _requirements(distribution: metadata.Distribution, extras: set[str]) -> Iterator[Requirement]:
    for line in distribution.requires or ():
        try:
            requirement = Requirement(line)
        except InvalidRequirement:
            continue
        marker = requirement.marker
        if not marker or any(marker.evaluate({"extra": extra}) for extra in {"", *extras}):
            yield requirement
