"""The `outputs` record."""

import copy
import json
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from agent_eval_core.judges.evidence import METRICS


def test_every_key_after_a_real_run(project):
    project.cases("a")
    project.write(
        {
            "cases/a/input.yaml": "word: a\nversion: 1.10\nsteps: [x, z]\n",
            "cases/a/annotations.yaml": {"gold": "gold.md"},
            "cases/a/gold.md": "the answer",
            "cases/a/notes.txt": "old",
        }
    )
    project.agent(r"""
        mkdir output/deep; printf second > output/z.txt; printf first > output/n.txt; printf deep > output/deep/a
        printf '{"cost_usd": 0.5, "num_turns": 2, "token_usage": {"input": 3, "output": 4}}' > output/metrics.json
        printf alone > r.md; printf new > notes.txt; printf said; printf warned >&2
    """)
    project.checks(dump="import json\nreturn True, json.dumps(outputs)")
    run = project.run(outputs=[{"path": "output"}, {"path": "r.md"}], dataset={"workspace": {"files": ["notes.txt"]}})
    record, folder = json.loads(run.verdict("dump")["rationale"]), run.folder / "cases/a"
    assert record.pop("duration_s") == run.row["duration_s"]
    assert json.loads(record["files"].pop("output/metrics.json"))["num_turns"] == 2
    assert record == {
        "files": {
            "output/deep/a": "deep",
            "output/n.txt": "first",
            "output/z.txt": "second",
            "r.md/r.md": "alone",
            "_modified/notes.txt": "new",
        },
        "output_content": "first",
        "output_file": str(folder / "output/n.txt"),
        "r.md_content": "alone",
        "r.md_file": str(folder / "r.md/r.md"),
        "modified_files": {"notes.txt": "new"},
        "case_dir": str(folder),
        "annotations": {"gold": "gold.md"},
        "annotation_gold_content": "the answer",
        "inputs": "**word**: a\n\n**version**: 1.10\n\n**steps**: \n- x\n- z",
        "events": [],
        "tool_calls": [],
        "conversation": "said",
        "stdout": "said",
        "stderr": "warned",
        "exit_code": 0,
        "token_usage": {"input": 3, "output": 4},
        "cost_usd": 0.5,
        "num_turns": 2,
        "steps": {},
    }


def test_an_agent_that_left_nothing_has_no_optional_keys(evidence):
    always = {"files", "case_dir", "annotations", "inputs", "events", "tool_calls", "conversation", "steps"}
    assert set(evidence().outputs()) == {*always, *METRICS}


def test_a_file_is_read_only_when_it_is_asked_for(evidence):
    trial = evidence({"output/a": "old", "output/b": "old", "stdout.log": "old", "events.json": "not JSON"})
    outputs = trial.outputs()
    assert (list(outputs["files"]), outputs["files"]["output/a"]) == (["output/a", "output/b"], "old")
    assert {"stdout", "events"} <= outputs.keys()
    for name in ("output/b", "stdout.log"):
        Path(trial.folder, name).write_text("new")
    assert (outputs["files"]["output/b"], outputs.get("stdout")) == ("new", "new")


@pytest.mark.parametrize(
    "convert",
    [
        dict,
        copy.copy,
        copy.deepcopy,
        lambda record: record.copy(),
        lambda record: {**record},
        lambda record: record | {},
        lambda record: {} | record,
        lambda record: dict(record.items()),
        lambda record: dict(zip(record, record.values(), strict=True)),
        lambda record: {key: record.pop(key) for key in list(record)},
        lambda record: eval(repr(record)),
        lambda record: json.loads(json.dumps(record)),
        lambda record: json.loads(json.dumps(record, indent=2, sort_keys=True)),
        lambda record: yaml.safe_load(yaml.safe_dump(record)),
        lambda record: yaml.safe_load(yaml.dump(record)),
        lambda record: pickle.loads(pickle.dumps(record)),
    ],
)
def test_the_record_works_as_a_plain_dict(evidence, convert):
    converted = convert(evidence({"output/a": "text"}, metrics=False).outputs())
    assert dict.__getitem__(converted, "output_content") == "text"
    assert dict.__getitem__(converted, "files") == {"output/a": "text"}


def test_files_that_are_not_utf_8(evidence):
    trial = evidence({"output/a.txt": b"caf\xe9", "output/b.png": b"\x89PNG\0", "output/c": b"\xef\xbb\xbfx\r\n"})
    assert trial.outputs()["files"] == {
        "output/a.txt": "caf\N{REPLACEMENT CHARACTER}",
        "output/b.png": {"_binary": True, "path": f"{trial.folder}/output/b.png", "name": "b.png"},
        "output/c": "x\n",
    }


def test_a_latin_1_byte_is_judged_and_stored_unchanged(project):
    project.agent(r"printf 'caf\351' | tee output/a")
    project.checks(read="return outputs['stdout'][:3] == outputs['output_content'][:3] == 'caf'")
    run = project.run()
    assert run.verdict("read")["value"] is True
    assert {(run.folder / "cases/a" / name).read_bytes() for name in ("output/a", "stdout.log")} == {b"caf\xe9"}


def test_a_single_file_output_answers_to_both_names(evidence):
    files = evidence({"docs/r.md/r.md": "text"}, paths=("docs/r.md",)).outputs()["files"]
    assert list(files) == ["docs/r.md/r.md"]
    assert (files["docs/r.md"], files.get("docs/r.md"), files.get("r.md")) == ("text", "text", None)


@pytest.mark.parametrize("paths", [("output", "output/answer.txt"), ("output/answer.txt", "output")])
def test_a_file_may_be_named_beside_the_folder_that_holds_it(project, paths):
    project.checks(seen="return True, repr((list(outputs['files']), outputs['answer.txt_content']))")
    run = project.run("--gold", outputs=[{"path": path} for path in paths])
    assert run.verdict("seen")["rationale"] == repr((["output/answer.txt"], "a"))
    assert (project.root / "cases/a/reference/output/answer.txt").read_text() == "a"


def test_tool_calls_are_the_main_agents_calls_of_the_named_tools(evidence, recording):
    stream = {"stdout.log": recording("claude-subagent").read_bytes()}
    calls = evidence(stream, tools=("gen", "Bash")).outputs()["tool_calls"]
    assert [(call["name"], set(call)) for call in calls] == [("Agent", {"name", "input"})]


def test_the_worker_does_not_import_the_heavy_libraries():
    code = "import sys, agent_eval_core.judges.worker_main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pydantic", "rich", "jinja2"}.intersection(loaded)
