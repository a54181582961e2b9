"""`synrd init`: write a findings file that runs as it stands, for a data file or two."""

import argparse
import os
import re
import shlex
import textwrap
import unicodedata
from pathlib import Path

from synrd_pytest.errors import SynrdError
from synrd_pytest.files.atomic import creating
from synrd_pytest.files.text import COMPRESSIONS
from synrd_pytest.scaffold.branching import propose_branches
from synrd_pytest.scaffold.conclusions import conclusion_of
from synrd_pytest.scaffold.dates import propose_lengths
from synrd_pytest.scaffold.examples import examples_for
from synrd_pytest.scaffold.guessing import needed_conventions, propose
from synrd_pytest.scaffold.households import propose_order
from synrd_pytest.scaffold.linked import propose_linked
from synrd_pytest.scaffold.lookups import propose_lookups
from synrd_pytest.scaffold.proposal import Proposal
from synrd_pytest.scaffold.skip_patterns import note_skip_patterns
from synrd_pytest.scaffold.template import (
    RECODING,
    TRIAL,
    checking_advice,
    findings_file,
    lookup_note,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data",
        metavar="DATA",
        type=Path,
        help="Read this CSV, TSV, Excel, Parquet, Stata, SPSS or SAS file, or IPUMS extract.",
    )
    parser.add_argument(
        "linked",
        metavar="DATA",
        type=Path,
        nargs="?",
        help="Link this second file to the first. One has households, and the other their members.",
    )
    parser.add_argument(
        "--codebook",
        metavar="FILE",
        type=Path,
        help="Take the domains from this DDI Codebook, Table Schema or REDCap data dictionary.",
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
    codebook = args.codebook and args.codebook.expanduser()
    chosen = list(dict.fromkeys(filter(None, map(str.strip, args.columns.split(",")))))
    if args.linked:
        proposal, table = propose_linked([data, args.linked.expanduser()], chosen, codebook)
        study = _study_id(proposal.files["households"])
        output = _free_output(args.output, study)
    else:
        study = _study_id(data)
        output = _free_output(args.output, study)
        proposal, table = propose(data, chosen, codebook)
    propose_lengths(proposal, table)
    propose_lookups(proposal, table)
    if not args.linked:
        proposal.conventions = needed_conventions(data, proposal.schema(), table)
    propose_order(proposal)
    propose_branches(proposal, table)
    note_skip_patterns(proposal, table)
    examples = [
        (example, conclusion_of(example, table, proposal.unit))
        for example in examples_for(proposal.schema(), proposal.unit)
    ]
    paths = {name: _path_from(output, path) for name, path in proposal.files.items()}
    source = findings_file(study, paths or _path_from(output, data), proposal, examples)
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


def _free_output(given: Path | None, study: str) -> Path:
    output = (given or Path(f"test_{study}.py")).expanduser()
    if output.suffix != ".py":
        raise SynrdError(f"--output names a Python file, such as test_{study}.py, not {output}")
    if os.path.lexists(output):
        raise SynrdError(f"{output} exists, and is left as it is; choose another with --output")
    return output


def _study_id(data: Path) -> str:
    unpacked = data.with_suffix("") if data.suffix.lower() in COMPRESSIONS else data
    stem = unpacked.stem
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
    for name, conflict in proposal.conflicts():
        print(f"  In {name!r}, the rows contradict the codebook: {conflict}.")
    if proposal.needs_recoding():
        print(f"\n{textwrap.fill(RECODING, 80)}")
    found_alone = output.name.startswith("test_") and Path.cwd() in output.resolve().parents
    path = "" if found_alone else f" {shlex.quote(str(output))}"
    print(f"\n{textwrap.fill(checking_advice(proposal), 80)}\n\nNext: pytest{path} {TRIAL}")
