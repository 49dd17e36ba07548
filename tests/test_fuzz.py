"""Damaged input gives a result or the parser's own error. Raise ROUNDS for a longer search."""

import gzip
import io
import json
import math
import tarfile
from collections import Counter
from contextlib import suppress
from pathlib import Path
from random import Random

import pytest

from agent_eval_core import trees
from agent_eval_core.agents.claude_code import outcome
from agent_eval_core.agents.claude_code.stream import ClaudeReader
from agent_eval_core.agents.codex.stream import CodexReader
from agent_eval_core.agents.command_metrics import METRICS_FILE, read_metrics
from agent_eval_core.agents.events import event_line
from agent_eval_core.agents.json_lines import parse_object
from agent_eval_core.agents.profile.codex_events import collect_codex_events
from agent_eval_core.agents.responses_api.transcript import Transcript
from agent_eval_core.analysis.formula import Formula, FormulaError
from agent_eval_core.config import documents, templates
from agent_eval_core.errors import UsageError
from agent_eval_core.records import Usage
from agent_eval_core.redaction import Redactor
from evalhub_adapter.spec import JobSpec

pytestmark = pytest.mark.filterwarnings("ignore:invalid (escape|decimal|imaginary)")

ROUNDS = 300
ODD_JSON = [
    *("null", "true", "-1", "0.5", "1e999", "NaN", "9" * 400, '""', '"inf"', '"\\ud83d"', '"\\u0000"', "[]", "{}"),
    *('[{"type":[]}]', '{"text":{}}', "[" * 150 + "]" * 150, '{"a":' * 700 + "1" + "}" * 700),
]


@pytest.fixture
def rounds():
    return map(Random, range(ROUNDS))


