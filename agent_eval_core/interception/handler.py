"""What one handler means, as far as that can be told without a model."""

import re
from collections.abc import Iterator

from agent_eval_core.config.execution import ToolHandler
from agent_eval_core.errors import Problem, near_miss
from agent_eval_core.interception.guard_main import QUESTION_TOOL, covers

_DISTINCT_NAMES = (QUESTION_TOOL, "Bash", "Glob", "Grep", "WebFetch", "WebSearch", "NotebookEdit")
_EVERYDAY_NAMES = ("Read", "Write", "Edit", "Agent", "Skill")
"""In lower case these are only words: "the questions that the skill asks"."""
TOOLS = (*_DISTINCT_NAMES, *_EVERYDAY_NAMES)
RULE_FIELDS = ("patterns", "input_filters", "env_checks")
_MCP_TOOL = re.compile(r"\bmcp__[\w-]*\*?")
_SHELL_WORDS = re.compile(r"\b(scripts?|apis?|shell|commands?)\b", re.IGNORECASE)


def tools_named_in(prose: str) -> list[str]:
    names = [name for name in _DISTINCT_NAMES if re.search(rf"\b{name}\b", prose, re.IGNORECASE)]
    names += [name for name in _EVERYDAY_NAMES if re.search(rf"\b{name}\b", prose)]
    names += ["Bash"] if _SHELL_WORDS.search(prose) else []
    return list(dict.fromkeys([*names, *_MCP_TOOL.findall(prose)]))


def made_concrete(handler: ToolHandler) -> ToolHandler | None:
    """The handler with its `patterns`, or None if it takes a model to read its prose."""
    if handler.patterns:
        return handler
    named = tools_named_in(handler.match)
    if handler.input_filters and "Bash" not in named:
        named.append("Bash")
    is_clear = named == [QUESTION_TOOL] or (named and (handler.input_filters or handler.env_checks))
    return handler.model_copy(update={"patterns": named}) if is_clear else None


def answers_questions(handler: ToolHandler) -> bool:
    return covers(handler.patterns, QUESTION_TOOL)


def gated_tools(handler: ToolHandler) -> list[str]:
    """An MCP server's name stands for all its tools, as it does in a permission rule."""
    patterns = (pattern for pattern in handler.patterns if pattern != QUESTION_TOOL)
    return [f"{each}__*" if re.fullmatch(r"mcp__((?!__)[\w-])+", each) else each for each in patterns]


def label(handler: ToolHandler) -> str:
    return one_spaced(handler.match) or ", ".join(handler.input_filters or handler.patterns)


def one_spaced(prose: str) -> str:
    return " ".join(prose.split())


def faults(handler: ToolHandler, key: str) -> Iterator[Problem]:
    """Each would leave a tool unguarded without a sign."""
    if not (handler.match.strip() or handler.patterns or handler.input_filters):
        yield Problem("needs match, patterns or input_filters, to say which calls it is for", key)
    for pattern in handler.patterns:
        if not re.fullmatch(r"[\w.:-]+\*?|\*", pattern):
            yield Problem(f"{pattern!r} must be a tool's name, or the start of one and then *", f"{key}.patterns")
        elif pattern not in TOOLS and not pattern.endswith("*") and (likely := near_miss(pattern, TOOLS)):
            yield Problem(f"there is no tool {pattern!r}; did you mean {likely!r}?", f"{key}.patterns")
    for expression in handler.input_filters:
        try:
            re.compile(expression)
        except (re.error, OverflowError, RecursionError) as error:
            yield Problem(f"{expression!r} is not a regular expression: {error}", f"{key}.input_filters")
    for name, check in handler.env_checks.items():
        if not all(check.must_contain):
            yield Problem("every value contains the empty text", f"{key}.env_checks.{name}.must_contain")


def doubts(handler: ToolHandler, key: str) -> Iterator[Problem]:
    """About a handler that has its `patterns`."""
    gates_shell = covers(handler.patterns, "Bash")
    if gates_shell and handler.match and not handler.input_filters:
        yield Problem("has no input_filters, so it applies to every shell command", key, is_warning=True)
    if handler.input_filters and not gates_shell:
        yield Problem("has no effect: only Bash is filtered", f"{key}.input_filters", is_warning=True)
