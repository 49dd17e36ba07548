"""What a schedule's CronJob runs: submits a suite that the pods fetch themselves, and exits with its verdict."""

import sys
import time
from contextlib import suppress

from pydantic import ValidationError

from agent_eval_core.analysis.results import EXIT_CODES
from agent_eval_core.errors import UsageError
from evalhub_adapter.api import Hub, HubError, Json
from evalhub_adapter.request import Placement, job_request
from evalhub_adapter.spec import Parameters

_PAUSE_SECONDS = 5


class Schedule(Placement):
    name: str
    model: str
    shards: int = 1
    parameters: Json = {}


def main(description: str) -> int:
    try:
        schedule, hub = Schedule.model_validate_json(description), Hub.from_environment()
        usual = {"baseline": f"mlflow:schedule={schedule.name},verdict=pass", "baseline_may_be_missing": True}
        given: Json = {**({} if "baseline" in schedule.parameters else usual), **schedule.parameters}
        given |= {"shards": schedule.shards, "tags": {**given.get("tags", {}), "schedule": schedule.name}}
        job = hub.submit(job_request(schedule.name, schedule.model, schedule, Parameters.model_validate(given)))
    except (HubError, UsageError, ValidationError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    print(f"EvalHub job {job.id}", flush=True)
    while not job.has_ended:  # the watcher sees to it that it does
        time.sleep(_PAUSE_SECONDS)
        with suppress(HubError):
            job = hub.job(job.id)
    outcome = job.outcome.get("additional_info", {})
    verdict = outcome.get("verdict", "incomplete")
    print(verdict, *outcome.get("reasons", [job.status["message"]["message"]]), sep="\n")
    return EXIT_CODES[verdict]


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
