import json
import re

import pytest

from tests.support.model_server import ModelServer

READING = {"summary": "The answers are short.", "findings": ["b is wrong"], "next_steps": ["Say more"]}


def is_reading(request):
    return "next_steps" in request.text


def prefers_good(request):
    """Picks the side that says `good`. Between equals it picks the first, as a biased model would."""
    if is_reading(request):
        return json.dumps(READING)
    first, second = re.search(r"## Attempt A(.*)## Attempt B(.*?</agent_output>)", request.text, re.DOTALL).groups()
    if "broken" in first + second:
        return "I cannot tell."
    return json.dumps({"reasoning": "Compared.", "preferred": "B" if "good" in second and "good" not in first else "A"})


class Judge(ModelServer):
    @property
    def comparisons(self):
        return [request for request in self.requests if not is_reading(request)]


@pytest.fixture
def model(project):
    with Judge(prefers_good) as server:
        project.env["OPENAI_BASE_URL"] = server.openai_url
        project.configure(models={"judge": "openai:/scripted"})
        yield server


@pytest.fixture
def answering(project):
    """Runs with an agent that gives these answers, by case. `crash` exits 1, and `none` writes nothing."""

    def run(run_id, answers, *flags, cost=0.5, **blocks):
        project.cases(*answers)
        project.write({f"answers/{case}": answer for case, answer in answers.items()})
        project.agent(f"""
            answer=$(cat {project.root}/answers/$1)
            spend() {{ echo '{{"cost_usd": '$1'}}' > output/metrics.json; }}
            [ "$answer" = crash ] && spend 0.01 && exit 1
            [ "$answer" = none ] || printf %s "$answer" > output/answer.txt
            spend {cost}
        """)
        return project.run("--run-id", run_id, *flags, **blocks)

    project.checks(good="return 'good' in outputs['files'].get('output/answer.txt', '')")
    return run
