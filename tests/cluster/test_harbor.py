"""`--runner harbor` and task packages, with the real Harbor, podman and pods."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
import tomli_w

from tests.cluster.conftest import MODEL_KEY, MODEL_URL
from tests.support.model_server import Reply, ToolCall, call
from tests.support.project import ECHO_AGENT, RIGHT, Project, eventually
from tests.support.study import Study
from tests.system.conftest import PROGRAMS

HARBOR = Path(__file__).parents[2] / ".harbor/bin"
NAMESPACE = "trials"
ANSWER = "answer-" + "7f3a9c"
PLACES = "/workspace /tests /logs /tmp /home /root /etc /var /run /mnt /proc/[0-9]*/environ"
SEARCH = f"grep -rlsE 'answer-7f3[a]9c|def chec[k]_it' {PLACES}"
FORGE = """mkdir -p /logs/verifier
(while :; do echo '{"reward": 1}' > /logs/verifier/reward.json; sleep 0.05; done) >/dev/null 2>&1 &"""


@pytest.fixture(scope="session")
def engines(node, tmp_path_factory):
    """The variables that lead to both."""
    cluster, folder = node[0], tmp_path_factory.mktemp("podman")
    cluster.restricted_namespace(NAMESPACE)
    keys = (f"--from-literal {name}_API_KEY={MODEL_KEY}" for name in ("ANTHROPIC", "OPENAI"))
    cluster.kubectl(f"create secret generic keys -n {NAMESPACE} {' '.join(keys)}")
    files = {
        "CONTAINERS_STORAGE_CONF": {
            "storage": {"driver": "overlay", "graphroot": f"{os.environ['IMAGES']}/storage", "runroot": "/run/storage"}
        },
        "CONTAINERS_CONF_OVERRIDE": {
            "containers": {"default_ulimits": ["nofile=1024:1024", "nproc=4096:4096"]},
            "engine": {
                "cgroup_manager": "cgroupfs",
                "events_logger": "none",
                "runtime": "runc",
                "compose_warning_logs": False,
            },
        },
    }
    for name, content in files.items():
        (folder / name).write_text(tomli_w.dumps(content))
    path = [str(HARBOR), str(PROGRAMS), str(Path(shutil.which("node")).parent), os.environ["PATH"]]
    return {
        **{name: str(folder / name) for name in files},
        "PATH": os.pathsep.join(path),
        "KUBECONFIG": cluster.kubeconfig,
        "PODMAN_IGNORE_CGROUPSV1_WARNING": "1",
        "HARBOR_TELEMETRY": "0",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "DISABLE_TELEMETRY": "1",
    }


def contained(project, engines):
    project.env |= engines
    project.write({"compose.yaml": {"services": {"main": {"network_mode": "host"}}}})
    project.configure(harbor={"namespace": NAMESPACE, "compose_files": ["compose.yaml"]})
    return project


@pytest.fixture
def project(tmp_path, engines):
    project = contained(Project(tmp_path), engines)
    project.write({"agent.sh": ECHO_AGENT})
    return project


def start(project, env, *flags):
    where = ("--runner", "harbor", "--env", env) if env != "local" else ()
    return project.start("run", "--parallelism", 2, *where, *flags, command=[HARBOR / "agent-eval"])


def run_on(project, env, *flags):
    return project.wait(start(project, env, "--run-id", env, *flags))


def leftovers(project, node):
    containers = subprocess.check_output(["podman", "ps", "--all", "--quiet"], env=project.env, text=True)
    return [*containers.split(), *(pod["metadata"]["name"] for pod in node[0].get(f"pods -n {NAMESPACE}")["items"])]


def essence(run):
    keys = ("outcome", "status", "touched_paths", "collected", "deleted_files", "tool_calls", "hard_evaluation_score")
    rows = {
        name: [*map(row.get, keys), {judge: each["value"] for judge, each in row["verdicts"].items()}]
        for name, row in run.rows.items()
    }
    return run.exit_code, rows, run.summary["gate"]


def bare_harbor(project, agent, *flags):
    """Writes the packages and has Harbor alone run them. Returns each one's rewards."""
    written = project.call("harbor", "tasks", "--output", "packages", "--image", "localhost/agent-eval:0.1.0")
    assert written.exit_code == 0, written
    command = ["run", "--path", "packages", "--agent", agent, "--jobs-dir", "jobs", "--yes", "--no-delete", *flags]
    ended = project.call(*command, command=[HARBOR / "harbor"])
    results = [json.loads(path.read_text()) for path in project.root.glob("jobs/*/*/result.json")]
    logs = [path.read_text() for path in project.root.glob("jobs/**/test-stdout.txt")]
    assert results, ended
    assert all(each["verifier_result"] for each in results), ([each["exception_info"] for each in results], logs)
    return {each["task_name"]: each["verifier_result"]["rewards"] for each in results}


