"""EvalHub's REST API. Its SDK drops a job's pass criteria and swallows failed reports, so it is not used."""

import os
from collections.abc import Mapping
from typing import Any, Self
from urllib.parse import quote

import requests
from pydantic import BaseModel
from requests.adapters import HTTPAdapter, Retry

from agent_eval_core.errors import UsageError
from agent_eval_core.text import one_line

Json = dict[str, Any]
_LONGEST_MESSAGE = 2000
_TIMEOUTS = (3, 20)
_ENDED = ("completed", "failed", "partially_failed", "cancelled")


def message(text: str, code: str) -> Json:
    return {"message": text[:_LONGEST_MESSAGE], "message_code": code}


class HubError(Exception):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Job(BaseModel):
    resource: Json
    status: Json
    name: str = ""
    benchmarks: list[Json] = []
    results: Json = {}

    @property
    def id(self) -> str:
        return str(self.resource["id"])

    @property
    def state(self) -> str:
        return str(self.status.get("state"))

    @property
    def has_ended(self) -> bool:
        return self.state in _ENDED

    def shard_status(self, index: int) -> Json:
        """The lists are in order of arrival, and leave out a shard that has not reported."""
        return next(
            (each for each in self.status.get("benchmarks") or () if each.get("benchmark_index", 0) == index), {}
        )

    @property
    def outcome(self) -> Json:
        """The results of the shard that merged the run, if one did."""
        return next((each for each in self.results.get("benchmarks") or () if each.get("mlflow_run_id")), {})


class Hub:
    def __init__(self, url: str, headers: Mapping[str, str], *, retries: int) -> None:
        self.url = url.rstrip("/")
        self._session = requests.Session()
        self._session.headers.update(headers)
        retry = Retry(
            retries,
            backoff_factor=0.5,
            status_forcelist=(429, 500, 502, 503, 504),
            allowed_methods=None,
            raise_on_status=False,
            respect_retry_after_header=False,
        )
        jobs = f"{self.url}/api/v1/evaluations/jobs"
        # A submission that was received but not answered must not be sent twice; all else can be.
        self._session.mount(jobs, HTTPAdapter(max_retries=Retry(connect=retries, read=0, backoff_factor=0.5)))
        self._session.mount(f"{jobs}/", HTTPAdapter(max_retries=retry))

    @classmethod
    def from_environment(cls, *, retries: int = 2) -> Self:
        given = {name: value for name, value in os.environ.items() if value}
        if not given.get("EVALHUB_URL", "").startswith(("http://", "https://")):
            raise UsageError(
                "EVALHUB_URL must be set to the server's address; to try one here: agent-eval evalhub serve"
            )
        headers = {"X-User": given.get("EVALHUB_USER") or given.get("USER", "agent-eval")}
        if tenant := given.get("EVALHUB_TENANT") or given.get("EVALHUB_NAMESPACE"):
            headers["X-Tenant"] = tenant
        if token := given.get("EVALHUB_TOKEN"):
            headers["Authorization"] = f"Bearer {token.strip()}"
        return cls(given["EVALHUB_URL"], headers, retries=retries)

    def check(self, **options: Any) -> None:
        """That it answers, and takes the login."""
        self._call("GET", "", params={"limit": 1}, **options)

    def submit(self, request: Json) -> Job:
        return Job.model_validate_json(self._call("POST", "", json=request).content)

    def job(self, job_id: str) -> Job:
        return Job.model_validate_json(self._call("GET", f"/{quote(job_id, safe='')}").content)

    def logs(self, job_id: str, lines: int) -> str:
        return self._call("GET", f"/{quote(job_id, safe='')}/logs", params={"tail_lines": lines}).content.decode(
            errors="replace"
        )

    def cancel(self, job_id: str) -> bool:
        """False if it had ended already."""
        return self._unless_ended("DELETE", f"/{quote(job_id, safe='')}")

    def report(self, job_id: str, event: Json) -> bool:
        """False if the job had ended already."""
        return self._unless_ended("POST", f"/{quote(job_id, safe='')}/events", json={"benchmark_status_event": event})

    def fail(self, job: Job, shard: int, reason: str, code: str) -> bool:
        """On behalf of a pod that cannot say so itself."""
        benchmark = {name: job.benchmarks[shard][name] for name in ("provider_id", "id")}
        failed = {"benchmark_index": shard, "status": "failed", "error_message": message(reason, code)}
        return self.report(job.id, benchmark | failed)

    def _unless_ended(self, method: str, path: str, **options: Any) -> bool:
        try:
            return self._call(method, path, **options).ok
        except HubError as error:
            if error.status != requests.codes.conflict:
                raise
            return False

    def _call(self, method: str, path: str, timeout: Any = _TIMEOUTS, **options: Any) -> requests.Response:
        try:
            response = self._session.request(
                method, f"{self.url}/api/v1/evaluations/jobs{path}", timeout=timeout, **options
            )
        except requests.RequestException as error:
            raise HubError(f"EvalHub at {self.url} cannot be reached ({type(error).__name__})") from error
        if response.ok and (
            "json" in response.headers.get("Content-Type", "") or path.endswith("/logs") or not response.content
        ):
            return response
        if response.status_code in (requests.codes.unauthorized, requests.codes.forbidden):
            raise HubError(
                f"EvalHub at {self.url} refused the login; check EVALHUB_TOKEN and EVALHUB_TENANT", response.status_code
            )
        raise HubError(
            f"EvalHub at {self.url} answered {response.status_code}: {_message(response)}", response.status_code
        )


def _message(response: requests.Response) -> str:
    try:
        return str(response.json()["message"])
    except (ValueError, LookupError, TypeError):
        return one_line(response.text)
