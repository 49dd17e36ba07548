"""Renders the reports and `analysis.md` from their templates."""

import re
from functools import cache

import jinja2

from agent_eval_core.reports.html.page import page
from agent_eval_core.reports.lines import MARKS
from agent_eval_core.reports.recommendation import Recommendation, recommend
from agent_eval_core.reports.summary import as_yaml
from agent_eval_core.reports.view import RunView
from agent_eval_core.store import layout
from agent_eval_core.text import one_line, printable

_LONGEST_CELL = 300
_MOST_ROWS = 20
_LONGEST_COMMENT = 60_000
"""In bytes. GitHub takes 65,536 characters, and whoever posts it may add some."""
_CUT_NOTE = "\n\nThis is cut to fit a comment. The rest is in `report.html`.\n"


def reports(view: RunView) -> dict[str, str]:
    """Each one's text, by file name."""
    recommendation = recommend(view)
    model = page(view)
    trials = model.pop("payload")  # by far the most of the page, and it needs no cleaning
    start, _, end = _render("html/report.html", view, recommendation=recommendation, **model).rpartition(
        "<!--trials-->"
    )
    return {layout.HTML_REPORT: start + trials + end, layout.MARKDOWN_REPORT: _comment(view, recommendation)}


def _comment(view: RunView, recommendation: Recommendation) -> str:
    """The lists are shortened first. If that is not enough, the end goes, for the essentials are at the start."""
    for shown in (_MOST_ROWS, 5):
        text = _render(layout.MARKDOWN_REPORT, view, recommendation=recommendation, shown=shown)
        if len(content := text.encode(errors="replace")) <= _LONGEST_COMMENT:
            return text
    return content[: _LONGEST_COMMENT - len(_CUT_NOTE)].rpartition(b"\n")[0].decode() + _CUT_NOTE


def analysis(view: RunView) -> str:
    results, first = view.results, view.results.manifest.conditions[0]
    front_matter = {
        "agent": first.agent,
        "model": first.model,
        "date": results.metadata.created_at,
        "run_id": results.manifest.run_id,
        "verdict": results.gate.verdict,
    }
    return _render(
        layout.ANALYSIS, view, recommendation=recommend(view), front_matter=as_yaml(front_matter), shown=_MOST_ROWS
    )


def _render(name: str, view: RunView, **more: object) -> str:
    return printable(_environment().get_template(name).render(run=view, results=view.results, **more))


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("agent_eval_core.reports"),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "md": markdown_text,
        "mark": MARKS.get,
    }
    return environment


def markdown_text(text: str, longest: int = _LONGEST_CELL) -> str:
    """One line that stays text in a table cell, and mentions nobody when it is posted as a comment."""
    line = one_line(text, longest)
    escaped = re.sub(r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])|(?<=:)/(?=/)|(?<=www)\.", r"\\\g<0>", line)
    return re.sub(r"(?<!\bpass)@|@(?!\d)", "@\N{WORD JOINER}", escaped)