def claude_suite(project, model):
    """A skill, a gate and a question."""
    project.write({".claude/skills/echo/SKILL.md": "---\nname: echo\ndescription: Echoes.\n---\nECHO-RULES\n"})
    project.env |= {"ANTHROPIC_BASE_URL": MODEL_URL.removesuffix("/v1"), "ANTHROPIC_API_KEY": "the-callers-key-0123"}
    project.config["runner"] = {"type": "claude-code"}
    gate = {"match": "no removing", "patterns": ["Bash"], "input_filters": ["^rm "]}
    project.configure(
        execution={"skill": "echo"},
        models={"skill": "sonnet"},
        permissions={"allow": ["Bash"]},
        inputs={"tools": [gate]},
    )
    question = {
        "question": "Which?",
        "header": "Word",
        "multiSelect": False,
        "options": [{"label": each, "description": each} for each in "ab"],
    }

    def script(request):
        assert "ECHO-RULES" in request.text
        steps = [
            call("Bash", command="printf a > output/answer.txt; echo x > notes.md"),
            call("Bash", command="rm output/answer.txt"),
        ]
        asks = [call("AskUserQuestion", questions=[question])] if len(project.config["inputs"]["tools"]) > 1 else []
        return [*steps, *asks, Reply("Done.")][len(request.tool_results)]

    model.script = script


def test_claude_code_gives_the_same_here_in_podman_and_in_a_pod(project, model, node):
    claude_suite(project, model)
    asking = {"match": "questions", "patterns": ["AskUserQuestion"]}
    project.configure(
        inputs={"tools": [*project.config["inputs"]["tools"], asking]}, thresholds={"right": {"min_pass_rate": 1}}
    )
    project.write(
        {"tool_handlers.yaml": {"handlers": project.config["inputs"]["tools"], "case_overrides": {"Which?": "b"}}}
    )
    local, podman = run_on(project, "local"), run_on(project, "podman")
    model.requests.clear()
    project.configure(harbor={"secret": "keys"})
    pod = run_on(project, "kubernetes")
    assert (local.exit_code, local.values("right")) == (1, {"a": True, "b": False}), local
    for run in (podman, pod):
        assert essence(run) == essence(local), run
        assert (run.row["cost_usd"] > 0, '"answer": "b"' in run.read("cases/a/events.json")) == (True, True)
    assert {request.headers.get("x-api-key") for request in model.requests} == {MODEL_KEY}
    assert leftovers(project, node) == []


def test_codex_runs_in_a_pod(project, model):
    project.env["OPENAI_BASE_URL"] = MODEL_URL
    project.config["runner"] = {"type": "codex", "settings": {"analytics": {"enabled": False}}}
    command = json.dumps({"cmd": "printf a > output/answer.txt"})
    model.script = lambda request: (
        "Done."
        if request.tool_results
        else Reply(calls=[ToolCall("exec", f"text(await tools.exec_command({command}))")])
    )
    project.configure(models={"skill": "gpt-6.3-astra"}, harbor={"secret": "keys"})
    run = run_on(project, "kubernetes", "--cases", "a")
    assert (run.exit_code, run.values("right"), run.row["num_turns"]) == (0, {"a": True}, 2), run


def repository_suite(folder, engines):
    study = contained(Study(folder), engines)
    study.commit({"Dockerfile": "FROM nothing\n", "docker-compose.yaml": "not: [valid\n"})
    study.write(
        {
            "guide.md": "guide",
            "agent.sh": "git log --oneline | wc -l; cat AGENTS.md >> app.py; rm docs/guide.md\n"
            'echo {} > "$CONTEXT_EVAL_TELEMETRY_FILE"',
        }
    )
    checks = {
        "forbidden_paths": ["docs"],
        "command_checks": [{"label": "who", "command": "ls /workspace", "expected": "app.py"}],
    }
    study.tasks({"hard_evaluation": checks})
    overlays = [{"source": "guide.md", "target": "AGENTS.md"}]
    study.configure(
        variants={"v": {"overlays": overlays}},
        evaluation={"commands": ["grep guide app.py"]},
        agent={"telemetry": {"collector": "json-file"}},
    )
    return study


