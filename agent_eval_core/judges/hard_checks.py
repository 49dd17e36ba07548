"""A task's hard checks, on the patch and the workspace that the agent left."""

import fnmatch
import operator
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from agent_eval_core.config.tasks import CommandCheck, ExpectedOutcome, HardEvaluation, Snippets
from agent_eval_core.records import CommandResult, Diff, HardCheck, TrialResult
from agent_eval_core.text import plural, some

_CHUNK = 2**20
_BOUNDS = {"min": (">=", operator.ge, "at least"), "max": ("<=", operator.le, "at most")}


def file_checks(
    hard: HardEvaluation, expected: ExpectedOutcome, result: TrialResult, root: Path
) -> Iterator[HardCheck]:
    """All but the commands, in context-eval's order."""
    diff, status = result.diff or Diff(), result.validation_status
    code = None if result.has_timed_out else result.exit_code
    evidence = {"status": result.status, "timeout": result.has_timed_out, "agent_exit_code": code}
    yield _check("agent_completed", not result.error, result.error or "the agent finished", evidence)
    if hard.require_validation_pass:
        message = "there are no validation commands" if status == "skipped" else f"validation {status}"
        yield _check("validation_passed", status == "passed", message, {"validation_status": status})
    required = [*hard.required_paths, *(file.path for file in expected.files if file.must_change)]
    yield from _path_checks(required, [*hard.forbidden_paths, *expected.forbidden_paths], diff.touched_paths)
    yield from _size_checks(hard, diff)
    for kind in ("expected", "forbidden"):
        of_files = [Snippets(path=file.path, snippets=getattr(file, f"{kind}_snippets")) for file in expected.files]
        entries: list[Snippets] = [*of_files, *getattr(hard, f"{kind}_snippets")]
        for path, snippet in dict.fromkeys((entry.path, text) for entry in entries for text in entry.snippets):
            yield _snippet_check(kind, root, path, snippet)


def command_check(check: CommandCheck, result: CommandResult, logs: Sequence[Path]) -> HardCheck:
    is_found = not check.expected or any(holds(log, check.expected) for log in logs)
    ending = f"timed out after {check.timeout_seconds} s" if result.timeout else f"exit code {result.exit_code}"
    printed = f", and it {'printed' if is_found else 'did not print'} {check.expected!r}" if check.expected else ""
    evidence = {
        **check.model_dump(exclude={"timeout_seconds"}),
        "expected_found": is_found,
        **result.model_dump(include={"exit_code", "timeout"}),
        "stdout_tail": result.stdout,
        "stderr_tail": result.stderr,
    }
    return _check(f"command:{check.label}", result.exit_code == 0 and is_found, ending + printed, evidence)


def holds(file: Path, text: str) -> bool:
    """Whatever the line ends of either."""
    wanted, window = text.replace("\r\n", "\n"), ""
    with open(file, encoding="utf-8", errors="replace") as reader:
        while chunk := reader.read(_CHUNK):
            if wanted in (window := window[-len(wanted) :] + chunk):
                return True
    return False


def matches(pattern: str, path: str) -> bool:
    """A file, a folder, or a glob in which `*` also crosses folders. `**/` may stand for no folder at all."""
    globs = {pattern, pattern.replace("**/", "")}
    is_inside = f"{path}/".startswith(f"{pattern}/") or pattern == "."
    return is_inside or any(fnmatch.fnmatchcase(path, each) for glob in globs for each in (glob, f"{glob}/*"))


def _path_checks(required: list[str], forbidden: list[str], touched: list[str]) -> Iterator[HardCheck]:
    for pattern in dict.fromkeys(required):
        is_touched = any(matches(pattern, path) for path in touched)
        message = f"{pattern} was {'changed' if is_touched else 'not changed'}"
        yield _check(f"required_path:{pattern}", is_touched, message, {"path": pattern, "touched_paths": touched})
    if forbidden := list(dict.fromkeys(forbidden)):
        hit = [path for path in touched if any(matches(pattern, path) for pattern in forbidden)]
        message = f"changed {some(hit)}" if hit else "none of them was changed"
        yield _check(
            "forbidden_paths", not hit, message, {"forbidden_paths": forbidden, "touched_forbidden_paths": hit}
        )


def _size_checks(hard: HardEvaluation, diff: Diff) -> Iterator[HardCheck]:
    if (most := hard.max_changed_files) is not None:
        count = len(diff.touched_paths)
        message = f"{plural(count, 'file')} changed, at most {most} may be"
        yield _check("max_changed_files", count <= most, message, {"changed_files": count, "max_changed_files": most})
    for kind in ("insertions", "deletions"):
        for end, (sign, keeps_to, words) in _BOUNDS.items():
            if (limit := getattr(hard, f"{end}_{kind}")) is not None:
                actual = getattr(diff, kind)
                evidence = {"actual": actual, "expected": limit, "operator": sign}
                yield _check(
                    f"{end}_{kind}", keeps_to(actual, limit), f"{actual} {kind}, needs {words} {limit}", evidence
                )


def _snippet_check(kind: str, root: Path, path: str, snippet: str) -> HardCheck:
    """A file that is missing, or is a link out of the workspace, holds nothing."""
    file, name, evidence = (
        Path(os.path.realpath(root / path)),
        f"{kind}_snippet:{path}",
        {"path": path, "snippet": snippet},
    )
    if not (file.is_relative_to(root) and file.is_file()):
        return _check(name, kind == "forbidden", f"there is no file {path}", evidence)
    is_found = holds(file, snippet)
    message = f"{path} {'holds' if is_found else 'does not hold'} {snippet!r}"
    return _check(name, is_found == (kind == "expected"), message, {**evidence, "source": "workspace"})


def _check(name: str, has_passed: bool, message: str, evidence: dict[str, Any]) -> HardCheck:
    return HardCheck(name=name, status="passed" if has_passed else "failed", message=message, evidence=evidence)
