"""The HTML view: one file that needs no network, and scripts only for its filters and links.

It holds the outline, and what only a page can show: the chart, the heat maps, the distributions
and every finding.
"""

import base64
import hashlib
import re
from functools import cache
from importlib import resources

import jinja2
from markupsafe import Markup

from synrd_pytest.labels import epsilon_label
from synrd_pytest.parity.rates import grouped
from synrd_pytest.report import sections, words
from synrd_pytest.report.advice import PLAN_DOES
from synrd_pytest.report.grid import Grid
from synrd_pytest.report.html import marks
from synrd_pytest.report.html.blocks import Writer, breakable, inline, narrow, unbroken
from synrd_pytest.report.html.distributions import distributions
from synrd_pytest.report.links import anchor, column_anchor
from synrd_pytest.report.outline import Command, prose
from synrd_pytest.report.quality import ERROR_MEANS
from synrd_pytest.report.sections.context import Context
from synrd_pytest.results.notices import finding_name, percent

_SCRIPTS = ("filters.js", "address.js", "view.js")
_STYLES = ("page.css", "tables.css", "print.css")
# Where the page puts each section. The rest go last. Those of "findings" it shows in full.
_PLACES = {
    "top": r"gate\d+|no-gate|changes",
    "lead": "answer|leaderboard|warnings|partial|errors|audits",
    "terms": "terms",
    "rates": "notes|routine|overall|gaps|studies",
    "filtered": "never-kept|floor-keeps|tables|discoveries",
    "findings": "worst|coverage",
}


def render(context: Context) -> str:
    """The whole page."""
    grid, script = context.grid, _assets(_SCRIPTS)
    places = {run: place for place, run in enumerate(grid.runs)}
    outline = grouped(sections.whole(context), lambda section: _place(section.id))
    page = _environment().get_template("page.html")
    text = page.render(
        document=grid.document,
        grid=grid,
        outline=outline,
        write=Writer(places),
        adviser=context.adviser,
        chart=_chart(grid),
        distributions=distributions(grid),
        moves={
            (finding_name(move.pair[1]), each.new): move
            for each in grid.differences
            for move in each.moves
        },
        columns=grouped(grid.runs, lambda run: run.synthesizer),
        places=places,
        style=_assets(_STYLES),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return text + "\n"


def _place(id: str) -> str:
    return next((place for place, ids in _PLACES.items() if re.fullmatch(ids, id)), "last")


def _chart(grid: Grid) -> Markup | None:
    """With one budget, the leaderboard says all that a chart would."""
    if len({run.epsilon for run, each in grid.overall.items() if each["findings"]}) < 2:
        return None
    from synrd_pytest.report.figures import parity_svg

    return Markup(parity_svg(grid))


@cache
def _environment() -> jinja2.Environment:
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
        inline=inline,
        narrow=narrow,
        number=lambda value, alpha=None: unbroken(words.number(value, alpha)),
        percent=percent,
        prose=lambda sentence: inline(prose(sentence)),
    )
    environment.globals.update(
        words=words,
        marks=marks,
        column_anchor=column_anchor,
        Command=Command,
        ERROR_MEANS=ERROR_MEANS,
        PLAN_DOES=PLAN_DOES,
    )
    return environment


def _assets(names: tuple[str, ...]) -> Markup:
    folder = resources.files(__name__)
    return Markup("\n".join(folder.joinpath(name).read_text("utf-8") for name in names))
