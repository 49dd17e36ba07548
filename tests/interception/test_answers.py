import json
from types import SimpleNamespace

import pytest

from agent_eval_core.interception.answers import Answerer
from agent_eval_core.interception.policy import Policy
from agent_eval_core.redaction import Redactor

SIZE = {"question": "Size?", "options": [{"label": "Small"}, {"label": "Large"}]}


@pytest.fixture
def ask(project, load, models):
    project.configure(inputs={"tools": [{"match": "AskUserQuestion"}]})

    def ask(*questions):
        files = (project.root / "cases/a/input.yaml", project.root / "cases/a/answers.yaml")
        given = {"fields": {"word": "FROM-THE-MATRIX"}, "redactor": Redactor({"DB_KEY": "from-a-hook-0123"})}
        invocation = SimpleNamespace(hook_usage=[], notes=[], case_files=files, **given)
        answers = Answerer(Policy(load.plan().conditions[0].setup), models, invocation).answer(questions)
        return [(each.answer, each.source) for each in answers]

    return ask


def test_overrides_are_given_as_written(project, ask):
    project.write({"tool_handlers.yaml": "case_overrides: {'Go?': yes, 'Which?': [a, 1.10]}"})
    assert ask({"question": "Go?"}, {"question": "Which?"}) == [("yes", "override"), ("a, 1.10", "override")]


def test_without_a_key_it_is_the_first_option_or_yes(ask):
    assert ask(SIZE, {"question": "Go?"}) == [("Small", "fallback"), ("yes", "fallback")]


@pytest.mark.parametrize("given", ["Medium", ["Small", "Large"], [], None])
def test_an_answer_that_is_no_option_is_a_fallback(ask, model, given):
    model.script = [json.dumps({"answer": given})]
    assert ask(SIZE) == [("Small", "fallback")]


def test_the_files_model_sees_the_trials_input_and_no_secret_and_is_paid_for(project, ask, model, models):
    project.write({"cases/a/answers.yaml": "token: hidden-0123456789", "tool_handlers.yaml": "hook_model: sonnet"})
    model.script = ['{"answer": "Large"}']
    assert ask(SIZE | {"header": "For from-a-hook-0123"}) == [("Large", "model")]
    [request] = model.requests
    assert "For [REDACTED:DB_KEY]" in request.text
    assert "sonnet" in request.model
    assert all(words in request.text for words in ("FROM-THE-MATRIX", "token: [REDACTED:MY_TOKEN]"))
    assert models.budget.spent_usd > 0
