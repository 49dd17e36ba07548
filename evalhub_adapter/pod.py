"""The entry point of a job's pod. Whatever happens, EvalHub gets exactly one terminal event."""

import os
import signal
import sys
import tempfile
import traceback
from pathlib import Path

from agent_eval_core.cli.display import PlainDisplay
from agent_eval_core.errors import UsageError
from agent_eval_core.redaction import Redactor
from evalhub_adapter.api import Json, message
from evalhub_adapter.events import Events
from evalhub_adapter.shard_run import ShardRun, Stopped
from evalhub_adapter.spec import JobSpec
from mlflow_plugin.connection import TrackingError


def main() -> int:
    try:
        spec = JobSpec.load()
    except (OSError, ValueError) as error:
        print(f"error: there is no usable job spec, so nobody can be told: {error}", file=sys.stderr)
        return 2
    events, caller = Events(spec), PlainDisplay()
    signal.signal(signal.SIGTERM, lambda *_: caller.interrupt.set())
    events.phase("initializing")
    with tempfile.TemporaryDirectory(prefix="agent-eval-job-", ignore_cleanup_errors=True) as folder:
        ending = _work(spec, events, caller, Path(folder).resolve())
        return 0 if events.end(**ending) and ending["status"] == "completed" else 1


def _work(spec: JobSpec, events: Events, caller: PlainDisplay, folder: Path) -> Json:
    if not os.access(os.environ.get("HOME", "/"), os.W_OK):  # an arbitrary UID has no home
        os.environ["HOME"] = tempfile.mkdtemp(dir=folder)
    os.environ.setdefault("USER", "agent-eval")
    try:
        return {"status": "completed", "phase": "completed", **ShardRun(spec, events, caller, folder).run()}
    except BaseException as error:
        codes = {UsageError: "bad_input", TrackingError: "mlflow_failed", Stopped: "stopped"}
        code = next((code for kind, code in codes.items() if isinstance(error, kind)), None)
        redact = Redactor.for_environment(os.environ).text
        print(redact(f"error: {error}" if code else traceback.format_exc()), file=sys.stderr)
        reason = redact(str(error) if code else f"agent-eval crashed: {type(error).__name__}: {error}")
        return {"status": "failed", "error_message": message(reason, code or "crashed")}
