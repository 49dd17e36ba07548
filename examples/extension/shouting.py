"""An agent that answers in capitals, and a judge that likes that."""

import os
from collections.abc import Mapping
from typing import Any

from agent_eval_core.agents.base import Agent, Invocation
from agent_eval_core.processes.command import Command
from agent_eval_core.records import AgentResult


class Shouter(Agent):
    needs_model = False

    def run(self, invocation: Invocation) -> AgentResult:
        logs = invocation.logs
        logs.prompt.write_text(invocation.text)
        command = Command(
            ["tr", "a-z", "A-Z"],
            cwd=str(invocation.workspace),
            env={"PATH": os.environ["PATH"], **invocation.env},
            timeout=self.setup.timeout,
            stdin=str(logs.prompt),
            stdout=str(logs.stdout),
            stderr=str(logs.stderr),
        )
        return self.result_of(invocation.warden.run(command), cost_usd=0.0)


def is_loud(outputs: Mapping[str, Any], least: float = 0.9) -> tuple[bool, str]:
    letters = [letter for letter in outputs["conversation"] if letter.isalpha()]
    share = sum(map(str.isupper, letters)) / len(letters) if letters else 0
    return share >= least, f"{share:.0%} of the letters are capitals"
