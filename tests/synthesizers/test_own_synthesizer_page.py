"""The examples of docs/reference/own-synthesizer.md, run as they are written there."""

import json
import os
import shlex
import shutil
import tomllib

import pytest

from tests.manual import DOCS, Reader, blocks

PAGE = DOCS / "reference/own-synthesizer.md"
KINDS = ["class", "entry point", "command", "files"]


def install(project, site):
    """Do what `pip install .` does, which itself would fetch a build backend."""
    settings = tomllib.loads((project / "pyproject.toml").read_text())
    name, version = settings["project"]["name"], settings["project"]["version"]
    (module,) = settings["tool"]["setuptools"]["py-modules"]
    ((group, points),) = settings["project"]["entry-points"].items()
    info = site / f"{name}-{version}.dist-info"
    info.mkdir()
    shutil.move(project / f"{module}.py", site)
    (info / "METADATA").write_text(f"Name: {name}\nVersion: {version}\n")
    (info / "RECORD").write_text(f"{module}.py,,\n")
    lines = [f"[{group}]", *(f"{key} = {target}" for key, target in points.items())]
    (info / "entry_points.txt").write_text("\n".join(lines))


@pytest.mark.slow
@pytest.mark.parametrize("example", blocks(PAGE, "sh"), ids=KINDS)
def test_an_example_reproduces_the_finding(example, tmp_path, tmp_path_factory, monkeypatch):
    reader, site = Reader(tmp_path), tmp_path_factory.mktemp("site")
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
    for block in blocks(PAGE):
        if block.file:
            reader.take(block)
    *before, command = example.text.splitlines()
    for line in before:
        if line == "pip install .":
            install(tmp_path, site)
        else:
            reader.run(line)

    reader.run(f"{command} --synrd-fits=1 --synrd-json=results.json")

    (result,) = json.loads(reader.read("results.json"))["results"]
    assert result["synthesizer"] == shlex.split(command)[1].removeprefix("--synth=")
    assert result["verdict"] == "reproduced"