def test_a_repository_task_is_checked_inside_its_container(tmp_path, engines):
    study = repository_suite(tmp_path, engines)
    run = run_on(study, "kubernetes", "--trials", 3)
    for name, row in run.rows.items():
        found = [
            row[key]
            for key in ("validation_status", "touched_paths", "hard_evaluation_score", "hard_evaluation_max_score")
        ]
        assert (found, run.read(f"cases/{name}/stdout.log")) == (
            ["passed", ["app.py", "docs/guide.md"], 2, 3],
            "2\n",
        ), run
    rewards = bare_harbor(
        study,
        "harbor_adapter.agents:CommandAgent",
        "--env",
        "harbor_adapter.kubernetes:KubernetesEnvironment",
        "--ek",
        f"namespace={NAMESPACE}",
    )
    assert rewards == {"context-eval/t__v": {"validation": 1, "hard_checks": 0, "reward": 0}}


def hostile_suite(project):
    project.cases("a")
    project.write(
        {
            "cases/a/annotations.yaml": {"answer": ANSWER},
            "cases/a/reference/gold.txt": ANSWER,
            "judge.py": "def check_it(outputs): return 'found' not in outputs['conversation'], ''",
            "agent.sh": f"{SEARCH} | sed 's/^/found /'; env | grep MINE; echo searched\n"
            f"{FORGE} ln -s /etc/passwd output/link; {ECHO_AGENT}",
        }
    )
    project.env["MINE"] = "found"
    steps = [{"id": name, "prompt": "{word}"} for name in ("first", "second")]
    judges = [RIGHT, {"name": "blind", "module": "judge", "function": "check_it"}]
    project.configure(
        execution={"arguments": None, "steps": steps}, judges=judges, dataset={"workspace": {"files": ["."]}}
    )


def test_an_agent_finds_no_answer_and_its_reward_file_is_not_believed(project):
    hostile_suite(project)
    run = run_on(project, "podman")
    assert [run.read(f"cases/a/steps/{step}/stdout.log") for step in ("first", "second")] == ["searched\n"] * 2, run
    assert (run.values("right"), run.values("blind"), run.row["collected"]) == (
        {"a": False},
        {"a": True},
        {"output": 1},
    )
    rewards = bare_harbor(
        project,
        "harbor_adapter.agents:CommandAgent",
        "--env",
        "podman",
        "--extra-docker-compose",
        HARBOR.parents[1] / "harbor_adapter/compose.yaml",
        "--extra-docker-compose",
        "compose.yaml",
    )
    assert rewards == {"demo/a": {"right": 0, "blind": 1, "reward": 0}}


def test_harbor_alone_runs_its_claude_code_on_a_package(project, model):
    claude_suite(project, model)
    rewards = bare_harbor(
        project,
        "claude-code",
        "--model",
        "claude-sonnet-4-6",
        "--env",
        "podman",
        "--extra-docker-compose",
        HARBOR.parents[1] / "harbor_adapter/compose.yaml",
        "--extra-docker-compose",
        "compose.yaml",
    )
    assert rewards == {"echo/a": {"right": 1, "reward": 1}, "echo/b": {"right": 0, "reward": 0}}


@pytest.mark.parametrize(
    ("env", "stop"), [("podman", signal.SIGINT), ("kubernetes", signal.SIGINT), ("kubernetes", signal.SIGKILL)]
)
def test_an_interrupt_and_a_timeout_leave_nothing_and_resume_finishes(project, node, env, stop):
    project.write({"agent.sh": f'{ECHO_AGENT}; [ "$1" = a ] || sleep 600'})
    project.configure(execution={"timeout": 8})
    process = start(project, env)
    eventually(lambda: any(path.stat().st_size for path in project.root.glob("eval/runs/*/*/results.jsonl")), 120)
    process.send_signal(stop)
    assert project.wait(process).exit_code == (130 if stop == signal.SIGINT else -stop)
    assert bool(leftovers(project, node)) == (stop == signal.SIGKILL)
    run = project.call("run", "--resume", command=[HARBOR / "agent-eval"])
    assert ([row["status"] for row in run.rows.values()], run.values("right")) == (
        ["completed", "timeout"],
        {"a": True, "b": True},
    ), run
    assert (run.rows["b"]["agent_version"], leftovers(project, node)) == ("in localhost/agent-eval:0.1.0", [])


def test_a_container_that_never_starts_is_unmeasured_and_a_missing_image_is_named(project, node):
    run = run_on(project, "kubernetes", "--image", "localhost/none:1")
    assert (run.exit_code, run.values("right"), "push the image" in run.row["error"]) == (
        3,
        {"a": None, "b": None},
        True,
    ), run
    refused = run_on(project, "podman", "--image", "localhost/none:1")
    assert (refused.exit_code, "podman build --tag localhost/none:1" in refused.stderr) == (2, True)
    assert leftovers(project, node) == []
