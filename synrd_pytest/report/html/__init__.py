"""The HTML view: one file that needs no network, and scripts only for its filters and links."""

import base64
import hashlib
from importlib import resources

import jinja2
from markupsafe import Markup

from synrd_pytest.labels import SynthesizerRun, epsilon_label
from synrd_pytest.parity.rates import grouped
from synrd_pytest.report import words
from synrd_pytest.report.advice import PLAN_DOES, Adviser
from synrd_pytest.report.answer import answer_of, audit_verdict, standings, terms, title_of
from synrd_pytest.report.cautions import audit_groups, cautions_of, is_alarm
from synrd_pytest.report.grid import UNEVEN, Grid
from synrd_pytest.report.html import chart, marks
from synrd_pytest.report.html.links import Linker, anchor, breakable, prose
from synrd_pytest.report.quality import ERROR_MEANS
from synrd_pytest.results.document import FLOOR, Document
from synrd_pytest.results.notices import percent

_SCRIPTS = ("filters.js", "address.js", "view.js")
_STYLES = ("page.css", "tables.css", "print.css")


def render(document: Document) -> str:
    """The whole page."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: words.visible(value) if type(value) is str else value,
    )
    environment.filters.update(
        anchor=anchor,
        breakable=breakable,
        epsilon=words.budget,
        epsilon_label=epsilon_label,
        number=words.number,
        percent=percent,
        prose=prose,
        seconds=words.seconds,
    )
    grid, script = Grid(document, words.typeset_budgets), _assets(_SCRIPTS)
    answer = answer_of(grid)
    environment.globals.update(
        document=document,
        grid=grid,
        answer=answer,
        board=standings(grid, answer.epsilon) if answer.leader else [],
        heading=title_of(grid),
        terms=terms(grid),
        cautions=cautions_of(document),
        audits=audit_groups(grid),
        audit_verdict=audit_verdict,
        is_alarm=is_alarm,
        adviser=Adviser(grid),
        linker=Linker(grid),
        chart=chart.chart_of(grid) if answer.leader else None,
        columns=grouped(grid.runs, lambda run: run.synthesizer),
        places={run: place for place, run in enumerate(grid.runs)},
        gaps=grid.gaps(),
        words=words,
        marks=marks,
        SynthesizerRun=SynthesizerRun,
        ERROR_MEANS=ERROR_MEANS,
        FLOOR=FLOOR,
        PLAN_DOES=PLAN_DOES,
        UNEVEN=UNEVEN,
    )
    page = environment.get_template("page.html").render(
        style=_assets(_STYLES),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return page + "\n"


def _assets(names: tuple[str, ...]) -> Markup:
    folder = resources.files(__name__)
    return Markup("\n".join(folder.joinpath(name).read_text("utf-8") for name in names))
