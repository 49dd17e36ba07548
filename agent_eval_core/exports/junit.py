"""JUnit XML: a test for each check of the gate, and one for each trial."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from agent_eval_core.analysis.gate import Check
from agent_eval_core.analysis.results import Results
from agent_eval_core.reports.trial_view import TrialView, trial_view
from agent_eval_core.store.run_directory import RunDirectory
from agent_eval_core.text import one_line, printable

_Ending = Literal["failure", "error", "skipped"] | None
_OF_STATUS: dict[str, _Ending] = {"breached": "failure", "undecided": "error", "not_evaluated": "skipped"}
_OF_TONE: dict[str, _Ending] = {"bad": "failure", "unsure": "error"}
_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")


class _Test(NamedTuple):
    name: str
    ending: _Ending
    message: str
    details: str = ""
    seconds: float | None = None


def as_junit(run: RunDirectory) -> str:
    results = Results.of(run)
    manifest, trials = results.manifest, (trial_view(row, results.manifest.judging) for row in results.rows)
    suites = {"thresholds": list(map(_of_check, results.gate.checks)), "trials": list(map(_of_trial, trials))}
    root = Element("testsuites", _totals(manifest.eval_name, [test for tests in suites.values() for test in tests]))
    for kind, tests in suites.items():
        name = f"{manifest.eval_name}.{kind}"
        suite = SubElement(root, "testsuite", _totals(name, tests))
        properties = SubElement(suite, "properties")
        for key, value in (("verdict", results.gate.verdict), ("run_id", manifest.run_id)):
            SubElement(properties, "property", name=key, value=value)
        for test in tests:
            timing = {} if test.seconds is None else {"time": f"{test.seconds:.3f}"}
            case = SubElement(suite, "testcase", timing, classname=name, name=test.name)
            if test.ending:
                SubElement(case, test.ending, message=one_line(test.message, 300)).text = test.details or test.message
    indent(root)
    text = printable(_NOT_XML.sub("\N{REPLACEMENT CHARACTER}", tostring(root, encoding="unicode")))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def _of_check(check: Check) -> _Test:
    name = f"{check.judge}.{check.rule}" + (f" ({check.condition})" if check.condition else "")
    return _Test(name, _OF_STATUS.get(check.status), check.reason)


def _of_trial(trial: TrialView) -> _Test:
    """A control is expected to do badly, which is no failure of what is under test."""
    said = [": ".join(filter(None, fault[1:])) for fault in sorted(trial.faults, key=lambda each: each.tone != "bad")]
    ending = _OF_TONE.get(trial.tone)
    if ending == "failure" and trial.row.is_control:
        ending, said = "skipped", [f"a control: {said[0]}", *said[1:]]
    return _Test(trial.row.case_id, ending, next(iter(said), ""), "\n".join(said), trial.row.duration_s)


def _totals(name: str, tests: Iterable[_Test]) -> dict[str, str]:
    endings = Counter(test.ending for test in tests)
    counts = {
        "tests": endings.total(),
        "failures": endings["failure"],
        "errors": endings["error"],
        "skipped": endings["skipped"],
    }
    return {"name": name, **{key: str(count) for key, count in counts.items()}}
