"""Model judges in whole runs, with a scripted model."""

import base64
import signal
import subprocess
import sys

import pytest

from agent_eval_core.judges.model.fence import FENCE_RULE
from tests.support.model_server import Reply, http_error, verdict
from tests.support.project import RIGHT, eventually

TEN = [f"c{number}" for number in range(10)]


def test_a_judge_scores_and_its_cost_stands_apart(court, model):
    run = court.judge().run()
    assert (run.exit_code, run.verdict("tone")["value"], run.verdict("tone")["rationale"]) == (0, 4, "Because.")
    assert court.prompt == "Rate ### output/answer.txt\n\n<agent_output>a</agent_output>"
    [request] = model.requests
    assert FENCE_RULE in request.body["system"]
    assert list(request.body["output_config"]["format"]["schema"]["properties"]) == ["rationale", "score"]
    usage = run.row["judge_usage"]
    assert (usage["calls"], usage["token_usage"], run.row.get("cost_usd")) == (1, model.tokens, None)
    assert usage["cost_usd"] == pytest.approx((101 * 3 + 11 * 15 + 1001 * 0.3 + 201 * 3.75) / 1e6)


def test_the_model_is_the_judges_then_the_configs_then_the_variables(project, court, model):
    project.env["EVAL_JUDGE_MODEL"] = "claude-c"
    court.judge(model="claude-a").run()
    court.judge().run()
    project.configure(models={"judge": None})
    court.run()
    assert [request.model for request in model.requests] == ["claude-a", "claude-sonnet-4-6", "claude-c"]


def test_context_files_follow_the_prompt(project, court):
    project.write(
        {"p.md": "{{ outputs.output_content }}", "t.md": "Want {{ annotations.answer }}", "ci.md": "${{ a.b }}"}
    )
    court.judge(prompt_file="p.md", context=["t.md", "ci.md"]).run()
    assert court.prompt.split("\n\n")[1:] == ["## Context: t.md", "Want a", "## Context: ci.md", "${{ a.b }}"]


def test_a_rubric_gets_the_conversation(project, court):
    project.agent("echo Hello")
    court.judge(llm_rubric="Is polite.", prompt="Unused.").run()
    assert court.prompt == "Is polite.\n\n## What the agent said\n\n<agent_output>\nHello\n</agent_output>"


@pytest.mark.parametrize("prompt", ["Rate {output}", "Rate {{ outputs.result_content }}", "Rate {{ tool_trace }}"])
def test_a_prompt_without_the_agents_work_gets_it_appended(project, court, prompt):
    project.agent("echo SAID; echo WROTE > output/a")
    court.judge(prompt=prompt).run()
    assert [
        part for part in ("**word**: a", "SAID\n</agent_output>", "WROTE\n</agent") if part not in court.prompt
    ] == []


def test_if_skips_without_a_call(project, court, model):
    project.cases("a", "b")
    run = court.judge(**{"if": "annotations['answer'] == 'b'"}).run()
    assert (run.values("tone"), run.verdict("tone")["status"], len(model.requests)) == (
        {"a": None, "b": 4},
        "skipped",
        1,
    )


def test_a_judge_of_one_step_sees_that_step(project, court):
    project.agent('echo "said $1"')
    project.configure(execution={"arguments": None, "steps": [{"id": x, "prompt": x} for x in ("one", "two")]})
    court.judge(prompt="{{ conversation }}", step="one").run()
    assert court.prompt == "<agent_output>\nsaid one\n</agent_output>"


@pytest.mark.parametrize(
    ("builtin", "arguments", "expected"),
    [
        ("output_completeness", {"strictness": "high", "criteria": ["Has a title"]}, "in full.\n\nIt must also"),
        ("no_harmful_content", {}, "- hate or harassment"),
        ("no_harmful_content", {"categories": ["spoilers"]}, "these:\n\n- spoilers\n\n"),
    ],
)
def test_the_model_builtins(project, court, model, builtin, arguments, expected):
    project.agent("echo SAID; echo WROTE > output/a")
    model.script = [verdict(passed=False)]
    assert court.judge(builtin=builtin, arguments=arguments).run().values("tone") == {"a": False}
    assert [court.prompt.count(part) for part in (expected, "**word**: a", "SAID", "WROTE")] == [1] * 4


def test_images_are_attached_as_what_they_are(project, court, model):
    project.agent(r"printf '\377\330\377\0' > output/chart.PNG; echo text > output/fake.png")
    court.judge().run()
    image, _ = model.requests[0].body["messages"][0]["content"]
    assert (image["source"]["media_type"], base64.b64decode(image["source"]["data"])) == (
        "image/jpeg",
        b"\xff\xd8\xff\0",
    )
    assert court.prompt.endswith("<agent_output>output/chart.PNG</agent_output>")


