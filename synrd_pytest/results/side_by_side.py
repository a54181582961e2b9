"""Several runs as one document, so that one report can show them side by side."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from synrd_pytest.errors import SynrdError
from synrd_pytest.labels import SynthesizerRun, listed
from synrd_pytest.parity.rates import counted
from synrd_pytest.results.assemble import assemble, no_evidence
from synrd_pytest.results.changes import change_of
from synrd_pytest.results.document import Document, Evidence, Notice, controls_of
from synrd_pytest.results.merge import Named
from synrd_pytest.results.notices import finding_name, notice

# The seed and the number of fits may differ, since they change a rate's precision and not its aim.
_SAME_SETTINGS = ("bootstraps", "delta", "threshold", "outside")


def side_by_side(files: Sequence[Named]) -> Document:
    """Join runs that scored the same tables with the same settings. Anything else is refused.

    A synthesizer that two files ran at one budget gets each file's name after its own. A control
    is shown once. Each file's gates are kept, under its name.
    """
    if len(files) == 1:
        return files[0][1]
    for position, later in enumerate(files):
        for earlier in files[:position]:
            _check_alike(earlier, later)
    stems = [Path(name).stem for name, _ in files]
    titles = stems if len(set(stems)) == len(stems) else [name for name, _ in files]
    documents = [document for _, document in files]
    pieces = [_piece(title, each, documents) for title, each in zip(titles, documents, strict=True)]
    for title, piece in zip(titles, pieces, strict=True):
        piece["partial_details"] += _findings_left_out(title, piece, documents)
    # Only files of this release have the levels of a study, which the errors of its columns need.
    studies = no_evidence()
    studies["studies"] = [s for each in documents for s in each["studies"] if s["levels"]]
    settings = next((each for each in documents if each["results"]), documents[0])["settings"]
    joined = assemble(settings, [studies, *_without_repeated_controls(pieces)])
    joined["gates"] = [gate for piece in pieces for gate in piece["gates"]]
    return joined


def _check_alike(first: Named, second: Named) -> None:
    names, one, other = f"{first[0]} and {second[0]}", first[1], second[1]
    if Path(first[0]).resolve() == Path(second[0]).resolve():
        raise SynrdError(f"{first[0]} is given twice")
    before, after = dict(one["settings"]), dict(other["settings"])
    # A file of audits alone has no rates for the settings to change.
    for key in _SAME_SETTINGS if one["results"] and other["results"] else ("delta",):
        if before[key] != after[key]:
            raise SynrdError(
                f"{names} cannot share a report: they differ in --synrd-{key} "
                f"({before[key]} and {after[key]})"
            )
    tables = {each["study"]: each for each in one["studies"]}
    for study in other["studies"]:
        if study["study"] in tables and not _same_table(tables[study["study"]], study):
            raise SynrdError(
                f"{names} cannot share a report: they have different tables or domains for "
                f"{study['study']}"
            )
    known = {finding_name(each): each for each in counted(one["results"])}
    for result in counted(other["results"]):
        name = finding_name(result)
        if name in known and (change := change_of(known[name], result)):
            raise SynrdError(f"{names} cannot share a report: they differ in {name}, as {change}")


def _same_table(one: Any, other: Any) -> bool:
    """A digest changes with the last bit of a value, so equal shares of all levels will do too."""
    if one["unit"] != other["unit"]:
        return False
    if one["digest"] == other["digest"]:
        return True
    return one["rows"] == other["rows"] and bool(one["levels"]) and one["levels"] == other["levels"]


def _piece(title: str, document: Document, documents: Sequence[Document]) -> Any:
    others = [each for each in documents if each is not document]
    clashing = {name for each in others for name in _clashes(document, each)}
    piece: Any = copy.deepcopy(document)
    notices = [
        each
        for gate in piece["gates"]
        for each in (*gate["failure_details"], *gate["warning_details"])
    ]
    for record in [*(each for key in Evidence.__annotations__ for each in piece[key]), *notices]:
        if record.get("synthesizer") in clashing:
            record["synthesizer"] += f" ({title})"
    piece["partial_details"] = [
        notice(why["kind"], f"in {title}, {why['text']}") for why in piece["partial_details"]
    ]
    for gate in piece["gates"]:
        gate["gate"] += f" ({title})"
    return piece


def _findings_left_out(title: str, piece: Document, documents: Sequence[Document]) -> list[Notice]:
    """Overall rates cannot be compared unless they are over the same findings."""
    own = set(map(finding_name, piece["results"]))
    studies = {each["study"] for each in piece["results"]}
    absent = [
        r for each in documents for r in counted(each["results"]) if finding_name(r) not in own
    ]
    if not own or not absent:
        return []
    names = listed(finding_name(r) if r["study"] in studies else r["study"] for r in absent)
    text = f"{title} leaves out {names}, so its overall rates cannot be compared with the others"
    return [notice("selection", text, findings=map(finding_name, absent))]


def _clashes(one: Document, other: Document) -> set[str]:
    """The names that stand for another synthesizer, or for the same work again, in the other."""
    shared_work = {name for _, name, _ in _cells(one) & _cells(other)}
    about = {each["synthesizer"]: each for each in other["synthesizers"]}
    unlike = {s["synthesizer"] for s in one["synthesizers"] if about.get(s["synthesizer"], s) != s}
    return (shared_work | unlike) - controls_of(one).keys()


def _cells(document: Document) -> set[tuple[str, str, float]]:
    """The work that a run did. An audit counts as a cell with no study."""
    scored = {(each["study"], *SynthesizerRun.of(each)) for each in document["by_study"]}
    return scored | {("", *SynthesizerRun.of(each)) for each in document["audits"]}


def _without_repeated_controls(pieces: list[Any]) -> list[Any]:
    """Take each cell from one file alone, since the findings of a cell must share their fits."""
    seen: set[tuple[Any, ...]] = set()
    for piece in pieces:
        cells = set()
        for key in ("results", "fits", "fidelity", "rules", "invented", "discoveries"):
            own = [(each["study"], *SynthesizerRun.of(each)) for each in piece[key]]
            piece[key] = [r for r, cell in zip(piece[key], own, strict=True) if cell not in seen]
            cells.update(own)
        seen |= cells
    return pieces
