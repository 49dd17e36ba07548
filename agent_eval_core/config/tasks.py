"""What is checked in a case's workspace after the agent: a context-eval task without its prompt."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from agent_eval_core.config.experiments import Validation
from agent_eval_core.config.fields import Block, SafePath, Text, Words

Snippet = Annotated[Text, Field(min_length=1)]


class ExpectedFile(Block):
    path: SafePath
    change_type: Text = "modified"
    must_change: bool = False
    expected_snippets: list[Snippet] = []
    forbidden_snippets: list[Snippet] = []


class ExpectedOutcome(Block):
    summary: Text | None = None
    files: list[ExpectedFile] = []
    forbidden_paths: list[SafePath] = []
    acceptance_points: list[Text] = []


class Snippets(Block):
    path: SafePath
    snippets: list[Snippet] = []


class CommandCheck(Block):
    label: Words
    command: Words
    expected: Text = ""
    timeout_seconds: PositiveInt = 60


class HardEvaluation(Block):
    enabled: bool = True
    require_validation_pass: bool = False
    max_changed_files: NonNegativeInt | None = None
    required_paths: list[SafePath] = []
    forbidden_paths: list[SafePath] = []
    expected_snippets: list[Snippets] = []
    forbidden_snippets: list[Snippets] = []
    command_checks: list[CommandCheck] = []
    min_insertions: NonNegativeInt | None = None
    max_insertions: NonNegativeInt | None = None
    min_deletions: NonNegativeInt | None = None
    max_deletions: NonNegativeInt | None = None


class RubricItem(Block):
    name: Words
    weight: PositiveFloat = 1
    description: Text = ""


class SoftEvaluation(Block):
    enabled: bool = True
    mode: Literal["payload-only"] = "payload-only"
    max_score: PositiveFloat = 10
    rubric: list[RubricItem] = []


class Task(Block):
    title: Text | None = None
    category: Text | None = None
    difficulty: Text | None = None
    repo_ref: Words | None = None
    validation: Validation = Field(default_factory=Validation)
    expected_outcome: ExpectedOutcome | None = None
    hard_evaluation: HardEvaluation | None = None
    soft_evaluation: SoftEvaluation | None = None

    @property
    def hard(self) -> HardEvaluation | None:
        return self.hard_evaluation if self.hard_evaluation and self.hard_evaluation.enabled else None

    @property
    def soft(self) -> SoftEvaluation | None:
        return self.soft_evaluation if self.soft_evaluation and self.soft_evaluation.enabled else None

    def validation_over(self, default: Validation | None) -> Validation:
        """The commands and the timeout each fall back on their own."""
        own, default = self.validation, default or Validation()
        return Validation.model_construct(
            commands=own.commands or default.commands, timeout_seconds=own.timeout_seconds or default.timeout_seconds
        )

    def commands(self, default: Validation | None) -> list[str]:
        checks = self.hard.command_checks if self.hard else []
        return [*self.validation_over(default).commands, *(check.command for check in checks)]

    def longest_seconds(self, default: Validation | None) -> int:
        """A command with no time limit is counted at an hour."""
        validation, checks = self.validation_over(default), self.hard.command_checks if self.hard else []
        return len(validation.commands) * (validation.timeout_seconds or 3600) + sum(
            each.timeout_seconds for each in checks
        )
