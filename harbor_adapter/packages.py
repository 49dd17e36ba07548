"""`harbor tasks`: packages that Harbor runs by itself. Writing them needs no Harbor."""

import json
import os
import shutil
import tempfile
import threading
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from agent_eval_core import trees
from agent_eval_core.agents.base import Invocation, Logs
from agent_eval_core.cli.display import PlainDisplay
from agent_eval_core.cli.flags import Config
from agent_eval_core.conditions import Step
from agent_eval_core.errors import Problem, UsageError, short_path
from agent_eval_core.options import RunOptions
from agent_eval_core.pipeline.prepare import Prepared, prepare
from agent_eval_core.pipeline.sitting import Files, Sitting
from agent_eval_core.plan import Plan, Trial
from agent_eval_core.processes.command import Command, Exit
from agent_eval_core.shipping.bundle import Bundle
from agent_eval_core.text import plural
from agent_eval_core.workspaces.checkouts import Checkouts
from agent_eval_core.workspaces.scratch import Scratch
from agent_eval_core.workspaces.workspace import SetupFailed, Workspace
from harbor_adapter import places, task_files, verifier
from harbor_adapter.launch import Launch
from harbor_adapter.stand_in import StandIn
from harbor_adapter.support import CLAUDE, COMMAND, kind_of, package_refusals

_JUDGE_SECONDS = 300
_JUDGE_VARIABLES = (
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_BASE_URL",
    "OPENAI_API_KEY",
    "OPENAI_BASE_URL",
    "OPENROUTER_API_KEY",
    "EVAL_JUDGE_MODEL",
)


def tasks(
    *,
    output: Path,
    image: str | None = None,
    config: Config = None,
    cases: Annotated[list[str] | None, Parameter(consume_multiple=True)] = None,
    model: str | None = None,
    no_llm_judges: bool = False,
) -> None:
    """Write a package for each case and condition.

    Parameters
    ----------
    output
        A folder that is new or empty.
    image
        The container image, in place of harbor.image. Its verifier needs agent-eval in it.
    cases
        Only these cases.
    model
        The model under test, in place of models.skill.
    no_llm_judges
        Leave out the judges that need a model.
    """
    options, caller = (
        RunOptions(config=config, cases=cases, model=model, no_llm_judges=no_llm_judges, trials=1),
        PlainDisplay(),
    )
    if trees.entries(output) or output.is_file():
        raise UsageError(Problem("is not empty; remove it, or choose another --output", file=output))
    with prepare(options, caller) as prepared:
        plan, problems = prepared.plan, prepared.problems
        problems.raise_errors()
        if [step for step in plan.steps if step.agent.get_ready(prepared.models, caller.tell)]:
            return tasks(
                output=output, image=image, config=config, cases=cases, model=model, no_llm_judges=no_llm_judges
            )
        problems.extend(package_refusals(plan))
        problems.raise_errors()
        caller.warn(problems.warnings)
        _write_all(prepared, output, image or plan.suite.config.harbor.image)
    kind, model = kind_of(plan.steps[0]), plan.steps[0].agent.setup.model
    agent = "harbor_adapter.agents:CommandAgent" if kind == COMMAND else f"{kind} --model {model}"
    command = f"harbor run --path {short_path(output)} --agent {agent} --no-delete"
    print(f"Wrote {plural(len(plan.trials), 'package')}. Run them with: {command}")
    return None


def _write_all(prepared: Prepared, output: Path, image: str) -> None:
    """The folder appears whole or not at all."""
    plan, scratch = prepared.plan, Scratch.create()
    output.absolute().parent.mkdir(parents=True, exist_ok=True)
    checkouts = Checkouts(plan.suite.source, scratch.harness / "checkouts")
    try:
        with tempfile.TemporaryDirectory(prefix=".new-", dir=output.absolute().parent) as staging:
            for trial in plan.trials:
                sitting = Sitting(
                    trials=[trial], is_batch=plan.steps[0].is_batch, path=scratch.workspace(trial.case.label, 1)
                )
                workspace = sitting.workspace(
                    plan.suite.config, Files(trial.condition.project_files, trial.condition.overlays), checkouts
                )
                assert isinstance(workspace, Workspace)
                workspace.create()
                workspace.make_whole()
                _write_package(Path(staging, "tasks", trial.id), prepared, sitting, image, scratch.harness)
                workspace.remove()
            os.replace(f"{staging}/tasks", output)
    except SetupFailed as failure:
        raise UsageError(f"{trial.id}: {failure}") from None
    finally:
        scratch.clear(())


