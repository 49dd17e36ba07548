"""A judge's Jinja template, which prints the agent's text only inside a fence."""

import json
from typing import Any

import jinja2
from jinja2 import meta
from jinja2.runtime import Context

from agent_eval_core.config.documents import plain
from agent_eval_core.config.templates import KeysFirstEnvironment
from agent_eval_core.judges.model.origins import FENCE_FILTER, add_fences
from agent_eval_core.judges.model.variables import Variables
from agent_eval_core.llm.question import ModelError

_VARIABLES = "_variables"


@jinja2.pass_context
def _fenced(context: Context, value: Any) -> str:
    variables: Variables = context[_VARIABLES]
    return variables.printed(value)


def _as_json(value: Any, indent: int = 2) -> str:
    return json.dumps(plain(value), indent=indent, ensure_ascii=False, default=str)


_ENVIRONMENT = KeysFirstEnvironment(undefined=jinja2.ChainableUndefined)
_ENVIRONMENT.filters |= {FENCE_FILTER: _fenced, "tojson": _as_json}


class Template:
    """Raises jinja2.TemplateSyntaxError."""

    def __init__(self, source: str) -> None:
        self.tree = _ENVIRONMENT.parse(source)
        """As written, without the fences."""
        self.names = meta.find_undeclared_variables(self.tree)
        guarded = _ENVIRONMENT.parse(source)
        add_fences(guarded)
        self._compiled = _ENVIRONMENT.from_string(guarded.set_environment(_ENVIRONMENT).set_lineno(1))  # type: ignore[arg-type]

    def render(self, variables: Variables) -> str:
        try:
            return self._compiled.render({**variables.named(self.names), _VARIABLES: variables}).strip()
        except Exception as error:
            raise ModelError(f"the prompt's template failed: {type(error).__name__}: {error}") from error
