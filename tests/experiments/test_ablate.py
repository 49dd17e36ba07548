import pytest

from tests.support.study import printed

SKILL = "---\nname: greet\ndescription: Greets.\n---\nRULES\n"


@pytest.fixture
def skilled(project):
    project.write(
        {
            "skills/greeting/SKILL.md": SKILL,
            ".claude/skills/other/SKILL.md": "other",
            ".claude/commands/greet.md": "RULES",
        }
    )
    project.agent(
        'echo "[$2] $1"; grep -rl RULES . | sort; ls .claude/skills\n'
        'grep -rq RULES . && printf %s "$1" > output/answer.txt; touch output/z'
    )
    project.configure(runner={"command": "sh {config_dir}/agent.sh {args} {agent}"}, execution={"skill": "greet"})
    return project


def test_a_control_variant_keeps_the_skill_and_decides_nothing(skilled):
    skilled.write({"hint.md": ""})
    skilled.agent(
        '[ -e HINT.md -a -e skills/greeting ] && printf %s "$1" > output/answer.txt; ls skills; touch output/z'
    )
    variants = {"bare": {"control": True}, "hinted": {"overlays": [{"source": "hint.md", "target": "HINT.md"}]}}
    run = skilled.run(variants=variants, thresholds={"right": {"min_pass_rate": 1, "min_lift": 0.5}})
    assert (run.exit_code, printed(run, "a__bare"), run.values("right")["a__bare"]) == (0, "greeting\n", False), run
    assert [each["status"] for each in run.summary["gate"]["checks"] if each["rule"] == "min_lift"] == ["held"]
    assert [skilled.run("--variant", name).exit_code for name in variants] == [3, 0]
    assert "only one variant can be" in skilled.run(variants={"other": {"control": True}}).stderr


def test_the_control_lacks_the_skill_and_its_command_and_no_threshold_applies_to_it(skilled):
    run = skilled.run("--ablate", thresholds={"right": {"min_pass_rate": 1, "min_lift": 0.5}})
    assert (run.exit_code, list(run.values("right").values())) == (0, [True, False] * 2), run
    assert (
        printed(run, "a__with-skill") == "[greet] a\n./.claude/commands/greet.md\n./skills/greeting/SKILL.md\nother\n"
    )
    assert printed(run, "a__without-skill") == "[] a\nother\n"


def test_min_lift_fails_a_skill_that_adds_nothing_and_needs_a_control(skilled):
    skilled.agent('printf %s "$1" > output/answer.txt')
    skilled.configure(thresholds={"right": {"min_lift": 0.1}})
    assert skilled.run("--ablate").exit_code == 1
    plain = skilled.run()
    assert (plain.exit_code, "--ablate" in plain.stdout) == (0, True)


def test_a_slash_command_in_the_prompt_is_dropped_for_each_matrix_cell(skilled):
    run = skilled.run(
        "--ablate",
        execution={"skill": None, "arguments": None, "prompt": "/greet {word}"},
        matrix={"factors": {"model": ["m", "n"]}},
    )
    assert [printed(run, f"a__model-n__{side}-skill").split("\n")[0] for side in ("with", "without")] == [
        "[] /greet a",
        "[] a",
    ]


@pytest.mark.parametrize(
    ("execution", "said"),
    [
        ({"skill": None}, "--ablate needs a skill"),
        ({"skill": "gret"}, "needs the files of the skill 'gret'"),
        ({"arguments": None}, "those must say the task"),
    ],
)
def test_a_control_that_would_be_no_control_is_refused(skilled, execution, said):
    run = skilled.run("--ablate", execution=execution)
    assert (run.exit_code, said in run.stderr, skilled.calls) == (2, True, []), run


def test_the_repositorys_own_copy_goes_too(study, tmp_path, skilled):
    study.commit({".claude/skills/greet/SKILL.md": f"{SKILL}old", ".claude/skills/greet/stale.md": "RULES"})
    skilled.write({".claude/skills/greet/SKILL.md": SKILL})
    run = skilled.run("--ablate", "--cases", "a", repo={"path": "repo"})
    assert (
        printed(run, "a__with-skill")
        == "[greet] a\n./.claude/commands/greet.md\n./.claude/skills/greet/SKILL.md\ngreet\n"
    )
    assert printed(run, "a__without-skill") == "[] a\n"


def test_a_control_is_not_blamed_for_not_triggering(skilled):
    run = skilled.run("--ablate", "--cases", "a", judges=[{"name": "used", "builtin": "skill_triggered"}])
    assert [row["verdicts"]["used"]["status"] for row in run.rows.values()] == ["errored", "skipped"]


def test_stop_early_goes_on_when_only_the_control_fails(skilled):
    run = skilled.run("--ablate", "--stop-early", thresholds={"right": {"min_pass_rate": 1}})
    assert (run.exit_code, len(skilled.calls)) == (0, 4), run
