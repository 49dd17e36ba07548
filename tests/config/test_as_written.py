"""Values that YAML would change either stay as typed or are reported."""

import pytest

from agent_eval_core.config.templates import render
from agent_eval_core.judges.evidence import Evidence, View
from agent_eval_core.judges.model.template import Template
from agent_eval_core.judges.model.variables import Variables
from agent_eval_core.redaction import Redactor
from agent_eval_core.store.answers import save_answers

VALUES = "version: 1.10, zip: 010, country: NO, urgent: yes, at: 2024-03-01T10:00:00Z"


def append(project, text):
    project.write({"eval.yaml": (project.root / "eval.yaml").read_text() + text})


@pytest.mark.parametrize("dataset", ["cases", "tasks.yaml"])
def test_a_judges_prompt_has_the_annotations_as_typed(project, load, tmp_path, dataset):
    project.write(
        {"cases/a/annotations.yaml": f"{{{VALUES}}}", "tasks.yaml": f"tasks: [{{id: a, prompt: Go, {VALUES}}}]"}
    )
    project.configure(dataset={"path": dataset}, execution={"arguments": "Go"})
    save_answers(tmp_path / "run", load.plan().suite.cases, Redactor({}), replacing=False)
    (tmp_path / "run/cases/a").mkdir(parents=True)
    evidence = Evidence(str(tmp_path / "run"), "a", "a", View(), {})

    def prompt(source):
        return Template(source).render(Variables(evidence, None, {}, ""))

    assert prompt("{{ annotations.version }} {{ annotations.zip }} {{ annotations.country }}") == "1.10 010 NO"
    assert "**at**: 2024-03-01T10:00:00Z" in prompt("{{ annotations }}")
    assert prompt("{{ annotations.urgent is true }} {{ annotations.urgent | tojson }}") == "True true"
    assert evidence.annotations()["urgent"] is True


def test_python_code_that_reads_such_an_annotation_is_warned(project, load):
    project.write({"cases/b/annotations.yaml": "answer: [x, 1.10]\nunread: 010"})
    [warning] = load.warnings()
    assert "in the annotation 'answer' of case b, 1.10 is read as 1.1; put it in quotes if it is text" in warning
    project.write({"cases/b/annotations.yaml": "answer: ['1.10', 1.5, true]"})
    assert load.warnings() == []


def test_such_an_argument_is_warned_of(project, load):
    project.config.pop("judges")
    project.configure()
    append(project, 'judges: [{name: j, check: \'return outputs["stdout"] == arguments["a"]\', arguments: {a: no}}]')
    [warning] = load.warnings()
    assert "judges[j].arguments.a: no is read as false" in warning


def test_a_count_is_never_octal(project, load):
    append(project, "matrix: {factors: {tone: [dry]}, replications: 010}")
    assert "matrix.replications: 010 is octal for 8" in load.error()


def test_a_filter_matches_an_annotation_as_typed(project, load):
    project.write({"cases/a/annotations.yaml": "category: 1.1", "cases/b/annotations.yaml": "category: 1.10"})
    assert [case.id for case in load.plan(category=["1.10"]).suite.cases] == ["b"]


def test_a_yes_is_true_in_a_template(project, load):
    project.write({"cases/a/input.yaml": "word: yes"})
    assert render("{{ input.word }} {{ input.word is true }}", load.plan().suite.cases[0].input) == "yes True"
