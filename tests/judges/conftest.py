from pathlib import Path

import pytest
import yaml

from agent_eval_core.judges.evidence import Evidence, View
from agent_eval_core.judges.python_judge import LoadedJudge, PythonJudge

RECORDINGS = Path(__file__).parents[1] / "agents" / "recordings"


@pytest.fixture
def recording():
    return lambda name: RECORDINGS / f"{name}.jsonl"


@pytest.fixture
def evidence(tmp_path):
    """Stores the files as trial `a`'s, and returns its evidence."""

    def store(files=None, annotations=None, secrets=None, **view):
        stored = {f"cases/a/{name}": content for name, content in {"input.yaml": "word: a", **(files or {})}.items()}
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
