"""The blocks that context-eval brought: `repo`, `variants`, `evaluation` and agent profiles."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, PositiveInt, model_validator

from agent_eval_core.config.fields import Block, SafePath, Text, Words


def _is_a_place(target: str) -> str:
    if target == "." or ".git" in target.lower().split("/"):
        raise ValueError(f"{target!r} would replace the workspace itself or its git data; name a file or folder in it")
    return target


class Repo(Block):
    path: Words
    """A local git repository. It is only read."""
    base_ref: Words = "HEAD"
    """Where the cases start, unless they have a `repo_ref`."""


class Overlay(Block):
    source: Words
    """A file or folder."""
    target: Annotated[SafePath, AfterValidator(_is_a_place)]
    """Its place in the workspace. Whatever is there is replaced."""


class Variant(Block):
    description: Text = ""
    """Shown in reports."""
    overlays: list[Overlay] = []
    """Put into the workspace in this order."""
    control: bool = False
    """It is only there to be compared with, so no threshold applies to it."""


class Validation(Block):
    commands: list[Words] = []
    """Shell commands that run in the workspace after the agent. All must exit 0."""
    timeout_seconds: PositiveInt | None = None
    """For each command."""


class TelemetrySettings(Block):
    collector: Literal["none", "json-file", "codex-jsonl"] = "none"
    """Where the agent's usage is read from."""
    file: SafePath = "telemetry.json"
    """For `json-file`: its name under `{output_dir}`."""
    environment_variable: Annotated[Text, Field(pattern=r"^[^=\x00]*$")] = "CONTEXT_EVAL_TELEMETRY_FILE"
    """The variable that gives the agent that file's path. Blank for none."""

    @model_validator(mode="before")
    @classmethod
    def _null_means_none(cls, data: Any) -> Any:
        is_null = isinstance(data, dict) and data.get("environment_variable", "") is None
        return {**data, "environment_variable": ""} if is_null else data


class Profile(Block):
    name: Text = ""
    """Under `agents`, the key is the name."""
    kind: Literal["codex-cli", "claude-code", "traecli", "coco", "custom"] = "custom"
    """A label."""
    command: Words
    """Shell code, with placeholders such as `{prompt}` and `{prompt_file}`."""
    prompt_template: Text | None = None
    """A file with placeholders such as `{task_prompt}`."""
    timeout_minutes: PositiveInt = 60
    """For one trial."""
    network: Text = "disabled"
    """Recorded, and not enforced."""
    telemetry: TelemetrySettings = Field(default_factory=TelemetrySettings)
    """How the agent reports its usage."""
