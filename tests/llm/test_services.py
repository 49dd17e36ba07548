"""Each provider's real SDK against the scripted model."""

import asyncio
import os
import socket
from dataclasses import replace

import pytest

from agent_eval_core.budget import Budget
from agent_eval_core.llm.ids import parse_model
from agent_eval_core.llm.models import Meter, Models
from agent_eval_core.llm.question import Image, ModelError, Question
from agent_eval_core.redaction import Redactor
from tests.support.model_server import ModelServer, Reply, call, http_error, verdict

KEY = "dummy-key-0123456789"
SCHEMA = {"type": "object", "properties": {"score": {"type": "integer"}}}
CLAUDE, GPT = "claude-sonnet-4-6", "openai:/gpt-4o"


@pytest.fixture
def model(monkeypatch, tmp_path):
    for name in set(os.environ) - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    with ModelServer([verdict(score=4)]) as server:
        urls = dict.fromkeys(("ANTHROPIC", "ANTHROPIC_VERTEX", "ANTHROPIC_BEDROCK"), server.url)
        for prefix, url in (urls | dict.fromkeys(("OPENAI", "OPENROUTER"), server.openai_url)).items():
            monkeypatch.setenv(f"{prefix}_BASE_URL", url)
        given = {"HOME": tmp_path, "AGENT_EVAL_RUNS_DIR": tmp_path, "AWS_EC2_METADATA_DISABLED": "true"}
        for name, value in (given | {"ANTHROPIC_API_KEY": KEY}).items():
            monkeypatch.setenv(name, str(value))
        yield server


def ask(name, *, times=1, together=False, meter=None, budget=None, **fields):
    """Each score, or the error in its place."""
    question = Question(model=parse_model(name), system="Grade.", prompt="Work.", schema=SCHEMA, tool="give", **fields)

    async def one(models, number):
        try:
            return await models.ask(replace(question, repeat=(number,)), lambda got: got["score"], meter or Meter())
        except ModelError as error:
            return str(error)

    async def every():
        models = Models(Redactor({}), budget, use_cache=False)
        calls = [one(models, number) for number in range(times)]
        answers = await asyncio.gather(*calls) if together else [await each for each in calls]
        await models.close()
        return answers

    return asyncio.run(every())


BEDROCK = {"CLAUDE_CODE_USE_BEDROCK": "1", "AWS_REGION": "us-east-1"}
BEDROCK_MODEL = "us.anthropic.claude-sonnet-4-6"


@pytest.mark.parametrize(
    ("name", "variables", "path", "login"),
    [
        (CLAUDE, {"ANTHROPIC_AUTH_TOKEN": "unused"}, "/v1/messages", f"Bearer {KEY}"),
        (CLAUDE, {"ANTHROPIC_API_KEY": "", "ANTHROPIC_AUTH_TOKEN": KEY}, "/v1/messages", f"Bearer {KEY}"),
        (
            "claude-haiku-4-5@20251001",
            {"ANTHROPIC_VERTEX_PROJECT_ID": "p", "GCP_SA_ACCESS_TOKEN": KEY},
            "/projects/p/locations/us-east5/publishers/anthropic/models/claude-haiku-4-5@20251001:rawPredict",
            f"Bearer {KEY}",
        ),
        (
            CLAUDE,
            {"ANTHROPIC_VERTEX_PROJECT_ID": "p", "GCP_SA_ACCESS_TOKEN": KEY, "CLOUD_ML_REGION": "europe-west1"},
            f"/projects/p/locations/europe-west1/publishers/anthropic/models/{CLAUDE}:rawPredict",
            f"Bearer {KEY}",
        ),
        (BEDROCK_MODEL, BEDROCK | {"AWS_BEARER_TOKEN_BEDROCK": KEY}, f"/model/{BEDROCK_MODEL}/invoke", f"Bearer {KEY}"),
        (
            BEDROCK_MODEL,
            BEDROCK | {"AWS_ACCESS_KEY_ID": "DUMMY", "AWS_SECRET_ACCESS_KEY": KEY},
            f"/model/{BEDROCK_MODEL}/invoke",
            "AWS4-HMAC-SHA256 Credential=DUMMY/",
        ),
        ("gpt-4o", {"OPENAI_API_KEY": KEY}, "/v1/chat/completions", f"Bearer {KEY}"),
        (GPT, {}, "/v1/chat/completions", "Bearer none"),
        ("openrouter:/openai/gpt-4o", {"OPENROUTER_API_KEY": KEY}, "/v1/chat/completions", f"Bearer {KEY}"),
    ],
)
def test_each_way_to_a_model(model, monkeypatch, name, variables, path, login):
    for variable, value in variables.items():
        monkeypatch.setenv(variable, value)
    meter = Meter()
    assert ask(name, meter=meter, images=(Image("image/png", "PICTURE"),)) == [4]
    [request] = model.requests
    assert (request.path, "PICTURE" in request.text, "json_schema" in request.text) == (path, True, True)
    assert request.headers["authorization"].startswith(login)
    assert {kind: count for kind, count in meter.usage.token_usage.items() if count} == model.tokens
    assert meter.usage.cost_usd > 0