def _write_package(folder: Path, prepared: Prepared, sitting: Sitting, image: str, scratch: Path) -> None:
    plan, [trial], steps = prepared.plan, sitting.trials, sitting.condition.steps
    launches = [_launch_of(plan, sitting, step, number, scratch) for number, step in enumerate(steps, 1)]
    files = {
        place: content for launch in launches for place, content in launch.files.items() if not place.endswith("/stdin")
    }
    task_files.write_environment(folder, plan, sitting, files | _for_claude(launches[0]))
    config = task_files.task_config(plan, trial.id, image)
    config["environment"]["env"] = _variables(plan, trial, launches[0])
    mode = "deterministic-only" if plan.options.no_llm_judges else "full"
    config["metadata"] = {
        "generated_by": "agent-eval",
        "eval_name": plan.suite.file.eval_name,
        "case_id": trial.case.id,
        "judge_mode": mode,
    }
    timings = [
        {"agent": {"timeout_sec": step.agent.setup.timeout}, "verifier": _verifier_config(plan, trial)}
        for step in steps
    ]
    if steps[0].id:
        config |= {
            "multi_step_reward_strategy": "final",
            "steps": [{"name": step.id, **timing} for step, timing in zip(steps, timings, strict=True)],
        }
    else:
        config |= timings[0]
    (folder / "task.toml").write_text(task_files.as_toml(config), encoding="utf-8")
    for number, (step, launch) in enumerate(zip(steps, launches, strict=True), 1):
        (tests := (folder / "steps" / step.id if step.id else folder) / "tests").mkdir(parents=True)
        instruction = launch.prompt or step.text(sitting.input(), {}) or "Run the command."
        (tests.parent / "instruction.md").write_text(instruction, encoding="utf-8")
        (tests / "test.sh").write_text(verifier.test_script(number, is_last=number == len(steps)))
        (tests / "test.sh").chmod(0o755)
    _write_answers(tests, prepared, trial, scratch)


def _launch_of(plan: Plan, sitting: Sitting, step: Step, number: int, scratch: Path) -> Launch:
    """What the driver would start. It is given no variable of the caller's."""
    launches, given = [], sitting.input()
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        logs, env = Logs(Path(folder)), {"AGENT_EVAL_CASE": sitting.subject, "CLAUDE_CONFIG_DIR": f"{folder}/sessions"}

        def note(command: Command) -> Exit:
            launches.append(Launch.of(step, number, command, logs, env))
            return Exit("interrupted")

        with closing(StandIn(threading.Event(), note)) as warden:
            call = Invocation(
                text=step.text(given, {}),
                fields=given if isinstance(given, dict) else {},
                env=env,
                workspace=sitting.path,
                logs=logs,
                warden=warden,
                repo_ref=sitting.trials[0].planned.repo_ref or "",
            )
            result = step.agent.run(call)
    if not launches:
        raise UsageError(f"{sitting.trials[0].id}: {result.error}")
    return launches[0]


def _for_claude(launch: Launch) -> dict[str, bytes | None]:
    """Harbor passes none of our flags, so Claude Code finds the same in its workspace."""
    if launch.kind != CLAUDE:
        return {}
    instructions = launch.arguments[launch.arguments.index("--append-system-prompt") + 1]
    files = {"settings.local.json": json.dumps(launch.settings, indent=2), "rules/agent-eval.md": instructions}
    return {f"{places.WORKSPACE}/.claude/{name}": text.encode() for name, text in files.items()}


def _variables(plan: Plan, trial: Trial, launch: Launch) -> dict[str, str]:
    """`$NAME` stays a reference, which Harbor fills in when it runs the package."""
    setup = trial.condition.setup
    written = {
        name: f"${{{value[1:]}:-}}" if value.startswith("$") else value
        for name, value in setup.runner.env.items()
        if value is not None
    }
    own = {
        name: value for name, value in launch.env.items() if value.startswith(places.OURS) and launch.kind == COMMAND
    }
    return {"AGENT_EVAL_NAME": plan.suite.file.eval_name, "AGENT_EVAL_CASE": trial.case.label, **own, **written}


def _verifier_config(plan: Plan, trial: Trial) -> dict[str, Any]:
    needs_model = any(judge.needs_model for judge in plan.suite.panel.judging.judges)
    seconds = _JUDGE_SECONDS + (trial.case.task.longest_seconds(plan.suite.config.evaluation) if trial.case.task else 0)
    return {"timeout_sec": seconds, "env": {name: f"${{{name}:-}}" for name in _JUDGE_VARIABLES if needs_model}}


def _write_answers(tests: Path, prepared: Prepared, trial: Trial, scratch: Path) -> None:
    """The suite, cut down to this case. Harbor uploads it only when the last step's agent has ended."""
    plan, suite = prepared.plan, prepared.plan.suite
    source = suite.source and replace(
        suite.source, pins=suite.source.pins.changed(commits={trial.planned.repo_ref: trial.planned.repo_commit})
    )
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        bundle = Bundle.of(
            replace(plan, suite=replace(suite, cases=[trial.case], source=source)),
            prepared.redactor,
            prepared.problems,
            Path(folder),
            marks_other_cases=False,
        )
        prepared.problems.raise_errors()
        for place, file in bundle.parcel.files.items():
            (tests / place).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, tests / place)
    order = verifier.Order(
        project=bundle.project,
        config=bundle.config,
        trial=trial.id,
        options={**plan.options.remembered(), "cases": [trial.case.id]},
        pins=source.pins if source else None,
        links=bundle.parcel.links,
        folders=[place for place in bundle.parcel.folders if os.path.basename(place) in ("refs", trial.case.id)],
    )
    (tests / verifier.ORDER).write_text(order.model_dump_json(indent=2))
