"""The whole of `eval.yaml`."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from agent_eval_core.config.execution import Execution, Hooks, Inputs
from agent_eval_core.config.experiments import Profile, Repo, Validation, Variant
from agent_eval_core.config.fields import Block, Data, InnerPath, Segment, Text
from agent_eval_core.config.judges import Judge, Reward, Threshold, VerdictFormat
from agent_eval_core.config.runner import Permissions, Runner


class Budget(Block):
    run_usd: PositiveFloat | None = None
    """The most that a run may spend, agents and judges together."""


class OpenRouter(Block):
    routing: Data = {}
    """Which of OpenRouter's providers may serve a model."""
    budget: Budget = Field(default_factory=Budget)
    """A cap on spending."""


class Providers(Block):
    openrouter: OpenRouter = Field(default_factory=OpenRouter)
    """For model ids that start with `openrouter:/`."""


class Models(Block):
    skill: Text | None = None
    """The model under test."""
    subagent: Text | None = None
    """The model of its subagents. Default: the model under test."""
    judge: Text | None = None
    """The model of the judges that name none."""
    hook: Text = "claude-haiku-4-5-20251001"
    """The model that answers the agent's questions."""
    judge_verdict: VerdictFormat = "auto"
    """How a judge's model gives its verdict: as structured output, or by calling a tool."""
    providers: Providers = Field(default_factory=Providers)
    """Settings for each provider."""


class SharedFile(Block):
    dest: InnerPath
    """Its place in the workspace."""
    source: Text
    """A file of the project."""


class WorkspaceFiles(Block):
    files: list[InnerPath | SharedFile] = []
    """Files and folders of each case, or `{dest, source}` for one that all cases share."""


class Dataset(Block):
    path: Text = ""
    """A folder with one folder for each case; or a tasks file, an `evals.json` or a trigger set."""
    description: Text = Field("", alias="schema")
    """A note for readers."""
    workspace: WorkspaceFiles = Field(default_factory=WorkspaceFiles)
    """What the agent gets besides the case's input."""


class Output(Block):
    path: InnerPath | None = None
    """A file or folder of the workspace that is stored with the trial."""
    tool: Text | None = None
    """Calls of the tools whose name contains this fill the judges' `tool_calls`."""
    description: Text = Field("", alias="schema")
    """A note for readers."""
    types: dict[Text, Text] = {}
    """Has no effect."""
    batch_pattern: Text = ""
    """In batch mode, how the files of entry `n` start, such as `REQ-{n:03d}`."""


class Traces(Block):
    stdout: bool = True
    """Whether the agent's stdout is kept."""
    stderr: bool = True
    """Whether the agent's stderr is kept."""
    events: bool = True
    """Whether its messages and tool calls are kept."""
    metrics: bool = True
    """Whether its duration, tokens, cost and turns are kept."""


class MatrixAnalysis(Block):
    correction: Literal["holm", "bh", "none"] = "holm"
    """How comparisons are corrected for their number."""
    per_judge: bool = False
    """Whether the factors' effects are also worked out for each judge."""


class Matrix(Block):
    factors: dict[Text, Annotated[list[Text], Field(min_length=1)]] = {}
    """The levels of `model`, `effort`, `subagent` or any input field. Every combination runs."""
    replications: PositiveInt = 1
    """How often each combination runs on each case."""
    analysis: MatrixAnalysis | None = None
    """How the conditions are compared."""


class Seed(Block):
    category: Text
    """The kind of case."""
    count: PositiveInt
    """How many of them."""
    description: Text = ""
    """A note for readers."""
    builtin: Text | None = None
    """The name of a ready-made prompt."""
    prompt: Text | None = None
    """What to write."""
    prompt_file: Text | None = None
    """A file that holds the prompt."""

    @model_validator(mode="after")
    def _one_prompt(self) -> Self:
        if sum(map(bool, (self.builtin, self.prompt, self.prompt_file))) != 1:
            raise ValueError("a seed needs exactly one of builtin, prompt and prompt_file")
        return self


class Generation(Block):
    strategy: Literal["skill", "synthetic", "from-traces"] = "skill"
    """Where cases come from."""
    context: Text | Data = {}
    """Background for writing them."""
    seeds: list[Seed] = []
    """The kinds of case, for `synthetic`."""

    @model_validator(mode="after")
    def _seeds_when_synthetic(self) -> Self:
        if bool(self.seeds) != (self.strategy == "synthetic"):
            raise ValueError("seeds are needed with strategy: synthetic, and allowed only with it")
        return self


class Mlflow(Block):
    experiment: Text | None = None
    """Default: the config's `name`."""
    tracking_uri: Text | None = None
    """Default: `MLFLOW_TRACKING_URI`."""
    tags: dict[Text, Text] = {}
    """Set on each tracked run."""


