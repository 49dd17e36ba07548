"""The handlers in force: `inputs.tools`, together with the `tool_handlers.yaml` beside the config."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from agent_eval_core.agents.base import AgentSetup
from agent_eval_core.config import documents
from agent_eval_core.config.execution import ToolHandler
from agent_eval_core.errors import Problem, Problems, UsageError, short_path
from agent_eval_core.interception import handler_file
from agent_eval_core.interception.handler import (
    RULE_FIELDS,
    answers_questions,
    doubts,
    faults,
    gated_tools,
    made_concrete,
    one_spaced,
)
from agent_eval_core.interception.handler_file import FILE_NAME, HandlerFile
from agent_eval_core.llm.ids import ModelId, parse_model


class Policy:
    """Reading it needs no model. Raises UsageError for a mistake in the handlers."""

    def __init__(self, setup: AgentSetup) -> None:
        self._setup, self._problems = setup, Problems()
        self.path = setup.config_dir / FILE_NAME
        self.sources: list[Path] = []
        self.handlers: list[ToolHandler] = []
        """Each has its `patterns`, and the text of its `prompt_file` in `prompt`."""
        self.resolved: list[ToolHandler] = []
        """Those of `handlers` that a model wrote in an earlier run."""
        self.unresolved: dict[str, ToolHandler] = {}
        """By their key in the config."""
        file = self._read_file()
        self.overrides = file.case_overrides
        written = self._read_handlers("inputs.tools", setup.tool_handlers)
        entries = self._read_handlers("handlers", tuple(file.handlers), self.path)
        self.model = self._hook_model(file)
        self._problems.raise_errors()
        if self.path in self.sources and not handler_file.is_generated(self.path):
            self._follow_own_file(written, entries)
        else:
            self._follow_config(written, list(entries.values()))
        self._problems.raise_errors()

    @property
    def warnings(self) -> Iterator[Problem]:
        yield from self._problems.warnings
        for key in self.unresolved:
            message = f"is still prose; the next run has {self.model} turn it into rules, in {short_path(self.path)}"
            yield Problem(message, key, is_warning=True)

    def _follow_config(self, written: dict[str, ToolHandler], entries: list[ToolHandler]) -> None:
        for key, handler in written.items():
            if concrete := made_concrete(handler):
                self._add(concrete, key)
            elif entry := next((entry for entry in entries if not _differences(handler, entry)), None):
                self.resolved.append(entry)
                self.handlers.append(entry)
            else:
                self.unresolved[key] = handler

    def _follow_own_file(self, written: dict[str, ToolHandler], entries: dict[str, ToolHandler]) -> None:
        for key, entry in entries.items():
            if concrete := made_concrete(entry):
                self._add(concrete, key, self.path)
            else:
                self._problems.extend([Problem("needs patterns: the tools that it is for", key, self.path)])
        own, name = list(self.handlers), short_path(self.path)
        for key, handler in written.items():
            concrete = made_concrete(handler)
            if same := [entry for entry in own if one_spaced(entry.match) == one_spaced(handler.match) != ""]:
                if differing := min((_differences(handler, entry) for entry in same), key=len):
                    self._problems.warn(f"{key}.{differing[0]}", f"differs from its entry in {name}, which is used")
            elif not concrete:
                advice = "add one with the same match, or delete the file to have it written again"
                self._problems.error(key, f"{name} has no handler for it; {advice}")
            elif gated_tools(concrete) or not any(map(answers_questions, own)):
                self._add(concrete, key)

    def _add(self, handler: ToolHandler, key: str, file: Path | None = None) -> None:
        self.handlers.append(handler)
        self._problems.extend(replace(doubt, file=file) for doubt in doubts(handler, key))

    def _read_file(self) -> HandlerFile:
        if not os.path.lexists(self.path):
            return HandlerFile()
        file, problems = handler_file.read(self.path)
        self.sources.append(self.path)
        self._problems.extend(problems)
        return file

    def _read_handlers(
        self, list_key: str, handlers: tuple[ToolHandler, ...], file: Path | None = None
    ) -> dict[str, ToolHandler]:
        by_key = {}
        for index, handler in enumerate(handlers):
            key = f"{list_key}[{index}]"
            found = list(faults(handler, key))
            try:
                by_key[key] = self._with_prompt(handler)
            except UsageError as error:
                found.append(Problem(str(error), f"{key}.prompt_file"))
            self._problems.extend(replace(problem, file=file) for problem in found)
        return by_key

    def _with_prompt(self, handler: ToolHandler) -> ToolHandler:
        if not handler.prompt_file:
            return handler
        bases = (self._setup.project_root, self._setup.config_dir)
        path = next(filter(os.path.isfile, (base / handler.prompt_file for base in bases)), None)
        if not path:
            raise UsageError(f"{handler.prompt_file!r} is neither in the project's root nor beside the config")
        if not any(path.resolve().is_relative_to(base) for base in bases):
            raise UsageError(f"{handler.prompt_file!r} lies outside the project")
        self.sources.append(path)
        prompt = f"{handler.prompt}\n\n{documents.read_text(path)}".strip()
        return handler.model_copy(update={"prompt": prompt, "prompt_file": ""})

    def _hook_model(self, file: HandlerFile) -> ModelId:
        try:
            return parse_model((file.hook_model or self._setup.hook_model).removeprefix("runner:/"))
        except UsageError as error:
            place = ("hook_model", self.path) if file.hook_model else ("models.hook", None)
            raise UsageError(Problem(str(error), *place)) from None


def _differences(handler: ToolHandler, entry: ToolHandler) -> list[str]:
    """The fields in which the config says something else than the file's entry."""
    prose = [name for name in ("match", "prompt") if getattr(handler, name).split() != getattr(entry, name).split()]
    return prose + [name for name in RULE_FIELDS if (given := getattr(handler, name)) and given != getattr(entry, name)]
