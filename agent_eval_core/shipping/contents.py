"""Finds the files that a plan needs, and only those."""

import itertools
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from agent_eval_core import trees
from agent_eval_core.agents.base import Agent
from agent_eval_core.agents.claude_code.settings import PROJECT_SETTINGS
from agent_eval_core.config.case import Case
from agent_eval_core.config.load import ConfigFile
from agent_eval_core.config.schema import SharedFile
from agent_eval_core.config.suite import Suite
from agent_eval_core.errors import Problems
from agent_eval_core.plan import Plan
from agent_eval_core.shipping.imports import imported_files
from agent_eval_core.store.location import runs_base
from agent_eval_core.workspaces.project_files import ProjectFiles, is_private_name, usual_entries

_PATH_IN_SCRIPT = re.compile(r"[\w.@+-]+(?:/[\w.@+-]+)*")
_SHELL = (".sh", ".bash")


def needed_files(plan: Plan, problems: Problems) -> ProjectFiles:
    """By their place from the project root, which may start with `..`."""
    suite, root = plan.suite, plan.suite.file.project_root
    _refuse_absolute_paths(suite.file, problems)
    agents = [step.agent for step in plan.steps]
    usual = [path for place, path in usual_entries(root).items() if place.startswith(".claude/") or not suite.source]
    folders = [*usual, *(root / name for name in suite.config.execution.symlinks)]
    folders += [source for agent in agents for source in agent.staged().values()]
    folders += [folder / ".claude-plugin" for agent in agents for folder in agent.setup.plugin_dirs]
    folders += _named_in_config(suite.file, problems)
    scripts = [source for agent in agents for source in agent.sources()]
    scripts += _named_in_scripts(suite.file, [*_commands(suite.file), *_task_commands(suite)])
    code = [*scripts, *suite.panel.private_files]
    checks = [judge.check for judge in suite.config.judges if judge.check]
    code += imported_files(code, checks, suite.panel.import_paths)
    wanted = {_place(path, root): path for path in (*folders, *code, root / PROJECT_SETTINGS) if path.exists()}
    gathered = ProjectFiles.gather(wanted, private=[suite.answers[0], runs_base(), suite.file.runs_folder])
    named = [*suite.file.chain, *(path for case in suite.cases for path in _case_files(case))]
    return ProjectFiles({**gathered.files, **{_place(path, root): path for path in named}}, gathered.links)


def agents_files(plan: Plan, agents: Sequence[Agent]) -> ProjectFiles:
    """The project's scripts that these agents run, without anything that gives the answers away."""
    suite, file = plan.suite, plan.suite.file
    commands = [
        json.dumps([each.setup.runner.command, each.setup.runner.settings.get("hooks")], default=str) for each in agents
    ]
    scripts = [source for agent in agents if not agent.handlers() for source in agent.sources()]
    scripts += _named_in_scripts(
        file, [*commands, *(path.read_text(errors="replace") for path in scripts if path.suffix in _SHELL)]
    )
    named = [file.find(path) for path in file.config.harbor.include]
    paths = (*scripts, *imported_files(scripts, [], suite.panel.import_paths), *named)
    hidden = [path.resolve() for path in suite.private]
    wanted = {
        _place(path, file.project_root): path for path in paths if not any(map(path.resolve().is_relative_to, hidden))
    }
    return ProjectFiles.gather(wanted, private=hidden)


def _place(path: Path, root: Path) -> str:
    return os.path.relpath(path, root)


def _case_files(case: Case) -> Iterator[Path]:
    """Hooks may read anything in the case's folder."""
    yield from (*case.judged_with, *map(Path, case.workspace_files.values()))
    if case.is_listed:
        yield from case.answer_key
        return
    for name, source in trees.files_under(case.folder):
        if not any(map(is_private_name, name.split("/"))):
            yield Path(source)
    if case.input_name:
        yield case.folder / case.input_name


def _config_paths(file: ConfigFile) -> Iterator[tuple[str, str]]:
    config = file.config
    for entry in config.dataset.workspace.files:
        if isinstance(entry, SharedFile):
            yield "dataset.workspace.files", entry.source
    for name, variant in config.variants.items():
        yield from ((f"variants.{name}.overlays", overlay.source) for overlay in variant.overlays)
    for judge in config.judges:
        for path in (judge.prompt_file, *judge.context, *(judge.agent.context if judge.agent else ())):
            if path:
                yield f"judges[{judge.name}]", path
    yield from (("inputs.tools", handler.prompt_file) for handler in config.inputs.tools if handler.prompt_file)
    yield from (("evalhub.include", path) for path in config.evalhub.include)


def _named_in_config(file: ConfigFile, problems: Problems) -> Iterator[Path]:
    for key, path in _config_paths(file):
        found = [
            Path(os.path.normpath(base / path)) for base in (file.project_root, file.folder) if (base / path).exists()
        ]
        yield from found[-1:] if key.startswith("variants.") else found[:1]
        if not found and key == "evalhub.include":
            problems.error(key, f"{path!r} was not found")


def _refuse_absolute_paths(file: ConfigFile, problems: Problems) -> None:
    config = file.config
    runners = [config.runner, *(step.runner for step in config.execution.steps if step.runner)]
    plugins = (("runner.plugin_dirs", path) for runner in runners for path in runner.plugin_dirs)
    for key, path in ((config.dataset_key, config.dataset_path), *plugins, *_config_paths(file)):
        if path.startswith(("/", "~")):
            problems.error(key, f"{path!r} would not exist in a pod; write it from the project root")


def _commands(file: ConfigFile) -> Iterator[str]:
    config = file.config
    yield from (f"{hook.command} {hook.condition}" for _, hooks in config.hooks for hook in hooks)
    for runner in (config.runner, *(step.runner for step in config.execution.steps if step.runner)):
        yield json.dumps([runner.command, runner.settings.get("hooks")], default=str)
    with suppress(OSError):
        yield (file.project_root / PROJECT_SETTINGS).read_text(errors="replace")


def _task_commands(suite: Suite) -> Iterator[str]:
    """They run in the workspace, so they reach the project only through a variable."""
    commands = (each for case in suite.cases if case.task for each in case.task.commands(suite.config.evaluation))
    return (command for command in commands if "$" in command)


def _named_in_scripts(file: ConfigFile, scripts: Iterable[str]) -> list[Path]:
    """The project's files that a command names, also behind a variable, and those that its shell scripts name."""
    found: dict[Path, None] = {}
    pending = [(script, file.folder) for script in scripts]
    for script, folder in pending:
        names = (name for word in _PATH_IN_SCRIPT.findall(script) for name in (word, word.partition("/")[2]))
        bases = dict.fromkeys((file.project_root, file.folder, folder))
        for base, name in itertools.product(bases, dict.fromkeys(names)):
            if not os.path.isfile(joined := os.path.normpath(os.path.join(base, name))):
                continue
            path = Path(joined)
            is_ours = path.is_relative_to(file.project_root) and not any(map(is_private_name, Path(name).parts))
            if is_ours and path not in found:
                found[path] = None
                if path.suffix in _SHELL:
                    pending.append((path.read_text(errors="replace"), path.parent))
    return list(found)
