"""Runs a judging agent once, in a folder of its own, and reads its verdict."""

import asyncio
import os
import tempfile
import threading
from collections.abc import Callable, Mapping
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import TypeVar

from agent_eval_core import trees
from agent_eval_core.agents.base import Invocation, Logs
from agent_eval_core.agents.events import conversation
from agent_eval_core.agents.json_lines import read_objects
from agent_eval_core.agents.streaming_agent import last_words
from agent_eval_core.config.environment import resolve_env
from agent_eval_core.errors import UsageError
from agent_eval_core.hashing import hash_file
from agent_eval_core.judges.agent.setup import JudgingAgent
from agent_eval_core.judges.agent.workspace import VERDICT_FILE, stage
from agent_eval_core.llm.models import Meter, Models
from agent_eval_core.llm.question import Json, ModelError, Reply, check_size, last_object, whole_object
from agent_eval_core.processes.warden import Warden
from agent_eval_core.records import AgentResult
from agent_eval_core.text import one_line

_T = TypeVar("_T")
_LONGEST_VERDICT = 2**20


async def ask_agent(
    judging: JudgingAgent,
    prompt: str,
    work: Mapping[str, Path],
    read: Callable[[Json], _T],
    models: Models,
    meter: Meter,
    repeat: tuple[int, ...],
) -> _T:
    """Like `Models.ask`. `work` is the files that the agent gets, by their place."""
    check_size(prompt := models.redactor.text(prompt))
    try:
        judging.agent.check_call(prompt, {})
    except UsageError as error:
        raise ModelError(f"the evidence is too large for the judge's command, or is not text: {error}") from None

    async def call() -> Reply:
        stop = threading.Event()
        try:
            return await asyncio.to_thread(run_once, judging, prompt, work, models.budget.left_usd, stop)
        finally:
            stop.set()

    async with judging.places:
        files = {place: hash_file(source) for place, source in work.items()}
        return await models.cached([judging.hash, prompt, files, repeat], call, read, meter)


def run_once(
    judging: JudgingAgent, prompt: str, work: Mapping[str, Path], budget_left_usd: float | None, stop: threading.Event
) -> Reply:
    root = Path(tempfile.mkdtemp(prefix="agent-eval-judge-")).resolve()
    workspace, logs = root / "workspace", Logs(root / "logs")
    try:
        logs.folder.mkdir()
        stage(workspace, work, judging.project_files)
        with closing(Warden(stop)) as warden:
            result = judging.agent.run(
                Invocation(
                    text=prompt,
                    fields={},
                    env=resolve_env(judging.agent.setup.runner.env, os.environ),
                    workspace=workspace,
                    logs=logs,
                    warden=warden,
                    budget_left_usd=budget_left_usd,
                )
            )
        answer, fault = _verdict(result, workspace, logs, prompt, work)
        return Reply(answer, "", fault, result.token_usage, result.cost_usd)
    finally:
        trees.remove(root)


def _verdict(
    result: AgentResult, workspace: Path, logs: Logs, prompt: str, work: Mapping[str, Path]
) -> tuple[Json | None, str | None]:
    """The answer, or why there is none."""
    if result.error:
        return None, ": ".join(filter(None, ("the judging agent failed", result.error, last_words(logs, lines=1))))
    if trees.is_direct(workspace, VERDICT_FILE) and (workspace / VERDICT_FILE).is_file():
        if (workspace / VERDICT_FILE).stat().st_size > _LONGEST_VERDICT:
            return None, f"the judging agent's {VERDICT_FILE} is larger than the limit of {_LONGEST_VERDICT >> 20} MB"
        said = _text(workspace / VERDICT_FILE)
        answer = whole_object(said)
    else:
        # Only its own words: the stream also holds the results of its tools, and so the files that it read.
        has_events = logs.events.exists()
        said = conversation(read_objects(logs.events)) if has_events else trees.tail(logs.stdout, _LONGEST_VERDICT)
        answer = None
    answer = answer or last_object(said, unless_in=chain([prompt], map(_text, work.values())))
    return answer, None if answer else f"the judging agent gave no verdict: {one_line(said)!r}"


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")
