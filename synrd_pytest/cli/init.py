"""`synrd init`: write a findings file that runs as it stands, for a data file."""

import argparse
import os
import re
import shlex
import textwrap
import unicodedata
from pathlib import Path

from synrd_pytest.errors import SynrdError
from synrd_pytest.files.atomic import creating
from synrd_pytest.files.formats import suffix_of
from synrd_pytest.scaffold.conclusions import conclusion_of
from synrd_pytest.scaffold.dates import propose_lengths
from synrd_pytest.scaffold.examples import examples_for
from synrd_pytest.scaffold.guessing import needed_conventions, propose
from synrd_pytest.scaffold.lookups import propose_lookups
from synrd_pytest.scaffold.proposal import Proposal
from synrd_pytest.scaffold.skip_patterns import note_skip_patterns
from synrd_pytest.scaffold.template import NOT_PUBLIC, RECODING, findings_file, lookup_note


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data",
        metavar="DATA",
        type=Path,
        help="Read this CSV, TSV, Excel, Parquet, Stata, SPSS or SAS file.",
    )
    parser.add_argument(
        "--output",
        metavar="FILE",
        type=Path,
        help="Write this file, which must not exist. For survey.csv the default is test_survey.py.",
    )
    parser.add_argument(
        "--columns",
        metavar="A,B,...",
        default="",
        help="Use only these columns. The default is all of them.",
    )


def run(args: argparse.Namespace) -> int:
    data: Path = args.data.expanduser()
    study = _study_id(data)
    output: Path = (args.output or Path(f"test_{study}.py")).expanduser()
    if output.suffix != ".py":
        raise SynrdError(f"--output names a Python file, such as test_{study}.py, not {output}")
    if os.path.lexists(output):
        raise SynrdError(f"{output} exists, and is left as it is; choose another with --output")
    chosen = dict.fromkeys(filter(None, map(str.strip, args.columns.split(","))))
    proposal, table = propose(data, list(chosen))
    propose_lengths(proposal, table)
    propose_lookups(proposal, table)
    proposal.conventions = needed_conventions(data, proposal.schema(), table)
    note_skip_patterns(proposal, table)
    examples = [
        (example, conclusion_of(example, table, proposal.unit))
        for example in examples_for(proposal.schema(), proposal.unit)
    ]
    source = findings_file(study, _path_from(output, data), proposal, examples)
    try:
        with creating([output]) as (draft,):
            draft.write_text(source, encoding="utf-8")
    except OSError as error:
        raise SynrdError(
            f"{output} was not written ({error.strerror}); put that right, or choose another "
            "place with --output"
        ) from None
    columns = len(proposal.columns) + len(proposal.lookups)
    counts = {"row": len(table), "column": columns, "example finding": len(examples)}
    sizes = [f"{count:,} {noun}{'' if count == 1 else 's'}" for noun, count in counts.items()]
    print(f"Wrote {output}: {', '.join(sizes)}.")
    _tell(proposal, output)
    return 0


def _study_id(data: Path) -> str:
    stem = data.name[: -len(suffix)] if (suffix := suffix_of(data)) else data.stem
    letters = unicodedata.normalize("NFKC", stem).lower()
    return re.sub(r"[\W_]+", "_", letters).strip("_") or "study"


def _path_from(output: Path, data: Path) -> str:
    """The data's path as seen from the findings file, so that the two can move together."""
    target = data.parent.resolve() / data.name
    try:
        return Path(os.path.relpath(target, output.resolve().parent)).as_posix()
    except ValueError:  # Windows has no relative path between drives.
        return target.as_posix()


def _tell(proposal: Proposal, output: Path) -> None:
    for note in proposal.notes:
        print(f"  {note}")
    for name, reason in proposal.left_out.items():
        print(f"  Left out {name!r}: {reason}.")
    for name, guess in proposal.columns.items():
        if guess.notes:
            print(f"  In {name!r}: {' '.join(guess.notes)}")
    for name, lookup in proposal.lookups.items():
        print(f"  In {name!r}: {lookup_note(lookup)}")
    if proposal.needs_recoding():
        print(f"\n{textwrap.fill(RECODING, 80)}")
    found_alone = output.name.startswith("test_") and Path.cwd() in output.resolve().parents
    path = "" if found_alone else f" {shlex.quote(str(output))}"
    print(f"\n{textwrap.fill(NOT_PUBLIC, 80)}\n\nNext: pytest{path} --synth=mst --eps=1")