@pytest.mark.parametrize("name", [CLAUDE, GPT])
def test_a_tool_is_forced_only_after_structured_output_is_refused(model, name):
    model.script = [http_error(400, "json_schema is not supported"), call("give", score=3)]
    assert ask(name, times=2) == [3, 3]
    assert ["tool_choice" in request.body for request in model.requests] == [False, True, True]


@pytest.mark.parametrize(("form", "is_forced"), [("tool", True), ("json_schema", False)])
def test_a_chosen_format_is_kept(model, form, is_forced):
    model.script = [http_error(400, "json_schema is not supported")]
    assert "HTTP 400" in ask(CLAUDE, format=form)[0]
    assert ["tool_choice" in request.body for request in model.requests] == [is_forced]


def test_a_verdict_is_found_in_prose_and_a_cut_one_is_refused(model):
    model.script = [f"Sure {{:\n```json\n{verdict(score=2)}\n```", Reply(verdict(score=2), stop_reason="max_tokens")]
    assert ask(GPT, times=2) == [2, "the reply was cut off at max_tokens; raise provider_options.max_tokens"]


def test_a_reported_cost_is_used_and_an_unknown_one_is_counted(model):
    model.script, meter = [Reply(verdict(score=4), cost=0.5), verdict(score=4)], Meter()
    ask("openai:/home-made", times=2, meter=meter)
    assert (meter.usage.calls, meter.usage.unpriced_calls, meter.usage.cost_usd) == (2, 1, 0.5)


def test_queued_calls_are_not_sent_once_the_budget_is_spent(model):
    model.script = [Reply(verdict(score=4), cost=1)]
    answers = ask(GPT, times=200, together=True, budget=Budget(1))
    assert set(answers) == {4, "not asked: the run reached its cost limit of $1"}
    assert answers.count(4) == len(model.requests) < 100


def test_a_passing_fault_is_retried(model):
    model.script = [http_error(503, headers={"retry-after-ms": 1}), verdict(score=4)]
    assert (ask(CLAUDE), len(model.requests)) == ([4], 2)


def test_a_stalled_call_is_tried_again(model):
    model.script = [Reply(verdict(score=1), delay=60), verdict(score=4)]
    assert ask(CLAUDE, timeout=1) == [4]


def test_a_dead_service_fails_every_queued_call_with_its_address(model, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("ANTHROPIC_BASE_URL", url := f"http://127.0.0.1:{closed.getsockname()[1]}")
        answers = ask(CLAUDE, times=100, together=True)
    assert all(f"{url} cannot be reached" in answer for answer in answers)
    assert any(answer.startswith("not asked") for answer in answers)
