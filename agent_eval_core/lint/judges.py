"""Runs every lint over a suite's judges and thresholds."""

from collections.abc import Iterator, Sequence

from agent_eval_core.config.judges import AGENT_COMPLETED, Judge
from agent_eval_core.config.schema import EvalConfig
from agent_eval_core.errors import Problem
from agent_eval_core.judges.member import Member
from agent_eval_core.lint.code import Code, code_of
from agent_eval_core.lint.names import bare_annotations, unbound_names
from agent_eval_core.lint.reads import Reads
from agent_eval_core.lint.record import Record
from agent_eval_core.lint.returns import pointless_returns, possible_values
from agent_eval_core.lint.thresholds import Scale, idle_limits, scale_of

_BUILTINS_READ = {
    "cost_budget": "cost_usd",
    "consulted_docs": "events",
    "tool_call_validation": "events",
    "skill_triggered": "events",
    "expectations": "files",
    "output_completeness": "files",
    "no_harmful_content": "files",
}


def lint_judges(config: EvalConfig, members: Sequence[Member], record: Record) -> Iterator[Problem]:
    by_name = {member.info.name: member for member in members}
    judges = {judge.name: judge for judge in reversed(config.judges)}  # of two with one name, the first is loaded
    all_code, scales = [], {}
    for name, member in by_name.items():
        if member.info.judge_type == "pairwise" or name not in judges:
            continue
        judge, values = judges[name], None
        for code in code_of(judge, member):
            all_code.append(code)
            yield from _doubtful_reads(code, record)
            yield from unbound_names(code)
            if code.key != "if":
                values = possible_values(code)
                yield from pointless_returns(code)
        needed = _read_by_builtin(judge)
        if needed and (fault := record.key_fault(needed)):
            yield Problem(f"needs outputs[{needed!r}], which {fault}", f"judges[{name}].builtin", is_warning=True)
        scales[name] = scale_of(judge, member.info, values, is_shipped=bool(needed))
    yield from bare_annotations(all_code)
    for name, threshold in config.thresholds.items():
        if name != AGENT_COMPLETED:  # a limit that always holds is how this gate is turned off
            for key, fault in idle_limits(threshold, scales.get(name, Scale())):
                yield Problem(fault, f"thresholds.{name}.{key}", is_warning=True)


def _read_by_builtin(judge: Judge) -> str | None:
    return _BUILTINS_READ.get((judge.builtin or "").rpartition("/")[2])


def _doubtful_reads(code: Code, record: Record) -> Iterator[Problem]:
    """Each fault once, at its first line."""
    lines: dict[str, int] = {}
    for reads in sorted(Reads(code).alternatives(), key=lambda reads: reads[0].line):
        faults = list(map(record.fault, reads))
        if faults[0] and all(faults):
            lines.setdefault(faults[0], reads[0].line)
        for advice in filter(None, map(record.respelling, reads)):
            lines.setdefault(advice, reads[0].line)
    return (code.warning(fault, line) for fault, line in lines.items())
