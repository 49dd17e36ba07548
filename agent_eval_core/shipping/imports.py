"""Follows Python imports through a project, without running anything."""

import ast
import itertools
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path


def imported_files(files: Iterable[Path], checks: Iterable[str], import_paths: Sequence[Path]) -> list[Path]:
    """The project's modules that the Python among `files` and the `checks` import, at any depth."""
    found: dict[Path, None] = {}
    pending: list[tuple[str | bytes, Path]] = [(textwrap.dedent(check), import_paths[0]) for check in checks]

    def add(path: Path) -> None:
        if path not in found and path.suffix == ".py" and path.is_file():
            found[path] = None
            pending.append((path.read_bytes(), path.parent))
            for package in itertools.takewhile(lambda folder: folder not in import_paths, path.parents):
                add(package / "__init__.py")

    for path in files:
        add(path)
    for source, folder in pending:
        for level, name in _imports(source):
            for start in (folder, *folder.parents)[level - 1 : level] if level else (*import_paths, folder):
                add(start / f"{name.replace('.', '/')}.py")
                add(start / name.replace(".", "/") / "__init__.py")
    return list(found)


def _imports(source: str | bytes) -> Iterator[tuple[int, str]]:
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from ((0, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                names = (".".join(filter(None, (node.module, alias.name))) for alias in node.names)
                yield from ((node.level, name) for name in (node.module, *names) if name)
