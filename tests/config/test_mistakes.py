import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_eval_core.config.schema import EvalConfig
from agent_eval_core.config.validation import validate
from agent_eval_core.errors import Problems

CHECK = {"name": "right", "check": "return 'output_content' in outputs"}
TYPOS = [
    ({"thresholds": {"right": {"min_passrate": 1}}}, "thresholds.right.min_passrate", "min_pass_rate"),
    ({"threshold": {"right": {"min_pass_rate": 1}}}, "threshold", "thresholds"),
    ({"execution": {"timout": 5}}, "execution.timout", "timeout"),
    ({"judges": [{"name": "right", "chek": "return True"}]}, "judges[right].chek", "check"),
    ({"thresholds": {"rihgt": {"min_pass_rate": 1}}}, "thresholds.rihgt", "right"),
    ({"Judges": []}, "Judges", "judges"),
    ({"execution": {"max-budget-usd": 1}}, "execution.max-budget-usd", "max_budget_usd"),
    ({"runner": {"type": "claude_code"}}, "runner.type", "claude-code"),
    ({"runner": {"command": "echo {promt}"}, "matrix": {"factors": {"prompt": ["x"]}}}, "runner.command", "prompt"),
    ({"matrix": {"factors": {"models": ["x", "y"]}}}, "matrix.factors.models", "model"),
]


@pytest.mark.parametrize(("blocks", "key", "likely"), TYPOS, ids=[typo[1] for typo in TYPOS])
def test_a_near_miss_names_the_likely_word(project, load, blocks, key, likely):
    project.configure(**blocks)
    error = load.error()
    assert error.startswith(f"eval.yaml: {key}: ")
    assert error.endswith(f"; did you mean {likely!r}?")


def test_all_problems_are_listed_at_once_and_nothing_starts(project):
    project.cases("a", "b", "c")
    project.write({"cases/b/input.yaml": {"wrod": "b"}, "cases/c/input.yaml": "word: [c"})
    run = project.run(
        *("--parallelism", "-1"),
        threshold={},
        execution={"timout": 5, "parallelism": "many"},
        runner={"command": "no-such-agent {wokspace}"},
        judges=[CHECK, {"name": "other", "chek": "return True"}],
        thresholds={"right": {"min_passrate": 1}, "rihgt": {"min_mean": 1}},
    )
    assert (run.exit_code, project.calls, (project.root / "eval").exists()) == (2, [], False)
    for line in (
        "eval.yaml: threshold: unknown key; did you mean 'thresholds'?",
        "eval.yaml: execution.timout: unknown key; did you mean 'timeout'?",
        "eval.yaml: execution.parallelism: must be a valid integer",
        "eval.yaml: judges[other].chek: unknown key; did you mean 'check'?",
        "eval.yaml: thresholds.right.min_passrate: unknown key; did you mean 'min_pass_rate'?",
        "eval.yaml: thresholds.rihgt: there is no judge of this name; did you mean 'right'?",
        "eval.yaml: execution.arguments: case b: the input has no 'word'; did you mean 'wrod'?",
        "cases/c/input.yaml: case c: cannot be parsed: line 2",
        "eval.yaml: runner.command: unknown placeholder {wokspace}; did you mean 'workspace'?",
        "eval.yaml: runner.command: 'no-such-agent' is not installed",
        "--parallelism must be a number of at least 1",
    ):
        assert f"error: {line}" in run.stderr


