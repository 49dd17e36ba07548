"""Brings what an agent left in its container to where the pipeline looks for it. None of it is trusted."""

import filecmp
import os
import shutil
import stat
import tarfile
from pathlib import Path

from agent_eval_core import trees
from agent_eval_core.agents.base import Logs
from agent_eval_core.interception.guard_main import RECEIPT
from agent_eval_core.processes.command import Command
from harbor_adapter import places
from harbor_adapter.support import CLAUDE, CODEX, COMMAND

MAX_BYTES = 2**32
MAX_FILES = 1_000_000
_STREAMS = {CLAUDE: "claude-code.txt", CODEX: "codex.txt", COMMAND: os.path.basename(places.STDOUT)}


def unpack(archive: Path, folder: Path) -> None:
    """Only the workspace keeps its symlinks, and they are made last, so that nothing is written through one."""
    links, size = [], 0
    try:
        with tarfile.open(archive, "r:") as tar:
            for count, entry in enumerate(tar, 1):
                if (size := size + entry.size) > MAX_BYTES or count > MAX_FILES:
                    raise OSError(
                        f"the container holds more than the limit of {MAX_BYTES >> 30} GB or {MAX_FILES:,} files"
                    )
                if entry.isfile() or entry.isdir():
                    tar.extract(entry, folder, filter="data")
                elif entry.issym() and os.path.normpath(f"/{entry.name}").startswith(f"{places.WORKSPACE}/"):
                    links.append((os.path.normpath(f"/{entry.name}")[1:], entry.linkname))
    except (tarfile.TarError, ValueError) as error:
        raise OSError(f"what came from the container cannot be unpacked: {error}") from None
    for name, target in links:
        if trees.is_direct(folder, os.path.dirname(name)):
            os.symlink(target, folder / name)


def mirror(source: Path, target: Path) -> None:
    """Makes `target` like `source`, but for its own `.git`. What is alike already is not touched."""
    pending = [""]
    for prefix in pending:
        theirs = {entry.name: entry for entry in trees.entries(source / prefix) if prefix + entry.name != ".git"}
        for entry in trees.entries(target / prefix):
            if prefix + entry.name != ".git" and not (entry.name in theirs and _is_alike(theirs[entry.name], entry)):
                trees.remove(entry.path)
        for name, entry in theirs.items():
            if entry.is_dir(follow_symlinks=False):
                (target / prefix / name).mkdir(exist_ok=True)
                pending.append(f"{prefix}{name}/")
            elif (entry.is_symlink() or entry.is_file()) and not os.path.lexists(target / prefix / name):
                shutil.copy(entry.path, target / prefix / name, follow_symlinks=False)


def take_logs(kind: str, agent_logs: Path, own: Path, command: Command, logs: Logs) -> None:
    """`own` is the container's side of the driver's private folder."""
    streams = [path for path in [agent_logs / _STREAMS[kind]] if path.is_file()] or sorted(agent_logs.glob("*.txt"))
    with open(command.stdout, "ab") as stdout, open(command.stderr, "ab") as stderr:
        for path in filter(Path.is_file, streams):
            with open(path, "rb") as stream:
                if kind == COMMAND or path.name != _STREAMS[kind]:
                    shutil.copyfileobj(stream, stdout)
                for line in stream:  # Harbor joins the two streams
                    (stdout if line.startswith(b"{") else stderr).write(line)
        if (errors := agent_logs / os.path.basename(places.STDERR)).is_file():
            with open(errors, "rb") as stream:
                shutil.copyfileobj(stream, stderr)
    if (own / "guard" / RECEIPT).is_file() and (logs.folder / "guard").is_dir():
        (logs.folder / "guard" / RECEIPT).touch()
    homes = {
        CLAUDE: Path(command.env.get("CLAUDE_CONFIG_DIR", "")),
        CODEX: Path(command.env.get("CODEX_HOME", ""), "sessions"),
    }
    source, target = (
        (own / logs.artifacts.name, logs.artifacts) if kind == COMMAND else (agent_logs / "sessions", homes[kind])
    )
    for name, file in trees.files_under(source):
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, target / name)


def _is_alike(one: os.DirEntry[str], other: os.DirEntry[str]) -> bool:
    kinds = {
        (stat.S_IFMT(mode), mode & stat.S_IXUSR)
        for mode in (each.stat(follow_symlinks=False).st_mode for each in (one, other))
    }
    if len(kinds) > 1:
        return False
    if one.is_symlink():
        return os.readlink(one.path) == os.readlink(other.path)
    return one.is_dir() or filecmp.cmp(one.path, other.path, shallow=False)
