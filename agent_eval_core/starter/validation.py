"""Guesses how a repository's tests are run in a fresh checkout."""

import re
from pathlib import Path

from agent_eval_core.agents.json_lines import as_object, as_text, load_object_or_nothing

_NODE_LOCKS = {
    "pnpm-lock.yaml": ["pnpm install --frozen-lockfile", "pnpm test"],
    "yarn.lock": ["yarn install --frozen-lockfile", "yarn test"],
    "package-lock.json": ["npm ci", "npm test"],
}
_BY_FILE = {
    "Cargo.toml": "cargo test",
    "go.mod": "go test ./...",
    "gradlew": "./gradlew test",
    "pom.xml": "mvn test",
}
_PYTEST_FILES = ("pytest.ini", "conftest.py", "test_*.py", "test*/test_*.py", "test*/*/test_*.py", "test*/*_test.py")


def guess_commands(top: Path) -> list[str]:
    """The last one runs the tests. Empty if nothing tells."""
    makefile = top / "Makefile"
    if makefile.is_file() and re.search(rb"^test\s*:(?!=)", makefile.read_bytes(), re.MULTILINE):
        return ["make test"]
    script = as_text(as_object(load_object_or_nothing(top / "package.json").get("scripts")).get("test"))
    if script and "no test specified" not in script:
        locked = (commands for name, commands in _NODE_LOCKS.items() if (top / name).is_file())
        return next(locked, ["npm install", "npm test"])
    if command := next((command for name, command in _BY_FILE.items() if (top / name).is_file()), None):
        return [command]
    if any(next(top.glob(pattern), None) for pattern in _PYTEST_FILES):
        return ["uv run pytest" if (top / "uv.lock").is_file() else "python3 -m pytest"]
    return []
