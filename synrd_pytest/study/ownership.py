"""Telling a user's own study, whose table is taken to be private, from a bundled one."""

from synrd_pytest.study import bundled
from synrd_pytest.study.study import Study


def is_own(study: Study) -> bool:
    """Whether a study is anything but the one that a bundled findings file declares.

    An id proves nothing, since any study can take that of a bundled one.
    """
    file = bundled.paths().get(study.id)
    return file is None or study.declared_in != file.resolve()
