"""`synrd list`: the bundled studies, their findings by kind, and whether their tables are here."""

import argparse
import textwrap
from collections import Counter
from pathlib import Path

from synrd_pytest.errors import SynrdError, TableMissing
from synrd_pytest.study import bundled
from synrd_pytest.study.findings import Finding, findings_of
from synrd_pytest.study.sources import Download, data_folder
from synrd_pytest.study.study import Study

_WIDTH = 80
_NO_BREAK = "\N{NO-BREAK SPACE}"
_MISSING, _DAMAGED = "not downloaded", "damaged"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data", metavar="DIR", help="where tables are kept (default: SYNRD_DATA, or your cache)"
    )


def run(args: argparse.Namespace) -> int:
    folder = data_folder(args.data)
    modules = [bundled.module_of(name) for name in bundled.paths()]
    states = [_state(module.study, folder) for module in modules]
    for module, state in zip(modules, states, strict=True):
        print(f"{module.study.id:<30}table: {state}")
        for line in filter(None, [module.study.survey, _by_kind(findings_of(module))]):
            wrapped = textwrap.fill(line, _WIDTH, initial_indent="  ", subsequent_indent="    ")
            print(wrapped.replace(_NO_BREAK, " "))
    print(f"\nDownloaded tables are kept in {folder}")
    if wanted := states.count(_MISSING) + states.count(_DAMAGED):
        option = f" --data={args.data}" if args.data else ""
        print(f"`synrd fetch{option}` gets the {wanted} that cannot be read from there.")
    return 0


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
    return f"{kinds.total()} finding{'s' * (kinds.total() != 1)}: {counts}{more}"
