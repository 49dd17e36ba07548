"""What an agent wrote is shown as text, and can be read."""

import html
import json

import pytest
from markdown_it import MarkdownIt

from agent_eval_core.reports.pages import markdown_text

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
MARKUP = "<script>x</script> | [red]a[/red] ![b](c) `d` {{ 7*7 }} :smile:"


@pytest.mark.parametrize("text", [MARKUP, r"a\|b \\| c", "**a** _b_ ~~c~~ snake_case &amp; <!-- d", "trailing\\"])
def test_text_stays_text_in_a_markdown_cell(text):
    tokens = MARKDOWN.parse(f"| a | b |\n|---|---|\n| {markdown_text(text)} | end |")
    cells = [[(part.type, part.content) for part in token.children] for token in tokens if token.type == "inline"]
    assert cells[2:] == [[("text", text)], [("text", "end")]]


def test_a_posted_report_mentions_nobody():
    assert "@team" not in markdown_text("ask @team")


def test_markup_and_escape_codes_reach_no_page_or_terminal(project):
    said = f"\x1b[31m{MARKUP}\x1b[0m\x1b]0;title\x07\x9b2J\0\n# heading"
    project.write({"said": said, "metrics.json": json.dumps({"model": said})})
    project.agent(
        f"cp {project.root}/metrics.json output; cat {project.root}/said; head -1 {project.root}/said >&2; [ $1 = a ]"
    )
    judges = [
        {"name": "quotes", "check": "return False, outputs['stdout']"},
        {"name": "raises", "check": "raise ValueError(outputs['stdout'])"},
        {"name": "labels", "check": "return outputs['stdout']", "feedback_type": "str"},
    ]
    run = project.run("--run-id", "first", judges=judges, title=said)
    trial = project.call("show", "first", "a")
    page, rendered = run.read("report.html"), MARKDOWN.render(run.read("report.md"))
    for text in (run.output, trial.output, page, run.read("report.md")):
        assert not set("\x1b\x07\x9b\0").intersection(text)
        assert "[31m" not in text
    assert MARKUP in run.stdout
    assert MARKUP in trial.stdout
    assert page.count("<script") == 2  # its own data and code
    for text in (page.partition("<main>")[2].partition("</main>")[0].replace("<code>results.jsonl", ""), rendered):
        assert html.escape(MARKUP) in text
        assert not [tag for tag in ("<script", "<img", "<code", "<h1>heading") if tag in text]
    assert run.summary["per_case"]["a"]["quotes"]["rationale"] == said


def test_a_narrow_terminal_keeps_names_whole_and_tells_a_shared_fault_once(project):
    project.env["COLUMNS"] = "80"
    project.cases(*(f"case-{number}" for number in range(8)))
    project.checks(has_required_sections="assert annotations['answer'] != 'case-7'\nreturn False, 'no Risks section'")
    run = project.run(thresholds={"has_required_sections": {"min_pass_rate": 0.8, "max_error_rate": 0.3}})
    lines = run.stdout.splitlines()
    assert max(map(len, lines)) <= 80
    assert "  case-0, case-1, case-2, case-3, case-4 and 2 more" in lines
    assert run.stdout.count("no Risks section") == 1
    assert any("has_required_sections  0/7 = 0%" in line for line in lines)
