"""Renders the reports and `analysis.md` from their templates."""

import re
from functools import cache

import jinja2

from agent_eval_core.reports.lines import MARKS, dollars, duration, figure
from agent_eval_core.reports.recommendation import recommend
from agent_eval_core.reports.summary import as_yaml
from agent_eval_core.reports.text import one_line, printable
from agent_eval_core.reports.view import RunView
from agent_eval_core.store import layout

_LONGEST_CELL = 300


def reports(view: RunView) -> dict[str, str]:
    """Each one's text, by file name."""
    return {name: _render(name, view) for name in (layout.HTML_REPORT, layout.MARKDOWN_REPORT)}


def analysis(view: RunView) -> str:
    results, first = view.results, view.results.manifest.conditions[0]
    front_matter = {
        "agent": first.agent,
        "model": first.model,
        "date": results.metadata.created_at,
        "run_id": results.manifest.run_id,
        "verdict": results.gate.verdict,
    }
    return _render(layout.ANALYSIS, view, recommendation=recommend(view), front_matter=as_yaml(front_matter))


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
        "dollars": dollars,
        "duration": duration,
        "figure": figure,
        "mark": MARKS.get,
    }
    return environment


def markdown_text(text: str, longest: int = _LONGEST_CELL) -> str:
    """One line that stays text in a table cell, and mentions nobody when it is posted as a comment."""
    line = one_line(text, longest)
    escaped = re.sub(r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])|(?<=:)/(?=/)|(?<=www)\.", r"\\\g<0>", line)
    return re.sub(r"(?<!\bpass)@|@(?!\d)", "@\N{WORD JOINER}", escaped)
