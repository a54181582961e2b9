"""`synrd list`: the bundled studies and their suites, the adapters, and their environments."""

import argparse
import textwrap
from collections import Counter
from pathlib import Path

from synrd_pytest.errors import SynrdError, TableMissing
from synrd_pytest.options import DATA_HELP
from synrd_pytest.study import bundled
from synrd_pytest.study.findings import Finding, findings_of
from synrd_pytest.study.sources import Download, data_folder
from synrd_pytest.study.study import Study
from synrd_pytest.synthesizers.adapters import environments
from synrd_pytest.synthesizers.adapters.libraries import ADAPTERS
from synrd_pytest.synthesizers.adapters.library import distribution_of, installed_version

_WIDTH = 80
_NO_BREAK = "\N{NO-BREAK SPACE}"
_MISSING, _DAMAGED = "not downloaded", "damaged"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", metavar="DIR", help=DATA_HELP)


def run(args: argparse.Namespace) -> int:
    folder = data_folder(args.data)
    modules = [bundled.module_of(name) for name in bundled.paths()]
    states = [_state(module.study, folder) for module in modules]
    for module, state in zip(modules, states, strict=True):
        print(f"{module.study.id:<30}table: {state}")
        for line in filter(None, [module.study.survey, _by_kind(findings_of(module))]):
            wrapped = textwrap.fill(line, _WIDTH, initial_indent="  ", subsequent_indent="    ")
            print(wrapped.replace(_NO_BREAK, " "))
    _print_suites()
    _print_adapters()
    _print_environments()
    print(f"\nDownloaded tables are kept in {folder}")
    if wanted := states.count(_MISSING) + states.count(_DAMAGED):
        option = f" --data={args.data}" if args.data else ""
        print(f"`synrd fetch{option}` gets the {wanted} that cannot be read from there.")
    return 0


def _print_suites() -> None:
    print("\nSuites, for --synrd-study:")
    for name, studies in bundled.suites().items():
        every = studies == list(bundled.paths())
        _print_entry(name, f"the {len(studies)} studies above" if every else ", ".join(studies))


def _print_adapters() -> None:
    print("\nAdapters, for --synth=NAME or --synth=NAME@VERSION:")
    names: dict[str, list[str]] = {}
    for name, adapter in ADAPTERS.items():
        names.setdefault(distribution_of(adapter), []).append(name)
    for library, its_names in names.items():
        version = installed_version(library)
        state = f"{version} is installed" if version else "not installed here"
        _print_entry(library, f"{', '.join(its_names)} ({state})")


def _print_environments() -> None:
    if not (found := environments.existing()):
        print(f"\nEnvironments for NAME@VERSION will be kept in {environments.home()}")
        return
    print(f"\nEnvironments in {environments.home()}")
    for each in found:
        state = f"{len(each.packages())} packages" if each.requirements() else "unfinished"
        _print_entry(each.folder.name, state)
    print("  To remove one, delete its folder.")


def _print_entry(name: str, text: str) -> None:
    start = f"  {name:<27} "
    print(textwrap.TextWrapper(_WIDTH, start, " " * len(start), break_on_hyphens=False).fill(text))


def _state(study: Study, folder: Path) -> str:
    if not isinstance(study.data, Download):
        return "installed"
    try:
        study.load(folder)
    except TableMissing:
        return _MISSING
    except SynrdError:
        return _DAMAGED
    return "downloaded"


def _by_kind(findings: list[Finding]) -> str:
    """Such as "3 findings: 2 pearson, 1 temporal". Slow variants are counted apart."""
    kinds = Counter(each.declared.kind.value for each in findings if not each.declared.slow)
    counts = ", ".join(f"{count}{_NO_BREAK}{kind}" for kind, count in kinds.most_common())
    slow = len(findings) - kinds.total()
    more = f"; {slow} more with --synrd-slow" if slow else ""
    noun = "finding" if kinds.total() == 1 else "findings"
    return f"{kinds.total()} {noun}: {counts}{more}"
