"""From the name given to `--baseline` to what a run keeps of that baseline."""

from pathlib import Path
from typing import NamedTuple

from agent_eval_core import extensions
from agent_eval_core.config.load import ConfigFile
from agent_eval_core.errors import UsageError, reading_files
from agent_eval_core.hashing import hash_value
from agent_eval_core.judges.evidence import View
from agent_eval_core.store.harness_run import open_run
from agent_eval_core.store.location import find_run
from agent_eval_core.store.manifest import Baseline
from agent_eval_core.store.origin import CONTEXT_EVAL
from agent_eval_core.store.scored_trial import ScoredTrial, input_file_hash

_NO_OUTPUTS = f"the outputs of a run stored by {CONTEXT_EVAL} are not read"


class Found(NamedTuple):
    baseline: Baseline
    path: Path | None = None
    """None once the baseline's own files are gone."""
    view: View = View()


def locate_baseline(name: str, file: ConfigFile) -> Path:
    """The one place where a baseline's name becomes a run directory."""
    tracker, _, reference = name.partition(":")
    if reference and tracker in extensions.installed("trackers"):
        path: Path = extensions.load("trackers", tracker)().fetch(reference, file)
        return path
    return find_run(name, file.runs_folder)


def load_baseline(name: str, file: ConfigFile) -> Found:
    try:
        with reading_files():
            run = open_run(locate_baseline(name, file))
            manifest, trials = run.manifest, list(map(ScoredTrial.of, run.rows()))
            if manifest.stored_by:
                trials = [each.changed(input_file_hash=input_file_hash(run.path, each.case_id)) for each in trials]
            identity = hash_value(
                [run.metadata.created_at, manifest.plan_hash, not manifest.stored_by and manifest.run_id]
            )
    except UsageError as error:
        raise UsageError(f"--baseline: {error}") from None
    judges = manifest.judging.judges
    baseline = Baseline(
        run_id=manifest.run_id,
        eval_name=manifest.eval_name,
        created_at=run.metadata.created_at,
        name=name,
        identity=identity,
        judges=judges,
        trials=trials,
        found_at=run.path,
        why_no_pairwise=_NO_OUTPUTS if manifest.stored_by == CONTEXT_EVAL else None,
    )
    return Found(baseline, run.path, manifest.judging.view)


def find_again(kept: Baseline, file: ConfigFile) -> Found:
    """With the scores that it has today. If it is gone, or another run has its name, the kept ones stand in."""
    for name in dict.fromkeys((kept.name, kept.run_id)):
        try:
            found = load_baseline(name, file)
        except UsageError:
            continue
        if found.baseline.identity == kept.identity:
            return found
    return Found(kept.changed(why_no_pairwise=None))
