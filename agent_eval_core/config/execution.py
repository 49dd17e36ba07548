"""The blocks that say how each case is run: `execution`, `hooks` and `inputs`."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from agent_eval_core.config.fields import Block, Env, Segment, Text
from agent_eval_core.config.runner import Runner

OnFailure = Literal["fail", "continue"]


class Step(Block):
    id: Annotated[Segment, Field(min_length=1)]
    name: Text = ""
    skill: Segment | None = None
    arguments: Text = ""
    prompt: Text | None = None
    timeout: PositiveFloat | None = None
    max_budget_usd: NonNegativeFloat | None = None
    env: Env = {}
    runner: Runner | None = None
    on_failure: OnFailure = "fail"

    @model_validator(mode="after")
    def _skill_or_prompt(self) -> Self:
        if bool(self.skill) == bool(self.prompt):
            raise ValueError("a step needs exactly one of skill and prompt")
        return self


class Execution(Block):
    mode: Literal["case", "batch"] = "case"
    skill: Segment | None = None
    arguments: Text = ""
    prompt: Text | None = None
    steps: list[Step] = []
    timeout: NonNegativeFloat = 3600
    max_budget_usd: NonNegativeFloat = 100.0
    parallelism: PositiveInt = 1
    env: Env = {}
    project_hooks: bool = True
    symlinks: list[Segment] = []

    @model_validator(mode="after")
    def _one_kind_of_work(self) -> Self:
        if sum(map(bool, (self.skill, self.prompt, self.steps))) > 1:
            raise ValueError("skill, prompt and steps exclude each other")
        if self.steps and self.mode == "batch":
            raise ValueError("steps need mode: case")
        if len({step.id for step in self.steps}) < len(self.steps):
            raise ValueError("each step needs an id of its own")
        return self


class Hook(Block):
    command: Annotated[Text, Field(min_length=1)]
    description: Text = ""
    timeout: PositiveFloat = 120
    on_failure: OnFailure = "fail"
    condition: Text | None = None


class Hooks(Block):
    before_all: list[Hook] = []
    before_each: list[Hook] = []
    before_step: list[Hook] = []
    after_step: list[Hook] = []
    after_each: list[Hook] = []
    after_all: list[Hook] = []
    before_scoring: list[Hook] = []
    before_report: list[Hook] = []


class EnvCheck(Block):
    must_contain: Annotated[list[Text], Field(min_length=1)]


class ToolHandler(Block):
    match: Text = ""
    prompt: Text = ""
    prompt_file: Text = ""
    patterns: list[Text] = []
    input_filters: list[Text] = []
    env_checks: dict[Text, EnvCheck] = {}


class Inputs(Block):
    tools: list[ToolHandler] = []
