"""Calls the agent once for each step, in one workspace."""

import os
from collections import Counter, deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from agent_eval_core import trees
from agent_eval_core.agents.base import Invocation, Logs
from agent_eval_core.agents.events import is_root
from agent_eval_core.agents.json_lines import read_objects
from agent_eval_core.agents.streaming_agent import last_words
from agent_eval_core.analysis.aggregates import known_sum, total_usage
from agent_eval_core.conditions import Step
from agent_eval_core.config.environment import resolve_env
from agent_eval_core.errors import UsageError, short_path
from agent_eval_core.pipeline.answer_key import AnswerKey
from agent_eval_core.pipeline.enclosure import Enclosure
from agent_eval_core.pipeline.hooks import HookFailed, Hooks
from agent_eval_core.pipeline.stage import Stage
from agent_eval_core.records import TIMEOUT_EXIT_CODE, AgentResult, JudgeUsage, Outcome, TrialResult
from agent_eval_core.store.evidence_writer import EvidenceWriter
from agent_eval_core.workspaces.workspace import output_files

_LONGEST_HANDED_ON = 4000


class Steps:
    """When it is done, `logs` holds those of the last step that ran."""

    def __init__(self, stage: Stage, enclosure: Enclosure, evidence: EvidenceWriter) -> None:
        self._stage, self._enclosure, self._evidence = stage, enclosure, evidence
        self._sitting, self._warden, self._logs = enclosure.sitting, enclosure.warden, enclosure.logs
        self._handed_on: dict[str, dict[str, Any]] = {}

    def run(self, hooks: Hooks) -> TrialResult:
        steps, results = self._sitting.condition.steps, {}
        if steps[0].id is None:
            return TrialResult(**vars(self._invoke(steps[0], hooks)))
        for number, step in enumerate(steps, 1):
            assert step.id
            results[step.id] = result = self._run_step(step, number, hooks)
            if result.outcome is Outcome.UNMEASURED or (result.error and step.on_failure == "fail"):
                return _combined(results).changed(aborted_at_step=step.id)
        return _combined(results)

    def _run_step(self, step: Step, number: int, hooks: Hooks) -> AgentResult:
        workspace, logs = self._sitting.path, self._logs
        trees.empty(logs.folder)
        hooks = hooks.given({**resolve_env(step.env, hooks.variables), "STEP_ID": step.id, "STEP_INDEX": number})
        try:
            hooks = hooks.before(f"before_step:{step.id}", self._warden, workspace)
            result = self._invoke(step, hooks)
        except HookFailed as failure:
            result = AgentResult(outcome=Outcome.UNMEASURED, exit_code=1, error=str(failure))
        self._evidence.redact_with(hooks.redactor)
        code = TIMEOUT_EXIT_CODE if result.exit_code is None else result.exit_code
        hooks.given({"STEP_EXIT_CODE": code}).after(f"after_step:{step.id}", self._warden, workspace)
        self._evidence.store_logs(logs, step.id)
        files = _files(workspace, self._stage.view.paths or ["output"])
        self._handed_on[step.id or ""] = {"output": _last_text(logs), "exit_code": code, "files": files}
        return result

    def _invoke(self, step: Step, hooks: Hooks) -> AgentResult:
        sitting, setup, given = self._sitting, step.agent.setup, self._sitting.input()
        try:
            text = step.text(given, self._handed_on)
        except UsageError as error:
            return AgentResult(outcome=Outcome.UNMEASURED, error=f"could not start: {step.template_key}: {error}")
        env = {**resolve_env(setup.runner.env, hooks.variables), **hooks.env, **resolve_env(step.env, hooks.variables)}
        cases, manifest = [trial.case for trial in sitting.trials], self._stage.run.manifest
        env = {
            "AGENT_EVAL_NAME": manifest.eval_name,
            "AGENT_EVAL_RUN_ID": manifest.run_id,
            "AGENT_EVAL_CASE": sitting.subject,
            **env,
        }
        invocation = Invocation(
            text=text,
            fields=given if isinstance(given, dict) else {},
            env={**env, **self._enclosure.variables},
            workspace=sitting.path,
            logs=self._logs,
            warden=self._enclosure.warden_for(step, env),
            repo_ref=sitting.trials[0].planned.repo_ref or "",
            case_files=tuple(
                case.folder / name for case in cases for name in (case.input_name, "answers.yaml") if name
            ),
            budget_left_usd=self._stage.budget.left_usd,
            redactor=hooks.redactor,
        )
        if cases[0].task:
            self._logs.prompt.write_text(text, encoding="utf-8", errors="replace")
        result = step.agent.run(invocation)
        if os.path.exists(self._logs.events):
            calls = (call for event in read_objects(self._logs.events) for call in event.get("tools", ()))
            result = result.changed(tool_calls=dict(Counter(call["name"] for call in calls)))
        self._stage.budget.add(result.cost_usd)
        if invocation.hook_usage or invocation.notes:
            result = result.changed(hook_usage=sum(invocation.hook_usage, JudgeUsage()), notes=invocation.notes)
        return self._explained(result, invocation)

    def _explained(self, result: AgentResult, invocation: Invocation) -> AgentResult:
        if path := self._answers_read(result):
            return result.changed(outcome=Outcome.UNMEASURED, error=f"read the answer key: {short_path(Path(path))}")
        left = invocation.budget_left_usd
        if result.outcome is Outcome.AGENT_FAILED and left is not None and (result.cost_usd or 0) >= left:
            return result.changed(outcome=Outcome.UNMEASURED, error=f"stopped: {self._stage.budget.refusal}")
        is_unexplained = result.error == f"exit code {result.exit_code}"
        if is_unexplained and self._stage.view.stderr and (said := last_words(self._logs, lines=1)):
            return result.changed(error=f"{result.error}: {said}")
        return result

    def _answers_read(self, result: AgentResult) -> str | None:
        if result.tool_calls is None:
            return None
        denied = {denial.get("tool_use_id", "") for denial in result.permission_denials}
        cases = [trial.case for trial in self._sitting.trials]
        key = AnswerKey(cases, self._stage.run.path.parent.parent, self._sitting.path)
        return key.read_in(read_objects(self._logs.events), denied)


