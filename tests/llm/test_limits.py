import asyncio

import pytest

from agent_eval_core.llm.ids import parse_model
from agent_eval_core.llm.limiter import Limiter
from agent_eval_core.llm.outage import Outage


def test_the_limit_falls_to_what_the_service_accepts_and_creeps_back():
    async def limits():
        limiter = Limiter(20)
        for _ in range(20):
            await limiter.enter()
        for status in [429] * 12 + [200] * 8:
            limiter.leave(status)
        lowered = limiter.limit
        for _ in range(16):
            await limiter.enter()
            limiter.leave(200)
        return lowered, limiter.limit

    assert asyncio.run(limits()) == (8, 9)


@pytest.mark.parametrize(("answered_at", "reason"), [(50, "stalled"), (690, None)])
def test_one_long_wait_is_an_outage_unless_other_calls_were_answered(answered_at, reason):
    now = answered_at
    outage = Outage(lambda: now)
    outage.answered()
    now = 700
    outage.failed("stalled", sent_at=100)
    assert outage.reason == reason


def test_an_outage_takes_several_failures_over_some_seconds_and_ends():
    now = 100
    outage = Outage(lambda: now)
    for _ in range(50):
        outage.failed("down", sent_at=now)
    assert outage.reason is None
    now += 4
    outage.failed("down", sent_at=now)
    assert outage.reason == "down"
    now += 20
    outage.failed("down", sent_at=now - 5)
    assert outage.reason is None
    outage.failed("down", sent_at=now)
    outage.answered()
    outage.failed("down", sent_at=now - 5)
    assert outage.reason is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("opus[1m]", ("anthropic", "my-opus")),
        ("anthropic:/anything", ("anthropic", "anything")),
        ("llama3:8b", ("openai", "llama3:8b")),
        ("openrouter:/anthropic/claude-x:nitro", ("openrouter", "anthropic/claude-x:nitro")),
        ("runner:/opus", ("runner", "opus")),
    ],
)
def test_model_ids(monkeypatch, text, expected):
    monkeypatch.setenv("ANTHROPIC_DEFAULT_OPUS_MODEL", "my-opus")
    monkeypatch.delenv("ANTHROPIC_BASE_URL", raising=False)
    assert parse_model(text) == expected
