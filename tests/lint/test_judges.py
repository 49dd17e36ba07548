import json

import pytest

from agent_eval_core.judges.evidence import Evidence, View
from agent_eval_core.lint.record import Record

FAIR = "return 'output_content' in outputs"


@pytest.fixture
def lint(project, load):
    def warnings(check=FAIR, judge=(), flags=(), **blocks):
        project.configure(judges=[{"name": "j", "check": check, **dict(judge)}], **blocks)
        return [warning.removeprefix("eval.yaml: ") for warning in load.warnings(**dict(flags))]

    return warnings


@pytest.mark.parametrize(
    ("check", "said"),
    [
        ("return outputs.get('metrics', {}).get('cost_usd', 0) < 1", "outputs['metrics'] is never set; read exit_code"),
        ("return outputs.get('input', '') != 'x'", "outputs['input'] is never set; 'inputs' has"),
        ("x = 1\nreturn 'modifed_files' not in outputs", "line 2: outputs['modifed_files'] is never set; did you mean"),
        ("return outputs['report_content'] == ''", "no output path ends in 'report'"),
        ("return outputs['outputs_file'] == ''", "did you mean 'output_file'?"),
        ("o = outputs or {}\nreturn o['cost'] < 1 and o['cost'] > 0", "outputs['cost'] is never set (known: "),
        ("return (outputs.get('cost') or outputs.get('price')) == 0", "outputs['cost'] is never set"),
        ("return not outputs['tool_calls']", "is always empty, because no entry of outputs names a tool"),
        ("return not outputs['steps']", "there are no execution.steps"),
        ("return not outputs.get('hook_outputs')", "there are no hooks"),
        ("return outputs['annotation_answer_content'] == ''", "in no case does the annotation 'answer' name a file"),
        ("return outputs.get('inputs', {}).get('word') == 'a'", "outputs['inputs'] is one text"),
        ("files = outputs['files']\nreturn 'bad.txt' not in files", "its keys start with output/ or _modified/"),
        ("return not outputs['annotations'].get('banned')", "no case has the annotation 'banned' (known: answer)"),
        ("a = outputs.get('annotations', {})\nreturn a.get('anwser', 'x') == 'x'", "did you mean 'answer'?"),
        ("return annotations['answer'] == 'a'", "a bare `annotations` works here, but is a NameError in agent-eval-h"),
        ("return json.loads('1') == 1", "line 1: 'json' is not defined; add `import json`"),
        ("found = 1\nreturn [x for x in 'ab' if x == fuond] == []", "line 2: 'fuond' is not defined; did you mean"),
        ("def f():\n    inner = 1\nreturn inner == 1", "'inner' is not defined"),
        ("def check(outputs):\n    return False", "never returns a value"),
        ("assert outputs['files']", "never returns a value"),
        ("return None, 'later'", "only ever returns None"),
        ("if outputs['files']:\n    return True, 'good'\nreturn True, 'bad'", "only ever scores True, so it cannot"),
        ("ok = True\nif not outputs['files']:\n    okay = False\nreturn ok, ''", "it cannot fail"),
        ("return (5, '') if outputs['files'] else (None, '')", "only ever scores 5"),
    ],
)
def test_a_check_that_decides_nothing_gets_one_warning(lint, check, said):
    [warning] = lint(check)
    assert warning.startswith("judges[j].check: ")
    assert said in warning


@pytest.mark.parametrize(
    "check",
    [
        "return (outputs.get('cost') or outputs.get('cost_usd')) == 0",
        "return outputs.get('cost_usd', outputs.get('cost')) == 0",
        "outputs['mine'] = 1\nreturn outputs['mine'] == 1",
        "outputs = {'mine': 1}\nreturn outputs['mine'] == 1",
        "f = lambda outputs: outputs['mine']\nreturn f({'mine': 1})",
        "a = outputs['annotations']\nfor a in [{}]:\n    pass\nreturn a.get('other')",
        "annotations = outputs.get('annotations') or {}\nreturn annotations['answer'] == 'a'",
        "return outputs['annotations'].get('most_words', 100) > 5",
        "return 'word' in outputs['inputs'] and '_modified/a' in outputs['files'] and outputs['files']['output/a']",
        "import os.path\nfrom re import search as find\nreturn bool(find(os.sep, arguments['text']))",
        "try:\n    n = int('x')\nexcept ValueError as error:\n    return False, str(error)\nreturn True, n",
        "def f():\n    global g\n    g = 1\nf()\nclass C:\n    a: int = 1\n    b = a\nreturn g == C.b",
        "exec('x = 1', globals())\nreturn x",
        "ok = True\nfor name in outputs['files']:\n    ok &= name.islower()\nreturn ok",
        "ok = True\nok, why = outputs['exit_code'] == 0, ''\nreturn ok, why",
        "assert outputs['files']\nreturn True",
        "  text = outputs['conversation']\n  return (n := len(text)) > 0, n",
    ],
)
def test_a_sound_or_unclear_check_gets_none(lint, check):
    assert lint(check) == []


@pytest.mark.parametrize(
    ("key", "switch"), [("stdout", "stdout"), ("stderr", "stderr"), ("events", "events"), ("cost_usd", "metrics")]
)
def test_a_trace_that_is_off(lint, key, switch):
    assert lint(f"return not outputs.get({key!r})") == []
    [warning] = lint(f"return not outputs.get({key!r})", traces={switch: False})
    assert warning.endswith(f"is never set, because traces.{switch} is off")


