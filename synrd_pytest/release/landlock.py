"""Having Linux itself keep some files from this process, whichever library tries to open them.

Landlock lists what may be read, so every entry beside the way to a denied file is allowed.
"""

import ctypes
import os
import struct
import sys
from collections.abc import Collection, Iterator
from pathlib import Path

# These numbers are the kernel's, and are the same on every architecture that NumPy supports.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_PATH_BENEATH = 1
_READ_FILE = 1 << 2
_NO_NEW_PRIVILEGES = 38


def deny_reading(paths: Collection[Path]) -> bool:
    """Deny these resolved paths to this thread and all that it starts, if the kernel can."""
    if sys.platform != "linux" or not paths:
        return False
    try:
        allowed = list(_entries_beside(paths))
    except OSError:  # A folder on the way cannot be listed, and Python itself may lie in it.
        return False
    libc = ctypes.CDLL(None)
    ruleset = libc.syscall(_CREATE_RULESET, struct.pack("=Q", _READ_FILE), ctypes.c_size_t(8), 0)
    if ruleset < 0:
        return False
    for entry in allowed:
        try:
            handle = os.open(entry, os.O_PATH | os.O_NOFOLLOW)
        except OSError:  # It is gone, or was never this user's to read.
            continue
        libc.syscall(_ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", _READ_FILE, handle), 0)
        os.close(handle)
    libc.prctl(_NO_NEW_PRIVILEGES, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    is_denied = libc.syscall(_RESTRICT_SELF, ruleset, 0) == 0
    os.close(ruleset)
    return bool(is_denied)


def _entries_beside(paths: Collection[Path]) -> Iterator[str]:
    folders = {folder for path in paths for folder in path.parents}
    on_the_way = {str(each) for each in (*folders, *paths)}
    # A rule belongs to the file and not to its name, so it must not be given to a hard link.
    inodes = {path.stat().st_ino for path in paths}
    for folder in folders:
        if not any(map(folder.is_relative_to, paths)):
            for entry in os.scandir(folder):
                is_link = entry.inode() in inodes and any(map(Path(entry).samefile, paths))
                if entry.path not in on_the_way and not is_link:
                    yield entry.path
