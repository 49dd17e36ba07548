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
    """The agent that judges."""
    allowed_tools: list[Text] | None = None
    """The tools that it may use."""
    denied_tools: list[Text] | None = None
    """The tools that it may not use."""
    inputs: list[Text] = []
    """The output folders that it gets. Default: all."""
    context: list[Text] = []
    """Project files and folders that it gets under `.context/`."""
    timeout: PositiveFloat | None = None
    """Seconds for one verdict."""
    max_budget_usd: NonNegativeFloat = 2.0
    """The most that one verdict may cost."""


class Examples(Block):
    source: Literal["reviews"] = "reviews"
    """Where the examples come from: the `review.yaml` of earlier runs."""
    count: PositiveInt = 3
    """How many to show."""
    mix: list[Literal["pass", "fail"]] = ["pass", "fail"]
    """The kinds to show."""


class Judge(Block):
    name: Annotated[Text, Field(min_length=1)]
    """Unique. Thresholds refer to it. `pairwise` is the comparison with a baseline."""
    description: Text = ""
    """Shown in reports."""
    condition: Text | None = Field(None, alias="if")
    """A Python expression over `annotations` and `outputs`. False skips the trial."""
    arguments: Data = {}
    """Values for the judge's code or template."""
    feedback_type: Text = ""
    """`bool`, `int`, `float`, or `str` for labels."""
    score_range: Range | None = None
    """`[low, high]`. A value outside it is an error. A model judge's default is 1 to 5."""
    step: Text | None = None
    """The id of the step whose events and metrics the judge sees."""
    timeout: PositiveFloat | None = None
    """Seconds for one trial."""

    builtin: Text | None = None
    """A ready-made judge: `name` or `category/name`."""
    check: Text | None = None
    """The body of a Python function of `outputs`, which returns a value and a rationale."""
    module: Text | None = None
    """The Python module that holds `function`."""
    function: Text | None = None
    """Called with `outputs` and the judge's `arguments`."""

    llm_rubric: Text | None = None
    """What a model is to grade the conversation by."""
    prompt: Text | None = None
    """Jinja template for a model."""
    prompt_file: Text | None = None
    """A file that holds the prompt."""
    context: list[Text] = []
    """Project files to append to the prompt."""
    model: Text | None = None
    """Default: `models.judge`."""
    samples: PositiveInt = 1
    """How often the model is asked. The majority or the lower median counts."""
    verdict: VerdictFormat | None = None
    """How the model gives its verdict. Default: `models.judge_verdict`."""
    provider_options: Data = {}
    """Options for the model's provider, such as `max_tokens`."""
    examples: Examples | None = None
    """Shows the model cases that were reviewed in earlier runs."""
    agent: JudgeAgent | None = None
    """Has an agent with tools give the verdict."""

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
    """The least share of verdicts that must pass."""
    min_mean: float | None = None
    """The least mean of the values."""
    max_error_rate: Share | None = None
    """The largest share of verdicts that may be errors."""
    min_win_rate: Share | None = None
    """Under `pairwise`: the least share of cases won against the baseline."""
    max_drop: NonNegativeFloat | None = None
    """The most that the mean may fall below the baseline's."""
    min_lift: float | None = None
    """The least that the mean must gain over the control: that of `--ablate`, or a control variant."""


class Reward(Block):
    gate: bool | None = None
    """Whether any failed pass/fail judge makes the reward 0. Default: true, unless `judge` is set."""
    judge: Text | None = None
    """The one judge whose value is the reward."""
    normalize: bool = False
    """Whether that judge's range is scaled to 0 to 1."""
    formula: Text | None = None
    """`weighted`, or an expression over the judges' names."""
    weights: dict[Text, NonNegativeFloat] = {}
    """By judge, for the weighted mean."""
    raw: list[Text] = []
    """The judges whose values are not scaled."""
    score_range: Range | None = None
    """The range of the judges that have none of their own."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.judge and (self.formula or self.weights or self.raw):
            raise ValueError("judge cannot be combined with formula, weights or raw")
        return self
