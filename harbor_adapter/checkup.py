"""What `agent-eval doctor --runner harbor` says. The engine is checked by `run --dry-run`, which knows `--env`."""

from collections.abc import Iterator

from agent_eval_core.doctor.findings import Finding, Needs, fault
from agent_eval_core.errors import UsageError
from harbor_adapter.backend import check_installed


def checkup(needs: Needs) -> Iterator[Finding]:
    is_needed = needs.runner == "harbor"
    if is_needed or (needs.file and "harbor" in needs.file.config.model_fields_set):
        try:
            check_installed()
        except UsageError as error:
            yield fault("Harbor", str(error), "", is_needed=is_needed)
        else:
            yield Finding("Harbor", "ok", "is installed; run --runner harbor --dry-run checks the engine and the image")
