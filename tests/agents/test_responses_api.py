import base64
import io
import json
import subprocess
import sys
import threading
import zipfile

import pytest
from openai.types.container_create_params import ContainerCreateParams
from openai.types.responses import FunctionShellToolParam
from pydantic import TypeAdapter

from agent_eval_core.agents.base import Invocation, Logs
from agent_eval_core.agents.json_lines import read_objects
from agent_eval_core.agents.responses_api.agent import ResponsesApi
from agent_eval_core.errors import UsageError
from agent_eval_core.processes.warden import Warden
from tests.support.container_server import ContainerServer

KEY = "dummy-key-for-the-scripted-service"
SKILL = "---\nname: greet\ndescription: >\n  Says\n  hello.\n---\nGreet: {name\n"
WRITE = "mkdir -p output && echo hi > output/a.txt"


@pytest.fixture
def service(tmp_path):
    with ContainerServer(tmp_path / "containers") as service:
        yield service


class Trial:
    def __init__(self, bench, service):
        self._bench, self._service = bench, service
        self.workspace, self.logs = bench.folder / "workspace", Logs(bench.folder / "logs")
        self.interrupt = threading.Event()
        bench.write({"src/in.txt": "given\n", ".git/config": "mine"}, under=self.workspace)
        self.logs.folder.mkdir()

    def run(self, settings=(), runner=(), env=(), **setup):
        settings = {"base_url": self._service.url, "api_key": KEY, **dict(settings)}
        agent = self._bench.agent(ResponsesApi, {"settings": settings, **dict(runner)}, **setup)
        places = {"workspace": self.workspace, "logs": self.logs, "warden": Warden(self.interrupt)}
        return agent.run(Invocation(text="Say hello.", fields={}, env=dict(env), **places))


@pytest.fixture
def trial(bench, service):
    return Trial(bench, service)


def test_the_workspace_goes_there_and_back_with_events_and_tokens(trial, service):
    service.commands = ["cat src/in.txt", f"{WRITE}; echo more >> src/in.txt; touch a b c", "ls .git"]
    result = trial.run()
    assert (result.outcome, result.exit_code, result.model) == ("completed", 0, "some-model-2026")
    assert result.token_usage == {"input": 200, "output": 50, "cache_read": 700, "cache_create": 100}
    assert (result.cost_usd, result.num_turns, trial.logs.stdout.read_text()) == (None, 1, "Done.\n")
    assert sorted(path.name for path in trial.workspace.iterdir()) == [".git", "a", "b", "c", "output", "src"]
    assert (trial.workspace / "src/in.txt").read_text() == "given\nmore\n"
    start, thought, _, _, call, read, _, _, _, failed, said, end = read_objects(trial.logs.events)
    assert (start["subtype"], thought["thinking"], said["text"]) == ("init", "Unpack first.", "Done.")
    arguments = {"command": "cat src/in.txt", "read_paths": ["src/in.txt"]}
    assert call["tools"] == [{"name": "Bash", "id": read["tool_use_id"], "input": arguments}]
    assert (read["content"], read["is_error"], failed["is_error"], end["type"]) == ("given\n", False, True, "result")
    assert service.deleted == service.created == ["cntr_0"]


def test_the_requests_carry_the_settings_in_the_sdks_shapes(trial, service):
    secret = {"domain": "example.test", "name": "TOKEN", "value": "$MINE"}
    policy = {"type": "allowlist", "allowed_domains": ["example.test"], "domain_secrets": [secret]}
    trial.run(
        {"memory_limit_mb": 1025, "network_policy": policy, "api_key": None, "default_model": "fallback"},
        {"effort": "high", "system_prompt": "Be brief."},
        env={"MINE": "dummy", "OPENAI_API_KEY": "dummy-from-env"},
        model=None,
    )
    created, asked = (json.loads(service.bodies[stage]) for stage in ("create", "respond"))
    assert TypeAdapter(ContainerCreateParams).validate_python(created).keys() == created.keys()
    assert TypeAdapter(list[FunctionShellToolParam]).validate_python(asked["tools"]) == asked["tools"]
    assert created["memory_limit"] == "4g"
    assert created["network_policy"] == policy | {"domain_secrets": [secret | {"value": "dummy"}]}
    assert (asked["model"], asked["reasoning"], service.keys) == ("fallback", {"effort": "high"}, {"dummy-from-env"})
    assert asked["input"][0]["content"].startswith("Be brief.")
    assert asked["input"][1] == {"role": "user", "content": "Say hello."}


