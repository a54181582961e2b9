"""`synrd fetch`: download the tables of bundled studies."""

import argparse
import sys

from synrd_pytest.errors import SynrdError
from synrd_pytest.options import DATA_HELP
from synrd_pytest.study import bundled
from synrd_pytest.study.download import fetch, is_sound
from synrd_pytest.study.sources import Download, data_folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "studies",
        nargs="*",
        metavar="STUDY",
        help="Download these studies' tables. The default is all that are missing.",
    )
    parser.add_argument("--data", metavar="DIR", help=DATA_HELP)


def run(args: argparse.Namespace) -> int:
    """Fetch each table. One that fails does not stop the rest, and gives the exit status 2."""
    folder = data_folder(args.data)
    names = dict.fromkeys(args.studies or bundled.paths())
    studies = [bundled.module_of(name).study for name in names]
    status = 0
    for study in studies:
        if not isinstance(study.data, Download):
            if args.studies:
                print(f"{study.id}: needs no download")
        elif is_sound(study, folder):
            print(f"{study.id}: already in {folder}")
        else:
            try:
                path = fetch(study, folder, progress=sys.stderr.isatty())
            except SynrdError as error:
                print(f"synrd fetch: {study.id}: {error}", file=sys.stderr)
                status = 2
            else:
                print(f"{study.id}: {study.data.rows:,} rows saved as {path}")
    return status
