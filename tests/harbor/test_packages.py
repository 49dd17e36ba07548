"""Task packages and refusals. Neither needs Harbor."""

import importlib.util
import io
import os
import tarfile
import tomllib

import pytest

from harbor_adapter import homecoming
from tests.support.project import RIGHT


def test_a_package_has_the_suites_limits_and_keeps_answers_and_secrets_from_the_agent(project):
    project.env["MY_TOKEN"] = "secret-0123456789"
    project.cases("a b", "c")
    project.write(
        {
            "cases/a b/annotations.yaml": {"answer": "THE-ANSWER"},
            "cases/a b/notes.md": "given",
            "rubric.md": "THE-RUBRIC {{ outputs }}",
        }
    )
    judges = [RIGHT, {"name": "tone", "prompt_file": "rubric.md"}]
    project.configure(
        judges=judges, dataset={"workspace": {"files": ["."]}}, execution={"timeout": 77, "env": {"TOKEN": "$MY_TOKEN"}}
    )
    run = project.call("harbor", "tasks", "--image", "my/image:1", "--output", "out")
    assert (run.exit_code, sorted(os.listdir(project.root / "out"))) == (0, ["a b", "c"]), run
    package = project.root / "out/a b"
    config = tomllib.loads((package / "task.toml").read_text())
    assert (config["task"]["name"], config["agent"]["timeout_sec"], config["metadata"]["case_id"]) == (
        "demo/a-b",
        77,
        "a b",
    )
    assert (config["environment"]["docker_image"], config["environment"]["env"]["TOKEN"]) == (
        "my/image:1",
        "${MY_TOKEN:-}",
    )
    given = (package / "environment/workspace.tar").read_bytes()
    assert {"workspace/input.yaml", "workspace/notes.md", "tmp/agent-eval/project/agent.sh"} <= set(
        tarfile.TarFile(fileobj=io.BytesIO(given)).getnames()
    )
    assert ((package / "instruction.md").read_text(), b"THE-" in given, b"compared" in given) == ("a b", False, False)
    assert (
        "THE-ANSWER" in (package / "tests/project/cases/a b/annotations.yaml").read_text(),
        (package / "tests/project/cases/c").exists(),
    ) == (True, False)
    assert not any(b"secret-0123" in path.read_bytes() for path in package.rglob("*") if path.is_file())
    assert "is not empty" in project.call("harbor", "tasks", "--output", "out").stderr


def test_what_cannot_be_honoured_is_refused_by_name(project):
    hook = [{"command": "true"}]
    steps = [{"id": "one", "prompt": "x", "env": {"A": "1"}}, {"id": "two", "prompt": "{{ steps.one.output }}"}]
    project.configure(
        hooks={"after_each": hook, "before_all": hook},
        execution={"steps": steps},
        evaluation={"commands": ['cat "$CASE_SOURCE_DIR/x"']},
    )
    run = project.run("--runner", "harbor", "--reuse", "x")
    assert (
        run.exit_code,
        [word in run.stderr for word in ("hooks.after_each", "CASE_SOURCE_DIR", "--reuse", "before_all")],
    ) == (2, [True, True, True, False])
    said = project.call("harbor", "tasks", "--output", "out").stderr
    assert all(key in said for key in ("hooks.before_all", "steps[0].env", "steps[1].prompt")), said
    assert "--env and --image go with" in project.run("--env", "podman").stderr
    assert (project.calls, (project.root / "out").exists()) == ([], False)


@pytest.mark.skipif(bool(importlib.util.find_spec("harbor")), reason="Harbor is installed")
def test_a_missing_extra_says_what_to_install(project):
    assert "pip install 'agent-eval-platform[harbor]'" in project.run("--runner", "harbor").stderr


def test_an_archive_from_a_container_writes_nothing_outside(tmp_path):
    (outside := tmp_path / "outside").mkdir()

    def unpack(*entries):
        with tarfile.open(tmp_path / "a.tar", "w") as tar:
            for name, kind in entries:
                entry = tarfile.TarInfo(name)
                entry.type, entry.linkname = kind, str(outside)
                tar.addfile(entry)
        homecoming.unpack(tmp_path / "a.tar", folder := tmp_path / f"in-{len(entries)}")
        return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir() or path.is_symlink()}

    links = [
        (name, tarfile.SYMTYPE) for name in ("workspace/a", "workspace/a/b", "logs/agent/cli.txt", "workspace/../c")
    ]
    assert unpack(
        ("workspace/f", tarfile.REGTYPE),
        ("workspace/hard", tarfile.LNKTYPE),
        ("workspace/pipe", tarfile.FIFOTYPE),
        *links,
    ) == {"workspace/f", "workspace/a"}
    for entries in (
        [("../outside/x", tarfile.REGTYPE)],
        [("workspace/a", tarfile.SYMTYPE), ("workspace/a/x", tarfile.REGTYPE)],
    ):
        with pytest.raises(OSError, match=r"unpacked|exists"):
            unpack(*entries)
    assert list(outside.iterdir()) == []
