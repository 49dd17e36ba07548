"""`--max-cost`, `--stop-early`, `--gold` and `execution.symlinks`."""

from tests.support.project import ECHO_AGENT

COSTS = f"""{ECHO_AGENT}; echo '{{"cost_usd": 0.4}}' > output/metrics.json"""


def test_max_cost_starts_no_more_trials_and_counts_across_a_resume(project):
    project.cases(*"abcde")
    project.agent(COSTS)
    run = project.run("--max-cost", 1)
    assert (run.exit_code, project.calls) == (3, list("abc"))
    assert run.rows["d"]["error"] == "never started: the run reached its cost limit of $1"
    assert (project.run("--resume").exit_code, project.calls) == (3, list("abc"))
    assert (project.run("--resume", "--max-cost", 1.5).exit_code, project.calls) == (3, list("abcd"))


def test_parallel_trials_overshoot_max_cost_no_more_than_serial_ones(project):
    project.cases(*"abcdefgh")
    project.agent(f"sleep 0.2; {COSTS}")
    assert (project.run("--max-cost", 1, "--parallelism", 8).exit_code, len(project.calls)) == (3, 3)


def test_trials_that_fit_into_max_cost_together_run_together(project):
    root = project.root
    project.agent(f"touch {root}/$1; until [ -e {root}/a -a -e {root}/b ]; do sleep 0.02; done; {ECHO_AGENT}")
    assert project.run("--max-cost", 1, "--max-budget", 0.5, "--parallelism", 2, "--timeout", 10).exit_code == 0


def test_what_an_unmeasured_trial_spent_still_counts_after_a_resume(project):
    project.agent(f"{COSTS}; exit 1")
    assert project.run("--max-cost", 0.3).row["error"] == "stopped: the run reached its cost limit of $0.3"
    assert [project.run("--resume").exit_code for _ in range(2)] == [3, 3]
    assert project.calls == ["a"]


def test_the_configs_budget_is_a_limit_too_also_with_metrics_off(project):
    project.agent(COSTS)
    project.run(models={"providers": {"openrouter": {"budget": {"run_usd": 0.4}}}}, traces={"metrics": False})
    assert project.calls == ["a"]


def test_max_cost_says_when_it_cannot_see_the_cost(project):
    assert project.run("--max-cost", 1).stderr.count("reports no cost") == 1


def test_stop_early_stops_at_the_first_certain_breach_and_no_sooner(project):
    project.cases(*"abcdef")
    project.agent(f'{ECHO_AGENT}; case "$1" in b|c|d) echo wrong > output/answer.txt; esac')
    tolerant = {"right": {"min_pass_rate": 0.6}, "agent_completed": {"max_error_rate": 0.9}}
    run = project.run("--stop-early", thresholds=tolerant)
    assert (run.exit_code, project.calls) == (1, list("abcd"))
    assert "with right certain to be breached" in run.rows["e"]["error"]
    assert project.run("--stop-early", thresholds={"right": {"min_pass_rate": 0.5}}).exit_code == 0


def test_gold_saves_completed_trials_where_no_agent_gets_them(project):
    project.write({"cases/a/reference/output/old.txt": "old", "cases/a/reference/notes.md": "mine"})
    project.agent(f'find . -name "ref*" -not -path "./.git/*"; {ECHO_AGENT}; echo r > r.md; [ "$1" = a ]')
    run = project.run("--gold", outputs=[{"path": "output"}, {"path": "r.md"}])
    saved = {str(path.relative_to(project.root)) for path in project.root.glob("cases/*/reference/**/*.*")}
    assert saved == {f"cases/a/reference/{name}" for name in ("notes.md", "output/answer.txt", "r.md")}
    assert "saved the outputs of a in" in run.stderr
    assert not (project.run(dataset={"workspace": {"files": ["."]}}).folder / "cases/a/stdout.log").exists()


def test_gold_deletes_no_reference_that_it_cannot_replace(project):
    project.write({"cases/a/reference/notes/mine.md": "mine", "cases/b/reference": "a file"})
    refused = project.run("--gold", outputs=[{"path": "output"}, {"path": "notes"}])
    assert (refused.exit_code, project.calls) == (2, [])
    assert "case b: --gold saves into the folder reference/" in refused.stderr
    assert project.run("--gold", "--cases", "a").exit_code == 0
    assert (project.root / "cases/a/reference/notes/mine.md").read_text() == "mine"


def test_symlinks_gives_the_agent_copies_of_more_entries(project):
    project.write({"docs/guide.md": "guide"})
    project.agent(f"{ECHO_AGENT}; cat docs/guide.md; ls cases; echo edited > docs/guide.md")
    run = project.run(execution={"symlinks": ["docs", "cases", "absent"]})
    assert (run.read("cases/b/stdout.log"), (project.root / "docs/guide.md").read_text()) == ("guide", "guide")
    assert "the project has no 'absent'" in run.stderr
    assert project.run(execution={"symlinks": ["output"]}).exit_code == 2
