"""The blocks that say how each case is run: `execution`, `hooks` and `inputs`."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from agent_eval_core.config.fields import Block, Env, Segment, Text
from agent_eval_core.config.runner import Runner

OnFailure = Literal["fail", "continue"]


class Step(Block):
    id: Annotated[Segment, Field(min_length=1)]
    """A name of its own, for `steps.<id>` in templates and a judge's `step`."""
    name: Text = ""
    """A label."""
    skill: Segment | None = None
    """The skill to call. A step has either this or a prompt."""
    arguments: Text = ""
    """Template for the skill's arguments."""
    prompt: Text | None = None
    """Template for the prompt."""
    timeout: PositiveFloat | None = None
    """Seconds. Default: `execution.timeout`."""
    max_budget_usd: NonNegativeFloat | None = None
    """Default: `execution.max_budget_usd`."""
    env: Env = {}
    """Variables for this step's agent."""
    runner: Runner | None = None
    """Takes the place of the top-level runner for this step."""
    on_failure: OnFailure = "fail"
    """Whether the later steps still run after this one fails."""

    @model_validator(mode="after")
    def _skill_or_prompt(self) -> Self:
        if bool(self.skill) == bool(self.prompt):
            raise ValueError("a step needs exactly one of skill and prompt")
        return self


class Execution(Block):
    mode: Literal["case", "batch"] = "case"
    """One call of the agent for each case, or one for the whole dataset."""
    skill: Segment | None = None
    """The skill under test: `name` or `plugin:name`."""
    arguments: Text = ""
    """Template for the skill's arguments, with `{field}` or `{{ input.field }}`."""
    prompt: Text | None = None
    """Template for the prompt, in place of a skill."""
    steps: list[Step] = []
    """Several calls of an agent, in order, in one workspace."""
    timeout: NonNegativeFloat = 3600
    """Seconds for each call of the agent."""
    max_budget_usd: NonNegativeFloat = 100.0
    """The most that one call of the agent may spend."""
    trials: PositiveInt | None = None
    """How often each case runs in each condition. Default: `matrix.replications`, or 1."""
    parallelism: PositiveInt = 1
    """How many agents run at once."""
    env: Env = {}
    """Variables for the agent. A value such as `$TOKEN` copies the caller's."""
    project_hooks: bool = True
    """Whether the hooks in the project's `.claude/settings.json` run."""
    symlinks: list[Segment] = []
    """More of the project's top-level entries that each workspace gets."""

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
    """Shell code, run by bash."""
    description: Text = ""
    """A note for readers."""
    timeout: PositiveFloat = 120
    """Seconds."""
    on_failure: OnFailure = "fail"
    """Whether to go on after this hook fails."""
    condition: Text | None = None
    """Shell code. The hook runs only if it exits 0."""


class Hooks(Block):
    before_all: list[Hook] = []
    """Once, before the first trial."""
    before_each: list[Hook] = []
    """In each workspace, before the agent."""
    before_step: list[Hook] = []
    """In the workspace, before each step."""
    after_step: list[Hook] = []
    """In the workspace, after each step."""
    after_each: list[Hook] = []
    """In each workspace, before its files are collected."""
    after_all: list[Hook] = []
    """Once, after the last trial."""
    before_scoring: list[Hook] = []
    """Once, before the judges."""
    before_report: list[Hook] = []
    """Once, before the reports are written."""


class EnvCheck(Block):
    must_contain: Annotated[list[Text], Field(min_length=1)]
    """The variable's value must hold one of these."""


class ToolHandler(Block):
    match: Text = ""
    """Which tool calls this is for, in prose."""
    prompt: Text = ""
    """How to answer or gate them, in prose."""
    prompt_file: Text = ""
    """A file that holds the prompt."""
    patterns: list[Text] = []
    """Tool names. One that ends in `*` is a prefix."""
    input_filters: list[Text] = []
    """Regular expressions, one of which a shell command must match."""
    env_checks: dict[Text, EnvCheck] = {}
    """By variable, what must hold for the call to be let through."""


class Inputs(Block):
    tools: list[ToolHandler] = []
    """Handlers that answer the agent's questions and gate its tool calls."""
