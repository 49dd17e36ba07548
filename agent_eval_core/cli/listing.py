"""`list`."""

from typing import Annotated, Any

from cyclopts import Parameter
from cyclopts.validators import Number
from rich.cells import cell_len, set_cell_size
from rich.text import Text

from agent_eval_core.cli.flags import AsJson, Config
from agent_eval_core.cli.output import STYLES, console, print_json
from agent_eval_core.config.load import load_config
from agent_eval_core.errors import Problems, short_path
from agent_eval_core.reports.lines import MARKS, Tone
from agent_eval_core.store.listing import Listed, list_runs
from agent_eval_core.text import one_line, some

_HEADER = ("  verdict", "run", "eval", "started", "model", "trials")
_TONES: dict[str, Tone] = {"pass": "good", "fail": "bad", "other_tool": "quiet"}


def list_(
    *,
    config: Annotated[Config, Parameter(help="Only the runs of this config's eval.")] = None,
    limit: Annotated[int | None, Parameter(help="Only the newest so many.", validator=Number(gte=1))] = None,
    json: AsJson = False,
) -> None:
    runs = list_runs(load_config(config, Problems()).runs_folder if config else None)[:limit]
    if json:
        print_json(list(map(_as_data, runs)))
    elif runs:
        _print_runs(runs)
    else:
        print("There are no runs yet. Start one with: agent-eval run")


def _as_data(run: Listed) -> dict[str, Any]:
    own = {name: value for name, value in vars(run).items() if name != "path"}
    plain = {"created_at": run.created_at.isoformat(timespec="seconds"), "trials": run.trials and dict(run.trials)}
    return {"run_id": run.path.name, "run_dir": short_path(run.path), **own, **plain}


def _print_runs(runs: list[Listed]) -> None:
    """One line for each, never folded, so that an id can be copied and the list can be searched."""
    tones = [_TONES.get(run.verdict or run.state, "unsure") for run in runs]
    rows = [_HEADER, *(_cells(run, tone) for run, tone in zip(runs, tones, strict=True))]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    lines = [Text("  ".join(map(set_cell_size, row, widths)).rstrip()) for row in rows]
    lines[0].stylize("dim")
    for line, tone in zip(lines[1:], tones, strict=True):
        line.stylize(STYLES[tone], 0, widths[0])
    console().print(Text("\n").join(lines), soft_wrap=True)


def _cells(run: Listed, tone: Tone) -> tuple[str, ...]:
    trials = run.note or ""
    if counts := run.trials:
        others = {"failed": counts.agent_failed, "unmeasured": counts.unmeasured}
        trials = f"{counts.completed:,} of {counts.planned:,} completed"
        trials += "".join(f", {count:,} {word}" for word, count in others.items() if count)
    verdict = f"{MARKS[tone]} {run.verdict or run.state.replace('_', ' ')}"
    started = f"{run.created_at.astimezone():%Y-%m-%d %H:%M}"
    cells = (verdict, run.path.name, run.eval_name or run.path.parent.name, started, some(run.models, 2), trials)
    return tuple(map(one_line, cells))
