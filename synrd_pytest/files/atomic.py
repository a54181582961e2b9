"""Writing a file whole or not at all."""

import os
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from synrd_pytest.errors import SynrdError

DRAFT_SUFFIX = ".partial"
OWNER_ONLY = 0o600


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[Path]:
    """The path of a draft, which takes the place of `path` if the block ends without an error.

    A `private` draft is for its owner alone before it holds a byte, whatever rights `path` had.
    """
    if path.exists() and not path.is_file() and not path.is_dir():
        yield path  # A pipe or a device must not be replaced.
        return
    if path.is_symlink() and path.is_file():
        path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}{DRAFT_SUFFIX}")
    try:
        if private:
            draft.touch(OWNER_ONLY, exist_ok=False)
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def refuse_existing(paths: Sequence[Path]) -> None:
    """Refuse a path that is taken, if only by a broken link."""
    for path in paths:
        if os.path.lexists(path):
            raise SynrdError(f"{path} exists, and is left as it is; choose another output")


@contextmanager
def creating(paths: Sequence[Path]) -> Iterator[list[Path]]:
    """Drafts that all take these paths if the block ends well and none of them has been taken.

    After any failure, neither a draft nor one of the files is left.
    """
    refuse_existing(paths)
    with ExitStack() as claims:
        with ExitStack() as drafts:
            yield [drafts.enter_context(replacing(path)) for path in paths]
            for path in paths:
                path.touch(exist_ok=False)
                claims.callback(path.unlink, missing_ok=True)
        claims.pop_all()


def write_bytes(path: Path, content: bytes, *, private: bool = False) -> None:
    """Write a file, so that a reader sees all of it or what was there before."""
    with replacing(path, private=private) as draft:
        draft.write_bytes(content)


def write_text(path: Path, text: str, *, private: bool = False) -> None:
    """Write text as UTF-8, as `write_bytes` does."""
    write_bytes(path, text.encode("utf-8", "backslashreplace"), private=private)
