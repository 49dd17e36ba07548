"""The work of `many_cases` for inspect-ai. It uses no sandbox, which would cost more."""

from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.dataset import FieldSpec, json_dataset
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import CORRECT, INCORRECT, Score, accuracy, includes, scorer
from inspect_ai.solver import solver
from inspect_ai.util import subprocess


@solver
def shell_agent():
    async def solve(state, generate):
        (folder := Path("inspect-work", state.sample_id)).mkdir(parents=True)
        (folder / "input.yaml").write_text(f"prompt: {state.input_text}\n")
        await subprocess(["sh", "../../agent.sh"], cwd=folder)
        state.output = ModelOutput.from_content("shell", (folder / "artifacts/out.md").read_text())
        return state

    return solve


@scorer(metrics=[accuracy()])
def is_long():
    async def score(state, target):
        return Score(value=CORRECT if len(state.output.completion) > 1000 else INCORRECT)

    return score


@scorer(metrics=[accuracy()])
def has_heading():
    async def score(state, target):
        return Score(value=CORRECT if state.output.completion.startswith("# Result") else INCORRECT)

    return score


@task
def write_up():
    dataset = json_dataset("cases.jsonl", FieldSpec(input="prompt", target="mentions"))
    return Task(dataset=dataset, solver=shell_agent(), scorer=[is_long(), has_heading(), includes()])
