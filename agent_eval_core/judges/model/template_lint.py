"""Finds the parts of a judge's template that would print nothing, or not what their author meant."""

import re
from collections.abc import Iterator
from pathlib import Path

from jinja2 import nodes

from agent_eval_core.config.schema import EvalConfig
from agent_eval_core.errors import did_you_mean
from agent_eval_core.judges.evidence import METRICS
from agent_eval_core.judges.model.origins import WORK, is_work, key_read, touches
from agent_eval_core.judges.model.template import Template
from agent_eval_core.judges.model.variables import NAMES
from agent_eval_core.lint.reads import Read
from agent_eval_core.lint.record import Record

_IN_SINGLE_BRACES = re.compile(r"(?<![{$])\{(\w+)[\w.]*\}")
_MEANT = {
    **dict.fromkeys(("input", "prompt", "question", "dataset", "case"), "inputs"),
    **dict.fromkeys(("output", "files"), "outputs"),
    **dict.fromkeys(("response", "answer", "transcript", "stdout"), "conversation"),
    **dict.fromkeys(("expected", "expectations", "reference"), "annotations"),
    **{name: name for name in NAMES},
}
_FROM_EVENTS = {"tool_trace", "evidence"}


class TemplateLint:
    def __init__(self, config: EvalConfig) -> None:
        self._traces, self._record = config.traces, Record(config, Path(), (), has_tasks=True)

    def doubts(self, template: Template) -> Iterator[str]:
        for text in template.tree.find_all(nodes.TemplateData):
            for match in _IN_SINGLE_BRACES.finditer(text.data):
                if match[1] in _MEANT:
                    yield f"{match[0]} is sent as written; did you mean {{{{ {_MEANT[match[1]]} }}}}?"
        for name in sorted(template.names.difference(NAMES)):
            advice = f"; did you mean {_MEANT[name]!r}?" if name in _MEANT else did_you_mean(name, NAMES)
            yield f"{name!r} is not defined, so it prints nothing{advice}"
        for variable, key in filter(None, map(key_read, template.tree.find_all(nodes.Expr))):
            if variable == "inputs" and not hasattr(str, key):
                yield f"inputs.{key} prints nothing: inputs is one text with all the fields; write {{{{ inputs }}}}"
            elif variable == "outputs" and (fault := self._fault(key)):
                yield fault
        if "conversation" in template.names and (fault := self._record.key_fault("conversation")):
            yield f"conversation {fault}"
        if not (self._traces.events or self._traces.stdout):
            for name in sorted(template.names & _FROM_EVENTS):
                yield f"{name} shows no tool calls, because traces.events and traces.stdout are off"

    def shows_work(self, template: Template) -> bool:
        return touches(template.tree, WORK, lambda key: is_work(key) and key not in METRICS and not self._fault(key))

    def _fault(self, key: str) -> str | None:
        return self._record.fault(Read("outputs", key, 0, is_optional=False))
