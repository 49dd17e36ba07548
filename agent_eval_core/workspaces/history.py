"""Private copies of the pinned commits, each with its ancestors and nothing later."""

import os
from pathlib import Path
from typing import NamedTuple

import pygit2

from agent_eval_core.workspaces.git import git, make_git_dir
from agent_eval_core.workspaces.source import Source
from agent_eval_core.workspaces.workspace import AUTHOR

_PACKING = ("--quiet", "--revs", "--window=0", "--threads=1", "--compression=1", "--delta-base-offset")


class Start(NamedTuple):
    """What a workspace starts from."""

    commit: str
    stores: list[Path]
    """Folders of git objects. A commit shares those of a pinned ancestor."""
    shallow: str
    """The commits whose parents a shallow clone lacks."""


def copy_history(source: Source, folder: Path) -> dict[str, Start]:
    """By pinned commit. Git works in a repository of ours that borrows the user's objects, so it writes none there."""
    cut_at = (source.git_dir / "shallow").read_text() if (source.git_dir / "shallow").exists() else ""
    reader = folder / "reader"
    make_git_dir(reader, "ref: refs/heads/main", borrows_from=[source.git_dir / "objects"], shallow=cut_at)
    repository = pygit2.Repository(reader)
    commits = sorted({*source.pins.commits.values()}, key=lambda each: (_commit(repository, each).commit_time, each))
    starts: dict[str, Start] = {}
    for number, pinned in enumerate(commits):
        commit = _without(repository, pinned, source.pins.hidden)
        earlier = (start for start in reversed(starts.values()) if repository.descendant_of(commit, start.commit))
        base = next(earlier, None)
        (store := folder / str(number)).joinpath("pack").mkdir(parents=True)
        wanted = f"{commit}\n" + (f"^{base.commit}\n" if base else "")
        # A partial clone lacks old files. If it lacks those of the commit itself, the checkout says so.
        git(reader, "pack-objects", *_PACKING, "--missing=allow-any", f"{store}/pack/pack", stdin=wanted.encode())
        reached = git(reader, "rev-list", "--max-parents=0", commit).decode().split() if cut_at else []
        shallow = "".join(f"{each}\n" for each in reached if each in cut_at)
        starts[pinned] = Start(commit, [*(base.stores if base else []), store], shallow)
    repository.free()
    return starts


def pack_files(stores: list[Path]) -> list[Path]:
    return [Path(store, "pack", name) for store in stores for name in sorted(os.listdir(store / "pack"))]


def _commit(repository: pygit2.Repository, name: str) -> pygit2.Commit:
    return repository[name].peel(pygit2.Commit)


def _without(repository: pygit2.Repository, commit: str, hidden: list[str]) -> str:
    """The history would give the hidden files back, so the commit that lacks them has none."""
    if not hidden:
        return commit
    index, tree = pygit2.Index(), _commit(repository, commit).tree
    index.read_tree(tree)
    under = tuple(f"{place}/" for place in hidden)
    for path in [entry.path for entry in index if f"{entry.path}/".startswith(under)]:
        index.remove(path)
    kept = index.write_tree(repository)
    return commit if kept == tree.id else str(repository.create_commit(None, AUTHOR, AUTHOR, "Start\n", kept, []))
