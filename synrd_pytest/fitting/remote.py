"""The part of a fit on a cluster that runs on the worker."""

import dataclasses
import pickle
import socket
from collections.abc import Callable

import pandas as pd

from synrd_pytest.errors import FitError, SynrdError, describe
from synrd_pytest.synthesizers.protocol import Draw, Job, Synthesizer
from synrd_pytest.synthesizers.versions import own_code

Failure = tuple[str, str]
"""The message and the output of a `FitError`."""


def code_here(synthesizer: Synthesizer) -> str:
    """A hash of the synthesizer's code on this machine, even if its draws are not reusable."""
    return synthesizer.code_here() or own_code()


def request(synthesizer: Synthesizer, job: Job, code: str) -> bytes:
    """A job without its table, as bytes, so that the scheduler needs none of our code."""
    return pickle.dumps((synthesizer, dataclasses.replace(job, table=pd.DataFrame()), code))


def task() -> Callable[[bytes, bytes], Draw | Failure]:
    """The function to submit. Being nested, it travels as code, and can tell of a bare worker."""

    def synrd_fit(table: bytes, request: bytes) -> Draw | Failure:
        import importlib
        import socket

        try:
            answer = importlib.import_module("synrd_pytest.fitting.remote").answer
        except ImportError as error:
            where = f"the Dask worker on {socket.gethostname()}"
            return f"{where} cannot import synrd-pytest ({error}); install it on every worker", ""
        return answer(table, request)

    # The annotations name our classes, which would be pickled along with it.
    synrd_fit.__annotations__ = {}
    return synrd_fit


def answer(table: bytes, request: bytes) -> Draw | Failure:
    """Do the fit, if this worker has the same code as the machine that asked for it."""
    where = f"the Dask worker on {socket.gethostname()}"
    try:
        synthesizer, job, wanted = pickle.loads(request)
        job = dataclasses.replace(job, table=pickle.loads(table))
        found = code_here(synthesizer)
    except SynrdError as error:
        return f"{where}: {error}", ""
    except Exception as error:
        return f"{where} has other packages than this machine: {describe(error)}", ""
    if found != wanted:
        message = (
            f"{where} has other code for {synthesizer.about.name} than this machine; give it the "
            "same synrd-pytest, NumPy and synthesizer, and restart it"
        )
        return message, f"here:   {wanted}\nworker: {found}\n"
    try:
        return synthesizer.draw(job)
    except FitError as error:
        return str(error), error.output
