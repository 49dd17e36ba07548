"""Trials on a large git repository, against plain checkouts of it."""

import random
import subprocess

import yaml

from benchmarks.measure import AGENT_EVAL, Line, measure, median

AGENT = "mkdir -p artifacts; cat {prompt_file} > artifacts/out.md; echo '# edited' >> pkg0/part0/file0.py"


def write_repository(folder, files, commits=1):
    """Thirty files of about 2 KB in each folder. Returns the commits, the oldest first."""
    words, generator = [f"name{n}" for n in range(500)], random.Random(1)
    for number in range(files):
        (path := folder / f"pkg{number // 300}/part{number // 30 % 10}/file{number % 30}.py").parent.mkdir(
            parents=True, exist_ok=True
        )
        path.write_text("\n".join(" ".join(generator.choices(words, k=6)) for _ in range(40)))
    commit = "git add -A; git -c user.name=bench -c user.email=bench@localhost -c gc.auto=0 commit -qm work"
    steps = "".join(f"echo {n} >> pkg0/part1/file{n % 30}.py; {commit}; " for n in range(commits))
    script = f"git init -q -b main; {steps} git gc -q; git rev-list --reverse HEAD"
    return subprocess.run(["sh", "-ec", script], cwd=folder, check=True, capture_output=True, text=True).stdout.split()


def write_study(folder, *, files, tasks=10, commits=1):
    """Each task has two variants and two trials."""
    refs = write_repository(folder / "repo", files, commits)
    variants = {}
    for name in ("short", "long"):
        (folder / f"{name}.md").write_text(name)
        variants[name] = {"overlays": [{"source": f"{name}.md", "target": "AGENTS.md"}]}
    config = {
        "repo": {"path": "repo"},
        "agent": {"name": "sh", "command": AGENT},
        "variants": variants,
        "execution": {"trials": 2},
        "evaluation": {"commands": ["test -s artifacts/out.md"]},
    }
    listed = [{"id": f"task-{n}", "prompt": f"Do task {n}.", "repo_ref": refs[n % commits]} for n in range(tasks)]
    (folder / "context-eval.yaml").write_text(yaml.safe_dump(config))
    (folder / "tasks.yaml").write_text(yaml.safe_dump({"tasks": listed}))


def repository_trials(folder):
    for files, commits, repeats in ((3_000, 1, 3), (3_000, 10, 3), (30_000, 1, 1)):
        write_study(study := folder / f"{files}-{commits}", files=files, commits=commits)
        ours, bare = [], []
        for _ in range(repeats):
            checkouts = "for n in $(seq 40); do git -C repo worktree add -q --detach ../trees/$n; done"
            bare.append(measure(["sh", "-ec", checkouts], study))
            subprocess.run("rm -rf trees; git -C repo worktree prune", shell=True, cwd=study, check=True)
            ours.append(measure([AGENT_EVAL, "run"], study))
        ours, bare = median(ours), median(bare)
        work = f"40 trials on {files:,} files" + (f", at {commits} commits" if commits > 1 else "")
        figures = f"{ours.cpu / bare.cpu:.2f}x: {ours.cpu:.1f} CPU s against {bare.cpu:.1f}; {ours.wall:.1f} s wall"
        yield Line(work, figures, "0.7x the CPU of 40 worktrees", ours.cpu <= 0.7 * bare.cpu)
