"""The one renderer for arguments and prompts: Jinja if the text has its marks, else `{field}` and `{field?}`."""

import inspect
import json
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache, partial
from typing import Any

import jinja2

from agent_eval_core.config.documents import plain
from agent_eval_core.errors import UsageError, did_you_mean, near_miss

PLACEHOLDER = re.compile(r"\{([\w-]+)(\??)\}")


class KeysFirstEnvironment(jinja2.Environment):
    """`input.items` is the user's field of that name, when there is one, and not the mapping's method."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        tests: dict[str, Any] = self.tests
        for name in ("true", "false", "boolean", "integer"):  # `yes is true`, though it prints as written
            tests[name] = partial(_on_plain, tests[name])

    def getattr(self, obj: Any, attribute: str) -> Any:
        if isinstance(obj, dict) and attribute in obj:
            return obj[attribute]
        return super().getattr(obj, attribute)


def _on_plain(test: Callable[..., bool], value: Any) -> bool:
    return test(plain(value))


def is_jinja(template: str) -> bool:
    return "{{" in template or "{%" in template


def render(template: str, case_input: Any, steps: Mapping[str, Any] | None = None) -> str:
    if is_jinja(template):
        return _render_jinja(template, {"input": case_input, "steps": steps or {}}).strip()
    return _render_braces(template, case_input if isinstance(case_input, dict) else {}).strip()


def doubts(template: str, fields: Collection[str]) -> Iterator[str]:
    """Placeholders that render without an error but are probably mistakes, given the fields of all the cases."""
    for match in PLACEHOLDER.finditer(template):
        if is_jinja(template):
            if match[1] in fields and not template.endswith(("{", "$"), 0, match.start()):
                yield f"{match[0]} stays as written in a Jinja template; write {{{{ input.{match[1]} }}}}"
        elif match[2] and match[1] not in fields and (likely := near_miss(match[1], fields)):
            yield f"{match[0]} is empty in every case; did you mean {likely!r}?"


def _render_braces(template: str, fields: Mapping[Any, Any]) -> str:
    texts = {str(name): "" if value is None else str(value).strip() for name, value in fields.items()}
    missing = [name for name, optional in PLACEHOLDER.findall(template) if not optional and not texts.get(name)]
    if missing:
        raise UsageError(*(_describe_missing(name, texts) for name in dict.fromkeys(missing)))
    return PLACEHOLDER.sub(lambda match: texts.get(match[1], ""), template)


def _describe_missing(name: str, texts: Mapping[str, str]) -> str:
    if name in texts:
        return f"the input's {name!r} is blank; write {{{name}?}} if it is optional"
    return f"the input has no {name!r}{did_you_mean(name, texts)}"


@cache
def _compile(template: str) -> jinja2.Template:
    environment = KeysFirstEnvironment(undefined=jinja2.StrictUndefined, finalize=_printed)
    environment.policies["json.dumps_function"] = lambda value, **options: json.dumps(plain(value), **options)
    return environment.from_string(template)


def _printed(value: Any) -> Any:
    if inspect.isbuiltin(value):  # `input.items` in a case that has no such field
        raise jinja2.UndefinedError(f"'dict object' has no attribute {value.__name__!r}")
    return "" if value is None else value


def _render_jinja(template: str, variables: Mapping[str, Any]) -> str:
    try:
        return _compile(template).render(variables).encode().decode()  # a literal can spell half a surrogate pair
    except jinja2.TemplateSyntaxError as error:
        raise UsageError(f"line {error.lineno} of the template: {error.message}") from None
    except jinja2.UndefinedError as error:
        if match := re.fullmatch(r"'dict object' has no attribute '(.*)'", str(error)):
            known = map(str, variables["input"]) if isinstance(variables["input"], dict) else ()
            raise UsageError(f"the template's {match[1]!r} is not defined{did_you_mean(match[1], known)}") from None
        raise UsageError(f"{error}; the input's fields are under input, as in {{{{ input.prompt }}}}") from None
    except Exception as error:
        raise UsageError(f"the template failed: {type(error).__name__}: {error}") from None
