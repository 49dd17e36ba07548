"""What the pipeline asks of an agent. Register a subclass under the `agent_eval.agents` entry point."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from agent_eval_core.config.execution import ToolHandler
from agent_eval_core.config.experiments import Profile
from agent_eval_core.config.runner import Permissions, Runner
from agent_eval_core.errors import Problem
from agent_eval_core.processes.command import Exit
from agent_eval_core.processes.warden import Warden
from agent_eval_core.records import TIMEOUT_EXIT_CODE, AgentResult, JudgeUsage, Outcome
from agent_eval_core.redaction import Redactor

if TYPE_CHECKING:
    from agent_eval_core.llm.models import Models

NO_MODEL_NAMED = "no model is named: set it here or pass --model"


@dataclass(frozen=True, kw_only=True)
class AgentSetup:
    """What stays the same for every case."""

    runner: Runner
    """With the effective `effort`, and with `execution.env` under its own `env`."""
    key: str = "runner"
    """Where `runner` stands in the config, for messages."""
    profile: Profile | None = None
    """With one, `runner` gives only the variables."""
    variant: str = ""
    """For a profile that asks for it by name. No other agent may be told."""
    permissions: Permissions = field(default_factory=Permissions)
    skill: str | None = None
    """`name` or `plugin:name`; None in prompt mode."""
    model: str | None = None
    subagent_model: str | None = None
    routing: Mapping[str, Any] = field(default_factory=dict)
    """`models.providers.openrouter.routing`"""
    timeout: float
    max_budget_usd: float
    project_root: Path
    config_dir: Path
    plugin_dirs: tuple[Path, ...] = ()
    """`runner.plugin_dirs`, resolved."""
    project_hooks: bool = True
    tool_handlers: tuple[ToolHandler, ...] = ()
    """`inputs.tools`"""
    hook_model: str = ""
    in_repository: bool = False
    """The workspace is the user's own project, which the agent may read but not change."""


@dataclass(frozen=True)
class Logs:
    """A private, empty folder outside the workspace. The pipeline stores these files; others are dropped."""

    folder: Path

    @cached_property
    def stdout(self) -> Path:
        return self.folder / "stdout.log"

    @cached_property
    def stderr(self) -> Path:
        return self.folder / "stderr.log"

    @cached_property
    def events(self) -> Path:
        """The flat event list, one JSON object a line."""
        return self.folder / "events.jsonl"

    @cached_property
    def subagents(self) -> Path:
        return self.folder / "subagents"

    @cached_property
    def prompt(self) -> Path:
        return self.folder / "prompt.md"

    @cached_property
    def artifacts(self) -> Path:
        """A folder for the agent's own reports."""
        return self.folder / "artifacts"


@dataclass(frozen=True, kw_only=True)
class Invocation:
    """One call of an agent."""

    text: str
    """The skill's arguments, or the prompt."""
    fields: Mapping[str, Any]
    """The case's input."""
    env: Mapping[str, str]
    """The config's variables, resolved. They go over whatever the agent inherits from the caller."""
    workspace: Path
    logs: Logs
    warden: Warden
    repo_ref: str = ""
    case_files: tuple[Path, ...] = ()
    """Where the case has its input and `answers.yaml`, if it does, for whoever answers the agent's questions."""
    hook_usage: list[JudgeUsage] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What is added to these two ends up in the result."""
    budget_left_usd: float | None = None
    """What the whole run may still spend, if it has a limit."""
    redactor: Redactor = field(default_factory=lambda: Redactor({}))
    """It also knows the credentials that hooks handed to this trial."""


class Agent(ABC):
    """One object serves many trials, from several threads at once."""

    needs_model: ClassVar[bool] = True
    needs_prompt: ClassVar[bool] = True
    intercepts_tools: ClassVar[bool] = False
    runs_in_repository: ClassVar[bool] = False
    output_dirs: ClassVar[tuple[str, ...]] = ()
    """Folders to create in the workspace, besides the config's outputs."""
    own_paths: ClassVar[tuple[str, ...]] = ()
    """Workspace paths that the runtime writes for itself, and that are not the agent's work."""

    def __init__(self, setup: AgentSetup) -> None:
        self.setup = setup

    @property
    def name(self) -> str:
        return self.setup.runner.type

    def check(self, inputs: Mapping[str, Mapping[str, Any]]) -> Iterable[Problem]:
        """Mistakes in the setup, given each case's input by id. It needs no installed agent, key or network."""
        return ()

    def check_call(self, text: str, fields: Mapping[str, Any]) -> None:  # noqa: B027
        """Raises UsageError if the agent could not be given this one case."""

    def version(self) -> str:
        """The installed runtime's version, or "" if it has none. Raises UsageError when it is not installed."""
        return ""

    @cached_property
    def installed_version(self) -> str:
        return self.version()

    def definition(self) -> object:
        """The settings that make it what it is. Editing one changes the plan."""
        return self.setup.runner.model_dump(exclude={"plugin_dirs"})

    def get_ready(self, models: "Models", note: Callable[[str], None]) -> bool:
        """Does what must be done once before a real run, or raises UsageError. True if it wrote one of `sources`."""
        return False

    def staged(self) -> Mapping[str, Path]:
        """The project's files and folders that this agent needs, by their place in the workspace.

        The pipeline copies them, leaving out the dataset and whatever else would give the answers away.
        """
        return {}

    def handlers(self) -> Sequence[ToolHandler]:
        """Those of `inputs.tools`, as they are in force."""
        return ()

    def login_variables(self) -> Mapping[str, str]:
        """Variables that the agent is given from the user's settings files. They are redacted like the caller's."""
        return {}

    def sources(self) -> Iterable[Path]:
        """Files outside the workspace that make the agent what it is. Editing one changes the plan."""
        return ()

    @abstractmethod
    def run(self, invocation: Invocation) -> AgentResult:
        """Runs to the end and fills `invocation.logs`."""

    def result_of(self, exit: Exit, **known: Any) -> AgentResult:
        """The result as far as the process alone tells it, with the fields that are `known` from elsewhere."""
        outcome, code, error = Outcome.AGENT_FAILED, exit.code, None
        if exit.ending == "not_started":
            outcome, code, error = Outcome.UNMEASURED, TIMEOUT_EXIT_CODE, f"could not start: {exit.error}"
        elif exit.ending == "interrupted":
            outcome, code, error = Outcome.UNMEASURED, None, "interrupted"
        elif exit.ending == "timed_out":
            code, error = TIMEOUT_EXIT_CODE, f"timed out after {self.setup.timeout:g} s"
        elif code == 0:
            outcome = Outcome.COMPLETED
        else:
            error = f"killed by signal {-code}" if code and code < 0 else f"exit code {code}"
        ended = {"outcome": outcome, "exit_code": code, "error": error, "duration_s": round(exit.seconds, 3)}
        return AgentResult(**{**ended, **known})