def test_a_builtin_needs_its_trace(lint):
    [warning] = lint(None, {"builtin": "cost_budget"}, traces={"metrics": False})
    assert warning.startswith("judges[j].builtin: needs outputs['cost_usd']")


def test_every_key_of_a_real_record_is_known(project, load):
    project.cases("a")
    project.write({"cases/a/annotations.yaml": {"answer": "gold.md"}, "cases/a/gold.md": "a"})
    project.agent("echo a | tee output/a notes.md; echo b >&2")
    run = project.run(outputs=[{"path": "output"}, {"tool": "Bash"}], hooks={"after_all": [{"command": "true"}]})
    keys = Evidence(str(run.folder), "a", "a", View(paths=("output",), tools=("Bash",)), {}).outputs().keys()
    suite = load.plan().suite
    record = Record(suite.config, suite.dataset, suite.cases, has_tasks=False)
    assert {"modified_files", "stderr", "annotation_answer_content"} <= keys
    assert [key for key in keys if record.key_fault(key)] == ["steps"]


@pytest.mark.parametrize(
    ("condition", "said"),
    [
        ("annotations.get('urgent')", "no case has the annotation 'urgent' (known: answer)"),
        ("not annotations.get('anwser')", "no case has the annotation 'anwser'; did you mean 'answer'?"),
        ("annotation.get('answer')", "'annotation' is not defined; did you mean 'annotations'?"),
        ("arguments", "'arguments' is not defined; an `if` has only annotations, outputs and a few builtins"),
        ("not annotations.get('skip')", None),
        ("any(len(word) > 1 for word in annotations['answer'])", None),
    ],
)
def test_conditions(lint, condition, said):
    assert lint(judge={"if": condition}) == ([f"judges[j].if: {said}"] if said else [])


def test_a_few_cases_say_nothing_about_the_annotations_of_all(lint):
    assert lint(judge={"if": "annotations.get('urgent')"}, flags={"cases": ["a"]}) == []


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("def f(outputs=None):\n  outputs = outputs or {}\n  return 'metrics' in outputs", "line 3: outputs['metri"),
        ("def f(outputs):\n  return True, ''", "it cannot fail"),
        ("def f(outputs):\n  return outputs['annotations']['kind']", "no case has the annotation 'kind'"),
        ("def f(outputs):\n  return outputs['annotations'].get('kind')", None),
        ("def f(outputs, ok=False):\n  if outputs:\n    ok = True\n  return ok", None),
        ("@wrapped\ndef f(outputs):\n  return outputs['metrics']", None),
        ("def f(outputs):\n  return outputs['metrics']\nf = wrapped(f)", None),
        ("def other(outputs):\n  return outputs['metrics']\nf = other", None),
        ("def f(:", None),
    ],
)
def test_the_projects_judge_modules(project, lint, source, said):
    project.write({"rules.py": source})
    warnings = lint(None, {"module": "rules", "function": "f"})
    found = [warning.startswith("judges[j].function: rules.py") and said in warning for warning in warnings]
    assert found == [True] * bool(said)


RANGED = {"check": "return len(outputs['files'])", "score_range": [1, 5]}


@pytest.mark.parametrize(
    ("judge", "limit", "said"),
    [
        (RANGED, {"min_mean": 1}, "always holds: the judge's values lie between 1 and 5"),
        (RANGED, {"min_mean": 7}, "cannot be met"),
        (RANGED, {"max_drop": 4}, "always holds"),
        (RANGED, {"min_mean": 5}, None),
        ({"check": RANGED["check"]}, {"min_mean": 7}, None),
        ({}, {"min_mean": 3.5}, "cannot be met: the judge's values lie between 0 and 1"),
        ({}, {"min_pass_rate": 0}, "always holds"),
        ({}, {"max_error_rate": 1}, "always holds"),
        ({}, {"min_pass_rate": 1, "min_mean": 1, "max_error_rate": 0, "max_drop": 0}, None),
        ({"check": "return 1.0 if outputs['files'] else 0.0"}, {"min_pass_rate": 1}, "the judge gives numbers"),
        ({"feedback_type": "str"}, {"min_mean": 1}, "the judge gives labels"),
        ({"check": None, "builtin": "cost_budget"}, {"min_mean": 2}, "cannot be met"),
    ],
)
def test_thresholds(lint, judge, limit, said):
    warnings = lint(judge=judge, thresholds={"j": limit, "agent_completed": {"min_pass_rate": 0}})
    found = [warning.startswith(f"thresholds.j.{next(iter(limit))}: ") and said in warning for warning in warnings]
    assert found == [True] * bool(said)


def test_validate_and_run_give_the_same_warnings(project):
    project.checks(cheap="return outputs.get('metrics', {}).get('cost_usd', 0) < 1")
    checked, run = project.call("validate", "--json"), project.run()
    [problem] = json.loads(checked.stdout)["problems"]
    assert (checked.exit_code, run.exit_code) == (0, 0)
    assert f"warning: eval.yaml: judges[cheap].check: {problem['message']}" in run.stderr
