"""Renders `report.html` and `report.md` from their templates."""

import re
from functools import cache

import jinja2

from agent_eval_core.analysis.results import Results
from agent_eval_core.reports.text import one_line, printable
from agent_eval_core.reports.view import MARKS, RunView, dollars, duration
from agent_eval_core.store import layout

_LONGEST_CELL = 300


def render(results: Results) -> dict[str, str]:
    """Each page's text, by file name."""
    view = RunView(results)
    names = (layout.HTML_REPORT, layout.MARKDOWN_REPORT)
    return {name: printable(_environment().get_template(name).render(run=view, results=results)) for name in names}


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
    environment.filters |= {"md": markdown_text, "dollars": dollars, "duration": duration, "mark": MARKS.get}
    return environment


def markdown_text(text: str) -> str:
    """One line that stays text in a table cell, and mentions nobody when it is posted as a comment."""
    line = one_line(text, _LONGEST_CELL)
    escaped = re.sub(r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])|(?<=:)/(?=/)|(?<=www)\.", r"\\\g<0>", line)
    return escaped.replace("@", "@\N{WORD JOINER}")