@pytest.mark.parametrize(
    ("blocks", "said"),
    [
        ({"thresholds": {"right": {"at_least": 1}}}, "thresholds.right.at_least: unknown key (known: "),
        ({"thresholds": {"right": 0.8}}, "thresholds.right: must be a mapping, not 0.8"),
        ({"thresholds": {"right": {"min_pass_rate": 80}}}, "thresholds.right.min_pass_rate: must be less than or"),
        ({"thresholds": {"right": {"min_mean": float("nan")}}}, "thresholds.right.min_mean: must be a finite number"),
        ({"execution": {"timeout": False}}, "execution.timeout: must be a number, not False"),
        ({"execution": {"timeout": "5m"}}, "execution.timeout: must be a valid number"),
        (
            {"execution": {"arguments": {"word": None}}},
            'execution.arguments: must be text; put it in quotes, as in "{word}"',
        ),
        ({"execution": {"skill": "a", "prompt": "b"}}, "execution: skill, prompt and steps exclude each other"),
        ({"execution": {"env": {"A=B": "c"}}}, "execution.env: 'A=B' cannot be set"),
        ({"runner": {"type": "fullsend"}}, "runner.type: 'fullsend' is not supported; run it with type: cli"),
        ({"runner": {"type": "cursor"}}, "runner.type: 'cursor' is not supported; run it with type: cli"),
        ({"runner": {"command": ["echo", {"args": None}]}}, "runner.command[1]: must be text; put it in quotes"),
        ({"dataset": "cases"}, "dataset: must be a mapping"),
        ({"dataset": {"workspace": {"files": ["../x"]}}}, "dataset.workspace.files[0]: '../x' must be a relative path"),
        ({"outputs": [{"path": "/tmp/x"}]}, "outputs[0].path: '/tmp/x' must be a relative path"),
        ({"outputs": [{"path": "stdout.log"}]}, "outputs[0].path: 'stdout.log' is a name that the run directory uses"),
        ({"judges": [{"check": "return 1"}]}, "judges[0]: needs 'name'"),
        ({"judges": [CHECK | {"min_mean": 1}]}, "judges[right].min_mean: sets no limit here; move it to thresholds."),
        ({"judges": [CHECK | {"threshold": 0.8}]}, "judges[right].threshold: sets no limit here"),
        ({"judges": [CHECK, CHECK]}, "judges[right]: two judges have this name"),
        ({"judges": [{"name": "j", "module": ["m"], "function": "f"}]}, "judges[j].module: must be a valid string"),
        ({"judges": [CHECK | {"score_range": [5, 1]}]}, "judges[right].score_range: must be [low, high]"),
        ({"matrix": {"factors": {"word": []}}}, "matrix.factors.word: List should have at least 1 item"),
    ],
)
def test_one_mistake_is_one_error(project, load, blocks, said):
    project.configure(**blocks)
    assert load.error().startswith(f"eval.yaml: {said}")


@pytest.mark.parametrize(
    ("blocks", "said"),
    [
        ({"timeout": 5}, "timeout: unknown key; it has no effect here, but is known under execution"),
        ({"min_mean": 1}, "is known under thresholds.<judge>"),
        ({"outputs": [{"path": "output", "types": {"*.d2": "graph"}}]}, "outputs[0].types: has no effect"),
        (
            {"models": {"skill": "openrouter:/a/b", "providers": {"openrouter": {"routing": {"zdr": True}}}}},
            "zdr will not be applied to the agent's requests",
        ),
        ({"skill": "old", "execution": {"skill": "new"}}, "skill: has no effect: execution.skill is used"),
        ({"judges": [CHECK | {"samples": 3}]}, "judges[right].samples: has no effect"),
        ({"judges": [CHECK | {"prompt": "Rate it."}]}, "judges[right].prompt: has no effect: the judge's check"),
        ({"execution": {"env": {"A": "${A}"}}}, "execution.env.A: is dropped"),
        ({"execution": {"env": {"A": "$HOME/bin"}}}, "execution.env.A: is dropped"),
        ({"execution": {"prompt": "Hello"}}, "execution.arguments: is not used"),
        ({"execution": {"arguments": "{wrod?}"}}, "{wrod?} is empty in every case; did you mean 'word'?"),
        ({"execution": {"arguments": "{{ 1 }} {word}"}}, "{word} stays as written in a Jinja template"),
        ({"thresholds": {"right": {"min_pass_rate": None}}}, "thresholds.right: sets no limit"),
        (
            {"runner": {"type": "claude-code", "command": None, "settings": {"permission_mode": "plan"}}},
            "move it to runner.",
        ),
        ({"outputs": [{"schema": "A report"}, {"path": "output"}]}, "outputs[0]: collects nothing"),
        ({"dataset": {"workspace": {"files": ["isue.md"]}}}, "no case has 'isue.md'"),
        ({"matrix": {"factors": {"tone": ["dry"]}}}, "matrix.factors.tone: is not a field of any case or template"),
    ],
)
def test_a_doubtful_value_is_a_warning(project, load, blocks, said):
    project.configure(**blocks)
    [warning] = load.warnings()
    assert said in warning


KEYS = st.sampled_from(
    [
        *EvalConfig.model_fields,
        "path",
        "env",
        "command",
        "files",
        "workspace",
        "deny",
        "factors",
        "score_range",
        1,
        None,
    ]
)
VALUES = st.recursive(
    st.sampled_from([None, True, 0, -1, 1.5, "", "a", ".."]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=12,
)


@given(st.dictionaries(KEYS, VALUES, max_size=4))
def test_any_data_gives_a_config_and_problems_rather_than_a_crash(data):
    before = repr(data)
    assert isinstance(validate(data, Problems()), EvalConfig)
    assert repr(data) == before


def test_generation_is_for_the_plugin_and_gives_no_warning(project, load):
    seeds = [{"category": "a", "count": 1, "prompt": "p"}]
    project.configure(generation={"strategy": "synthetic", "context": "x", "seeds": seeds})
    assert load.warnings() == []
