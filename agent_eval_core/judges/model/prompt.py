"""A judge's prompt: its own template, then its context files, examples, and any work that it left out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
from jinja2 import meta

from agent_eval_core.config.judges import Judge
from agent_eval_core.config.load import ConfigFile
from agent_eval_core.errors import Problem, Problems, UsageError, short_path
from agent_eval_core.judges.evidence import Evidence
from agent_eval_core.judges.member import Hearing
from agent_eval_core.judges.model.builtins import builtin_arguments
from agent_eval_core.judges.model.examples import Reviews
from agent_eval_core.judges.model.sources import Source, context_sources, is_for_the_agent, main_source, own_prompt
from agent_eval_core.judges.model.template import Template
from agent_eval_core.judges.model.template_lint import TemplateLint
from agent_eval_core.judges.model.variables import NAMES, Variables

_WORK = Template(own_prompt("work"))
_TASK = Template("## The task\n\n{{ inputs }}")
_CONVERSATION = Template("## What the agent said\n\n{{ conversation }}")
_EXAMPLES = Template("{{ examples }}")


@dataclass(frozen=True, kw_only=True)
class Prompt:
    parts: Sequence[Template | str]
    step: str | None
    arguments: Mapping[str, Any]
    reviews: Reviews | None
    texts: Sequence[str]
    """All that it was made from."""
    private_files: Sequence[Path]

    def render(self, hearing: Hearing, evidence: Evidence, *, has_files: bool) -> str:
        """`has_files` says that the judge gets the agent's work some other way."""
        variables = Variables(
            evidence, self.step, self.arguments, self.reviews.text_for(hearing) if self.reviews else ""
        )
        texts = [part if isinstance(part, str) else part.render(variables) for part in self.parts]
        if not (variables.has_shown_work or has_files):
            missing = [_WORK] if _uses("inputs", self.parts) else [_TASK, _WORK]
            texts += [part.render(variables) for part in missing]
        return "\n\n".join(filter(None, texts))


def load_prompt(judge: Judge, file: ConfigFile, problems: Problems, *, gets_files: bool) -> Prompt:
    key, builtin = f"judges[{judge.name}]", (judge.builtin or "").rpartition("/")[2]
    main = Source("builtin", own_prompt(builtin)) if builtin else main_source(judge, file)
    context, lint = list(context_sources(judge, file, problems)), TemplateLint(file.config)
    parts: list[Template | str] = []
    for source in (main, *context):
        part = _compile(source, key) if source is main else _as_context(source.text)
        parts += [f"## Context: {source.path.name}", part] if source.path and source is not main else [part]
        for doubt in lint.doubts(part) if isinstance(part, Template) else ():
            problems.warn(f"{key}.{source.key}", f"{short_path(source.path)}: {doubt}" if source.path else doubt)
    if judge.examples and not _uses("examples", parts):
        parts.append(_EXAMPLES)
    if main.key == "llm_rubric" and not _uses("conversation", parts):
        parts.append(_CONVERSATION)
        for doubt in lint.doubts(_CONVERSATION):
            problems.warn(f"{key}.{main.key}", doubt)
    if not (builtin or gets_files or any(lint.shows_work(part) for part in parts if isinstance(part, Template))):
        advice = "so its files and messages are appended; place them with {{ outputs }} or {{ conversation }}"
        problems.warn(f"{key}.{main.key}", f"shows the judge none of the agent's work, {advice}")
    private = [source.path for source in context if source.path and not is_for_the_agent(source.path, file)]
    return Prompt(
        parts=parts,
        step=judge.step,
        arguments=builtin_arguments(builtin, judge) if builtin else judge.arguments,
        reviews=Reviews(judge.examples, file, f"{key}.examples", problems) if judge.examples else None,
        texts=[source.text for source in (main, *context)],
        private_files=[main.path, *private] if main.path else private,
    )


def _uses(name: str, parts: Sequence[Template | str]) -> bool:
    return any(name in part.names for part in parts if isinstance(part, Template))


def _compile(source: Source, judge_key: str) -> Template:
    try:
        template = Template(source.text)
    except jinja2.TemplateSyntaxError as error:
        fault = f"line {error.lineno} of {short_path(source.path) if source.path else 'the template'}: {error.message}"
    else:
        if not list(meta.find_referenced_templates(template.tree)):
            return template
        fault = "a template cannot include, import or extend another; list that file under context"
    raise UsageError(Problem(fault, f"{judge_key}.{source.key}"))


def _as_context(text: str) -> Template | str:
    """A document about some other template language must reach the judge as it is."""
    try:
        template = Template(text)
    except jinja2.TemplateSyntaxError:
        return text.strip()
    return template if template.names and template.names.issubset(NAMES) else text.strip()
