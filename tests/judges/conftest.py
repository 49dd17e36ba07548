import os
from pathlib import Path

import pytest
import yaml

from agent_eval_core.judges.evidence import Evidence, View
from agent_eval_core.judges.python_judge import LoadedJudge, PythonJudge
from agent_eval_core.options import RunOptions
from agent_eval_core.pipeline.progress import Caller
from agent_eval_core.pipeline.rescore import rescore
from agent_eval_core.pipeline.run import run
from agent_eval_core.store.run_directory import RunDirectory
from tests.support.loader import Loader
from tests.support.model_server import ModelServer, verdict
from tests.support.project import Run

RECORDINGS = Path(__file__).parents[1] / "agents" / "recordings"


@pytest.fixture
def recording():
    return lambda name: RECORDINGS / f"{name}.jsonl"


@pytest.fixture
def evidence(tmp_path):
    """Stores the files as trial `a`'s, and returns its evidence."""

    def store(files=None, annotations=None, secrets=None, **view):
        given = {"input.yaml": "word: a", "run_result.json": "{}", **(files or {})}
        stored = {f"cases/a/{name}": content for name, content in given.items()}
        stored["dataset/a/annotations.yaml"] = yaml.safe_dump(annotations or {})
        for name, content in stored.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return Evidence(str(tmp_path), "a", "a", View(**{"paths": ("output",), **view}), secrets or {})

    return store


@pytest.fixture
def ask(evidence):
    """Calls one judge in this process, and returns the fields of its verdict."""

    def call(check=None, on=None, **keys):
        unset = {"condition": None, "function": None, "arguments": {}, "feedback_type": "", "score_range": None}
        return LoadedJudge(PythonJudge(name="judge", check=check, timeout=60, **unset | keys))(on or evidence())

    return call


@pytest.fixture
def model(project):
    """The judges' model. It gives a 4 unless it is scripted otherwise."""
    with ModelServer([verdict(score=4)]) as server:
        server.analyses = []
        project.env |= {"ANTHROPIC_BASE_URL": server.url, "ANTHROPIC_API_KEY": "dummy-key-0123456789"}
        project.configure(models={"judge": "claude-sonnet-4-6"})
        yield server


class Court(Caller):
    """Runs the project in this process, which spares each test the import of an SDK."""

    def __init__(self, project, model, monkeypatch):
        super().__init__()
        self._project, self._model, self._monkeypatch = project, model, monkeypatch
        self.load, self.warnings = Loader(project, monkeypatch), []
        project.cases("a")
        self._enter()

    def _enter(self):
        for name in set(os.environ) - {"PYTEST_CURRENT_TEST"}:
            self._monkeypatch.delenv(name)
        for name, value in self._project.env.items():
            self._monkeypatch.setenv(name, value)

    def warn(self, warnings):
        self.warnings += map(str, warnings)

    def judge(self, **keys):
        """Makes it the only judge, `tone`. It has a prompt unless the keys say otherwise."""
        usual = {} if keys.keys() & {"builtin", "prompt_file", "llm_rubric"} else {"prompt": "Rate {{ outputs }}"}
        self._project.configure(judges=[{"name": "tone", **usual, **keys}])
        return self

    def run(self, **flags):
        self._enter()
        return self._ended(run(RunOptions(no_mlflow=True, **flags), self))

    def score(self, earlier, **flags):
        return self._ended(rescore(RunDirectory(earlier.folder), RunOptions(no_mlflow=True, **flags), self))

    def _ended(self, finished):
        return Run(finished.exit_code, "", "", finished.results.path)

    @property
    def prompt(self):
        """Of the latest request."""
        content = self._model.requests[-1].body["messages"][-1]["content"]
        return content if isinstance(content, str) else content[-1]["text"]


@pytest.fixture
def court(project, model, monkeypatch):
    return Court(project, model, monkeypatch)
