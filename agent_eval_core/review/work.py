"""What a trial was given and what it left, without any verdict or annotation."""

import os
from collections.abc import Iterator

from agent_eval_core import trees
from agent_eval_core.agents.events import shortened
from agent_eval_core.analysis.results import Results
from agent_eval_core.judges.evidence import Evidence
from agent_eval_core.records import Row
from agent_eval_core.store import layout
from agent_eval_core.text import some

_MOST_FILES = 10


def work_of(results: Results, row: Row, longest: int) -> Iterator[tuple[str, str]]:
    """Each part's heading and text."""
    view = results.manifest.judging.view
    evidence = Evidence(str(results.path), row.case_id, row.task_id, view, {})
    if row.error:
        yield "The agent failed", row.error
    if not os.path.isdir(evidence.folder):
        return
    outputs, patch = evidence.outputs(), evidence.excerpt(layout.PATCH, longest)
    yield "Input", shortened(outputs["inputs"], longest) or evidence.excerpt(layout.PROMPT, longest)
    if said := outputs["conversation"].strip():
        yield "The agent said", shortened(said, longest)
    folders = view.paths if patch else (*view.paths, layout.MODIFIED)
    names = [f"{folder}/{name}" for folder in folders for name, _ in trees.files_under(f"{evidence.folder}/{folder}")]
    for name in names[:_MOST_FILES]:
        yield name, evidence.excerpt(name, longest) or "(empty, or not text)"
    if names[_MOST_FILES:]:
        yield "More files", some(names[_MOST_FILES:])
    if patch:
        yield "Patch", patch
    elif not names and not said:
        yield "Output", "(none)"
