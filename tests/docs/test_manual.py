"""Every command, config fragment and link in the manual and in the plugin's skills."""

import re
import shlex

import pytest
import yaml
from cyclopts import MissingArgumentError

from agent_eval_core.cli.main import build_app
from agent_eval_core.config.load import config_from
from agent_eval_core.config.schema import EvalConfig
from agent_eval_core.errors import Problems
from tests.support.manual import PAGES, ROOT, anchors, blocks, inline

pages = pytest.mark.parametrize(
    "page", [*PAGES, *sorted(ROOT.glob("plugin/skills/*/SKILL.md"))], ids=lambda page: str(page.relative_to(ROOT))
)
_COMMAND = re.compile(r"(?:^|[;&|(]|\brun:|=\S* )\s*agent-eval +([^;&|>)\n]*)", re.MULTILINE)
_NOT_COMMANDS = {"COMMAND", "transfers"}  # a placeholder, and the name of an MLflow experiment
_OTHER_FORMATS = {"jobs", "benchmarks"}  # a CI workflow, and an EvalHub job
_NUMBERS = {"N", "USD", "SECONDS"}


def commands_in(code):
    """Optional parts are taken, and placeholders get a value of their kind."""
    for found in _COMMAND.findall(code.replace("\\\n", " ")):
        words = shlex.split(re.sub(r"[\[\]]|\.\.\.|\$ARGUMENTS", "", found), comments=True)
        if words[0] not in _NOT_COMMANDS:
            yield ["1" if word in _NUMBERS else word for word in words]


def fault_in(words):
    app = build_app()
    if "--help" in words or not (rest := app.parse_commands(words)[2]):
        return None if app.parse_commands(words)[0] or words[0].startswith("--") else "unknown command"
    try:
        app.parse_args(words, print_error=False)
    except MissingArgumentError:  # prose names a flag without its value
        return None
    except Exception as error:
        return f"{rest}: {error}"
    return None


def faults_in_config(text):
    data = yaml.load(text, yaml.BaseLoader)
    if not isinstance(data, dict) or not data.keys() & EvalConfig.model_fields.keys():
        return []
    if data.keys() & _OTHER_FORMATS or isinstance(data.get("tasks"), list):
        return []
    problems = Problems()
    with problems.collect():
        config_from(yaml.safe_load(text.replace("!replace", "")), (ROOT / "eval.yaml",), ROOT, problems)
    problems.raise_errors()
    return list(map(str, problems.warnings))


@pages
def test_commands_parse(page):
    code = [*blocks(page, "sh", "bash", "console", "yaml", ""), *(span.content for span in inline(page, "code_inline"))]
    assert {
        shlex.join(words): fault for each in code for words in commands_in(each) if (fault := fault_in(words))
    } == {}


@pages
def test_config_fragments_fit_the_schema(page):
    assert [fault for text in blocks(page, "yaml") for fault in faults_in_config(text)] == []


@pages
def test_links_resolve(page):
    broken = []
    for link in inline(page, "link_open", "image"):
        address = link.attrs.get("href") or link.attrs["src"]
        path, _, anchor = address.partition("#")
        target = page.parent / path if path else page
        if "://" not in address and (not target.exists() or (anchor and anchor not in anchors(target))):
            broken.append(address)
    assert broken == []


def test_the_checks_notice_mistakes():
    code = (
        "agent-eval run --modle x\nA=1 agent-eval rnu && agent-eval mlflow snyc RUN\nagent-eval run [--trials N] # fine"
    )
    assert [bool(fault_in(words)) for words in commands_in(code)] == [True, True, True, False]
    assert faults_in_config("execution: {colour: red}")


def test_every_page_and_command_is_listed():
    readme, commands = (ROOT / "README.md").read_text(), (ROOT / "docs/commands.md").read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
    assert [name for name in build_app() if not name.startswith("-") and f"`{name}" not in commands] == []
