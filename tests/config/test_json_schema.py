import json
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator

from agent_eval_core.config.validation import validate
from agent_eval_core.errors import Problems

ROOT = Path(__file__).parents[2]
TEXT = (ROOT / "eval.schema.json").read_text()
VALIDATOR = Draft202012Validator(json.loads(TEXT))
AS_PEOPLE_WRITE = """
name: 2024
skill: ""
models: {skill: 5.5, providers: {openrouter: {routing: {policy: cheap}, budget: {run_usd: 3}}}}
execution: {timeout: 0.5, env: {RETRIES: 3, DEBUG: true, UNSET: null}, steps: [{id: 1, prompt: Go}]}
runner: {command: [sleep, 1], permission_mode: null, settings: {sandbox: {enabled: true}}}
permissions: {allow: null, deny: [WebFetch, {path: eval/, tools: [Read]}]}
dataset: {path: cases, schema: Prose, workspace: {files: [src, {dest: a.md, source: b.md}]}}
inputs:
hooks: {before_each: [{command: true, on_failure: continue}], after_all: null}
judges: [{name: 1, if: annotations, prompt: Rate, score_range: [0, 2], agent: {timeout: 60}}]
thresholds: {"1": {min_mean: 1, max_error_rate: null}}
matrix: {factors: {temperature: [0, 0.5]}}
mlflow:
"""


def test_the_committed_schema_is_current(project):
    Draft202012Validator.check_schema(VALIDATOR.schema)
    assert project.call("schema").stdout == TEXT, "run: agent-eval schema > eval.schema.json"


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*/eval.yaml")), ids=lambda path: path.parent.name)
def test_the_examples_fit(path):
    assert list(VALIDATOR.iter_errors(yaml.safe_load(path.read_text()))) == []


def test_it_accepts_what_the_loader_accepts():
    data, problems = yaml.safe_load(AS_PEOPLE_WRITE), Problems()
    validate(data, problems)
    problems.raise_errors()
    assert [*problems.warnings, *VALIDATOR.iter_errors(data)] == []


@pytest.mark.parametrize(
    "text",
    [
        "threshold: {}",
        "execution: {timout: 5}",
        "execution: {mode: cases}",
        "execution: {arguments: {word}}",
        "judges: [{check: return 1}]",
        "judges: [{name: a, min_mean: 1}]",
        "judges: [{name: a, score_range: [1]}]",
        "thresholds: {a: {min_pass_rate: 80}}",
    ],
)
def test_a_mistake_does_not_fit(text):
    assert not VALIDATOR.is_valid(yaml.safe_load(text))
