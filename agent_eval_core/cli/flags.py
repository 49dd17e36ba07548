"""Arguments that several subcommands share."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

Run = Annotated[str, Parameter(help="A run id or a run directory.")]
Config = Annotated[Path | None, Parameter(help="The eval.yaml. By default, the one in eval/ or the working directory.")]
AsJson = Annotated[bool, Parameter(name="--json", help="Print the result as JSON.")]
