"""The environment variables, which can steer other people's code and so belong to a draw's key."""

import hashlib
import json
import os
from fnmatch import fnmatchcase

# These differ between two runs of one command, or between the processes of one run.
_BOOKKEEPING = (
    # pytest and its workers. What the import path leads to is hashed with the code.
    *("PYTEST_*", "COV_CORE_*", "PYTHONPATH"),
    # scikit-learn and threadpoolctl set these as they are imported.
    *("KMP_DUPLICATE_LIB_OK", "KMP_INIT_AT_FORK"),
    # Shells, terminals and logins.
    *("_", "PWD", "OLDPWD", "SHLVL", "PS1", "COLUMNS", "LINES", "TERM", "TERM_*", "COLORTERM"),
    *("TMUX", "TMUX_PANE", "STY", "WINDOW", "WINDOWID", "DISPLAY", "GPG_TTY", "SSH_*", "DBUS_*"),
    *("XDG_SESSION_*", "GNOME_TERMINAL_*", "ITERM_*", "KITTY_*", "WT_*", "VSCODE_*", "JPY_*"),
    # Clusters and their queues.
    *("DASK_*", "__DASK_*", "HOSTNAME", "SLURM_*", "SLURMD_*", "PBS_*", "LSB_*"),
)


def variables_digest() -> str:
    """One hash of all of this process's other variables, so that no value is kept in the clear."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not any(fnmatchcase(name, pattern) for pattern in _BOOKKEEPING)
    }
    return hashlib.sha256(json.dumps(kept, sort_keys=True).encode()).hexdigest()
