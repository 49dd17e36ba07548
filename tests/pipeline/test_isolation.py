"""The agent gets copies, and no answers; we take back only what is its own."""

import json

from tests.support.project import ECHO_AGENT


def test_the_workspace_is_a_clean_repository_with_the_input_and_no_answers(project):
    project.write({"cases/a/src/app.py": "x", "cases/a/reference.md": "gold", "CLAUDE.md": "rules", "secret.txt": "s"})
    project.agent(
        "git status --porcelain; git fsck 2>&1 | grep error; git ls-files; "
        "find . -path ./.git -prune -o -type f -print | sort; git commit -qm x --allow-empty"
    )
    run = project.run("--cases", "a", dataset={"workspace": {"files": ["src"]}}, judges=[])
    assert run.exit_code == 0, run
    assert run.read("cases/a/stdout.log").split() == [
        "input.yaml",
        "src/app.py",
        "./CLAUDE.md",
        "./input.yaml",
        "./src/app.py",
    ]


def test_a_dataset_under_skills_is_not_copied_and_edits_reach_nobody(project):
    skill = {
        "SKILL.md": "rules",
        "judge.py": "def judge(outputs): return True",
        "cases/a/annotations.yaml": "answer: a",
    }
    inputs = {f"cases/{name}/input.yaml": f"word: {name}" for name in "ab"}
    project.write({f"skills/s/{name}": text for name, text in (skill | inputs).items()})
    project.agent("find skills -type f; cat skills/s/SKILL.md; echo edited > skills/s/SKILL.md")
    run = project.run(
        dataset={"path": "skills/s/cases"}, judges=[{"name": "j", "module": "skills.s.judge", "function": "judge"}]
    )
    assert [run.read(f"cases/{name}/stdout.log") for name in "ab"] == ["skills/s/SKILL.md\nrules"] * 2
    assert (project.root / "skills/s/SKILL.md").read_text() == "rules"
    assert run.read("cases/a/_modified/skills/s/SKILL.md") == "edited\n"


def test_a_stored_run_in_a_skills_folder_is_not_copied(project):
    project.write({"skills/s/SKILL.md": "rules", "skills/s/theirs/summary.yaml": "", "skills/s/theirs/cases/a/x": "a"})
    baseline = project.run().folder.rename(project.root / "skills/s/baseline")
    project.agent("find skills -type f")
    assert project.run("--baseline", baseline).read("cases/a/stdout.log") == "skills/s/SKILL.md\n"


def test_the_agent_cannot_tell_its_condition_from_its_paths(project):
    project.agent("pwd; env; ls -la /proc/self/fd/ 2>&1")
    run = project.run(matrix={"factors": {"effort": ["telltale", "other"]}})
    assert "telltale" not in run.read("cases/a__effort-telltale/stdout.log")


def test_edits_are_found_even_when_the_agent_commits_or_hides_them(project):
    files = {"same.txt": "1", "edited.txt": "1", "gone.txt": "1", ".gitignore": "build/\n"}
    project.write({f"cases/a/{name}": text for name, text in files.items()})
    project.agent(
        "printf 2 > edited.txt; touch -r same.txt edited.txt; touch same.txt; rm gone.txt; mkdir build deep; "
        "echo x > build/junk; echo new > deep/new.txt; git add -A; git commit -qm work; rm -rf .git"
    )
    project.checks(edits="return True, repr(outputs['modified_files'])")
    run = project.run("--cases", "a", dataset={"workspace": {"files": list(files)}})
    assert run.verdict("edits")["rationale"] == repr({"edited.txt": "2", "deep/new.txt": "new\n"})
    assert run.row["deleted_files"] == ["gone.txt"]


def test_symlinks_and_pipes_are_not_followed(project):
    project.write({"private/key.txt": "OUTSIDE-TEXT"})
    outside = project.root / "private"
    project.agent(
        f"ln -s {outside}/key.txt output/file; ln -s {outside} output/folder; ln -s {outside}/key.txt edit; "
        f"rm -r deep; mkdir -p real/er; ln -s {project.root} deep; ln -s {outside}/key.txt r.md; mkfifo output/pipe"
    )
    run = project.run(outputs=[{"path": "output"}, {"path": "deep/private"}, {"path": "r.md"}], judges=[])
    assert (run.exit_code, json.loads(run.read("collection.json"))) == (0, {})
    assert "OUTSIDE-TEXT" not in run.stored
    assert (outside / "key.txt").exists()


def test_stored_bytes_are_unchanged_and_the_trial_is_judged(project):
    project.agent(r"printf 'caf\351\r\n' | tee output/a.txt; printf x > $(printf 'output/z\351')")
    project.checks(read="return outputs['output_content'].startswith('caf') and 'caf' in outputs['stdout'], ''")
    run = project.run()
    assert run.values("read") == {"a": True, "b": True}
    assert {(run.folder / "cases/a" / name).read_bytes() for name in ("stdout.log", "output/a.txt")} == {b"caf\xe9\r\n"}


def test_an_agent_that_removes_its_workspace_is_judged_on_nothing(project):
    project.agent(f'{ECHO_AGENT}; rm -rf "$PWD"')
    project.checks(wrote="return bool(outputs['files']), ''")
    assert project.run().values("wrote") == {"a": False, "b": False}


def test_a_printed_environment_stores_no_credential_and_hides_no_leak(project):
    secrets = {"MY_API_KEY": 'sk-"quoted"-0123456789', "DB_URL": "postgres://me:pa55word-0123@db/x"}
    project.env |= secrets | {"MAX_TOKENS": "123456789", "SSH_KEY": "/etc/passwd"}
    project.agent('env | tee output/env.txt edit.txt; touch "output/$MY_API_KEY"; echo "$MY_API_KEY" >&2; exit 1')
    project.checks(leaked="import os; return os.environ['MY_API_KEY'] in outputs['stdout'], outputs['stdout']")
    run = project.run("--cleanup-policy", "always")
    for text in (run.stored, run.output):
        assert "-0123456789" not in text
        assert "pa55word" not in text
    assert (run.row["redacted"], run.verdict("leaked")["value"]) == (["DB_URL", "MY_API_KEY"], True)
    assert {"MAX_TOKENS=123456789", "SSH_KEY=/etc/passwd"} <= set(run.read("cases/a/stdout.log").split())
    assert all("MY_API_KEY" in text for text in (run.stdout, run.read("report.html")))
