"""A user's class: what it is given, how its faults are told, and when its draws are reused."""

import json
import re
import sys

import pytest

from synrd_pytest.errors import FitError, SynrdError
from synrd_pytest.synthesizers.registry import names, resolve
from tests.synthesizers.jobs import JOB, SCHEMA, all_rows, same

SOURCE = """
import json, os, signal, sys, threading, time

class Plain:
    def __init__(self, epsilon):
        pass
    def fit(self, frame):
        self.frame = frame
    def sample(self, rows):
        return self.frame.sample(rows, replace=True)

class Curious(Plain):
    def __init__(self, epsilon, delta, seed, schema, sigma=5, label="a", sizes=(1,)):
        print(json.dumps([epsilon, delta, seed, schema, sigma, label, sizes]))
        os.write(2, b"from native code")
        threading.Thread(target=time.sleep, args=[600]).start()
    def sample(self, rows):
        return super().sample(2 * rows).iloc[:, ::-1].assign(extra=1).sort_values("region")

class Faulty(Plain):
    def __init__(self, epsilon, fault=""):
        self.fault = fault
    def sample(self, rows):
        print("last words")
        frame = super().sample(rows)
        return eval(self.fault)
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "lab").mkdir()
    (tmp_path / "lab" / "mine.py").write_text(SOURCE)
    monkeypatch.chdir(tmp_path)


def test_a_plain_class_gets_real_values_and_seeded_generators():
    plain = resolve("lab.mine:Plain", {})
    draw = plain.draw(JOB)
    assert len(all_rows(draw).merge(JOB.table)) == JOB.rows
    assert same(draw, plain.draw(JOB))
    assert "lab" not in sys.modules


def test_a_class_gets_what_it_names_and_is_matched_by_column_name(capfd):
    options = {"sigma": "2.5", "label": "12", "sizes": "[1, 2]"}
    draw = resolve("lab.mine:Curious", options).draw(JOB)
    given, native = draw.output.splitlines()
    assert json.loads(given) == [1.0, 1e-9, 7, SCHEMA.describe(), 2.5, "12", [1, 2]]
    assert native == "from native code"
    assert capfd.readouterr() == ("", "")
    assert len(draw.arrays[0]) == len(all_rows(draw).merge(JOB.table)) == JOB.rows
    assert all(table.region.nunique() == 2 for table in draw.tables(JOB))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("1 / 0", "sample() raised ZeroDivisionError: division by zero"),
        ("sys.exit(0)", "sample() raised SystemExit: 0"),
        ("os._exit(0)", "its process exited with status 0 before it gave any rows"),
        ("os.kill(os.getpid(), signal.SIGKILL)", "its process was killed by SIGKILL"),
        ("frame[1:]", "sample(): it gave 119 rows, but 120 were asked for"),
        ("frame.assign(age=6)", "column 'age', row 1: 6 is outside the domain"),
    ],
)
def test_a_fault_is_named_with_what_was_printed(fault, message):
    with pytest.raises(FitError, match=re.escape(message)) as caught:
        resolve("lab.mine:Faulty", {"fault": fault}).draw(JOB)
    assert "last words" in caught.value.output


@pytest.mark.slow
def test_a_class_that_is_not_there_is_named():
    with pytest.raises(FitError, match=r"its import raised AttributeError: .*'Absent'"):
        resolve("lab.mine:Absent", {}).draw(JOB)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sgima": "1"}, "has no option 'sgima'; its options are sigma, label, sizes"),
        ({"sigma": "wide"}, "sigma must be a whole number, not 'wide'"),
        ({"epsilon": "9"}, "epsilon is not an option: --eps sets it"),
    ],
)
def test_options_are_checked_before_any_fit(options, message):
    with pytest.raises(SynrdError, match=message):
        resolve("lab.mine:Curious", options)


def test_local_code_has_no_reusable_draws_and_its_version_follows_its_source(tmp_path):
    before = resolve("lab.mine:Plain", {})
    (tmp_path / "lab" / "mine.py").write_text(SOURCE + "# changed")
    assert before.code_version() is None
    assert resolve("lab.mine:Plain", {}).about.version != before.about.version


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Lay out a distribution as an installer does."""
    site = tmp_path / "site"
    site.mkdir()
    monkeypatch.syspath_prepend(site)

    def install(name, version="1.0", *, requires="", editable=False, offers="acme"):
        info = site / f"{name}-0.dist-info"
        info.mkdir(exist_ok=True)
        (site / f"{name}.py").write_text(SOURCE)
        required = f"Requires-Dist: {requires}\n" if requires else ""
        (info / "METADATA").write_text(f"Name: {name}\nVersion: {version}\n{required}")
        (info / "RECORD").write_text("" if editable else f"{name}.py,sha256=x,1\n")
        points = f"[synrd_pytest.synthesizers]\n{offers} = {name}:Plain\n"
        (info / "entry_points.txt").write_text(points)
        if editable:
            (info / "direct_url.json").write_text('{"dir_info": {"editable": true}}')
        return site / f"{name}.py"

    return install


def test_a_release_is_reused_until_it_or_a_requirement_changes(install):
    def version():
        return resolve("acme", {}).code_version()

    install("acme_core", offers="core")
    file = install("acme_synth", requires="acme-core>=1")
    assert "acme" in names()
    assert resolve("acme", {}).about.version == "acme_synth 1.0"
    first = version()
    assert first and version() == first
    install("acme_core", "1.1", offers="core")
    second = version()
    file.write_text(SOURCE + "# patched in place")
    assert len({first, second, version()}) == 3
    install("acme_core", editable=True, offers="core")
    assert version() is None


def test_a_local_copy_does_not_stand_in_for_the_release(install, tmp_path, monkeypatch):
    install("acme_synth")
    release = resolve("acme", {})
    (tmp_path / "acme_synth.py").write_text("raise RuntimeError('the local copy')")
    monkeypatch.syspath_prepend(tmp_path)
    assert release.code_version()
    assert len(all_rows(release.draw(JOB))) == JOB.rows


def test_an_editable_install_is_never_reused(install):
    install("acme_synth", editable=True)
    assert resolve("acme", {}).code_version() is None


def test_a_release_that_is_given_a_file_is_never_reused(install, tmp_path):
    install("acme_synth")
    assert resolve("acme_synth:Curious", {"label": "settings.toml"}).code_version()
    (tmp_path / "settings.toml").touch()
    assert resolve("acme_synth:Curious", {"label": "settings.toml"}).code_version() is None


def test_two_packages_with_one_entry_point_are_refused(install):
    install("acme_one")
    install("acme_two")
    with pytest.raises(SynrdError, match="choose one with acme_one:Plain or acme_two:Plain"):
        resolve("acme", {})


def test_an_entry_point_keeps_a_name_that_an_adapter_also_has(install):
    install("acme_synth", offers="dpmm-mst")
    assert resolve("dpmm-mst", {}).about.version == "acme_synth 1.0"
