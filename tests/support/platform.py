"""The real EvalHub in local mode, for a `project`."""

import uuid

import psutil
import requests

from evalhub_adapter.local_platform import hub_server
from mlflow_plugin.server import free_port
from tests.support.mlflow_server import Experiment
from tests.support.project import eventually


class Platform:
    def __init__(self, project, mlflow_url, folder, **job_env):
        self.project, self.folder = project, folder
        self.experiment = Experiment(mlflow_url, uuid.uuid4().hex)
        self.hub = hub_server(folder, free_port(), {**project.env, "MLFLOW_TRACKING_URI": mlflow_url, **job_env})
        self._jobs = f"{self.hub.url}/api/v1/evaluations/jobs"
        project.env |= {"EVALHUB_URL": self.hub.url, "MLFLOW_TRACKING_URI": mlflow_url}
        project.configure(mlflow={"experiment": self.experiment.name})

    def __enter__(self):
        self.hub.__enter__()
        return self

    def __exit__(self, *_):
        self.hub.__exit__()

    def run(self, *flags, **blocks):
        return self.project.run("--runner", "evalhub", *flags, **blocks)

    def start(self, *flags):
        return self.project.start("run", "--runner", "evalhub", *flags)

    @property
    def jobs(self):
        return requests.get(self._jobs).json().get("items") or []

    def submit(self, parameters, **request):
        benchmarks = [{"id": "skill-eval", "provider_id": "agent-eval", "parameters": each} for each in parameters]
        model = {"url": "http://no-model.invalid", "name": "the-model"}
        body = {
            "name": "by hand",
            "model": model,
            "benchmarks": benchmarks,
            "pass_criteria": {"threshold": 1},
            **request,
        }
        return requests.post(self._jobs, json=body).json()["resource"]["id"]

    def ended(self, job_id):
        def job():
            found = requests.get(f"{self._jobs}/{job_id}").json()
            return found["status"]["state"] not in ("pending", "running") and found

        return eventually(job, 120)

    def pod(self, shard):
        """The adapter's process, which this platform started."""
        for process in psutil.Process().children(recursive=True):
            try:
                spec = process.environ().get("EVALHUB_JOB_SPEC_PATH", "")
                if process.cmdline()[-2:] == ["-m", "evalhub_adapter"] and f"/{shard}/agent-eval/" in spec:
                    return process
            except psutil.Error:
                continue
        return None


def passes(job):
    """In EvalHub's own eyes."""
    return bool(job["results"].get("test", {}).get("pass"))
