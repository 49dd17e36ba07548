"""Runs the editing agent once, in a folder that holds only a copy of the target and the briefing."""

import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from agent_eval_core import trees
from agent_eval_core.agents.base import Agent, AgentSetup, Invocation, Logs
from agent_eval_core.agents.events import conversation
from agent_eval_core.agents.json_lines import read_objects
from agent_eval_core.agents.registry import create_agent
from agent_eval_core.agents.streaming_agent import last_words
from agent_eval_core.config.environment import redactor_for, resolve_env
from agent_eval_core.config.runner import Runner
from agent_eval_core.errors import Problems, UsageError, short_path
from agent_eval_core.judges.agent.claude import JudgingClaude, confined
from agent_eval_core.optimize.briefing import BRIEFING, COPY, PROMPT
from agent_eval_core.optimize.target import Target
from agent_eval_core.optimize.versions import Version, read_version, write_version
from agent_eval_core.pipeline.answer_key import AnswerKey
from agent_eval_core.plan import Plan
from agent_eval_core.processes.warden import Warden
from agent_eval_core.records import AgentResult
from agent_eval_core.text import one_line
from agent_eval_core.workspaces.project_files import ProjectFiles, is_private_name

_SECONDS = 900
_BUDGET_USD = 5.0


class Edit(NamedTuple):
    version: Version
    fault: str | None
    """Why it must not be tried."""
    said: str
    cost_usd: float | None


class Editor:
    def __init__(self, plan: Plan, target: Target, model: str | None, command: str | None) -> None:
        """Raises UsageError if it could not be started."""
        self._plan, self._target = plan, target
        self._agent = _agent_for(target.condition.setup, model, command)
        self._redactor = redactor_for(plan.suite.file, self._agent.login_variables())
        problems = Problems()
        try:
            problems.extend(self._agent.check({"": {}}) if command else ())
            problems.raise_errors()
            self._agent.version()
        except UsageError as error:
            key = "--editor-command" if command else "the editor"
            raise UsageError(*(replace(problem, key=key) for problem in error.problems)) from None

    def edit(
        self, version: Version, briefing: str, kept_in: Path, left_usd: float | None, stop: threading.Event
    ) -> Edit:
        """The briefing and the editor's logs are stored in `kept_in`."""
        root = Path(tempfile.mkdtemp(prefix="agent-eval-editor-")).resolve()
        workspace, logs = root / "workspace", Logs(root / "logs")
        try:
            for folder in (logs.folder, kept_in, *(workspace / name for name in (COPY, *self._agent.output_dirs))):
                folder.mkdir(parents=True)
            write_version(workspace / COPY, version)
            for folder in (workspace, kept_in):
                (folder / BRIEFING).write_text(self._redactor.text(briefing), "utf-8", "replace")
            result = self._run(workspace, logs, left_usd, stop)
            for log in filter(Path.exists, (logs.stdout, logs.stderr)):
                self._redactor.copy(log, kept_in / log.name)
            fault = self._failure(result, workspace, logs)
            edited = version if fault else read_version(workspace / COPY, _names_in(workspace / COPY))
            fault = fault or next(self._faults(edited, workspace / COPY), None)
            events = read_objects(logs.events) if logs.events.exists() else ()
            said = conversation(events).strip().rpartition("\n")[2]
            return Edit(edited, fault and self._shown(fault), self._shown(said), result.cost_usd)
        finally:
            trees.remove(root)

    def _run(self, workspace: Path, logs: Logs, left_usd: float | None, stop: threading.Event) -> AgentResult:
        env = resolve_env(self._agent.setup.runner.env, os.environ)
        with closing(Warden(stop)) as warden:
            return self._agent.run(
                Invocation(
                    text=PROMPT,
                    fields={},
                    env=env,
                    workspace=workspace,
                    logs=logs,
                    warden=warden,
                    budget_left_usd=left_usd,
                )
            )

    def _failure(self, result: AgentResult, workspace: Path, logs: Logs) -> str | None:
        if result.error:
            return ": ".join(filter(None, ("the editor failed", result.error, last_words(logs, lines=1))))
        suite, denied = self._plan.suite, {each.get("tool_use_id", "") for each in result.permission_denials}
        everything = replace(suite.cases[0], answer_key=tuple(self._target.private))
        key = AnswerKey([everything], suite.file.runs_folder, workspace)
        if logs.events.exists() and (path := key.read_in(read_objects(logs.events), denied)):
            return f"the editor read {short_path(Path(path))}"
        if any(path.is_symlink() for path in (workspace / COPY, *(workspace / COPY).rglob("*"))):
            return "it made a symlink"
        return None

    def _faults(self, edited: Version, copy: Path) -> Iterator[str]:
        yield from self._target.faults(edited, copy)
        passed_on = ProjectFiles.gather({COPY: copy}, private=()).files
        for name, file in edited.items():
            if name not in self._target.original and f"{COPY}/{name}" not in passed_on:
                yield f"it added {name}, which no workspace would get"
            if file != self._target.original.get(name) and self._redactor.data(file.content) != file.content:
                yield f"{name} holds a credential"

    def _shown(self, text: str) -> str:
        return one_line(self._redactor.text(text), 300)


def _names_in(copy: Path) -> list[str]:
    return [name for name, _ in trees.files_under(copy) if not any(map(is_private_name, name.split("/")))]


def _agent_for(tested: AgentSetup, model: str | None, command: str | None) -> Agent:
    """Claude Code reaches its model as the agent under test does, if that is Claude Code too."""
    is_alike = tested.runner.type == "claude-code" and not tested.profile
    setup = AgentSetup(
        runner=Runner(type="cli", command=command),
        model=model or (tested.model if is_alike else None) or "sonnet",
        routing=tested.routing,
        timeout=_SECONDS,
        max_budget_usd=_BUDGET_USD,
        project_root=tested.project_root,
        config_dir=tested.config_dir,
    )
    if command:
        return create_agent(setup)
    settings = {name: value for name, value in tested.runner.settings.items() if name in ("env", "apiKeyHelper")}
    runner = Runner(
        permission_mode="dontAsk", env=tested.runner.env if is_alike else {}, settings=settings if is_alike else {}
    )
    permissions = confined(["Read", f"Edit({COPY}/**)"], ())
    return JudgingClaude(replace(setup, runner=runner, permissions=permissions, project_root=Path(os.devnull)))
