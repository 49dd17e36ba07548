"""What is said about a model judge before anything runs."""

import pytest

from agent_eval_core.errors import UsageError

AGENT = {"inputs": ["output"]}


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"prompt": "One\n{% if %}"}, "judges[tone].prompt: line 2 of the template"),
        ({"prompt": "{{ outputs | shout }}"}, "No filter named 'shout'"),
        ({"prompt": "{% include 'x.md' %}"}, "list that file under context"),
        ({"prompt_file": "gone.md"}, "'gone.md' was not found"),
        ({"prompt_file": "../outside.md"}, "lies outside the project"),
        ({"prompt_file": "empty.md"}, "is empty"),
        ({"context": ["cases"]}, "its context cases is a folder"),
        ({"if": "a ="}, "its if is not valid Python"),
        ({"model": "opnai:/x"}, "did you mean 'openai'?"),
        ({"feedback_type": "Literal[yes]"}, "must list quoted labels"),
        ({"builtin": "output_completeness", "score_range": [1, 5]}, "takes no score_range"),
        ({"builtin": "output_completeness", "arguments": {"strictness": "hihg"}}, "did you mean 'high'?"),
        ({"builtin": "no_harmful_content", "arguments": {"categorys": []}}, "did you mean 'categories'?"),
        ({"provider_options": {"max_token": 9}}, "did you mean 'max_tokens'?"),
        ({"provider_options": {"max_tokens": "many"}}, "max_tokens: must be a whole number"),
        ({"model": "openrouter:/a/b", "provider_options": {"routing": ["x"]}}, "routing: must be a mapping"),
        ({"agent": {"runner": {"workspace_mode": "repo"}}}, "cannot run in the repository"),
        ({"agent": {"inputs": ["outptu"]}}, "agent.inputs: no output is collected in 'outptu'; did you mean 'output'"),
        ({"agent": {"context": ["gone"]}}, "'gone' was not found"),
        ({"agent": {"runner": {"effort": "huge"}}}, "agent.runner.effort: claude has no effort 'huge'"),
        ({"agent": {"runner": {"type": "cli", "command": "true"}}}, "needs {args}"),
    ],
)
def test_a_mistake_is_an_error(project, court, keys, said):
    project.write({"../outside.md": "x", "empty.md": "\n"})
    assert said in court.judge(**keys).load.error()


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"prompt": "{input} {{ outputs }}"}, "prompt: {input} is sent as written; did you mean {{ inputs }}?"),
        ({"prompt": "{dataset.case} {{ outputs }}"}, "{dataset.case} is sent as written"),
        ({"prompt": "{{ inputs.prompt }} {{ outputs }}"}, "inputs.prompt prints nothing"),
        ({"prompt": "{{ conversaton }} {{ outputs }}"}, "so it prints nothing; did you mean 'conversation'?"),
        ({"prompt": "{{ outputs.metrics }} {{ outputs }}"}, "outputs['metrics'] is never set"),
        ({"prompt": "{{ outputs.annotations }} {{ outputs.cost_usd }}"}, "shows the judge none of the agent's work"),
        ({"context": ["gone.md"]}, "the judge does without it"),
        ({"examples": {"count": 2}}, "examples: there are none yet"),
        ({"feedback_type": "boolean"}, "so it is a whole number from 1 to 5"),
        ({"provider_options": {"routing": {}}}, "it is for openrouter:/ models"),
        ({"model": "openrouter:/a/b", "provider_options": {"routing": {"policy": "x"}}}, "policy: has no effect"),
        ({"agent": {"runner": {"type": "codex"}}}, "only a claude-code judge is held to allowed_tools"),
        ({"agent": {"runner": {"permission_mode": "bypassPermissions"}}}, "may use only its allowed_tools"),
    ],
)
def test_a_doubt_is_a_warning(court, keys, said):
    [warning] = court.judge(**keys).load.warnings()
    assert said in warning


@pytest.mark.parametrize(
    "keys",
    [
        {"prompt": 'Answer {"score": 1} for {name}: {{ inputs.strip() }} {{ outputs.get("output_content") }}'},
        {"prompt": "{% for path, text in outputs.files.items() %}{{ text }}{% endfor %}{{ range(2) | list }}"},
        {"prompt": "Read the files.", "agent": AGENT},
        {"llm_rubric": "Is polite."},
        {"builtin": "output_completeness"},
        {"builtin": "safety/no_harmful_content"},
    ],
)
def test_a_sound_judge_loads_without_a_word(court, keys):
    assert court.judge(**keys).load.warnings() == []


@pytest.mark.parametrize(
    "keys",
    [
        {"llm_rubric": "Never blames the user."},
        {"prompt": "{{ conversation }}"},
        {"prompt": None, "check": "return 'blame' not in outputs['conversation']"},
    ],
)
def test_a_conversation_that_is_not_stored_is_pointed_out(project, court, keys):
    project.configure(traces={"stdout": False})
    assert any(
        "is empty unless the command prints an event stream" in each for each in court.judge(**keys).load.warnings()
    )


def test_an_unknown_price_is_told_only_under_a_cost_limit(court):
    assert court.judge().load.warnings(max_cost=1) == []
    assert court.judge(model="openai:/home-made").load.warnings() == []
    assert court.load.warnings(max_cost=1) == [
        "eval.yaml: judges[tone]: the price of home-made is not known, so the cost limit does not count its calls"
    ]


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({}, "has no model"),
        ({"model": "openai:/gpt-5"}, "needs OPENAI_API_KEY"),
        ({"model": "openrouter:/a/b"}, "needs OPENROUTER_API_KEY"),
        ({"model": "opus", "agent": AGENT}, "claude is not on PATH"),
    ],
)
def test_a_missing_model_key_or_agent_stops_a_run_but_not_validate(project, court, keys, said):
    project.configure(models={"judge": None})
    project.env["PATH"] = "/bin"
    assert court.judge(**keys).load.warnings() == []
    with pytest.raises(UsageError, match=said):
        court.run()
    assert project.calls == []


def test_the_agent_gets_its_skill_but_not_the_judges_files(project, court):
    needed = ["skills/write/SKILL.md", "skills/write/references/style.md", "CLAUDE.md"]
    private = ["skills/write/grading.md", "skills/write/evals/notes.md"]
    project.write(dict.fromkeys([*needed, *private], "Follow references/.") | {"scripts/prompt.md": "{{ outputs }}"})
    plan = court.judge(prompt_file="scripts/prompt.md", context=needed + private).load.plan()
    assert sorted(plan.conditions[0].project_files.files) == sorted(needed)


def test_the_hash_follows_the_prompt_file_and_the_model(project, court):
    def hash_now():
        return court.load.plan().suite.panel.members[0].info.hash

    project.write({"prompt.md": "{{ outputs }}"})
    court.judge(prompt_file="prompt.md")
    first = hash_now()
    project.write({"prompt.md": "Rate {{ outputs }}"})
    second = hash_now()
    project.configure(models={"judge": "opus"})
    assert len({first, second, hash_now(), hash_now()}) == 3
