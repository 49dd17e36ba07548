"""The blocks that decide the verdict: `judges`, `thresholds` and `reward`."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from agent_eval_core.config.fields import Block, Data, Range, Share, Text
from agent_eval_core.config.runner import Runner

PAIRWISE = "pairwise"
AGENT_COMPLETED = "agent_completed"

VerdictFormat = Literal["auto", "json_schema", "tool"]


class JudgeAgent(Block):
    runner: Runner = Field(default_factory=Runner)
    allowed_tools: list[Text] | None = None
    denied_tools: list[Text] | None = None
    inputs: list[Text] = []
    context: list[Text] = []
    timeout: PositiveFloat | None = None
    max_budget_usd: NonNegativeFloat = 2.0


class Examples(Block):
    source: Literal["reviews"] = "reviews"
    count: PositiveInt = 3
    mix: list[Literal["pass", "fail"]] = ["pass", "fail"]


class Judge(Block):
    name: Annotated[Text, Field(min_length=1)]
    description: Text = ""
    condition: Text | None = Field(None, alias="if")
    arguments: Data = {}
    feedback_type: Text = ""
    score_range: Range | None = None
    step: Text | None = None
    timeout: PositiveFloat | None = None

    builtin: Text | None = None
    check: Text | None = None
    module: Text | None = None
    function: Text | None = None

    llm_rubric: Text | None = None
    prompt: Text | None = None
    prompt_file: Text | None = None
    context: list[Text] = []
    model: Text | None = None
    samples: PositiveInt = 1
    verdict: VerdictFormat | None = None
    provider_options: Data = {}
    examples: Examples | None = None
    agent: JudgeAgent | None = None

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        others = ("check", "prompt", "prompt_file", "module", "function", "agent")
        if self.builtin and (clashing := [key for key in others if getattr(self, key)]):
            raise ValueError(f"builtin cannot be combined with {', '.join(clashing)}")
        if bool(self.module) != bool(self.function):
            raise ValueError("module and function go together")
        if self.score_range and self.feedback_type == "bool":
            raise ValueError("a judge with feedback_type bool has no score_range")
        if self.score_range and self.feedback_type == "int" and not all(end % 1 == 0 for end in self.score_range):
            raise ValueError("feedback_type int needs a score_range of whole numbers")
        return self


class Threshold(Block):
    min_pass_rate: Share | None = None
    min_mean: float | None = None
    max_error_rate: Share | None = None
    min_win_rate: Share | None = None
    max_drop: NonNegativeFloat | None = None


class Reward(Block):
    gate: bool | None = None
    judge: Text | None = None
    normalize: bool = False
    formula: Text | None = None
    weights: dict[Text, NonNegativeFloat] = {}
    raw: list[Text] = []
    score_range: Range | None = None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.judge and (self.formula or self.weights or self.raw):
            raise ValueError("judge cannot be combined with formula, weights or raw")
        return self