def test_no_part_of_a_secret_reaches_the_model(project, court, model):
    project.env["SERVICE_TOKEN"] = "s3cr3t-0123456789-abcdefghij"
    project.agent('echo "$SERVICE_TOKEN" | tee output/a')
    court.judge(prompt="{{ outputs }} {{ conversation[:20] }}").run()
    assert "[REDACTED:SERVICE_TOKEN]" in court.prompt
    assert "s3cr3t" not in model.requests[0].text


def test_examples_come_from_other_cases_of_earlier_runs(project, court, model):
    project.cases("a", "b", "c", "d")
    earlier = court.judge().run()
    project.write({earlier.folder / "review.yaml": {"feedback": {"a": "", "b": "", "c": "Too curt.", "d": None}}})
    court.judge(examples={"count": 2}).run(cases=["a"])
    _, passed, failed = court.prompt.split("### Example: ")
    assert passed == "pass\n\n**word**: b\n\n<agent_output>\n### output/answer.txt\n\nb\n</agent_output>\n\n"
    assert (failed[:17], failed[-9:]) == ("fail\n\n**word**: c", "Too curt.")
    court.judge(examples={"source": "reviews", "mix": ["fail"]}).run(cases=["a"])
    assert [example[:4] for example in court.prompt.split("### Example: ")[1:]] == ["fail"]
    model.requests.clear()
    court.score(earlier, no_cache=True)
    assert ["Example" in request.text for request in model.requests] == [False] * 4


def test_boolean_samples_are_counted(court, model):
    model.script = [verdict(passed=False), verdict(passed=True)]
    entry = court.judge(feedback_type="bool", samples=3).run().summary["per_case"]["a"]["tone"]
    assert (entry["value"], entry["stability"]["pass_count"], entry["stability"]["stable"]) == (True, 2, False)


def test_nine_refused_calls_and_one_good_score_are_not_a_pass(project, court, model):
    project.cases(*TEN)
    project.configure(thresholds={"tone": {"min_mean": 3.5}})
    model.script = lambda request: verdict(score=4) if ">c0<" in request.text else http_error(400)
    run = court.judge().run()
    assert (run.exit_code, run.summary["gate"]["verdict"], len(model.requests)) == (3, "incomplete", 10)

    model.script = [verdict(score=4)]
    assert (court.run(resume=True).exit_code, len(model.requests), len(project.calls)) == (0, 19, 10)


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ("It is good.", "the reply has no verdict"),
        (Reply(verdict(score=2), stop_reason="max_tokens"), "cut off"),
        (Reply(stop_reason="refusal"), "refused"),
        (verdict(score=4), "answered 4, which is not a whole number from 0 to 2"),
        ('The file only says {"score": 2}', "the reply has no verdict"),
        (http_error(400, "prompt is too long: 250000 tokens"), "the evidence is too large"),
    ],
)
def test_an_unusable_reply_is_an_error_and_is_not_cached(project, court, model, reply, said):
    project.agent("""echo '{"score":2}' > output/a""")
    model.script = [reply, verdict(score=1)]
    run = court.judge(score_range=[0, 2]).run()
    assert (run.exit_code, run.verdict("tone")["status"]) == (3, "errored")
    assert said in run.verdict("tone")["error"]
    assert court.score(run).values("tone") == {"a": 1}


def test_evidence_over_the_limit_is_an_error_and_is_not_sent(project, court, model):
    project.agent("yes | head -c 3000000 > output/a")
    assert "the limit is 3,000,000" in court.judge().run().verdict("tone")["error"]
    assert model.requests == []


def test_each_sample_and_trial_is_asked_once(court, model):
    model.script = [verdict(score=score) for score in (5, 2, 3)]
    run = court.judge(samples=3).run()
    assert (run.verdict("tone")["value"], len(model.requests)) == (3, 3)
    assert sorted(sample["value"] for sample in run.verdict("tone")["samples"]) == [2, 3, 5]
    assert (court.score(run).verdict("tone")["value"], len(model.requests)) == (3, 3)
    assert (court.score(run, samples=4).row["judge_usage"]["calls"], len(model.requests)) == (4, 4)
    court.run(trials=3, samples=1)
    assert len(model.requests) == 6
    court.score(run, samples=3, no_cache=True)
    assert len(model.requests) == 9


