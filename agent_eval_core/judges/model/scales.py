"""The kinds of value that a model can be asked for: how to ask, and which answers count."""

import ast
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar

from agent_eval_core.config.judges import Judge
from agent_eval_core.errors import UsageError
from agent_eval_core.llm.question import Json, ModelError
from agent_eval_core.records import Value, Verdict
from agent_eval_core.text import one_line

_USUAL_RANGE = (1.0, 5.0)


class Scale(ABC):
    field: ClassVar[str]
    tool: ClassVar[str]

    @property
    @abstractmethod
    def wanted(self) -> str:
        """In words, because some providers take no numeric bounds in a schema."""

    @property
    @abstractmethod
    def json_type(self) -> Json: ...

    @abstractmethod
    def value_of(self, given: Any) -> Value | None:
        """None if it is not on the scale."""

    @property
    def schema(self) -> Json:
        """The rationale comes first, so that the model reasons before it decides."""
        fields = {
            "rationale": {"type": "string", "description": "The evidence for the verdict, in a few sentences."},
            self.field: {**self.json_type, "description": self.wanted},
        }
        return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}

    def read(self, answer: Json) -> Verdict:
        if self.field not in answer:
            raise ModelError(f"the reply has no verdict: {self.field!r} is missing from {one_line(str(answer))}")
        if (value := self.value_of(answer[self.field])) is None:
            raise ModelError(f"the model answered {one_line(repr(answer[self.field]))}, which is not {self.wanted}")
        return Verdict.scored(value, str(answer.get("rationale") or "") or None)


class PassOrFail(Scale):
    field, tool = "passed", "submit_evaluation"
    wanted = "true or false"
    json_type = {"type": "boolean"}

    def value_of(self, given: Any) -> bool | None:
        return given if isinstance(given, bool) else None


@dataclass(frozen=True)
class Numbers(Scale):
    field, tool = "score", "submit_score"
    bounds: tuple[float, float]
    is_whole: bool

    @property
    def wanted(self) -> str:
        return f"a {'whole ' * self.is_whole}number from {self.bounds[0]:g} to {self.bounds[1]:g}"

    @property
    def json_type(self) -> Json:
        return {"type": "integer" if self.is_whole else "number"}

    def value_of(self, given: Any) -> float | None:
        if type(given) not in (int, float) or not self.bounds[0] <= given <= self.bounds[1]:
            return None
        return round(float(given)) if self.is_whole else float(given)


@dataclass(frozen=True)
class Labels(Scale):
    field, tool = "label", "submit_label"
    choices: tuple[str, ...] = ()

    @property
    def wanted(self) -> str:
        return f"one of {', '.join(map(repr, self.choices))}" if self.choices else "a short label"

    @property
    def json_type(self) -> Json:
        return {"type": "string", "enum": list(self.choices)} if self.choices else {"type": "string"}

    def value_of(self, given: Any) -> str | None:
        label = given.strip() if isinstance(given, str) else ""
        return label if label and (label in self.choices or not self.choices) else None


def scale_of(judge: Judge) -> Scale:
    kind = judge.feedback_type
    if judge.builtin or kind == "bool":
        return PassOrFail()
    if kind == "str" or kind.startswith("Literal["):
        return Labels(() if kind == "str" else _choices(kind))
    low, high = bounds = judge.score_range or _USUAL_RANGE
    return Numbers(bounds, is_whole=kind != "float" and low % 1 == high % 1 == 0)


def _choices(literal: str) -> tuple[str, ...]:
    with suppress(SyntaxError, ValueError):
        match ast.literal_eval(literal.removeprefix("Literal")):
            case list(choices) if choices:
                return tuple(str(choice).strip() for choice in choices)
    raise UsageError(f"its feedback_type must list quoted labels, as in Literal['yes', 'no'], not {literal}")
