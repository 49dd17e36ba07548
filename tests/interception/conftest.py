import os

import pytest

from agent_eval_core.llm.models import Models
from agent_eval_core.redaction import Redactor
from tests.support.loader import Loader
from tests.support.model_server import ModelServer


@pytest.fixture
def load(project, monkeypatch):
    for name in os.environ.keys() - {"PYTEST_CURRENT_TEST", "LD_LIBRARY_PATH"}:
        monkeypatch.delenv(name)
    for name, value in project.env.items():
        monkeypatch.setenv(name, value)
    project.configure(runner={"type": "claude-code", "command": None}, execution={"arguments": "", "prompt": "{word}"})
    return Loader(project, monkeypatch)


@pytest.fixture
def model(load, monkeypatch):
    with ModelServer() as server:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-key-0123456789")
        yield server


@pytest.fixture
def models(load):
    return Models(Redactor({"MY_TOKEN": "hidden-0123456789"}))
