"""All that the template of `report.html` is given, besides the view that every report shares."""

import base64
import hashlib
from collections.abc import Iterator
from importlib import resources
from typing import Any

from agent_eval_core.reports.html import plots
from agent_eval_core.reports.html.neighbours import history
from agent_eval_core.reports.html.payload import payload
from agent_eval_core.reports.view import RunView
from agent_eval_core.text import some

_SCRIPTS = (
    "dom.js",
    "markdown.js",
    "diff.js",
    "files.js",
    "timeline.js",
    "case.js",
    "grid.js",
    "breakdown.js",
    "main.js",
)


def page(view: RunView) -> dict[str, Any]:
    results = view.results
    style, script = _source("report.css"), "".join(map(_source, _SCRIPTS))
    sources = f"script-src {_digest(script)}; style-src {_digest(style)}; img-src data:"
    runs = history(results)
    return {
        "style": style,
        "script": script,
        "policy": f"default-src 'none'; {sources}; base-uri 'none'; form-action 'none'",
        "payload": payload(view),
        "bars": {each.info.name: plots.judge_bars(each) for each in results.conditions},
        "regressed": some(list(dict.fromkeys(_regressed(view)))),
        "change_bar": plots.change_bar,
        "differences": plots.differences(results.experiment) if view.experiment else [],
        "trade_off": plots.quality_against_cost(results.experiment) if view.experiment else None,
        "trends": list(plots.trends(runs)),
        "run_count": len(runs),
    }


def _regressed(view: RunView) -> Iterator[str]:
    for each in view.results.conditions:
        for difference in each.comparison.differences.values() if each.comparison and not each.info.is_control else ():
            yield from difference.regressed


def _source(name: str) -> str:
    return (resources.files("agent_eval_core.reports") / "templates" / "html" / name).read_text(encoding="utf-8")


def _digest(source: str) -> str:
    """The browser runs and applies nothing else."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
