"""`export`. It exits 0 whatever the run's verdict."""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from agent_eval_core.cli.flags import Run
from agent_eval_core.errors import Problem, UsageError, did_you_mean, reading_files
from agent_eval_core.exports.formats import FORMATS
from agent_eval_core.store.harness_run import open_run
from agent_eval_core.store.location import find_run


def export(
    run: Run,
    /,
    *,
    format: Annotated[str, Parameter(help=f"One of: {', '.join(FORMATS)}.")] = "csv",
    output: Annotated[Path | None, Parameter(alias="-o", help="The file to write. By default, stdout.")] = None,
) -> None:
    if format not in FORMATS:
        raise UsageError(f"--format: there is no format {format!r}{did_you_mean(format, FORMATS)}")
    with reading_files():
        parts = (text.encode(errors="replace") for text in FORMATS[format](open_run(find_run(run))))
    if not output:
        sys.stdout.buffer.writelines(parts)
        sys.stdout.buffer.flush()
        return
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with open(output, "wb") as file:
            file.writelines(parts)
    except OSError as error:
        raise UsageError(Problem(f"cannot be written: {error.strerror}", file=output)) from None