@pytest.mark.parametrize("stage", ["create", "upload", "respond", "list", "download"])
def test_an_api_error_is_unmeasured_and_leaves_no_container(trial, service, stage):
    service.refuses = {stage: 500}
    result = trial.run()
    assert (result.outcome, result.exit_code) == ("unmeasured", 1)
    assert "500" in result.error
    assert service.deleted == service.created


@pytest.mark.parametrize(
    ("ending", "outcome", "said"),
    [
        ({"status": "incomplete", "incomplete_details": {"reason": "max_messages"}}, "agent_failed", "max_messages"),
        ({"status": "failed", "error": {"code": "misalignment_policy_violation"}}, "agent_failed", "stopped the agent"),
        ({"status": "failed", "error": {"code": "server_error", "message": "Oops"}}, "unmeasured", "API error: Oops"),
        (None, "unmeasured", "did not complete"),
    ],
)
def test_only_a_completed_response_completes(trial, service, ending, outcome, said):
    service.commands, service.ending = [WRITE], ending
    result = trial.run()
    assert (result.outcome, result.exit_code, said in result.error) == (outcome, 1, True)
    assert (trial.workspace / "output/a.txt").exists() == (outcome == "agent_failed")


def test_a_service_that_runs_no_commands_measures_nothing(trial, service):
    service.runs_commands = False
    result = trial.run()
    assert (result.outcome, "did not run the model's shell call" in result.error) == ("unmeasured", True)


def test_a_timeout_keeps_the_trace_and_the_files(trial, service):
    service.commands, service.pauses = [WRITE], {"end": service.closing.wait}
    result = trial.run(timeout=4)
    assert (result.outcome, result.exit_code, result.token_usage) == ("agent_failed", -1, None)
    assert WRITE in trial.logs.events.read_text()
    assert (trial.workspace / "output/a.txt").read_text() == "hi\n"
    assert service.deleted == ["cntr_0"]


def test_a_timeout_before_any_answer_is_unmeasured(trial, service):
    service.pauses, service.refuses = {"respond": service.closing.wait}, {"respond": 500}
    result = trial.run(timeout=0.3)
    assert (result.outcome, result.exit_code) == ("unmeasured", -1)
    assert service.deleted == service.created


@pytest.mark.parametrize("stage", ["create", "end", "list"])
def test_an_interrupt_ends_the_trial_and_deletes_the_container(trial, service, stage):
    service.pauses = {stage: lambda: (trial.interrupt.set(), service.closing.wait(0.3 if stage == "create" else None))}
    result = trial.run()
    assert (result.outcome, result.error, service.deleted) == ("unmeasured", "interrupted", ["cntr_0"])


def test_a_container_that_cannot_be_deleted_is_noted(trial, service):
    service.refuses = {"delete": 500}
    assert trial.run().outcome == "completed"
    assert "cntr_0 was not deleted" in trial.logs.stderr.read_text()


def test_no_file_lands_outside_the_workspace_or_in_git(bench, trial, service):
    (trial.workspace / "link").symlink_to("../home")
    names = ["../home/a", "link/b", ".git/config", "src/.GIT/c", "d\0", "."]
    paths = [*(f"/mnt/data/{name}" for name in names), "/mnt/database", f"{bench.home}/e"]
    service.extra_files = dict.fromkeys(paths, b"theirs")
    assert trial.run().outcome == "completed"
    assert (list(bench.home.iterdir()), (trial.workspace / ".git/config").read_text()) == ([], "mine")
    assert trial.logs.stderr.read_text().count("was not copied back") == len(paths)