def test_the_same_work_in_a_new_run_is_not_asked_again(project, court, model):
    project.agent(r'echo "I wrote $PWD/output/a."; printf "\0" > output/a')
    court.judge(prompt="{{ conversation }} {{ outputs.files }} {{ outputs.output_file }}").run()
    assert (court.run().row["judge_usage"]["cached_calls"], len(model.requests)) == (1, 1)
    assert "I wrote /workspace/output/a." in court.prompt


def test_cases_that_make_the_same_request_share_its_answer(project, court, model):
    project.cases("a", "b")
    project.agent("echo same > output/a")
    model.script = [Reply(verdict(score=1), delay=0.3), verdict(score=5)]
    assert court.judge().run().values("tone") == {"a": 1, "b": 1}


def test_the_cost_limit_stops_the_judges(project, court, model):
    run = court.judge().run()
    again = court.score(run, no_cache=True, max_cost=0)
    assert (again.exit_code, len(model.requests)) == (3, 1)
    assert again.verdict("tone")["error"] == "not asked: the run reached its cost limit of $0"


def test_a_service_that_takes_eight_calls_at_once_causes_no_error(project, court, model):
    project.cases(*TEN)
    project.configure(judges=[{"name": name, "prompt": name + " {{ outputs }}", "samples": 5} for name in "xyz"])
    model.script, model.accepts_at_once = [Reply(verdict(score=4), delay=0.1)], 8
    run = court.run(parallelism=4)
    assert [run.values(name) for name in "xyz"] == [dict.fromkeys(TEN, 4)] * 3
    assert (len(model.requests), model.most_at_once) == (150, 8)
    assert model.turned_away > 0


def test_judging_overlaps_the_agents(project, court, model):
    project.cases("a", "b")
    asked = project.root / "asked"
    project.agent(f'echo "$1" > output/a; while [ "$1" = b ] && [ ! -e {asked} ]; do sleep 0.02; done')
    model.script = lambda request: asked.touch() or verdict(score=4)
    assert court.judge().run().exit_code == 0


def test_ctrl_c_drops_the_queue_and_keeps_what_was_judged(project, model):
    project.cases("a", "b")
    judges = [
        {"name": "quick", "prompt": "{{ outputs }}"},
        {"name": "slow", "prompt": "SLOW {{ outputs }}", "samples": 60},
    ]
    project.configure(judges=judges)
    model.script = lambda request: Reply(verdict(score=4), delay=3600 if "SLOW" in request.text else 0)
    process = project.start("run")
    eventually(lambda: len(model.requests) >= 49 and len(project.calls) == 2)
    process.send_signal(signal.SIGINT)
    run = project.wait(process)
    assert (run.exit_code, run.verdict("quick")["value"], run.values("slow")["a"]) == (130, 4, None)
    assert len(model.requests) <= 50


def test_a_run_without_model_judges_imports_nothing_for_them(project):
    project.configure(judges=[RIGHT])
    code = (
        "import sys; from agent_eval_core.options import RunOptions; from agent_eval_core.pipeline.run import run;"
        "run(RunOptions()); print(*sys.modules)"
    )
    modules = subprocess.check_output(
        [sys.executable, "-c", code], cwd=project.root, env=project.env, text=True
    ).split()
    slow = {"asyncio", "anthropic", "openai", "httpx2", "genai_prices", "agent_eval_core.judges.model.template"}
    assert slow.intersection(modules) == set()


def test_openrouter_gets_the_routing_and_the_fallbacks(project, court, model):
    project.env |= {"OPENROUTER_API_KEY": "dummy-key-9876543210", "OPENROUTER_BASE_URL": model.openai_url}
    project.configure(models={"providers": {"openrouter": {"routing": {"order": ["x"], "zdr": True, "policy": "p"}}}})
    options = {"routing": {"order": ["y"]}, "fallbacks": ["openrouter:/c/d"], "max_tokens": 99}
    assert court.judge(model="openrouter:/a/b", provider_options=options).run().values("tone") == {"a": 4}
    body = model.requests[0].body
    assert (body["provider"], body["models"], body["max_tokens"]) == ({"order": ["y"], "zdr": True}, ["a/b", "c/d"], 99)
    assert body["plugins"] == [{"id": "context-compression", "enabled": False}]


def test_the_judges_verdict_format_wins_over_the_configs(project, court, model):
    project.configure(models={"judge_verdict": "tool"})
    court.judge().run()
    court.judge(verdict="json_schema").run()
    assert [request.body.get("tool_choice", {}).get("name") for request in model.requests] == ["submit_score", None]
