import codecs
import errno
import os

import pytest


def first_case(load):
    return load.plan().suite.cases[0]


def test_a_messy_dataset_is_the_same_as_a_clean_one(project, load):
    project.configure(dataset={"workspace": {"files": ["src"]}})
    clean = {"cases/a/input.yaml": "word: |\n  é\n  two\n", "cases/a/annotations.yaml": "answer: |\n  é\n  two\n"}
    project.write(clean | {"cases/a/src/main.py": ""})
    before = load.plan()
    project.write({name: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode() for name, text in clean.items()})
    litter = [".DS_Store", "README.md", "a/.DS_Store", "a/src/.DS_Store", "__MACOSX/a/._input.yaml", ".git/HEAD"]
    project.write({f"cases/{name}": b"\0\xff" for name in litter})
    after = load.plan()
    assert after.suite.cases == before.suite.cases
    assert after.hash == before.hash


@pytest.mark.parametrize("name", ["input.yml", "input.json"])
def test_the_other_input_names(project, load, name):
    (project.root / "cases/a/input.yaml").unlink()
    project.write({f"cases/a/{name}": '{"word": "other"}'})
    assert (first_case(load).input_name, first_case(load).input) == (name, {"word": "other"})


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("input.yaml", "word: [", "cases/b/input.yaml: case b: cannot be parsed"),
        ("input.yaml", "just words", "cases/b/input.yaml: case b: must be a mapping"),
        ("input.yaml", "", "eval.yaml: execution.arguments: case b: the input has no 'word'"),
        ("input.yaml", "word:", "eval.yaml: execution.arguments: case b: the input's 'word' is blank"),
        ("annotations.yaml", "- a", "cases/b/annotations.yaml: case b: must be a mapping"),
        ("annotations.yaml", "a: 1\na: 2", "cases/b/annotations.yaml: case b: cannot be parsed: line 2: the key 'a'"),
    ],
)
def test_a_bad_case_is_named_and_can_be_left_out(project, load, name, content, said):
    project.write({f"cases/b/{name}": content})
    assert load.error().startswith(said)
    assert [trial.id for trial in load.plan(cases=["a"]).trials] == ["a"]


@pytest.mark.parametrize(
    ("name", "likely"),
    [
        ("anotations.yaml", "annotations.yaml"),
        ("annotation.json", "annotations.json"),
        ("annotations.yaml.txt", "annotations.yaml"),
        ("inputs.yaml", "input.yaml"),
    ],
)
def test_a_misnamed_file_is_not_passed_over(project, load, name, likely):
    (project.root / "cases/a" / likely).with_suffix(".yaml").rename(project.root / "cases/a" / name)
    assert load.error() == f"cases/a/{name}: case a: is not read under this name; did you mean {likely!r}?"


def test_annotations_are_read_as_the_judges_read_them(project, load):
    project.write({"cases/a/annotations.yaml": "due: 2024-02-30\nurgent: no"})
    assert first_case(load).annotations == {"due": "2024-02-30", "urgent": False}


def test_a_dataset_without_cases(project, load):
    project.configure(dataset={"path": "cases/a"})
    assert load.error() == "eval.yaml: dataset.path: 'cases/a' has no case folders"


def test_a_case_that_cannot_be_read(load, monkeypatch):
    def refuse(path):
        raise PermissionError(errno.EACCES, "Permission denied", str(path))

    monkeypatch.setattr(os, "listdir", refuse)  # file modes do not stop root
    assert load.errors() == [f"cases/{name}: case {name}: cannot be read: Permission denied" for name in "ab"]


def test_the_whole_case_folder_is_given_without_its_answers(project, load):
    names = ["src/main.py", "answers.yaml", "reference.md", "expected/out.txt", "key.txt", "annotations.json"]
    project.write({f"cases/a/{name}": "{}" for name in names} | {"cases/a/annotations.yaml": {"solution": "key.txt"}})
    (project.root / "cases/a/link").symlink_to("key.txt")
    project.configure(dataset={"workspace": {"files": ["."]}})
    assert sorted(first_case(load).workspace_files) == ["answers.yaml", "src/main.py"]


def test_annotations_cannot_be_listed_for_the_workspace(project, load):
    project.configure(dataset={"workspace": {"files": ["./annotations.yaml"]}})
    assert "holds the answers" in load.error()


def test_a_shared_file_goes_to_every_workspace(project, load):
    project.configure(dataset={"workspace": {"files": [{"dest": "docs/guide.md", "source": "guide.md"}]}})
    assert "'guide.md' was not found" in load.error()
    project.write({"guide.md": "Read me"})
    assert load.plan().conditions[0].project_files.files == {"docs/guide.md": project.root / "guide.md"}
