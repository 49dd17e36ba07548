"""Takes a session's transcripts out of the user's history, where Claude Code writes them."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from agent_eval_core.agents.base import Logs
from agent_eval_core.agents.claude_code.stream import ClaudeReader
from agent_eval_core.agents.events import Event
from agent_eval_core.agents.json_lines import as_text, load_object_or_nothing, read_objects


def take_transcripts(config_folder: Path, session_id: str, logs: Logs, reader: ClaudeReader) -> list[Iterator[Event]]:
    """Moves the subagents' transcripts into the logs, and gives the events of each that the stream left out."""
    found = []
    for path in sorted(config_folder.glob(f"projects/*/{session_id}/subagents/**/agent-*.jsonl")):
        logs.subagents.mkdir(exist_ok=True)
        kept = Path(shutil.move(path, logs.subagents / path.name))
        started_by = as_text(load_object_or_nothing(path.with_suffix(".meta.json")).get("toolUseId"))
        started_by = started_by or reader.task_calls.get(path.stem.removeprefix("agent-"), "")
        found.append(_events(kept, started_by or path.stem, reader))
    _forget(config_folder, session_id)
    return found


def _events(transcript: Path, started_by: str, reader: ClaudeReader) -> Iterator[Event]:
    for line in read_objects(transcript):
        if line.get("type") in ("assistant", "user"):
            yield from reader.feed({**line, "parent_tool_use_id": started_by, "agent_id": transcript.stem})


def _forget(config_folder: Path, session_id: str) -> None:
    """The history would keep what the agent saw, unredacted, and a folder for every trial."""
    for folder in {path.parent for path in config_folder.glob(f"projects/*/{session_id}*")}:
        shutil.rmtree(folder / session_id, ignore_errors=True)
        with suppress(OSError):
            (folder / f"{session_id}.jsonl").unlink(missing_ok=True)
            folder.rmdir()
    shutil.rmtree(config_folder / "session-env" / session_id, ignore_errors=True)
