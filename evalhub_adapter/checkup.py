"""What `agent-eval doctor` says about EvalHub. No job is submitted."""

import os
from collections.abc import Iterator

from agent_eval_core.doctor.findings import Finding, Needs, fault
from agent_eval_core.errors import UsageError
from agent_eval_core.redaction import without_login
from mlflow_plugin.checkup import check_store, settings_for

_SECONDS = 3


def checkup(needs: Needs) -> Iterator[Finding]:
    is_needed = needs.runner == "evalhub"
    is_configured = needs.file and "evalhub" in needs.file.config.model_fields_set
    if is_needed or is_configured or os.environ.get("EVALHUB_URL"):
        yield _check_hub(is_needed=is_needed)
    if is_needed and (depot := _check_depot(needs)).status != "ok":
        yield depot


def _check_hub(*, is_needed: bool) -> Finding:
    from evalhub_adapter.api import Hub, HubError

    url = os.environ.get("EVALHUB_URL", "").rstrip("/")
    mend = "start the server, or correct EVALHUB_URL"
    try:
        shown = without_login(url)
        Hub.from_environment(retries=0).check(timeout=_SECONDS)
    except ValueError:
        return fault("EvalHub", "its address is not a URL", mend, is_needed=is_needed)
    except (UsageError, HubError) as error:
        return fault("EvalHub", str(error).replace(url, shown), mend, is_needed=is_needed)
    return Finding("EvalHub", "ok", f"{shown} answers")


def _check_depot(needs: Needs) -> Finding:
    from evalhub_adapter.backend import server_settings

    try:
        return check_store(server_settings(settings_for(needs)), is_needed=True)
    except UsageError as error:
        return Finding("MLflow", "broken", "is not a server", str(error))
