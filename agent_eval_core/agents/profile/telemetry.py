"""What an agent profile reports about its own work. Nothing is guessed from logs, and unknown is None."""

from pathlib import Path
from typing import Literal

from agent_eval_core.agents.profile.codex_events import collect_codex_events
from agent_eval_core.agents.profile.telemetry_file import collect_telemetry_file
from agent_eval_core.records import Telemetry, Usage


def collect(
    collector: Literal["none", "json-file", "codex-jsonl"], *, artifacts: Path, file: str, stdout: Path, command: str
) -> Telemetry:
    """`artifacts` is the folder that the agent saw as `{output_dir}`."""
    if collector == "none":
        return Telemetry()
    if artifacts.is_symlink():
        return Telemetry(status="error", source=collector, error="the output folder was replaced by a symlink")
    try:
        if collector == "json-file":
            return collect_telemetry_file(artifacts, file)
        return collect_codex_events(artifacts, stdout, command)
    except Exception as error:  # telemetry never costs a trial its result
        return Telemetry(status="error", source="adapter", error=f"{type(error).__name__}: {error}")


def usage_in(telemetry: Telemetry) -> Usage:
    prompt, cached = telemetry.prompt_tokens, telemetry.cached_input_tokens
    figures = {
        "input": None if prompt is None else max(prompt - (cached or 0), 0),
        "output": telemetry.completion_tokens,
        "cache_read": cached,
    }
    return Usage(token_usage={kind: count for kind, count in figures.items() if count is not None} or None)
