"""A real PostgreSQL of our own, on loopback."""

import glob
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager

from mlflow_plugin.server import free_port


@contextmanager
def postgres():
    """Gives its URL. PostgreSQL refuses to run as root."""
    initdb = max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=shutil.which("initdb"))
    assert initdb, "PostgreSQL is not installed"
    user, port = "nobody" if os.getuid() == 0 else None, free_port()
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def call(program, *arguments):
            command = [os.path.join(os.path.dirname(initdb), program), "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        call("initdb", "--username", "tests", "--auth", "trust", "--encoding", "UTF8", "--no-sync")
        call("pg_ctl", "start", "--wait", "-l", f"{folder}/log", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -F")
        try:
            yield f"postgresql://tests@127.0.0.1:{port}/postgres"
        finally:
            call("pg_ctl", "stop", "--mode", "immediate")