def _combined(steps: dict[str, AgentResult]) -> TrialResult:
    """An unmeasured step makes the trial unmeasured; else the first failed one makes it a failure."""
    results = list(steps.values())
    counted = [each.tool_calls for each in results if each.tool_calls is not None]
    order = (Outcome.UNMEASURED, Outcome.AGENT_FAILED, Outcome.COMPLETED)
    name, worst = min(steps.items(), key=lambda item: order.index(item[1].outcome))
    return TrialResult(
        **vars(total_usage(results)),
        outcome=worst.outcome,
        error=worst.error and f"step {name}: {worst.error}",
        exit_code=next((result.exit_code for result in results if result.exit_code), worst.exit_code),
        duration_s=known_sum(result.duration_s for result in results),
        permission_denials=[denial for result in results for denial in result.permission_denials],
        model=results[0].model,
        hook_usage=sum(asked, JudgeUsage())
        if (asked := [each.hook_usage for each in results if each.hook_usage])
        else None,
        notes=[note for result in results for note in result.notes],
        tool_calls=dict(sum(map(Counter[str], counted), Counter[str]())) if counted else None,
        stops_run=worst.stops_run,
        steps=steps,
    )


def _last_text(logs: Logs) -> str:
    if logs.events.exists():
        said = (event.get("text") for event in read_objects(logs.events) if is_root(event))
        return "".join(deque(filter(None, said), maxlen=1))[:_LONGEST_HANDED_ON]
    if not logs.stdout.exists():
        return ""
    with open(logs.stdout, encoding="utf-8", errors="replace") as stdout:
        return stdout.read(_LONGEST_HANDED_ON).strip()


def _files(workspace: Path, outputs: Sequence[str]) -> list[str]:
    found = output_files(workspace, outputs).values()
    return [os.path.relpath(source, workspace) for files in found for _, source in files]
