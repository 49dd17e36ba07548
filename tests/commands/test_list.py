import json
import shutil

from tests.support.manual import ROOT


def test_every_kind_of_run_is_listed_as_what_it_is_newest_first(project):
    project.agent('[ "$1" = a ] && printf a > output/answer.txt')
    first = project.run("--run-id", "first", "--model", "tiny").folder
    metadata = json.loads((first / "run_metadata.json").read_text())
    damage = {
        "going": {},
        "no-summary": {"summary.yaml": "gate: 3"},
        "cut-off": {"run_manifest.json": (first / "run_manifest.json").read_text()[:-40]},
    }
    for year, (name, files) in enumerate(damage.items(), 2001):
        shutil.copytree(first, first.with_name(name))
        own = {"created_at": f"{year}-01-01T00:00:00Z"} | ({} if files else {"finished_at": None})
        for file, text in (files | {"run_metadata.json": json.dumps(metadata | own)}).items():
            (first.with_name(name) / file).write_text(text)
    shutil.copytree(ROOT / "tests/store/context-eval-run", project.root / ".context-eval/runs/theirs")

    listed = {run["run_id"]: run for run in json.loads(project.call("list", "--json").stdout)}
    assert listed.pop("theirs")["note"] == "stored by context-eval"
    assert [(name, run["state"], run["verdict"]) for name, run in listed.items()] == [
        ("first", "finished", "fail"),
        ("cut-off", "damaged", None),
        ("no-summary", "damaged", None),
        ("going", "unfinished", None),
    ]
    shown = project.call("list", "--config", "eval.yaml", "--limit", "2")
    _, newest, second = shown.stdout.splitlines()
    assert newest.split()[:4] == ["✗", "fail", "first", "demo"]
    assert newest.split()[6:] == ["tiny", "1", "of", "2", "completed,", "1", "failed"]
    assert (shown.exit_code, "run_manifest.json cannot be read" in second) == (0, True)
