"""`doctor`."""

from dataclasses import asdict

from rich.text import Text

from agent_eval_core.cli.flags import AsJson, Config
from agent_eval_core.cli.output import STYLES, print_json
from agent_eval_core.cli.terminal import print_grid
from agent_eval_core.doctor.examination import examine
from agent_eval_core.doctor.findings import Status
from agent_eval_core.options import RunOptions
from agent_eval_core.reports.lines import MARKS, Tone
from agent_eval_core.text import one_line, some

_TONES: dict[Status, Tone] = {"ok": "good", "broken": "bad", "warning": "unsure", "absent": "quiet"}


def doctor(*, config: Config = None, runner: str = RunOptions.runner, json: AsJson = False) -> int:
    """Check the agents, keys and services, without spending anything.

    Parameters
    ----------
    runner
        Where the trials will run, as for run.
    """
    findings = examine(config, runner)
    broken = [each.subject for each in findings if each.status == "broken"]
    if json:
        print_json({"ok": not broken, "findings": list(map(asdict, findings))})
        return int(bool(broken))
    rows = []
    for each in findings:
        tone = _TONES[each.status]
        text = Text.assemble(each.detail, (f"\n→ {each.mend}" if each.mend else "", "bold"))
        rows.append((Text.assemble((MARKS[tone], STYLES[tone]), f" {one_line(each.subject)}"), text))
    print_grid(rows)
    if broken:
        print(f"\nMend this before a run: {one_line(some(broken))}")
    return int(bool(broken))