class EvalHub(Block):
    include: list[Text] = []
    """More files and folders for the bundle: those that a script or a judge opens while it runs."""
    model_url: Text | None = None
    """Where the pods reach their models. `EVALHUB_MODEL_URL` wins."""
    model_secret: Text | None = None
    """The Kubernetes Secret that holds the model's `api-key`. `EVALHUB_MODEL_SECRET` wins."""
    queue: Text | None = None
    """The Kueue queue. `EVALHUB_QUEUE` wins."""
    cpu: Text | None = None
    """For each pod, as a Kubernetes quantity."""
    memory: Text | None = None
    """For each pod, as a Kubernetes quantity."""
    deadline: PositiveFloat | None = None
    """Seconds after which the client cancels the job."""


class Harbor(Block):
    image: Text = "localhost/agent-eval:0.1.0"
    """For each trial's container. `--image` wins."""
    include: list[Text] = []
    """More of the project's files and folders for the container: those that the agent's script opens."""
    cpus: PositiveInt | None = None
    """For each container."""
    memory_mb: PositiveInt | None = None
    """For each container."""
    namespace: Text | None = None
    """On Kubernetes and OpenShift. Default: the current context's."""
    secret: Text | None = None
    """On Kubernetes, the Secret whose keys become the pod's variables."""
    compose_files: list[Text] = []
    """On Podman, Compose files that go over Harbor's own for the service `main`."""


class EvalConfig(Block):
    extends: Text | None = None
    """The config that this one is merged over, relative to this file."""
    name: Text = ""
    """Names the eval, unless it tests a skill."""
    title: Text = ""
    """The heading of reports."""
    description: Text = ""
    """What the eval is for."""
    skill: Segment | None = None
    """The same as `execution.skill`, which wins."""
    models: Models = Field(default_factory=Models)
    """The models of the agent and the judges."""
    execution: Execution = Field(default_factory=Execution)
    """What the agent is asked to do, and within which limits."""
    runner: Runner = Field(default_factory=Runner)
    """The agent under test."""
    permissions: Permissions = Field(default_factory=Permissions)
    """The tools that the agent may use."""
    dataset: Dataset = Field(default_factory=Dataset)
    """The cases."""
    inputs: Inputs = Field(default_factory=Inputs)
    """Interception of the agent's tool calls."""
    outputs: list[Output] = []
    """What is collected from each trial."""
    traces: Traces = Field(default_factory=Traces)
    """What is stored of each trial and shown to judges."""
    hooks: Hooks = Field(default_factory=Hooks)
    """Shell commands around the run and its trials."""
    judges: list[Judge] = []
    """Each gives every trial a value."""
    thresholds: dict[Text, Threshold] = {}
    """By judge, the limits that decide the verdict. `agent_completed` is built in."""
    reward: Reward | None = None
    """How the judges' values make one number from 0 to 1."""
    matrix: Matrix | None = None
    """Conditions to compare in one run."""
    repo: Repo | None = None
    """Makes each workspace a checkout of this repository."""
    variants: dict[Text, Variant] = {}
    """By name, the sets of context files to compare."""
    evaluation: Validation | None = None
    """Validation for the cases that have none of their own."""
    agent: Profile | None = None
    """An agent profile of context-eval, in place of `runner`."""
    agents: dict[Text, Profile] = {}
    """By name, several profiles to compare."""
    tasks: Text | None = None
    """The same as `dataset.path`, which wins. With a profile, the default is `tasks.yaml`."""
    output_dir: Text | None = None
    """The folder of this eval's runs, unless `AGENT_EVAL_RUNS_DIR` is set."""
    generation: Generation | None = None
    """How the plugin's `/eval-dataset` writes cases. A run uses those that exist."""
    mlflow: Mlflow | None = None
    """Turns tracking on, even when empty."""
    evalhub: EvalHub = Field(default_factory=EvalHub)
    """For `--runner evalhub`."""
    harbor: Harbor = Field(default_factory=Harbor)
    """For `--runner harbor` and `harbor tasks`."""

    @property
    def skill_name(self) -> str | None:
        return self.execution.skill or self.skill or None

    @property
    def profiles(self) -> dict[str, Profile]:
        """A config that has any is in context-eval's format, and gets its defaults."""
        named = self.agents or ({self.agent.name or "agent": self.agent} if self.agent else {})
        return {name: profile.model_copy(update={"name": name}) for name, profile in named.items()}

    @property
    def dataset_path(self) -> str:
        return self.dataset.path or self.tasks or ("tasks.yaml" if self.profiles else "")

    @property
    def dataset_key(self) -> str:
        return "tasks" if self.dataset_path and not self.dataset.path else "dataset.path"

    @property
    def output_paths(self) -> list[str]:
        return list(dict.fromkeys(output.path for output in self.outputs if output.path and output.path != "."))
