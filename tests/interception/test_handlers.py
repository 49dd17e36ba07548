"""From `inputs.tools` and `tool_handlers.yaml` to the handlers in force."""

import json

import pytest

from agent_eval_core.config.execution import ToolHandler
from agent_eval_core.errors import UsageError
from agent_eval_core.interception.handler import made_concrete
from agent_eval_core.interception.policy import Policy
from tests.support.model_server import http_error

FILE = "tool_handlers.yaml"
PROSE = {"match": "Ticket scripts and mcp__tickets__*", "prompt": "Only when SERVER is staging."}
RULE = {"patterns": ["Bash", "mcp__tickets__*"], "input_filters": ["ticket"]}
CHECKS = [{"variable": "SERVER", "must_contain": ["staging"]}]


def answer(**changes):
    return json.dumps({"obstacle": "", **RULE, "env_checks": CHECKS, **changes})


def tools(project, *handlers):
    project.configure(inputs={"tools": list(handlers)})


def in_force(load):
    return Policy(load.plan().conditions[0].setup).handlers


def get_ready(load, models, note=bool):
    return [condition.steps[0].agent.get_ready(models, note) for condition in load.plan().conditions]


@pytest.mark.parametrize(
    ("handler", "patterns"),
    [
        ({"match": "What the skill already asks with askuserquestion"}, ["AskUserQuestion"]),
        ({"match": "AskUserQuestion, and deploy scripts"}, None),
        ({"match": "Anything rapid"}, None),
        ({"match": "Bash calls"}, None),
        ({"match": "Already written", "input_filters": ["x"]}, ["Bash"]),
        ({"match": "Read and mcp__a-b__*.", "env_checks": {"A": {"must_contain": ["b"]}}}, ["Read", "mcp__a-b__*"]),
        ({"match": "Bash", "patterns": ["Write"]}, ["Write"]),
    ],
)
def test_only_whole_words_name_tools_and_only_clear_handlers_need_no_model(handler, patterns):
    concrete = made_concrete(ToolHandler(**handler))
    assert (concrete and concrete.patterns) == patterns


@pytest.mark.parametrize(
    ("handler", "words"),
    [
        ({"prompt": "No."}, "inputs.tools[0]: needs match"),
        ({"patterns": ["bash"]}, "inputs.tools[0].patterns: there is no tool 'bash'; did you mean 'Bash'?"),
        ({"patterns": ["Bash(git *)"]}, "must be a tool's name"),
        ({"input_filters": ["("]}, "inputs.tools[0].input_filters: '(' is not a regular expression"),
        ({**RULE, "env_checks": {"A": {"must_contain": [""]}}}, "env_checks.A.must_contain: every value"),
        ({**RULE, "prompt_file": "gone.md"}, "inputs.tools[0].prompt_file: 'gone.md' is neither"),
        ({**RULE, "prompt_file": "../outside.md"}, "lies outside the project"),
    ],
)
def test_a_mistake_in_the_config_names_its_key(project, load, handler, words):
    project.write({"../outside.md": "text"})
    tools(project, handler)
    assert load.error().startswith("eval.yaml: ")
    assert words in load.error()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("handlers: [", "cannot be parsed"),
        ("- a", "must be a mapping"),
        ("handlers: [{patterns: Bash}]", "handlers[0].patterns: must be a valid list"),
        ("handlers: [{patterns: [Bash], input_filter: [a]}]", "did you mean 'input_filters'?"),
        ("handlers: [{match: Tickets}]", "handlers[0]: needs patterns"),
        ("hook_model: 'nobody:/x'", "hook_model: 'nobody:/x' has the unknown prefix"),
    ],
)
def test_a_mistake_in_the_file_names_the_file(project, load, content, words):
    project.write({FILE: content})
    tools(project, RULE)
    assert load.error().startswith(f"{FILE}: ")
    assert words in load.error()


def test_hooks_cannot_be_switched_off_under_a_guard(project, load):
    project.configure(runner={"settings": {"disableAllHooks": True}}, inputs={"tools": [RULE]})
    assert "runner.settings.disableAllHooks" in load.error()


