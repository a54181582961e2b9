"""Telling a user's own study, whose table is taken to be private, from a bundled one."""

from pathlib import Path

from synrd_pytest.study import bundled
from synrd_pytest.study.sources import Download
from synrd_pytest.study.study import Study


def is_own(study: Study) -> bool:
    """Whether a study is anything but the one that a bundled findings file declares.

    An id proves nothing, since any study can take that of a bundled one, and a copy of a bundled
    study can be given other data.
    """
    file = bundled.paths().get(study.id)
    if file is None or study.declared_in != file.resolve():
        return True
    loader_file = getattr(study.data, "__globals__", {}).get("__file__", "")
    return not isinstance(study.data, Download) and Path(loader_file).resolve() != file.resolve()
