"""`optimize`, with a scripted editor."""

import json
import random
import signal
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from agent_eval_core.errors import UsageError
from agent_eval_core.optimize.split import split_cases
from agent_eval_core.optimize.versions import File, patch_between, read_version, write_version
from agent_eval_core.store.location import stored_runs
from tests.support.project import RIGHT, eventually

GENERAL = "echo always >> target/SKILL.md"
MEMORISE = "sed -n 's/^## \\(.*\\):.*/\\1/p' failures.md >> target/SKILL.md"
USELESS = "echo $$ >> target/SKILL.md"


def costs(amount):
    return f"echo '{{\"cost_usd\": {amount}}}' > output/metrics.json"


def git(folder, *arguments):
    subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True)


def test_an_edit_is_kept_only_if_it_helps_on_unseen_cases(bench, project):
    git(project.root.parent, "init")
    original = bench.skill.read_text()
    ended = project.call(*bench.flags(MEMORISE, USELESS, GENERAL, GENERAL))
    (folder,) = project.root.glob("eval/runs/echo/optimize-*")
    evidence = json.loads((folder / "optimize.json").read_text())
    memorised, useless, general = evidence["attempts"]
    assert (memorised["status"], memorised["reason"]) == ("rejected", "on the held-out cases, no better")
    assert (memorised["seen"]["after"], memorised["held_out"]["after"]) == (1, 0)
    assert (useless["status"], useless["held_out"]) == ("rejected", None)
    assert (general["status"], evidence["held_out"]["after"], evidence["cost_usd"]) == ("kept", 1, None)
    assert (ended.exit_code, len(project.calls), bench.skill.read_text()) == (0, 6 + 6 + 3 + 6, original), ended
    for said in ("Kept 1 of 3 edits", "could be noise", "used to choose (2 edits tried on them)", "+always"):
        assert said in ended.stdout
    assert (stored_runs(), ended.stderr.count("reports no cost")) == ([], 1)
    assert project.call("show", folder / "edit-3-held-out").exit_code == 0
    subprocess.run(ended.stdout.partition("  Apply")[2].splitlines()[0], shell=True, check=True)
    assert bench.skill.read_text() == f"{original}always\n"


def test_the_editor_gets_nothing_of_the_held_out_cases_the_answers_or_the_judges(bench, project):
    project.cases()
    for name in ("amber", "birch", "cedar", "dune", "ember", "fjord"):
        case = f"skills/echo/tests/{name}"
        project.write(
            {f"{case}/input.yaml": {"word": name}, f"{case}/annotations.yaml": {"answer": name, "n": "PRIVATE"}}
        )
    project.write(
        {"skills/echo/judge.py": "def judge(outputs):\n    return True, 'PRIV' if 0 else 'fine'  # PRIVATE\n"}
    )
    own = {"name": "own", "module": "skills.echo.judge", "function": "judge"}
    run = project.run(dataset={"path": "skills/echo/tests"}, judges=[RIGHT, own], description="PRIVATE")
    project.write({run.folder / "review.yaml": {"feedback": {name: f"Said of {name}." for name in run.rows}}})
    dump = project.temporary / "dump"
    look = f'(echo "$@"; env; find .; find . -type f -exec cat {{}} +) >> {dump}'
    planted = "mkdir -p target/tests/new; echo 'word: x' > target/tests/new/input.yaml"
    calls = len(project.calls)
    evidence = bench.optimize(MEMORISE, f"{look}; {planted}", "echo > target/judge.py", reuse=run.folder.name)
    seen = dump.read_text()
    assert [name for name in (*evidence.held_out_cases, "PRIVATE", "judge.py") if name in seen] == []
    assert all(f"Said of {name}." in seen and f"+{name}" in seen for name in evidence.seen_cases)
    assert ["not the editor's to write" in each.reason for each in evidence.attempts] == [False, True, True]
    assert len(project.calls) - calls == 6