def test_a_skills_inline_commands_are_pointed_out_because_no_gate_sees_them(project, load):
    project.write({".claude/skills/a/SKILL.md": "Open: !`echo ticket`", ".claude/skills/b/SKILL.md": "Run `ls`!"})
    tools(project, RULE)
    [warning] = load.warnings()
    assert "inputs.tools: no gate sees the !`commands` in .claude/skills/a/SKILL.md" in warning


def test_concrete_handlers_need_no_model_and_no_file(project, load, models):
    tools(project, RULE, {"match": "AskUserQuestion"})
    notes = []
    assert (load.warnings(), get_ready(load, models, notes.append)) == ([], [False])
    assert not (project.root / FILE).exists()
    assert "will get their first option" in notes[0]


def test_prose_is_resolved_once_for_all_conditions_and_again_when_it_changes(project, load, model, models):
    model.script = [answer()]
    project.configure(matrix={"factors": {"effort": ["low", "high"]}})
    project.write({"rule.md": "Be STRICT."})
    tools(project, PROSE, {**PROSE, "match": "Other scripts", "prompt_file": "rule.md"})
    assert ["is still prose" in warning for warning in load.warnings()] == [True, True]
    assert (get_ready(load, models), len(model.requests)) == ([True, True], 2)
    assert (load.warnings(), get_ready(load, models)) == ([], [False, False])
    assert in_force(load)[0].env_checks["SERVER"].must_contain == ["staging"]
    project.write({"rule.md": "Be STRICTER."})
    assert [warning.split(": ")[1] for warning in load.warnings()] == ["inputs.tools[1]"]
    assert (get_ready(load, models), len(model.requests), len(in_force(load))) == ([True, True], 3, 2)
    assert "STRICTER" in model.requests[-1].text


def test_an_edited_file_is_never_overwritten(project, load, model, models):
    model.script = [answer()]
    tools(project, PROSE)
    get_ready(load, models)
    before, edited = load.plan().hash, (project.root / FILE).read_text().replace("- ticket", "- issue")
    project.write({FILE: edited})
    assert load.plan().hash != before
    tools(project, {**PROSE, "prompt": "Never."})
    assert load.warnings() == [f"eval.yaml: inputs.tools[0].prompt: differs from its entry in {FILE}, which is used"]
    assert (get_ready(load, models), (project.root / FILE).read_text()) == ([False], edited)
    assert in_force(load)[0].input_filters == ["issue"]


def test_a_handler_that_the_users_file_lacks_is_added_or_stops_the_run(project, load):
    project.write({FILE: {"handlers": [{"match": "Deploys", "patterns": ["Bash"]}]}})
    tools(project, {"match": "Deploys"}, {"patterns": ["WebFetch"]})
    assert [handler.patterns for handler in in_force(load)] == [["Bash"], ["WebFetch"]]
    assert load.warnings() == [f"{FILE}: handlers[0]: has no input_filters, so it applies to every shell command"]
    tools(project, PROSE)
    assert f"inputs.tools[0]: {FILE} has no handler for it" in load.error()


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (http_error(400), "HTTP 400"),
        ("Sorry.", "Sorry."),
        ("{}", "is not a rule"),
        (answer(obstacle="It depends on the weekday."), "weekday"),
        (answer(patterns=[]), "names no tool"),
        (answer(patterns=["Bash"]), "leaves out mcp__tickets__*"),
        (answer(input_filters=[]), "which shell commands"),
        (answer(input_filters=["("]), "not a regular expression"),
        (answer(env_checks=[{"variable": "HOST", "must_contain": ["a"]}]), "checks HOST"),
    ],
)
def test_a_handler_that_cannot_be_resolved_stops_the_run(project, load, model, models, reply, words):
    model.script = [reply]
    tools(project, PROSE)
    with pytest.raises(UsageError, match=r"inputs.tools\[0\]: could not be turned into rules") as raised:
        get_ready(load, models)
    assert words in str(raised.value)
    assert not (project.root / FILE).exists()


def test_prose_without_a_key_says_what_is_needed(project, load, models):
    tools(project, PROSE)
    with pytest.raises(UsageError, match=r"needs ANTHROPIC_API_KEY.*write its patterns"):
        get_ready(load, models)
