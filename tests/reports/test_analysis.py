"""`analysis.md`, and how the model judges' results are shown."""

import json
import signal

import pytest
import yaml
from markdown_it import MarkdownIt

from tests.support.model_server import ModelServer, Reply, http_error
from tests.support.project import ECHO_AGENT, eventually
from tests.support.report import trials_in

READING = {"summary": "Too <b>short</b>.\n# Accept", "findings": ["![x](y)"], "next_steps": ["Say more"]}
TONE = {"name": "tone", "prompt": "Rate {{ outputs.output_content }}"}
COSTLY_AGENT = f"{ECHO_AGENT}; echo '{{\"cost_usd\": 0.5}}' > output/metrics.json"


def is_reading(request):
    return "next_steps" in request.text


@pytest.fixture
def model(project):
    def script(request):
        score = 2 if request.number == 1 else 4
        return server.reading if is_reading(request) else json.dumps({"rationale": f"gave {score}", "score": score})

    with ModelServer(script) as server:
        server.reading = json.dumps(READING)
        project.env["OPENAI_BASE_URL"] = server.openai_url
        project.cases("a")
        project.agent(COSTLY_AGENT)
        project.configure(judges=[TONE], models={"judge": "gpt-4o"})
        yield server


def test_the_recommendation_comes_first_and_follows_the_results(project):
    def advice(*flags, **blocks):
        run = project.run(*flags, **blocks)
        _, front_matter, text = run.read("analysis.md").split("---\n", 2)
        assert yaml.safe_load(front_matter).keys() >= {"agent", "model", "date"}
        assert text.startswith("\n## Recommendation\n\n**")
        return text.split("**")[1]

    project.cases(*"abcdef")
    assert advice("--run-id", "right", thresholds={"right": {"max_error_rate": 0}}) == "Accept this run."
    assert "no clear difference" in advice("--baseline", "right")
    project.agent("echo wrong > output/answer.txt")
    assert "Look at the regressed cases" in advice("--baseline", "right", "--run-id", "wrong")
    assert "it fails" in advice("--cases", "a", thresholds={"right": {"min_pass_rate": 1}})
    project.agent("true")
    assert "incomplete" in advice("--cases", "a", thresholds={"right": {}})
    project.agent(ECHO_AGENT)
    assert "Read the scores" in advice("--cases", "a")
    assert advice("--baseline", "wrong") == "Accept this run."


def test_before_report_finds_the_analysis_and_may_add_to_it(project):
    command = 'cd "$AGENT_EVAL_WORKSPACE"; echo seen: $(ls summary.yaml analysis.md report.*) >> analysis.md'
    run = project.run(hooks={"before_report": [{"command": command}]})
    assert "## Recommendation" in run.read("analysis.md")
    assert run.read("analysis.md").endswith("seen: analysis.md summary.yaml\n")


def test_samples_spending_and_the_reading(project, model):
    run = project.run("--run-id", "first", "--samples", 3)
    summary, entry = run.summary, run.summary["per_case"]["a"]["tone"]
    assert summary["judges"]["tone"]["stability"] == {"samples": 3, "stable_cases": 0, "total_cases": 1}
    assert sorted(entry["stability"].pop("values")) == [2, 4, 4]
    figures = {"samples": 3, "error_count": 0, "stable": False, "min": 2, "max": 4, "mean": 3.333333}
    assert (entry["value"], entry["stability"]) == (4, figures)
    assert {"value": 2, "rationale": "gave 2", "error": None} in entry["sample_rationales"]
    assert "gave 2" in [each["why"] for each in trials_in(run.read("report.html"))["a"]["verdicts"]["tone"]["samples"]]
    assert "gave 2" in project.call("show", "first", "a").stdout

    usage = summary["judge_usage"]
    assert (usage["calls"], usage["token_usage"]) == (4, model.tokens)
    assert summary["total_cost_usd"] == pytest.approx(0.5 + usage["cost_usd"])
    assert json.loads(run.read("run_result.json"))["cost_usd"] == 0.5
    for text in (run.stdout, run.read("report.html"), run.read("report.md").replace("\\", "")):
        assert f"agent $0.50 · judges ${usage['cost_usd']:.4f} (4 calls)" in text
        assert "1 of 1, 1 unstable" in text

    assert "<agent_output>\ncompleted\ntone | 4 | gave 4\n</agent_output>" in model.requests[-1].text
    analysis = run.read("analysis.md")
    rendered = MarkdownIt().render(analysis)
    assert "Too &lt;b&gt;short&lt;/b&gt;. # Accept" in rendered
    assert "<img" not in rendered
    for command in ("report", "score"):
        project.call(command, "first")
        assert "Say more" in run.read("analysis.md")
    assert (len(model.requests), run.summary["judge_usage"]["cached_calls"]) == (4, 4)
    project.call("score", "first", "--no-cache")
    assert [is_reading(request) for request in model.requests[4:]] == [False, False, False, True]
    project.call("score", "first", "--no-cache")
    assert [is_reading(request) for request in model.requests[8:]] == [False, False, False, True]
    project.call("score", "first", "--no-llm-judges")
    assert "Say more" not in run.read("analysis.md")


def test_a_failed_reading_changes_nothing_and_unpriced_calls_are_said(project, model):
    model.reading = http_error(400, "not today")
    run = project.run(judges=[TONE, {**TONE, "name": "other", "model": "openai:/home-made"}])
    assert (run.exit_code, "not today" in run.read("analysis.md")) == (0, True)
    assert (run.summary["total_cost_usd"], "(2 calls, 1 with no known price)" in run.stdout) == (None, True)


def test_the_reading_keeps_to_the_budget(project, model):
    run = project.run("--max-cost", 0.5001)
    assert (run.exit_code, len(model.requests)) == (0, 1)
    assert "cost limit" in run.read("analysis.md")


def test_an_interrupt_does_not_wait_for_the_reading(project, model):
    model.reading = Reply("late", delay=600)
    process = project.start("run")
    eventually(lambda: any(map(is_reading, model.requests)))
    process.send_signal(signal.SIGINT)
    run = project.wait(process)
    assert (run.exit_code, run.summary["gate"]["verdict"]) == (130, "pass")
    assert "interrupted" in run.read("analysis.md")


def test_a_judge_of_one_step_names_it(project):
    steps = [{"id": "draft", "prompt": "{word}"}]
    project.config["execution"] = {"steps": steps}
    run = project.run(judges=[{"name": "ends", "check": "return True", "step": "draft"}])
    assert (run.summary["per_case"]["a"]["ends"]["step"], "ends (step draft)" in run.stdout) == ("draft", True)
