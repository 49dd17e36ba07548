"""What a judge's template can use."""

import copy
from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from typing import Any

from agent_eval_core.agents.events import Event
from agent_eval_core.judges.evidence import Evidence
from agent_eval_core.judges.lazy import Lazy, LazyDict
from agent_eval_core.judges.model import activity
from agent_eval_core.judges.model.fence import fenced
from agent_eval_core.judges.model.listing import files_listing

NAMES = (
    *("outputs", "conversation", "reasoning", "tool_trace", "evidence", "patch"),
    *("inputs", "annotations", "annotations_text", "arguments", "examples"),
)


class _Outputs(LazyDict):
    def __str__(self) -> str:
        """For filters, whose whole result is fenced."""
        return files_listing(self["files"], fence=str)


class _Annotations(dict[Any, Any]):
    def __init__(self, evidence: Evidence, record: LazyDict) -> None:
        super().__init__(evidence.annotations_as_written())
        self._record = record

    def __str__(self) -> str:
        keys = sorted(self, key=str)
        lines = "\n".join(f"- **{key}**: {self[key]}" for key in keys)
        contents = ((key, self._record.get(f"annotation_{key}_content")) for key in keys)
        files = (f"### {key} ({self[key]})\n\n{content.rstrip()}" for key, content in contents if content)
        return "\n\n".join((lines, *files))


class Variables:
    """For one prompt. Only those that it names are worked out."""

    def __init__(self, evidence: Evidence, step: str | None, arguments: Mapping[str, Any], examples: str) -> None:
        self._evidence, self._step, self._arguments, self._examples = evidence, step, arguments, examples
        record = evidence.outputs(step)
        self.outputs = _Outputs(dict.items(record), annotations=Lazy(lambda: _Annotations(evidence, record)))
        self.has_shown_work = False

    def named(self, names: Collection[str]) -> dict[str, Any]:
        outputs = self.outputs
        makers: dict[str, Callable[[], Any]] = {
            "outputs": lambda: outputs,
            "conversation": lambda: outputs["conversation"],
            "reasoning": lambda: activity.reasoning(self._events) or outputs["conversation"],
            "tool_trace": lambda: activity.tool_trace(self._events),
            "evidence": lambda: activity.overview(self._events, outputs.get("num_turns"), outputs.get("cost_usd")),
            "patch": lambda: outputs.get("patch", ""),
            "inputs": lambda: outputs["inputs"],
            "annotations": lambda: outputs["annotations"],
            "annotations_text": lambda: str(outputs["annotations"]),
            "arguments": lambda: copy.deepcopy(self._arguments),
            "examples": lambda: self._examples,
        }
        return {name: makers[name]() for name in NAMES if name in names}

    def printed(self, value: Any) -> str:
        """A value that may come from the agent, as it stands in the prompt."""
        if isinstance(value, _Outputs):
            self.has_shown_work |= bool(value["files"])
            return files_listing(value["files"])
        text = str(value)
        if value is None or isinstance(value, int | float) or not text.strip():
            return text
        self.has_shown_work = True
        return fenced(text)

    @cached_property
    def _events(self) -> list[Event]:
        return self._evidence.events(self._step)
