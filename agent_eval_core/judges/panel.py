"""Turns the config's judges into ones that can be run, and checks them against the thresholds."""

import importlib.machinery
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from agent_eval_core import extensions
from agent_eval_core.agents.json_lines import as_objects
from agent_eval_core.baseline.setup import with_baseline
from agent_eval_core.config.judges import AGENT_COMPLETED, PAIRWISE, Judge, Threshold
from agent_eval_core.config.load import ConfigFile
from agent_eval_core.config.schema import EvalConfig
from agent_eval_core.errors import Problems, UsageError, did_you_mean
from agent_eval_core.hashing import hash_file, hash_value
from agent_eval_core.judges.evidence import View
from agent_eval_core.judges.member import CHECK_SECONDS, Member
from agent_eval_core.judges.python_judge import PythonJudge, compile_check, compile_condition
from agent_eval_core.judges.task_judges import TASK_JUDGES, task_judge
from agent_eval_core.options import RunOptions
from agent_eval_core.store.manifest import JudgeInfo, JudgeType, Judging

_MODULE_SECONDS = 600
_MODEL_BUILTINS = ("quality/expectations", "quality/output_completeness", "safety/no_harmful_content")


@dataclass(frozen=True, kw_only=True)
class Panel:
    members: Sequence[Member]
    judging: Judging
    import_paths: tuple[Path, ...]

    @property
    def private_files(self) -> list[Path]:
        return [path for member in self.members for path in member.files]


def load_panel(file: ConfigFile, options: RunOptions, problems: Problems, for_tasks: Sequence[str] = ()) -> Panel:
    """`for_tasks` names the judges that the cases' own checks call for."""
    config = file.config
    import_paths = tuple(dict.fromkeys((file.project_root, file.folder, file.folder.parent)))
    members, dropped = [], []
    for judge in _usable([*map(task_judge, for_tasks), *config.judges], problems):
        if watches_a_skill(judge) and (skill := options.skill or judge.arguments.get("skill") or config.skill_name):
            judge = judge.model_copy(update={"arguments": {**judge.arguments, "skill": skill}})
        with problems.collect(f"judges[{judge.name}]"):
            _check_syntax(judge)
            if not _needs_model(judge):
                members.append(_python_member(judge, import_paths))
            elif options.no_llm_judges:
                dropped.append(judge.name)
            else:
                from agent_eval_core.judges.model.members import model_member  # slow to import

                members.append(model_member(judge, file, options, problems))
    _check_thresholds(file, for_tasks, problems)
    tools = tuple(output.tool for output in config.outputs if output.tool)
    judging = Judging(
        judges=[member.info for member in members],
        dropped=dropped,
        thresholds=_thresholds(config),
        view=View(paths=tuple(config.output_paths), tools=tools, **dict(config.traces)),
    )
    if not judging.view.knows_tool_calls:
        problems.warn("traces", "with events and stdout both off, judges get no tool_calls for outputs[].tool")
    judging, pairwise = with_baseline(judging, file, options, problems)
    return Panel(members=[*members, pairwise] if pairwise else members, judging=judging, import_paths=import_paths)


def watches_a_skill(judge: Judge) -> bool:
    return (judge.builtin or "").rpartition("/")[2] == "skill_triggered"


def _thresholds(config: EvalConfig) -> dict[str, Threshold]:
    """To context-eval, an agent's failures are the data."""
    completion = config.thresholds.get(AGENT_COMPLETED, Threshold())
    if not config.profiles or completion.min_pass_rate is not None:
        return config.thresholds
    return config.thresholds | {AGENT_COMPLETED: completion.model_copy(update={"min_pass_rate": 0.0})}


def _usable(judges: Sequence[Judge], problems: Problems) -> Iterator[Judge]:
    seen = set()
    for judge in judges:
        key = f"judges[{judge.name}]"
        if judge.name in seen:
            problems.error(
                key, "two judges have this name" + (", and one is built in" if judge.name in TASK_JUDGES else "")
            )
        elif judge.name == AGENT_COMPLETED:
            problems.error(key, "this is the name of the built-in gate")
        elif judge.name != PAIRWISE and not _type_of(judge):
            problems.warn(key, "is never run: it needs one of check, module, builtin, prompt, prompt_file, llm_rubric")
        elif judge.name != PAIRWISE:
            yield judge
        seen.add(judge.name)
    if not judges:
        problems.warn("judges", "there are none, so the verdict says only whether the agent finished")


