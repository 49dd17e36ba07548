"""The whole of `eval.yaml`."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from agent_eval_core.config.execution import Execution, Hooks, Inputs
from agent_eval_core.config.fields import Block, Data, InnerPath, Segment, Text
from agent_eval_core.config.judges import Judge, Reward, Threshold, VerdictFormat
from agent_eval_core.config.runner import Permissions, Runner


class Budget(Block):
    run_usd: PositiveFloat | None = None


class OpenRouter(Block):
    routing: Data = {}
    budget: Budget = Field(default_factory=Budget)


class Providers(Block):
    openrouter: OpenRouter = Field(default_factory=OpenRouter)


class Models(Block):
    skill: Text | None = None
    subagent: Text | None = None
    judge: Text | None = None
    hook: Text = "claude-haiku-4-5-20251001"
    judge_verdict: VerdictFormat = "auto"
    providers: Providers = Field(default_factory=Providers)


class SharedFile(Block):
    dest: InnerPath
    source: Text


class WorkspaceFiles(Block):
    files: list[InnerPath | SharedFile] = []


class Dataset(Block):
    path: Text = ""
    description: Text = Field("", alias="schema")
    workspace: WorkspaceFiles = Field(default_factory=WorkspaceFiles)


class Output(Block):
    path: InnerPath | None = None
    tool: Text | None = None
    description: Text = Field("", alias="schema")
    types: dict[Text, Text] = {}
    batch_pattern: Text = ""


class Traces(Block):
    stdout: bool = True
    stderr: bool = True
    events: bool = True
    metrics: bool = True


class MatrixAnalysis(Block):
    correction: Literal["holm", "bh", "none"] = "holm"
    per_judge: bool = False


class Matrix(Block):
    factors: dict[Text, Annotated[list[Text], Field(min_length=1)]] = {}
    replications: PositiveInt = 1
    analysis: MatrixAnalysis | None = None


class Seed(Block):
    category: Text
    count: PositiveInt
    description: Text = ""
    builtin: Text | None = None
    prompt: Text | None = None
    prompt_file: Text | None = None

    @model_validator(mode="after")
    def _one_prompt(self) -> Self:
        if sum(map(bool, (self.builtin, self.prompt, self.prompt_file))) != 1:
            raise ValueError("a seed needs exactly one of builtin, prompt and prompt_file")
        return self


class Generation(Block):
    strategy: Literal["skill", "synthetic", "from-traces"] = "skill"
    context: Text | Data = {}
    seeds: list[Seed] = []

    @model_validator(mode="after")
    def _seeds_when_synthetic(self) -> Self:
        if bool(self.seeds) != (self.strategy == "synthetic"):
            raise ValueError("seeds are needed with strategy: synthetic, and allowed only with it")
        return self


class Mlflow(Block):
    experiment: Text | None = None
    tracking_uri: Text | None = None
    tags: dict[Text, Text] = {}


class EvalConfig(Block):
    extends: Text | None = None
    name: Text = ""
    title: Text = ""
    description: Text = ""
    skill: Segment | None = None
    models: Models = Field(default_factory=Models)
    execution: Execution = Field(default_factory=Execution)
    runner: Runner = Field(default_factory=Runner)
    permissions: Permissions = Field(default_factory=Permissions)
    dataset: Dataset = Field(default_factory=Dataset)
    inputs: Inputs = Field(default_factory=Inputs)
    outputs: list[Output] = []
    traces: Traces = Field(default_factory=Traces)
    hooks: Hooks = Field(default_factory=Hooks)
    judges: list[Judge] = []
    thresholds: dict[Text, Threshold] = {}
    reward: Reward | None = None
    matrix: Matrix | None = None
    generation: Generation | None = None
    mlflow: Mlflow | None = None

    @property
    def skill_name(self) -> str | None:
        return self.execution.skill or self.skill or None

    @property
    def output_paths(self) -> list[str]:
        return list(dict.fromkeys(output.path for output in self.outputs if output.path and output.path != "."))