def test_an_edit_that_breaks_a_rule_is_never_run(bench, project):
    read = {"type": "tool_use", "id": "1", "name": "Read", "input": {"file_path": f"{project.root}/eval.yaml"}}
    event = {"type": "assistant", "session_id": "s", "message": {"content": [read]}}
    edits = {
        "the editor read eval.yaml": f"{GENERAL}; echo '{json.dumps(event)}'",
        "the editor failed: exit code 3": f"{GENERAL}; exit 3",
        "it made a symlink": f"ln -s {project.root}/cases target/more",
        "it deleted SKILL.md": "rm target/SKILL.md",
        "it changed the name, the settings or the inline commands of SKILL.md": (
            "printf -- '---\\nname: echo\\nallowed-tools: Bash\\n---\\nalways' > target/SKILL.md"
        ),
        "it added eval.yaml, which no workspace would get": "echo always > target/eval.yaml",
        "it changed nothing": "true",
    }
    evidence = bench.optimize(*edits.values())
    assert [(each.status, each.reason) for each in evidence.attempts] == [("discarded", reason) for reason in edits]
    assert (len(project.calls), evidence.patch) == (6, None)


def test_a_gap_a_skipped_judge_or_a_failed_agent_is_no_improvement(bench, project):
    bench.agent_reads("skills/echo", "tail -1 skills/echo/SKILL.md; ! grep -q crash skills/echo/SKILL.md || exit 1")
    fragile = {"name": "fragile", "check": "assert 'break' not in outputs['stdout']\nreturn True, ''"}
    project.configure(
        judges=[
            {**RIGHT, "if": "'dodge' not in outputs['stdout']"},
            fragile,
        ]
    )
    evidence = bench.optimize(
        *(f"echo {words} >> target/SKILL.md" for words in ("always break", "dodge", "always crash"))
    )
    assert [each.status for each in evidence.attempts] == ["rejected"] * 3
    gap, dodged, _ = (each.reason for each in evidence.attempts)
    assert ("incomplete: fragile could not judge" in gap, "right no longer scores" in dodged) == (True, True)


def test_files_without_a_score_are_not_edited(bench, project):
    project.checks(broken="raise ValueError('no')")
    ended = project.call(*bench.flags(GENERAL), "--json")
    evidence = json.loads(ended.stdout)
    assert (ended.exit_code, evidence["attempts"], "no score to beat" in evidence["stopped"]) == (3, [], True)


@pytest.mark.parametrize(("limit", "calls", "spent"), [(7, 6, 8), (12, 10, 12)])
def test_the_cost_limit_counts_the_editor_and_the_agents(bench, project, limit, calls, spent):
    bench.agent_reads("skills/echo", costs(1))
    evidence = bench.optimize(f"{GENERAL}; {costs(2)}", GENERAL, max_cost=limit, parallelism=1)
    assert (len(project.calls), evidence.cost_usd, evidence.patch) == (calls, spent, None)
    assert (evidence.stopped, len(evidence.attempts)) == (f"it reached the cost limit of ${limit}", 1)


def test_apply_writes_the_best_version_unless_the_files_changed_meanwhile(bench, project):
    project.write({"skills/echo/old.md": "Old."})
    edit = "rm target/old.md; mkdir target/more; echo always > target/more/new.md"
    flags = bench.flags(f"{edit}; echo Mine. >> {bench.skill}", edit)[:-1]
    refused = project.call(*flags, 1, "--apply")
    assert (refused.exit_code, "SKILL.md changed meanwhile" in refused.stderr) == (3, True), refused
    assert sorted(path.name for path in bench.skill.parent.iterdir()) == ["SKILL.md", "old.md"]
    assert project.call(*flags, 1, "--apply").exit_code == 0
    assert sorted(path.name for path in bench.skill.parent.rglob("*.md")) == ["SKILL.md", "new.md"]
    assert bench.skill.read_text().endswith("Mine.\n")


