"""What a repository's workspace holds, and what is counted as the agent's work."""

import os
import random
import subprocess

import pytest

from tests.support.study import printed

LOOK = """
find . -path ./.git -prune -o -path . -o -printf '%p %y %m %T@ %l\\n' | sort
find . -path ./.git -prune -o -type f -print | sort | xargs cksum
git status --porcelain --ignored; git log --all --format=%H; git stash list; git tag; git config --local --list
ls .git .git/objects; git ls-files -v
"""
LEAVE = """
echo edit >> app.py; chmod +x AGENTS.md; rm -r docs; ln -s "$OUTSIDE" docs; mkdir -p build/deep empty
echo x > build/deep/out; echo x > run.log; echo x > new.py; mkfifo pipe; git init -q nested; chmod 500 lib build
cp -p lib/same.txt ref; echo bbbb > lib/same.txt; touch -r ref lib/same.txt; rm link; mkdir link
git add app.py; git commit -qm mine; git tag mine; echo y >> app.py; git stash -q -- app.py
git config core.fileMode false; mkdir -p .git/hooks; echo 'exit 1' > .git/hooks/pre-commit
git update-index --assume-unchanged lib/same.txt
"""


def state(folder):
    return {path: (path.lstat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


def test_nothing_that_a_trial_leaves_reaches_the_next_or_the_users_repository(study, tmp_path):
    (study.repo / "link").symlink_to("app.py")
    study.commit({"lib/same.txt": "aaaa\n"})
    study.write({"outside/guide.md": "mine", "repo/app.py": "uncommitted"})
    study.env |= {"OUTSIDE": str(study.root / "outside"), "GIT_DIR": str(study.repo / ".git")}
    study.agent(f"{LOOK}\nls -di . >&2\n{{ {LEAVE} }} > /dev/null 2>&1; true")
    before = state(study.repo) | state(study.root / "outside")
    run = study.run("--trials", 3, evaluation={"commands": ["echo x > from-validation; echo x >> .gitignore"]})
    views = [printed(run, trial) for trial in run.rows]
    assert (views[1:], "./lib/same.txt f 644" in views[0]) == ([views[0]] * 2, True)
    assert len({run.read(f"cases/{trial}/stderr.log") for trial in run.rows}) == 1, "the checkout was not reused"
    assert len({tuple(row["touched_paths"]) for row in run.rows.values()}) == 1
    assert {"lib/same.txt", "AGENTS.md", "docs/guide.md", "docs", "link"} <= set(run.row["touched_paths"])
    assert state(study.repo) | state(study.root / "outside") == before


@pytest.mark.parametrize(
    "script", ["rm -rf .git", 'cd ..; rm -rf "$OLDPWD"', "chmod 711 .", "cd ..; mv t x; ln -s x t"]
)
def test_an_agent_that_wrecks_its_workspace_costs_the_next_one_nothing(study, script):
    study.tasks({}, {"id": "next"})
    study.agent(f'if [ "$AGENT_EVAL_CASE" = t ]; then {script}; else git status --short; stat -c %a .; ls; fi')
    assert printed(study.run(), "next__v") == "755\nAGENTS.md\napp.py\ndocs\n"


def test_each_task_gets_its_commit_with_its_history_and_nothing_later(study):
    first = study.git("rev-parse", "HEAD")
    second, fix = study.commit({"new/file": "2"}), study.commit({"app.py": "THE-FIX"})
    study.git("tag", "-a", "-m", "Tag", "v2", second)
    study.git("gc", "--aggressive")
    study.tasks({"id": "late"}, {"id": "early", "repo_ref": first[:8]}, {"id": "middle", "repo_ref": "v2"})
    study.agent(
        "git rev-list --all HEAD; git status --short; ls; git fsck >&2\n"
        "git cat-file --batch-all-objects --batch >&2; cat .git/config >&2"
    )
    run = study.run()
    assert printed(run, "early__v").split() == [first, "AGENTS.md", "app.py", "docs"]
    assert printed(run, "middle__v").split() == [second, first, "AGENTS.md", "app.py", "docs", "new"]
    reachable = {name: (run.folder / f"cases/{name}/stderr.log").read_bytes() for name in run.rows}
    assert [name for name, text in reachable.items() if b"THE-FIX" in text or fix.encode() in text] == ["late__v"]
    assert not any(word in text for text in reachable.values() for word in (b"missing", bytes(study.repo)))


@pytest.mark.parametrize("clone", [["--depth", "1"], ["--bare"], ["--filter=blob:none"], "worktree"])
def test_shallow_bare_and_partial_clones_and_worktrees(study, clone):
    study.commit({"app.py": "second\n"})
    study.git("config", "uploadpack.allowFilter", "true")
    if clone == "worktree":
        study.git("worktree", "add", "--detach", "../clone")
    else:
        study.git("clone", *clone, f"file://{study.repo}", "../clone")
    study.agent("cat app.py; git log --oneline | wc -l")
    run = study.run(repo={"path": "clone"})
    assert printed(run).split() == ["second", "1" if "--depth" in clone else "2"]


def test_an_eval_that_is_committed_in_its_repository_stays_out_of_the_workspace(study):
    study.tasks({"hard_evaluation": {"expected_snippets": [{"path": "app.py", "snippets": ["THE-ANSWER"]}]}})
    overlays = [{"source": "contexts/sekrit/AGENTS.md", "target": "AGENTS.md"}]
    study.config["variants"] = {"sekrit": {"overlays": overlays}}
    study.configure(repo={"path": "."})
    study.agent("find .; git cat-file --batch-all-objects --batch | strings; true")
    own = {name: (study.root / name).read_text() for name in ("tasks.yaml", "context-eval.yaml", "agent.sh")}
    study.commit({**own, "contexts/sekrit/AGENTS.md": "new"})
    study.root = study.repo
    run = study.run()
    seen = printed(run, "t__sekrit")
    assert ("./app.py" in seen, "THE-ANSWER" in seen, "sekrit" in seen) == (True, False, False)
    assert ("without history" in run.stderr, study.git("status", "--short")) == (True, "")


def test_overlays_replace_in_order_and_are_not_the_agents_work(study):
    study.write({"a/one.md": "1\n", "a/two.md": "2\n", "b.md": "b\n"})
    overlays = [("a", "docs"), ("b.md", "docs\\two.md"), ("b.md", "AGENTS.md"), ("b.md", "build/notes.log")]
    study.agent("grep -r . docs AGENTS.md | sort; echo more | tee -a AGENTS.md >> build/notes.log")
    run = study.run(variants={"v": {"overlays": [{"source": a, "target": b} for a, b in overlays]}, "w": {}})
    assert printed(run).split() == ["AGENTS.md:b", "docs/one.md:1", "docs/two.md:b"]
    assert printed(run, "t__w").split() == ["AGENTS.md:own", "docs/guide.md:guide"]
    assert [run.row[key] for key in ("touched_paths", "insertions", "deletions")] == [
        ["AGENTS.md", "build/notes.log"],
        2,
        0,
    ]


def test_an_overlay_behind_a_link_out_of_the_workspace_fails_before_the_agent(study):
    study.write({"outside/AGENTS.md": "mine", "new.md": "new"})
    (study.repo / "out").symlink_to(study.root / "outside")
    study.commit({})
    run = study.run(variants={"v": {"overlays": [{"source": "new.md", "target": "out/AGENTS.md"}]}})
    assert (run.exit_code, run.row["status"], study.calls) == (3, "overlay_failed", []), run
    assert (study.root / "outside/AGENTS.md").read_text() == "mine"


def test_commits_hide_nothing_and_what_validation_writes_is_not_counted(study):
    study.agent(
        "git mv app.py main.py; printf 'a\\0b' > 'é b.bin'; echo x > run.log\n"
        "git add -A; git commit -qm x; touch docs/guide.md"
    )
    run = study.run(evaluation={"commands": ["echo x > later.txt"]})
    figures = [run.row[key] for key in ("touched_paths", "insertions", "deletions", "deleted_files")]
    assert figures == [["app.py", "main.py", "é b.bin"], 2, 2, ["app.py"]]
    assert sorted(os.listdir(run.folder / "cases/t__v/_modified")) == ["main.py", "é b.bin"]


def test_what_a_hook_prepares_is_not_the_agents_work_and_is_undone(study):
    study.agent("cat docs/guide.md")
    run = study.run("--trials", 2, hooks={"before_each": [{"command": "echo seeded >> docs/guide.md"}]})
    assert [(printed(run, name), row["touched_paths"]) for name, row in run.rows.items()] == [
        ("guide\nseeded\n", [])
    ] * 2


def test_line_ends_that_git_converts_are_no_change(study):
    study.commit({".gitattributes": "*.py text eol=crlf\n"})
    study.agent("printf 'three\\r\\n' >> app.py; wc -c < app.py")
    run = study.run("--trials", 2)
    assert [(row["insertions"], row["deletions"], printed(run, name)) for name, row in run.rows.items()] == [
        (1, 0, "17\n")
    ] * 2


def test_the_patch_is_what_git_itself_finds_for_random_edits(study):
    generator, names = random.Random(7), ["app.py", "docs", "docs/guide.md", "new", "new/f", "x.log", "build/y", "a b"]
    moves = [
        "echo $$x >> {0}",
        "rm -rf {0}",
        "mkdir -p {0}",
        "chmod +x {0}",
        "mv {0} {1}",
        "ln -s {1} {0}",
        "echo z > {0}",
    ]
    scripts = [
        "; ".join(
            generator.choice(moves).format(*(f"'{name}'" for name in generator.sample(names, 2))) for _ in range(8)
        )
        for _ in range(25)
    ]
    study.tasks(*({"id": f"n{n}", "prompt": script.replace("$$", "")} for n, script in enumerate(scripts)))
    study.write({"template": "{task_prompt}; git add -A; git diff --cached --no-renames"})
    run = study.run(agent={"command": "sh {prompt_file}", "prompt_template": "template"})
    for name, row in run.rows.items():
        assert run.read(row["patch_path"]) == (printed(run, name) if row["stdout_path"] else ""), name
    largest = max(run.rows.values(), key=lambda row: row["changed_files"])
    assert largest["changed_files"] > 2
    subprocess.run(["git", "apply", run.folder / largest["patch_path"]], cwd=study.repo, check=True)
