"""The package as users get it: installed somewhere else, with the checkout out of reach."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")


def call(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_runs_and_tracks_the_example(tmp_path, source):
    copy = tmp_path / "copy"
    for name in call("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT).splitlines():
        if (CHECKOUT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, copy / name)
    if source == "wheel":
        call(UV, "build", "--wheel", "--python", sys.executable, "--out-dir", tmp_path, copy)
        [package] = tmp_path.glob("*.whl")
    else:
        call("sh", "-c", "git init -q && git add . && git -c user.name=t -c user.email=t@t commit -qm all", cwd=copy)
        package = f"git+{copy.as_uri()}"
    call(UV, "venv", "--python", sys.executable, tmp_path / "venv")
    extension = shutil.move(copy / "examples/extension", tmp_path)
    call(UV, "pip", "install", "--python", tmp_path / "venv", "-c", CHECKOUT / "requirements.lock", package, extension)
    example = shutil.move(copy / "examples/triage", tmp_path)
    shutil.rmtree(copy)
    printed = call("env", "-i", f"PATH={os.environ['PATH']}", tmp_path / "venv/bin/agent-eval", "run", cwd=example)
    assert all(word in printed for word in ("PASS", "wrong-total", "MLflow")), printed
    extended = call("env", "-i", f"PATH={os.environ['PATH']}", tmp_path / "venv/bin/agent-eval", "run", cwd=extension)
    assert "2/2 = 100%" in extended, extended