def test_ctrl_c_ends_with_the_best_so_far_and_applies_nothing(bench, project):
    seen, held_out = (evidence := bench.loop("true").evidence).seen_cases, evidence.held_out_cases
    waiting, original = project.temporary / "waiting", bench.skill.read_text()
    flags = bench.flags(f"echo {seen[0]} {held_out[0]} >> target/SKILL.md", f"{GENERAL}; touch {waiting}; sleep 100")
    process = project.start(*flags, "--apply", "--json")
    eventually(waiting.exists)
    process.send_signal(signal.SIGINT)
    ended = project.wait(process)
    patch = Path(json.loads(ended.stdout)["patch"]).read_text()
    assert (ended.exit_code, seen[0] in patch, "always" in patch, bench.skill.read_text()) == (
        130,
        True,
        False,
        original,
    )
    assert list(project.temporary.glob("agent-eval-*")) == []


@pytest.mark.parametrize(
    ("source", "place", "blocks"),
    [
        ("CLAUDE.md", "CLAUDE.md", {}),
        (
            "ctx/a.md",
            "AGENTS.md",
            {"variants": {"none": {}, "full": {"overlays": [{"source": "ctx/a.md", "target": "AGENTS.md"}]}}},
        ),
        (
            "ctx/a.md",
            "notes/b.md",
            {"dataset": {"workspace": {"files": [{"source": "ctx/a.md", "dest": "notes/b.md"}]}}},
        ),
    ],
)
def test_the_agent_gets_the_edited_context_file(bench, project, source, place, blocks):
    project.write({source: "Be brief.\n"})
    project.configure(execution={"skill": None}, **blocks)
    bench.agent_reads(place)
    evidence = bench.optimize(f"echo always >> target/{Path(source).name}")
    assert (evidence.target, [each.status for each in evidence.attempts]) == (source, ["kept"])


@pytest.mark.parametrize(
    ("target", "blocks", "options", "message"),
    [
        ("cases/amber", {}, {}, "never edits"),
        ("eval.yaml", {}, {}, "never edits"),
        ("agent.sh", {}, {}, "gets no copy"),
        ("nothing.md", {}, {}, "does not exist"),
        (None, {}, {"max_tasks": 5}, "at least 6 cases"),
        (
            None,
            {"runner": {"workspace_mode": "repo"}, "execution": {"skill": None, "prompt": "{word}", "arguments": ""}},
            {},
            "cannot be given a copy",
        ),
        (None, {"runner": {"command": "cat {project_root}/skills/echo/SKILL.md"}}, {}, "would get no copy"),
        (None, {"variants": {"a": {}, "b": {}}}, {}, "needs one condition"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_runs(bench, project, target, blocks, options, message):
    git(project.root, "init")
    project.configure(**blocks)
    with pytest.raises(UsageError, match=message):
        bench.optimize(GENERAL, target=target, **options)
    assert (project.calls, (project.root / "eval").exists()) == ([], False)


def test_the_split_ignores_order_and_keeps_equal_inputs_together():
    chance = random.Random(8)
    for _ in range(50):
        inputs = [*range(6), *chance.choices(range(30), k=chance.randrange(30))]
        cases = [SimpleNamespace(id=f"case-{number}", input_hash=given) for number, given in enumerate(inputs)]
        split = split_cases(cases, share := chance.random())
        assert split == split_cases(chance.sample(cases, len(cases)), share)
        assert sorted(split.seen + split.held_out) == sorted(case.id for case in cases)
        seen, held_out = ({case.input_hash for case in cases if case.id in side} for side in split)
        assert (seen & held_out, min(len(seen), len(held_out)) >= 3) == (set(), True)


def test_git_apply_takes_any_patch(tmp_path):
    chance, names = random.Random(8), ("a.md", "b c/ü.md", 'q"\\.sh')
    contents = (b"", b"one\n", b"no end", b"one\r\ntwo\r\n", b"caf\xe9\n", b"\0\1")
    for number in range(15):
        old, new = (
            {name: File(chance.choice(contents), chance.random() < 0.3) for name in chance.sample(names, 2)}
            for _ in "ab"
        )
        write_version(folder := tmp_path / str(number) / "skill", old)
        (tmp_path / "patch").write_bytes(patch_between(old, new, Path("skill")))
        git(folder.parent, "apply", tmp_path / "patch")
        assert read_version(folder, names) == new
