from pathlib import Path

import pytest


def move_config(project, place, **changes):
    (project.root / "eval.yaml").unlink()
    project.write({place: project.config | changes})


@pytest.mark.parametrize("place", ["eval.yaml", "eval/smoke.yaml", "eval/smoke/eval.yaml", "eval/eval.yaml"])
def test_the_only_config_is_found(project, load, place):
    move_config(project, place)
    assert load.plan().suite.file.path == project.root / place


def test_several_configs_need_a_choice(project, load):
    project.write({"eval/smoke/eval.yaml": project.config})
    assert load.error().split("\n  ")[1:] == ["--config eval/smoke/eval.yaml", "--config eval.yaml"]
    assert load.plan(config=Path("eval/smoke")).suite.file.path == project.root / "eval/smoke/eval.yaml"


def test_other_yaml_beside_the_config_is_no_rival(project, load):
    move_config(project, "eval/smoke.yaml")
    project.write({"eval/tool_handlers.yaml": {"handlers": []}, "eval/._smoke.yaml": b"\0\5\x16\7"})
    project.write({"eval/labels.yaml": {"bug": "red"}, "eval/broken.yaml": "a: ["})
    assert load.plan().suite.file.path.name == "smoke.yaml"
    assert [warning.split(": ")[:2] for warning in load.warnings()] == [
        ["eval/broken.yaml", "skipped"],
        ["eval/labels.yaml", "skipped"],
    ]


@pytest.mark.parametrize(
    ("content", "said"), [("", "must be a mapping"), ("- a", "must be a mapping"), ("a: [", "cannot be parsed: line")]
)
def test_a_lone_broken_config_is_explained(project, load, content, said):
    project.write({"eval.yaml": content})
    assert load.error().startswith(f"eval.yaml: {said}")


def test_a_missing_config(project, load):
    (project.root / "eval.yaml").unlink()
    assert "name one with --config" in load.error()
    assert load.error(config=Path("nope.yaml")) == "nope.yaml: cannot be read: No such file or directory"


@pytest.mark.parametrize(
    ("place", "keys", "name"),
    [
        ("eval.yaml", {"skill": "Docs:Write"}, "Docs:Write"),
        ("eval.yaml", {"skill": "old", "execution": {"skill": "new"}}, "new"),
        ("eval.yaml", {"name": "My Eval (v1.2)!"}, "my-eval-v1.2"),
        ("eval.yaml", {"name": "../.."}, "eval"),
        ("eval/smoke/eval.yaml", {"name": None}, "smoke"),
        ("eval/smoke/eval.yaml", {"name": "eval"}, "smoke"),
        ("eval/nightly.yaml", {"name": None}, "nightly"),
    ],
)
def test_eval_name(project, load, place, keys, name):
    move_config(project, place, **keys)
    assert load.plan().suite.file.eval_name == name


@pytest.mark.parametrize("skill", ["../up", "a/b", "..", "x" * 300])
def test_a_skill_name_is_one_folder_name(project, load, skill):
    assert load.error(skill=skill).startswith("--skill: ")
    project.configure(skill=skill)
    assert load.error() == f"eval.yaml: skill: {skill!r} cannot be used as a folder name"
