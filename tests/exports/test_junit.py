from xml.etree import ElementTree

from tests.support.project import ECHO_AGENT, RIGHT


def endings(project, run):
    root = ElementTree.fromstring(project.call("export", run.folder, "--format", "junit").stdout)
    assert {each.get("value") for each in root.iterfind(".//property[@name='verdict']")} == {
        run.summary["gate"]["verdict"]
    }
    found = {case.get("name"): next((each.tag for each in case), None) for case in root.iter("testcase")}
    assert [root.get(key) for key in ("tests", "failures", "errors")] == [
        str(n) for n in (len(found), *map(list(found.values()).count, ("failure", "error")))
    ]
    return found, root


def test_trials_and_thresholds_keep_failures_apart_from_errors_and_text_stays_text(project):
    project.cases("fine", "wrong", "crash", "unset", "a&<b>")
    project.agent(f'{ECHO_AGENT}; case "$1" in wrong) echo x >> output/answer.txt;; crash) exit 3;; esac')
    odd = {
        "name": "odd",
        "check": "assert '&' not in annotations['answer'], ']]><x/>\\x00\\x1b[31m\\ufffe'\nreturn True, ''",
    }
    run = project.run(
        judges=[RIGHT, odd],
        hooks={"before_each": [{"command": '[ "$CASE_ID" != unset ]'}]},
        thresholds={"right": {"min_pass_rate": 0.5, "max_drop": 0}, "odd": {"min_pass_rate": 1}},
    )
    found, root = endings(project, run)
    assert found == {
        "agent_completed.min_pass_rate": "failure",
        "agent_completed.max_error_rate": "error",
        "right.min_pass_rate": None,
        "right.max_drop": "skipped",
        "odd.min_pass_rate": "error",
        "fine": None,
        "wrong": "failure",
        "crash": "failure",
        "unset": "error",
        "a&<b>": "error",
    }
    assert "]]><x/>" in root.find(".//testcase[@name='a&<b>']/error").text


def test_a_control_that_fails_is_no_failure(project):
    project.write({"skills/s/SKILL.md": "s"})
    project.agent(f"[ ! -d skills ] || {ECHO_AGENT}; touch output/z")
    found, _ = endings(project, project.run("--ablate", "--cases", "a", execution={"skill": "s"}))
    assert (found["a__with-skill"], found["a__without-skill"]) == (None, "skipped")
