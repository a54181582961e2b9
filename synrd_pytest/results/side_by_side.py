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
from synrd_pytest.results.document import Document, Evidence, Gate, Notice, controls_of
from synrd_pytest.results.merge import Named
from synrd_pytest.results.notices import finding_name, notice

# The seed and the number of fits may differ, since they change a rate's precision and not its aim.
_SAME_SETTINGS = ("bootstraps", "delta", "threshold", "outside")
_OF_A_STUDY = ("results", "fits", "fidelity", "rules", "invented", "discoveries")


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
    return _joined(files)


def before_and_after(old: Named, new: Named, gate: Gate | None = None) -> Document:
    """Join a baseline and a later run under the verdict on them, whatever keeps them apart.

    Whatever of the baseline cannot be compared is left out. The verdict says what that is.
    """
    before, after = copy.copy(old[1]), copy.copy(new[1])
    before["gates"], after["gates"] = [], [gate] if gate else []
    tables = {each["study"]: each for each in after["studies"]}
    other = {s["study"] for s in before["studies"] if not _same_table(s, tables.get(s["study"], s))}
    if any(before["settings"][key] != after["settings"][key] for key in ("bootstraps", "delta")):
        other = {each["study"] for each in before["results"]}
    kept: Any = before
    for key in (*_OF_A_STUDY, "studies", "by_study"):
        kept[key] = [each for each in kept[key] if each["study"] not in other]
    now = {finding_name(each): each for each in counted(after["results"])}
    changed = {
        name
        for each in counted(before["results"])
        if (name := finding_name(each)) in now and change_of(each, now[name])
    }
    before["results"] = [each for each in before["results"] if finding_name(each) not in changed]
    joined = _joined([(old[0], before), (new[0], after)])
    for each in joined["gates"]:
        each["gate"] = each["kind"]
    return joined


def _joined(files: Sequence[Named]) -> Document:
    stems = [Path(name).stem for name, _ in files]
    titles = stems if len(set(stems)) == len(stems) else [name for name, _ in files]
    if len(set(titles)) < len(titles):
        titles = [f"{stem} {at}" for at, stem in enumerate(stems, start=1)]
    documents = [document for _, document in files]
    pieces = [_piece(title, each, documents) for title, each in zip(titles, documents, strict=True)]
    for title, piece in zip(titles, pieces, strict=True):
        piece["partial_details"] += _findings_left_out(title, piece, documents)
    # Only files of this version have the levels of a study, which the errors of its columns need.
    studies = no_evidence()
    studies["studies"] = [s for each in documents for s in each["studies"] if s["levels"]]
    settings = next((each for each in documents if each["results"]), documents[0])["settings"]
    joined = assemble(settings, [studies, *_without_repeated_controls(pieces)])
    joined["gates"] = [gate for piece in pieces for gate in piece["gates"]]
    joined["sources"] = [
        {
            "file": name,
            "title": title,
            "seed": document["settings"]["seed"],
            "names": {
                renamed["synthesizer"]: own["synthesizer"]
                for renamed, own in zip(
                    piece["synthesizers"], document["synthesizers"], strict=True
                )
            },
            "audited": [each["synthesizer"] for each in piece["audits"]],
        }
        for (name, document), title, piece in zip(files, titles, pieces, strict=True)
    ]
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
        for key in _OF_A_STUDY:
            own = [(each["study"], *SynthesizerRun.of(each)) for each in piece[key]]
            piece[key] = [r for r, cell in zip(piece[key], own, strict=True) if cell not in seen]
            cells.update(own)
        seen |= cells
    return pieces
