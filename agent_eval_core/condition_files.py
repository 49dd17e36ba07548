"""Which of the project's files the workspaces of a condition get."""

from collections.abc import Sequence

from agent_eval_core.ablation import own_skill
from agent_eval_core.agents.base import Agent
from agent_eval_core.config.case_files import INPUT_FILES
from agent_eval_core.config.keys import child_key
from agent_eval_core.config.schema import SharedFile
from agent_eval_core.config.suite import Suite
from agent_eval_core.errors import Problems
from agent_eval_core.store import layout
from agent_eval_core.workspaces.project_files import Edits, ProjectFiles, usual_entries


def project_files_for(
    suite: Suite, agents: Sequence[Agent], skills: Sequence[str], edits: Edits | None, problems: Problems
) -> ProjectFiles:
    """A checkout has its own scripts and instructions, so it gets only the skills under test and what is named."""
    root, config = suite.file.project_root, suite.config
    tested = {place: source for skill in skills for place, source in own_skill(root, skill).items()}
    wanted = tested if config.repo else usual_entries(root)
    for name in config.execution.symlinks:
        if name in (".git", ".claude", *INPUT_FILES, *layout.BATCH_FILES, *config.output_paths):
            problems.error("execution.symlinks", f"{name!r} is a name that the workspace has for itself")
        elif not (root / name).exists():
            problems.warn("execution.symlinks", f"the project has no {name!r}")
        else:
            wanted[name] = root / name
    for agent in agents:
        with problems.collect(agent.setup.key):
            wanted.update(agent.staged())
    for entry in config.dataset.workspace.files:
        if isinstance(entry, SharedFile):
            with problems.collect("dataset.workspace.files"):
                wanted[entry.dest] = suite.file.find(entry.source)
    return ProjectFiles.gather(wanted, private=suite.private, replacing=bool(config.repo), edits=edits)


def overlays_for(suite: Suite, variant: str | None, edits: Edits | None, problems: Problems) -> ProjectFiles:
    laid = ProjectFiles({}, {})
    for index, overlay in enumerate(suite.config.variants[variant].overlays if variant else ()):
        with problems.collect(child_key(f"variants.{variant}.overlays", index, overlay) + ".source"):
            source = suite.file.find(overlay.source, config_folder_first=True)
            files = ProjectFiles.gather({overlay.target: source}, private=suite.answers, replacing=True, edits=edits)
            laid = laid.under(files)
    return laid
