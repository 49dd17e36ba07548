"""The process in which users' Python judges run, so that a crash or an endless loop costs one verdict."""

import os
import signal
import sys
import threading
import time
from contextlib import suppress

from agent_eval_core.judges.evidence import Evidence
from agent_eval_core.judges.python_judge import LoadedJudge, describe
from agent_eval_core.processes.channel import Channel

_ALARM_MARGIN_SECONDS = 5


def serve(channel: Channel) -> None:
    judges, import_paths, view = channel.receive()
    sys.path[:0] = import_paths
    sys.dont_write_bytecode = True  # the project stays as it was
    loaded, faults = {}, {}
    for name, judge in judges.items():
        try:
            loaded[name] = LoadedJudge(judge)
        except BaseException as error:
            faults[name] = describe(error)
    channel.send(faults)
    folder = os.getcwd()
    while True:
        run, trial_id, case_id, names, secrets = channel.receive()
        evidence = Evidence(run, trial_id, case_id, view, secrets)
        for name in names:
            # Ends this process even inside a C call that holds the interpreter, with the harness gone.
            signal.setitimer(signal.ITIMER_REAL, judges[name].timeout + _ALARM_MARGIN_SECONDS)
            channel.send(loaded[name](evidence) if name in loaded else {"status": "errored", "error": faults[name]})
            os.chdir(folder)
        signal.setitimer(signal.ITIMER_REAL, 0)


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.25)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    sys.stdout = sys.stderr
    threading.Thread(target=_end_with, args=(os.getppid(),), daemon=True).start()
    with suppress(EOFError, BrokenPipeError):
        serve(Channel.to_harness())
    os.killpg(0, signal.SIGKILL)
