"""Runs trials on this machine, several at a time."""

import queue
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

from agent_eval_core.agents.base import Logs
from agent_eval_core.backends.base import Backend, Job
from agent_eval_core.errors import Problems
from agent_eval_core.pipeline.trial import Stage, run_trial
from agent_eval_core.plan import Plan, Trial, check_agents
from agent_eval_core.processes.warden import Warden
from agent_eval_core.turns import taking_turns


class LocalBackend(Backend):
    def check(self, plan: Plan, problems: Problems) -> str:
        return check_agents(plan, problems)

    def execute(self, job: Job) -> None:
        copies = {
            condition.name: condition.project_files.copy_to(job.scratch.harness / f"project-{number}")
            for number, condition in enumerate(job.plan.conditions)
        }
        stage = Stage(plan=job.plan, run=job.run, scratch=job.scratch, redactor=job.redactor, project_files=copies)
        waiting: queue.SimpleQueue[Trial] = queue.SimpleQueue()
        for trial in job.trials:
            waiting.put(trial)
        lanes = min(job.plan.parallelism, len(job.trials))
        with ThreadPoolExecutor(lanes or 1, "trial") as threads:
            for lane in [threads.submit(_work_through, waiting, stage, job) for _ in range(lanes)]:
                lane.result()


def _work_through(waiting: queue.SimpleQueue[Trial], stage: Stage, job: Job) -> None:
    try:
        logs = Logs(Path(tempfile.mkdtemp(dir=stage.scratch.harness)))
        with closing(Warden(job.interrupt)) as warden, taking_turns(), suppress(queue.Empty):
            while not job.interrupt.is_set():
                trial = waiting.get_nowait()
                if job.begin(trial):
                    job.end(trial, run_trial(stage, trial, warden, logs))
    except BaseException:
        job.interrupt.set()
        raise
