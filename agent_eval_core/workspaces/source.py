"""The user's git repository, pinned to commits. It is only ever read."""

import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from agent_eval_core.config.load import ConfigFile
from agent_eval_core.errors import Problems, UsageError, short_path
from agent_eval_core.store.manifest import Pins
from agent_eval_core.text import some
from agent_eval_core.workspaces.git import GitFailed, ask_users_git

PATH_VARIABLE = "AGENT_EVAL_REPO"


@dataclass(frozen=True)
class Source:
    git_dir: Path
    pins: Pins


def open_source(
    file: ConfigFile, refs: dict[str, str | None], private: Iterable[Path], pins: Pins | None, problems: Problems
) -> Source:
    """`refs` are those in use, each with the first case that names it. A resumed run keeps its `pins`."""
    assert file.config.repo
    path = file.find(os.environ.get(PATH_VARIABLE) or file.config.repo.path, config_folder_first=True)
    try:
        facts = ask_users_git(path, "rev-parse", "--show-object-format", "--git-common-dir", "--show-prefix")
    except GitFailed as error:
        raise UsageError(f"{short_path(path)} cannot be read as a git repository: {error}") from None
    except FileNotFoundError:
        raise UsageError("needs git, which is not on PATH") from None
    kind, git_dir, prefix = os.fsdecode(facts).split("\n")[:3]
    if kind != "sha1":
        raise UsageError(f"a repository with {kind} object names is not supported")
    top = path.parents[prefix.count("/") - 1] if prefix else path
    if prefix:
        problems.warn("repo.path", f"lies inside the repository {short_path(top)}, and the agent gets all of that")
    known = pins.commits if pins else {}
    commits = dict(zip(refs, _objects(path, [f"{known.get(ref, ref)}^{{commit}}" for ref in refs]), strict=True))
    for ref, case in refs.items():
        if not commits[ref]:
            message = f"{short_path(path)} has no commit {known.get(ref, ref)!r}"
            problems.error("repo_ref" if case else "repo.base_ref", message, case)
    commits = {ref: commit for ref, commit in commits.items() if commit}
    hidden = pins.hidden if pins else _held(top, commits.values(), private)
    if hidden:
        message = f"holds the eval's own {some(hidden)}; the agent gets the commit without that, and without history"
        problems.warn("repo.path", message)
    return Source((path / git_dir).resolve(), Pins(commits=commits, hidden=hidden))


def _objects(repository: Path, names: list[str]) -> list[str]:
    """Empty for a name that means nothing."""
    asked = os.fsencode("".join(f"{' '.join(name.splitlines())}\n" for name in names))
    answers = ask_users_git(repository, "cat-file", "--batch-check=%(objectname)", stdin=asked).splitlines()
    return ["" if b" " in answer else answer.decode() for answer in answers]


def _held(top: Path, commits: Collection[str], private: Iterable[Path]) -> list[str]:
    places = sorted({str(path.relative_to(top)) for path in private if path.is_relative_to(top) and path != top})
    asked = [(place, f"{commit}:{place}") for commit in set(commits) for place in places]
    found = _objects(top, [name for _, name in asked]) if asked else []
    return sorted({place for (place, _), is_there in zip(asked, found, strict=True) if is_there})