def with_odd_values(value, random):
    """As JSON text, since some of them cannot be dumped."""
    if random.random() < 0.08:
        return random.choice(ODD_JSON)
    if isinstance(value, dict):
        return "{" + ",".join(f'"{key}":{with_odd_values(item, random)}' for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(with_odd_values(item, random) for item in value) + "]"
    return json.dumps(value)


def spliced(text, pieces, random):
    for _ in range(random.randint(1, 3)):
        start = random.randrange(len(text) + 1)
        text = text[:start] + random.choice(pieces) + text[start + random.choice([0, 0, 1, 5]) :]
    return text


def assert_storable(value):
    stored = Redactor.for_environment({"A_TOKEN": "sk-0123456789abcdef"}).value(value)
    assert json.loads(json.dumps(stored, allow_nan=False, ensure_ascii=False).encode()) == value


@pytest.mark.parametrize("name", ["claude-tools", "claude-subagent", "claude-permission-denied", "codex-tools"])
def test_streams(rounds, name, tmp_path):
    recording = (Path(__file__).parent / f"agents/recordings/{name}.jsonl").read_bytes()
    real = list(map(json.loads, recording.splitlines()))
    for random in list(rounds)[::10]:
        lines = [with_odd_values(line, random).encode() for line in real]
        reader = CodexReader() if "codex" in name else ClaudeReader()
        events = [event for line in lines for event in reader.feed(parse_object(line))]
        assert_storable([json.loads(event_line(event)) for event in (*events, *reader.close())])
        if isinstance(reader, ClaudeReader):
            assert_storable(outcome.usage(reader).model_dump(mode="json"))
        else:
            (tmp_path / "stdout").write_bytes(b"\n".join(lines))
            assert_storable(collect_codex_events(tmp_path / "kept", tmp_path / "stdout", "").model_dump(mode="json"))


def test_a_streamed_response(rounds):
    output = [
        {"type": "shell_call", "call_id": "c", "action": {"commands": ["cat a"]}},
        {"type": "shell_call_output", "call_id": "c", "output": [{"stdout": "a", "outcome": {"exit_code": 0}}]},
        {"type": "message", "content": [{"text": "Done"}]},
    ]
    response = {"model": "m", "status": "completed", "output": output, "usage": {"input_tokens": 3}, "error": {}}
    for random in rounds:
        transcript = Transcript("m", events := io.StringIO(), io.StringIO())
        line = with_odd_values({"type": "response.completed", "response": response}, random)
        transcript.feed(parse_object(line.encode()))
        assert_storable([*map(json.loads, events.getvalue().splitlines()), transcript.usage.model_dump(mode="json")])
        assert transcript.failure or transcript.has_ended


def test_metrics(rounds, tmp_path):
    real = {"token_usage": {"input": 1}, "cost_usd": 0.1, "num_turns": 2, "per_model_usage": {"m": {"input": 1}}}
    (tmp_path / METRICS_FILE).parent.mkdir()
    for random in rounds:
        (tmp_path / METRICS_FILE).write_text(with_odd_values(real, random))
        usage = Usage.model_validate({k: v for k, v in read_metrics(tmp_path, [].append).items() if k in real})
        figures = Counter(usage.token_usage) + Counter((usage.per_model_usage or {}).get("m"))
        assert math.isfinite(figures.total() + (usage.num_turns or 0) + (usage.cost_usd or 0))


def test_documents(rounds):
    real = "a: &a {b: 1.10, c: [no, 2024-03-01]}\nd:\n  <<: *a\n  010: |\n    text\ne: !replace [x]\n"
    pieces = [*"&*!|>?:-,[]{}#'\"\n\t 0.=_", "<<", "*a", "0x", "0b", "!!set ", "!!int ", "!!float ", "!!binary ", "\\U"]
    for random in rounds:
        try:
            data = documents.parse(spliced(real, pieces, random).encode(), Path("f.yaml"), as_written=True)
        except UsageError:
            continue
        again = documents.parse(documents.dump(documents.plain(data), "f.yaml"), Path("f.yaml"), as_written=True)
        assert documents.plain(again) == documents.plain(data)


def test_templates(rounds):
    real = ["{a} {b?}", "{% for x in input.b %}{{ x | tojson }}{% endfor %} {{ input.a | default('\\u00e9') }}"]
    pieces = [*"{}%#|.()[]'?-\n", "{{", "}}", "input", "steps", " if ", "items", "\\ud83d", "(" * 400, "/0"]
    for random in rounds:
        template = spliced(random.choice(real), pieces, random)
        list(templates.doubts(template, ["a", "b"]))
        with suppress(UsageError):
            assert_storable(templates.render(template, {"a": "x", "b": [1, None]}))


def test_formulas(rounds):
    real = "n = len([a, 1])\nround(n, -2) + mean([a, 2]) if a > 0 or n else max(a, 1)"
    pieces = [*"-*/%,()[]\n\0", "*1e6*1e6", "1e-320", "1j", "a", "n", "[]", "-" * 150, "k=", " is ", "*[a]"]
    for random in rounds:
        with suppress(FormulaError):
            assert math.isfinite(Formula(spliced(real, pieces, random))({"a": 0.5}))


def test_job_specs(rounds):
    parameters = {"config": "eval.yaml", "shard": 0, "cases": ["a"], "tags": {"a": "b"}, "max_cost": 1, "trials": 1}
    for random in rounds:
        named = dict.fromkeys(("id", "provider_id", "benchmark_id", "callback_url"), "x")
        text = json.dumps(named)[:-1] + f', "parameters": {with_odd_values(parameters, random)}}}'
        try:
            spec = JobSpec.model_validate_json(text)
        except ValueError:
            continue
        with suppress(UsageError):
            assert_storable(spec.checked_parameters().model_dump())


def odd_archive(random):
    names = ["a", "a/b", "b", ".", "", "..", "../outside", "a/../../outside", "x" * 300]
    kinds = [tarfile.REGTYPE, tarfile.DIRTYPE, tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.FIFOTYPE]
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w") as tar:
        for _ in range(random.randint(1, 4)):
            entry = tarfile.TarInfo(random.choice(names[: random.choice([3, None])]))
            entry.type, entry.linkname = random.choice(kinds), random.choice(names[: random.choice([3, None])])
            entry.mtime = random.choice([0, 0, 0, 10**30])
            tar.addfile(entry)
    packed = gzip.compress(content.getvalue(), mtime=0)
    return spliced(packed, [b"", b"\xff"], random) if random.random() < 0.3 else packed


def test_bundles(rounds, tmp_path):
    for random in rounds:
        (tmp_path / "bundle").write_bytes(odd_archive(random))
        with suppress(UsageError):
            trees.extract(tmp_path / "bundle", tmp_path / "unpacked")
        trees.remove(tmp_path / "unpacked")
        assert [path.name for path in tmp_path.iterdir()] == ["bundle"]
