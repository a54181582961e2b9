"""Whole runs of the plugin, each in a new process with an empty cache."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass

from synrd_pytest.study import bundled

OFFLINE = bundled.suites()["offline"]
# One thread a process, and bytecode cached as it is by default.
SETTING = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": ""}


@dataclass(frozen=True)
class Cost:
    """Seconds on the clock and of CPU, and the peak memory of the largest process."""

    wall: float
    cpu: float
    gigabytes: float


def cost_of(*arguments, python=sys.executable, folder=None):
    """Run Python with these arguments, by default in the working directory."""
    started = time.perf_counter()
    command = [python, *map(str, arguments)]
    child = subprocess.Popen(
        command, stdout=subprocess.DEVNULL, env=os.environ | SETTING, cwd=folder
    )
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise SystemExit(f"exit status {child.returncode} from: {' '.join(command)}")
    unit = 1e-9 if sys.platform == "darwin" else 1024e-9
    return Cost(
        time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit
    )


def cost_of_plugin(studies, *options):
    """Run pytest on some bundled studies. A study without its table stops the benchmark."""
    for name in studies:
        bundled.module_of(name).study.load()
    with tempfile.TemporaryDirectory() as cache:
        paths = map(bundled.path_of, studies)
        return cost_of("-m", "pytest", f"--override-ini=cache_dir={cache}", *options, *paths)
