"""Fits on a dask.distributed cluster. Nothing is assumed of its disks.

`Client.get_executor` will not do: it takes no priority or key, and one list of hosts for all tasks.
"""

import concurrent.futures
import itertools
import math
import pickle
import re
import time
import uuid
import warnings
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from synrd_pytest.errors import FitError, SynrdError, describe, install_command
from synrd_pytest.fitting import remote, routes
from synrd_pytest.fitting.store import table_digest
from synrd_pytest.fitting.variables import variables_digest
from synrd_pytest.synthesizers.protocol import Draw, Job, Synthesizer

CONNECT_SECONDS = 10.0
_FETCH_SECONDS = 60.0
_POLL_SECONDS = 0.05
_RECOUNT_SECONDS = 1.0


class DaskExecutor:
    """The workers of the scheduler at `address`. The real tables travel to it and to them.

    Those of `private_studies` leave this machine only encrypted.
    """

    def __init__(self, address: str, private_studies: Container[str] = ()) -> None:
        self._address = address
        self._private_studies = private_studies
        self._client = _connect(address)
        self._id = uuid.uuid4().hex
        self._numbers = itertools.count()
        self._tables: dict[str, Any] = {}
        self._code: dict[str, str] = {}
        self._threads: dict[str, int] = {}
        self._counted = -math.inf
        self._staffed = time.monotonic()

    @property
    def workers(self) -> int:
        """The number of workers that the scheduler has."""
        with self.reaching():
            return len(self._count_threads())

    def slots(self) -> int:
        with self.reaching():
            return max(1, sum(self._count_threads().values()))

    def variables(self) -> str | None:
        """A fit sees its worker's variables, and not ours. Only their hash leaves the worker."""
        with suppress(FitError), self.reaching():  # The fits tell of whatever is wrong.
            return " ".join(sorted(set(self._client.run(variables_digest).values()))) or None
        return None

    def accepts(self, synthesizer: Synthesizer) -> bool:
        return not synthesizer.runs_locally

    def observe(self, synthesizer: Synthesizer, draw: Draw) -> None:
        """A cluster takes every fit that it can, however quick."""

    def submit(self, synthesizer: Synthesizer, job: Job, *, urgent: bool) -> "_ClusterFit":
        name, number = synthesizer.about.name, next(self._numbers)
        if name not in self._code:
            self._code[name] = remote.code_here(synthesizer)
        # Dask learns how long tasks take by the first part of their keys.
        kind = re.sub(r"\W", "_", f"synrd_{job.study}_{name[:40]}")
        hosts = self._hosts_for(job.study)
        with self.reaching():
            future = self._client.submit(
                remote.task(),
                self._table(job, hosts),
                remote.request(synthesizer, job, self._code[name]),
                key=f"{kind}-{number}-{self._id}",
                priority=1 if urgent else -number,
                workers=hosts,
            )
        return _ClusterFit(self, future, job)

    def wait(self, pending: "_ClusterFit", seconds: float) -> None:
        pending.wait(seconds)

    def close(self) -> None:
        """Cancel the fits that are left, and take the tables off the cluster."""
        self._tables.clear()
        with suppress(Exception):  # The scheduler may be gone.
            self._client.close()

    def require_workers(self, seconds: float) -> None:
        """Raise `FitError` if the scheduler has had no worker for this long."""
        if not self.workers and time.monotonic() - self._staffed > seconds:
            raise FitError(
                f"the Dask scheduler at {self._address} has had no workers for "
                f"{seconds:g} s (--synrd-timeout, or --timeout for a `synrd` command)"
            )

    def require_safe_route(self, study: str) -> None:
        """Raise `FitError` if a private study's rows could be read on their way to a worker."""
        if study not in self._private_studies:
            return
        if not routes.is_safe(self._address):
            raise FitError(routes.refusal(study, "scheduler", self._address))
        with self.reaching():
            workers = list(self._count_threads())
        for worker in workers:
            if not routes.is_safe(worker):
                raise FitError(routes.refusal(study, "worker", worker))

    def _hosts_for(self, study: str) -> list[str] | None:
        """The hosts that may be given a study's rows, or None for any.

        A scheduler without TLS can gain a worker on another machine after a fit was submitted.
        """
        self.require_safe_route(study)
        if study not in self._private_studies or routes.is_encrypted(self._address):
            return None
        return sorted({*routes.hosts_here(), *map(routes.host_of, self._threads)})

    def _table(self, job: Job, hosts: list[str] | None) -> Any:
        """The table as a task. Unlike scattered data, it outlives the workers that hold it."""
        digest = table_digest(job)
        if digest not in self._tables:
            key = f"synrd_table-{next(self._numbers)}-{self._id}"
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                self._tables[digest] = self._client.submit(
                    bytes, pickle.dumps(job.table), key=key, workers=hosts
                )
        return self._tables[digest]

    def _count_threads(self) -> dict[str, int]:
        if time.monotonic() - self._counted > _RECOUNT_SECONDS:
            self._threads = self._client.nthreads()
            self._counted = time.monotonic()
            if self._threads:
                self._staffed = self._counted
        return self._threads

    @contextmanager
    def reaching(self) -> Iterator[None]:
        """Turn whatever Dask raises into the failure of one fit."""
        from distributed import KilledWorker

        lost = f"lost the Dask scheduler at {self._address}"
        if self._client.status != "running":
            raise FitError(lost)
        try:
            yield
        except KilledWorker:
            raise FitError("every Dask worker that tried this fit died (out of memory?)") from None
        except (Exception, concurrent.futures.CancelledError) as error:
            if self._client.status != "running":
                raise FitError(lost) from error
            raise FitError(f"the Dask cluster failed: {describe(error)}") from error


class _ClusterFit:
    def __init__(self, executor: DaskExecutor, future: Any, job: Job) -> None:
        self._executor, self._future = executor, future
        self._study, self._timeout = job.study, job.timeout

    def done(self) -> bool:
        return self._future.done()

    def wait(self, seconds: float) -> None:
        self._executor.require_workers(self._timeout)
        self._executor.require_safe_route(self._study)
        time.sleep(seconds)

    def result(self) -> Draw:
        for attempt in itertools.count():
            # If its worker has just died, the fit is being redone, perhaps with no worker left.
            while not self.done():
                self.wait(_POLL_SECONDS)
            # The limit covers the transfer too, so it grows.
            with self._executor.reaching(), suppress(TimeoutError):
                outcome = self._future.result(timeout=_FETCH_SECONDS * 2**attempt)
                break
        if isinstance(outcome, Draw):
            return outcome
        raise FitError(*outcome)

    def cancel(self) -> None:
        with suppress(Exception):  # The scheduler may be gone.
            self._future.release()


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise SynrdError(f"--synrd-dask needs Dask: run {install_command('dask')}") from None
    if not address.strip():
        raise SynrdError("--synrd-dask takes a scheduler's address, such as tls://HOST:8786")
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except Exception as error:
        advice = f"; to use TLS, {routes.HOW_TO_USE_TLS}" if routes.is_encrypted(address) else ""
        raise SynrdError(
            f"cannot reach a Dask scheduler at {address}: {describe(error)}{advice}"
        ) from None
