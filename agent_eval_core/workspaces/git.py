"""Runs the git command."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

_UNCONFIGURED = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1"}
_SAYS_WHERE = ("DIR", "COMMON_DIR", "WORK_TREE", "INDEX_FILE", "OBJECT_DIRECTORY", "ALTERNATE_OBJECT_DIRECTORIES")


class GitFailed(OSError):
    pass


def without_repository(env: Mapping[str, str]) -> dict[str, str]:
    """Inside a git hook these variables name the user's repository, and any git command would work on it."""
    dropped = {f"GIT_{name}" for name in _SAYS_WHERE}
    return {name: value for name, value in env.items() if name not in dropped}


def ask_users_git(repository: Path, *arguments: str, stdin: bytes = b"") -> bytes:
    """With the user's settings, which say whose repositories are trusted. It fetches nothing."""
    return _run(["-C", str(repository), *arguments], without_repository(os.environ) | {"GIT_NO_LAZY_FETCH": "1"}, stdin)


def git(git_dir: Path, *arguments: str, stdin: bytes = b"", **variables: str | Path) -> bytes:
    """On a repository of our own, and the same on every machine. `variables` lack their `GIT_` prefix."""
    env = {f"GIT_{name}": str(value) for name, value in {"DIR": git_dir, **variables}.items()}
    return _run(list(arguments), {"PATH": os.environ.get("PATH", os.defpath), **_UNCONFIGURED, **env}, stdin)


def make_git_dir(path: Path, head: str, *, borrows_from: list[Path], shallow: str = "", config: str = "") -> None:
    """The smallest valid repository."""
    (path / "objects/info").mkdir(parents=True)
    (path / "refs").mkdir()
    alternates = "".join(f"{folder}\n" for folder in borrows_from)
    files = {"HEAD": f"{head}\n", "config": config, "objects/info/alternates": alternates, "shallow": shallow}
    for name, content in files.items():
        if content:
            (path / name).write_bytes(os.fsencode(content))


def _run(arguments: list[str], env: Mapping[str, str], stdin: bytes) -> bytes:
    # In a session of its own, so that Ctrl-C does not look like a broken repository.
    ended = subprocess.run(["git", *arguments], input=stdin, env=env, capture_output=True, start_new_session=True)
    if ended.returncode:
        raise GitFailed(" ".join(ended.stderr.decode(errors="replace").split()).removeprefix("fatal: "))
    return ended.stdout
