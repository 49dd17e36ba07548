"""Compiles and calls a user's Python judge. The judge worker imports this, so it stays light."""

import ast
import copy
import inspect
import math
import pkgutil
import textwrap
import traceback
from collections.abc import Callable
from types import CodeType
from typing import Any, NamedTuple

from agent_eval_core.judges.evidence import Evidence

_CHECK_FILE = "<check>"
_NOT_THE_USERS = ("/agent_eval_core/", "/lib/python3", "<frozen ")
_PURE = (abs, all, any, bool, dict, float, int, isinstance, len, list, max, min, round, set, sorted, str, sum, tuple)
CONDITION_BUILTINS = {function.__name__: function for function in _PURE}

Answer = dict[str, Any]
"""The fields of a verdict."""


class PythonJudge(NamedTuple):
    """A judge with neither `check` nor `function` is only its condition, and answers True when that holds."""

    name: str
    condition: str | None
    check: str | None
    function: str | None
    """`module:name`"""
    arguments: dict[str, Any]
    feedback_type: str
    score_range: tuple[float, float] | None
    timeout: float
    step: str | None = None


def compile_condition(source: str) -> CodeType:
    return compile(f"({source.strip()}\n)", "<if>", "eval")


def compile_check(source: str) -> CodeType:
    """The body goes into a function as a tree: indenting its text would change multi-line strings."""
    module = ast.parse("def check(outputs, arguments, annotations): pass")
    function = module.body[0]
    assert isinstance(function, ast.FunctionDef)
    function.body = ast.parse(textwrap.dedent(source), _CHECK_FILE).body or function.body
    return compile(module, _CHECK_FILE, "exec")


class LoadedJudge:
    def __init__(self, judge: PythonJudge) -> None:
        self._judge = judge
        self._condition = compile_condition(judge.condition) if judge.condition else None
        self._check = compile_check(judge.check) if judge.check else None
        self._function: Callable[..., Any] | None = pkgutil.resolve_name(judge.function) if judge.function else None
        if self._function:
            inspect.signature(self._function).bind(outputs={}, **judge.arguments)

    def __call__(self, evidence: Evidence) -> Answer:
        try:
            if self._condition and not eval(self._condition, self._scope(evidence)):
                return {
                    "status": "skipped",
                    "rationale": f"not run: {self._judge.condition} is false",
                    "applies": False,
                }
            if not self._check and not self._function:
                return {"status": "scored", "value": True}
            return self._answer(self._call(evidence))
        except BaseException as error:
            return {"status": "errored", "error": describe(error)}

    def _scope(self, evidence: Evidence) -> dict[str, Any]:
        return {
            "__builtins__": CONDITION_BUILTINS,
            "outputs": evidence.outputs(self._judge.step),
            "annotations": evidence.annotations(),
        }

    def _call(self, evidence: Evidence) -> Any:
        outputs, arguments = evidence.outputs(self._judge.step), copy.deepcopy(self._judge.arguments)
        if self._function:
            return self._function(outputs=outputs, **arguments)
        assert self._check
        scope: dict[str, Any] = {"__name__": "check"}
        exec(self._check, scope)
        return scope["check"](outputs, arguments, outputs["annotations"])

    def _answer(self, returned: Any) -> Answer:
        if returned is None:
            raise _BadAnswer("returned nothing; to skip a case, return (None, reason)")
        if _is_pair(returned):
            value, rationale = returned
        else:
            value, rationale = getattr(returned, "value", returned), getattr(returned, "rationale", None)
        if value is None and (error := getattr(returned, "error", None)):
            raise _BadAnswer(f"returned an error: {error}")
        rationale = None if rationale is None else str(rationale)
        if value is None:
            return {"status": "skipped", "rationale": rationale}
        return {"status": "scored", "value": self._valid(value), "rationale": rationale}

    def _valid(self, value: Any) -> bool | int | float | str:
        kind, bounds = self._judge.feedback_type, self._judge.score_range
        if kind == "str" or kind.startswith("Literal["):
            return str(value)
        if type(value).__module__ == "numpy" and not value.shape:
            value = value.item()
        elif not isinstance(value, int) and hasattr(value, "as_integer_ratio"):
            value = float(value)
        if not isinstance(value, bool if kind == "bool" else int | float) or not math.isfinite(value):
            expected = "True or False" if kind == "bool" else "True, False or a finite number"
            raise _BadAnswer(f"must return {expected}, but returned {value!r}")
        if bounds and not bounds[0] <= value <= bounds[1]:
            raise _BadAnswer(f"returned {value}, outside its score_range of {bounds[0]:g} to {bounds[1]:g}")
        return value if isinstance(value, bool | float) else int(value)


class _BadAnswer(Exception):
    pass


def _is_pair(returned: Any) -> bool:
    """A list of two results, such as `[True, False]`, must not pass as its first."""
    match returned:
        case tuple((_, _)) | list((_, str())):
            return True
    return False


def describe(error: BaseException) -> str:
    """The exception, and the line of the user's code that it came from."""
    if isinstance(error, _BadAnswer):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if not any(map(frame.filename.__contains__, _NOT_THE_USERS))]
    place = f" ({own[-1].filename.rpartition('/')[2].strip('<>')}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {error}{place}"
