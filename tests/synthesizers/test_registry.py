"""Names and options, the adapter of the built-in methods, and the controls."""

import gc
import pickle
import re
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import scipy

from synrd_pytest.errors import FitError, SynrdError
from synrd_pytest.methods.accountant import Accountant
from synrd_pytest.synthesizers import builtin, versions
from synrd_pytest.synthesizers.adapters import library, source
from synrd_pytest.synthesizers.registry import resolve
from tests.synthesizers.jobs import JOB, SCHEMA, all_rows, job, same


@pytest.fixture
def method(monkeypatch):
    """A built-in method called "toy", which notes its keywords and returns sorted rows."""

    def fit(codes, sizes, *, accountant, rng, domains, rounds=3, rate=0.5, fast=False, **tuned):
        module.got = {"rounds": rounds, "rate": rate, "fast": fast, **tuned}
        module.domains = domains
        module.during_fit()
        ordered = codes[np.argsort(codes[:, 0])]
        return SimpleNamespace(sample=lambda rows, rng: ordered.repeat(rows // len(codes), axis=0))

    module = SimpleNamespace(PRIVACY="None.", CAVEATS=["A toy."], fit=fit, during_fit=lambda: None)
    module.accountant_for = Accountant.zcdp
    monkeypatch.setitem(sys.modules, "toy_method", module)
    monkeypatch.setitem(builtin.MODULES, "toy", "toy_method")
    return module


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("MST", {}, "unknown synthesizer 'MST' (did you mean mst?); choose from mst, aim, "),
        ("my.package.Class", {}, "(did you mean my.package:Class?)"),
        ("toy", {"round": "1"}, "toy has no option 'round'; its options are rounds, rate, fast"),
        ("toy", {"rounds": "1.5"}, "toy.rounds must be a whole number, not '1.5'"),
        ("toy", {"rate": "nan"}, "toy.rate must be a finite number, not 'nan'"),
        ("toy", {"fast": "maybe"}, "toy.fast must be true or false, not 'maybe'"),
        ("resample", {"a": "1"}, "resample has no option 'a'; it takes none"),
        ("nowhere.at_all:Class", {}, "no module 'nowhere.at_all' in "),
        ("json.nowhere:Class", {}, "no module 'json.nowhere' in "),
        ("my/file.py:Class", {}, "is not of the form package.module:Class"),
        ("json:", {}, "is not of the form package.module:Class"),
        ("cmd:", {}, "cmd: needs {output}"),
        ("cmd:cp {input} '{output}", {}, "no closing quotation"),
        ("cmd:cp {inptu} {output}", {}, "cmd: has no field {inptu}; its fields are {input}, "),
        (
            "cmd:cat {input} > {output}",
            {},
            "not run by a shell; to use >, wrap the command in sh -c",
        ),
        ("cmd:no-such-program {output}", {}, "'no-such-program' is not found"),
        ("files:no/such/folder", {}, "files:no/such/folder is not a folder"),
        ("files:", {}, "files: is not a folder"),
    ],
)
def test_a_mistake_is_told_in_one_line(method, name, options, message):
    with pytest.raises(SynrdError, match=re.escape(message)) as caught:
        resolve(name, options)
    assert "\n" not in str(caught.value)


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(library, "locate", lambda module: None)
    with pytest.raises(SynrdError, match=r"patectgan needs .* 'smartnoise-synth>=1"):
        resolve("patectgan", {})


def test_options_reach_the_method_and_the_reports(method):
    toy = resolve("toy", {"rate": "2", "fast": "True"})
    toy.draw(job(workload=(("age",),)))
    assert method.got == toy.about.options == {"rounds": 3, "rate": 2.0, "fast": True}
    assert toy.about.caveats == ("A toy.",)


def test_a_tuned_method_gets_the_findings_columns(method):
    method.TUNED_TO_FINDINGS = True
    resolve("toy", {}).draw(job(workload=(("wage", "region"), ("age",))))
    assert method.got["uses"] == ((2, 0), (1,))
    assert method.domains == tuple(SCHEMA.values())


def test_sorted_rows_are_shuffled_before_they_are_cut(method):
    tables = list(resolve("toy", {}).draw(JOB).tables(JOB))
    assert [set(table.region) for table in tables] == [{"north", "south"}] * 3


def test_a_method_that_raises_fails_its_fit(method):
    method.during_fit = lambda: 1 / 0
    with pytest.raises(FitError, match="ZeroDivisionError: division by zero"):
        resolve("toy", {}).draw(JOB)


def test_a_method_is_stopped_at_the_timeout(method):
    method.during_fit = lambda: time.sleep(60)
    handler = signal.getsignal(signal.SIGALRM)
    with pytest.raises(FitError, match=r"timed out after 0\.05 s"):
        resolve("toy", {}).draw(job(timeout=0.05))
    assert signal.getsignal(signal.SIGALRM) == handler


@pytest.mark.parametrize("name", ["mst", "independent", "resample", "binned"])
def test_ours_are_seeded_and_can_be_pickled(name):
    synthesizer = resolve(name, {})
    tuned = job(workload=(("age", "wage"),))
    draw = synthesizer.draw(tuned)
    assert all_rows(draw).dtypes.equals(JOB.table.dtypes)
    assert len(all_rows(draw)) == JOB.rows
    assert same(draw, pickle.loads(pickle.dumps(synthesizer)).draw(tuned))
    assert not same(draw, synthesizer.draw(job(seed=8, workload=tuned.workload)))


def test_the_controls_differ_only_by_binning():
    resampled, binned = (all_rows(resolve(name, {}).draw(JOB)) for name in ("resample", "binned"))
    assert resampled.wage.isin(JOB.table.wage).all()
    assert not binned.wage.isin(JOB.table.wage).any()
    assert np.array_equal(SCHEMA.encode(resampled), SCHEMA.encode(binned))


def test_a_code_version_follows_the_package_and_not_its_bundled_studies(tmp_path, monkeypatch):
    monkeypatch.setattr(versions, "_ROOT", tmp_path)

    def version_with(name, text):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
        return versions.own_code.__wrapped__()

    first = version_with("methods/counting.py", "count = 1")
    assert version_with("findings/test_study.py", "width = 80") == first
    assert version_with("methods/counting.py", "count = 2") != first
    assert version_with("methods/counting.py", "count = 1") == first
    monkeypatch.setattr(scipy, "__version__", "another")
    assert version_with("methods/counting.py", "count = 1") != first


def test_threads_can_read_source_at_once():
    def parse(depth):
        return parse(depth - 1) if depth else source.parse_file(Path(__file__))

    # A collection in the middle of a parse is where one thread gives way to another.
    gc.callbacks.append(give_way := lambda *_: time.sleep(0.0001))
    try:
        with ThreadPoolExecutor(4) as pool:
            assert all(tree.body for tree in pool.map(parse, range(12)))
    finally:
        gc.callbacks.remove(give_way)