def _type_of(judge: Judge) -> JudgeType | None:
    if judge.builtin:
        return "builtin"
    if judge.check:
        return "check"
    if judge.llm_rubric or judge.prompt or judge.prompt_file:
        return "agent" if judge.agent and judge.agent.model_fields_set else "llm"
    return "code" if judge.module else None


def _needs_model(judge: Judge) -> bool:
    return _type_of(judge) in ("llm", "agent") or bool(judge.builtin and _builtin(judge.builtin) in _MODEL_BUILTINS)


def _builtin(name: str) -> str:
    """The full `category/name`."""
    known = [*extensions.installed("judges"), *_MODEL_BUILTINS]
    full_names = {spelling: full for full in known for spelling in (full.rpartition("/")[2], full)}
    if name not in full_names:
        raise UsageError(f"unknown builtin {name!r}{did_you_mean(name, full_names)}")
    return full_names[name]


def _check_syntax(judge: Judge) -> None:
    for key, source, compiler in (("if", judge.condition, compile_condition), ("check", judge.check, compile_check)):
        try:
            compiler(source or "0")
        except (SyntaxError, ValueError) as error:
            line = f"line {error.lineno} of " if isinstance(error, SyntaxError) else ""
            raise UsageError(f"{line}its {key} is not valid Python: {error.args[0]}") from None


def _python_member(judge: Judge, import_paths: Sequence[Path]) -> Member:
    kind = _type_of(judge)
    assert kind
    function, files = None, _module_files(judge.module, import_paths) if kind == "code" and judge.module else ()
    if judge.builtin:
        function = extensions.installed("judges")[_builtin(judge.builtin)].value
    elif kind == "code":
        function = f"{judge.module}:{judge.function}"
    python = PythonJudge(
        name=judge.name,
        condition=judge.condition,
        check=judge.check,
        function=function,
        arguments=judge.arguments,
        step=judge.step,
        feedback_type=judge.feedback_type,
        score_range=judge.score_range,
        timeout=judge.timeout or (_MODULE_SECONDS if kind == "code" else CHECK_SECONDS),
    )
    info = JudgeInfo(
        name=judge.name,
        judge_type=kind,
        builtin=judge.builtin and _builtin(judge.builtin),
        description=judge.description,
        step=judge.step,
        score_range=judge.score_range,
        hash=hash_value([judge.model_dump(exclude={"description", "timeout"}), *map(hash_file, files)]),
    )
    return Member(info=info, python=python, files=files)


def _module_files(module: str, import_paths: Sequence[Path]) -> tuple[Path, ...]:
    """The module's file, if it is the project's. Nothing is imported."""
    *packages, name = module.split(".")
    spec = importlib.machinery.PathFinder.find_spec(name, [str(path.joinpath(*packages)) for path in import_paths])
    return (Path(spec.origin),) if spec and spec.origin else ()


def _check_thresholds(file: ConfigFile, for_tasks: Sequence[str], problems: Problems) -> None:
    judges = {judge.name: judge for judge in file.config.judges}
    written = file.data.get("judges")
    # A judge that was left out for a mistake of its own is not unknown.
    named = {*for_tasks, *(str(judge.get("name")) for judge in as_objects(written))}
    for name, threshold in file.config.thresholds.items():
        key = f"thresholds.{name}"
        given = {field for field, limit in threshold if limit is not None}
        allowed = {
            PAIRWISE: {"min_win_rate", "max_error_rate"},
            AGENT_COMPLETED: {"min_pass_rate", "max_error_rate"},
        }.get(name, {"min_pass_rate", "min_mean", "max_error_rate", "max_drop", "min_lift"})
        if name not in {*named, PAIRWISE, AGENT_COMPLETED}:
            problems.error(key, f"there is no judge of this name{did_you_mean(name, [*named, AGENT_COMPLETED])}")
        elif name != PAIRWISE and name in judges and not _type_of(judges[name]):
            problems.error(key, "this judge is never run, so its threshold could not be checked")
        for field in sorted(given - allowed):
            problems.error(f"{key}.{field}", f"does not apply here; use {' or '.join(sorted(allowed))}")