@pytest.mark.parametrize(
    ("setup", "said", "is_warning"),
    [
        ({"runner": {"settings": {"apikey": "x"}}}, "runner.settings.apikey: unknown key; did you mean", False),
        ({"runner": {"settings": {"memory_limit_mb": 10**6}}}, "runner.settings.memory_limit_mb: must be less", False),
        ({"runner": {"settings": {"network_policy": {}}}}, "runner.settings.network_policy: needs 'type'", False),
        ({"runner": {"effort": "hihg"}}, "runner.effort: unknown effort 'hihg'; did you mean 'high'?", False),
        ({"skill": "gret"}, "execution.skill: unknown skill 'gret'", False),
        ({"skill": "bare"}, "needs front matter in valid YAML", False),
        ({"permissions": {"deny": ["Bash"]}}, "permissions: has no effect", True),
        ({"max_budget_usd": 1}, "execution.max_budget_usd: has no effect", True),
        ({"runner": {"env": {"A": "1", "OPENAI_MODEL": "m"}}}, "runner.env: the container does not get A", True),
    ],
)
def test_a_mistake_names_its_key(bench, setup, said, is_warning):
    bench.write({".skills/greet/SKILL.md": SKILL, "skills/bare/SKILL.md": "Just text."})
    [problem] = bench.agent(ResponsesApi, **setup).check({})
    assert (said in str(problem), problem.is_warning) == (True, is_warning)


@pytest.mark.parametrize(
    ("settings", "said"),
    [({}, "needs OPENAI_API_KEY"), ({"api_key": "$MINE"}, "MINE is not set"), ({"api_key": KEY}, "no model is named")],
)
def test_only_a_run_needs_a_key_and_a_model(bench, settings, said):
    agent = bench.agent(ResponsesApi, {"settings": settings}, model=None)
    assert list(agent.check({})) == []
    with pytest.raises(UsageError, match=said):
        agent.version()


def test_the_sdk_is_not_loaded_with_the_agent():
    code = f"import sys, {ResponsesApi.__module__}; sys.exit('openai' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_whole_run_sends_no_answers_and_stores_no_key(project, service):
    project.write({"skills/greet/SKILL.md": SKILL, "skills/greet/scripts/hi.sh": "echo hi"})
    project.write({"skills/greet/evals/c/input.yaml": "a: 1", "skills/greet/evals/c/annotations.yaml": "a: 1"})
    service.commands = [f"printf %s $(cut -c7- input.yaml) > output/answer.txt; echo {KEY} | tee leak.txt"]
    run = project.run(
        runner={"type": "responses-api", "command": None, "settings": {"base_url": service.url, "api_key": KEY}},
        execution={"skill": "greet", "parallelism": 2},
        models={"skill": "some-model"},
    )
    assert (run.exit_code, run.values("right")) == (0, {"a": True, "b": True}), run
    assert (service.keys, KEY in run.stored + run.output) == ({KEY}, False)
    assert "api_key" not in run.read("run_manifest.json")
    assert run.row["collected"] == {"output": 1, "_modified": 1}
    [skill] = json.loads(service.bodies["create"])["skills"]
    assert (skill["type"], skill["name"], skill["description"]) == ("inline", "greet", "Says hello.")
    bundle = zipfile.ZipFile(io.BytesIO(base64.b64decode(skill["source"]["data"])))
    assert bundle.namelist() == ["greet/SKILL.md", "greet/scripts/hi.sh"]
    assert json.loads(service.bodies["respond"])["input"][1]["content"] in ("/greet a", "/greet b")
    assert sorted(service.deleted) == ["cntr_0", "cntr_1"]
