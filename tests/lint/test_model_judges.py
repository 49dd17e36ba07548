TONE = {"name": "tone", "prompt": "Rate {{ conversation }}"}


def test_validate_needs_no_agent_key_or_model(project):
    project.configure(runner={"type": "claude-code", "command": None}, judges=[TONE])
    checked = project.call("validate")
    assert (checked.exit_code, checked.output) == (0, "eval.yaml is valid: 2 cases, 1 judge, 0 warnings\n")


def test_a_model_judges_condition_and_implied_scale_are_checked(project, load):
    project.configure(
        judges=[TONE | {"if": "annotations.get('formal')"}],
        thresholds={"tone": {"min_pass_rate": 0.8, "min_mean": 0.8}},
    )
    assert [warning.removeprefix("eval.yaml: ") for warning in load.warnings()] == [
        "judges[tone].if: no case has the annotation 'formal' (known: answer)",
        "thresholds.tone.min_pass_rate: cannot be met: the judge gives numbers; use min_mean, or make it pass or fail",
        "thresholds.tone.min_mean: always holds: the judge's values lie between 1 and 5",
    ]
