import json

import pytest

from agent_eval_core.judges import hard_checks


def test_every_kind_of_check_in_order_with_its_evidence(study):
    study.configure(evaluation={"commands": ["true"]})
    expected = {
        "files": [
            {"path": "app.py", "must_change": True, "expected_snippets": ["three"], "forbidden_snippets": ["one"]}
        ],
        "forbidden_paths": ["docs/guide.md"],
    }
    found = study.check(
        "echo three >> app.py; echo new > b.txt",
        expected_outcome=expected,
        require_validation_pass=True,
        required_paths=["c.txt", "app.py"],
        forbidden_paths=["AGENTS.md"],
        max_changed_files=1,
        min_insertions=2,
        max_insertions=1,
        min_deletions=1,
        max_deletions=0,
        expected_snippets=[{"path": "app.py", "snippets": ["three"]}],
        command_checks=[
            {"label": "says", "command": "cat b.txt >&2; seq 9000 >&2", "expected": "new"},
            {"label": "silent", "command": "true", "expected": "new"},
            {"label": "exits", "command": "echo new; false", "expected": "new"},
            {"label": "slow", "command": "sleep 30", "timeout_seconds": 1},
        ],
    )
    assert [f"{status[0]} {name}" for name, status in found.items()] == [
        *("p validation_passed", "f required_path:c.txt", "p required_path:app.py", "p forbidden_paths"),
        *("f max_changed_files", "p min_insertions", "f max_insertions", "f min_deletions", "p max_deletions"),
        *("p expected_snippet:app.py", "f forbidden_snippet:app.py"),
        *("p command:says", "f command:silent", "f command:exits", "f command:slow"),
    ]
    run = study.last
    sidecar = json.loads(run.read(run.row["hard_evaluation_path"]))
    evidence = {check["name"]: check["evidence"] for check in sidecar["checks"]}
    assert [sidecar[key] for key in ("schema_version", "case_id", "passed", "score", "max_score")] == [
        "1",
        "t__v",
        False,
        8,
        16,
    ]
    assert evidence["max_insertions"] == {"actual": 2, "expected": 1, "operator": "<="}
    assert evidence["agent_completed"] == {"status": "completed", "timeout": False, "agent_exit_code": 0}
    assert (len(evidence["command:says"]["stderr_tail"]), evidence["command:slow"]["timeout"]) == (2000, True)
    assert (run.row["status"], run.row["hard_evaluation_status"], run.verdict("hard_checks")["value"]) == (
        "completed",
        "failed",
        False,
    )


@pytest.mark.parametrize(
    ("script", "forbidden", "status"),
    [
        ("echo x > docs/new.md", "docs", "failed"),
        ("echo x > docs/new.md", "docs/", "failed"),
        ("echo x > docs/new.md", "*.md", "failed"),
        ("echo x >> AGENTS.md", "**/*.md", "failed"),
        ("git mv app.py moved.py", "app.py", "failed"),
        ("git mv app.py moved.py", "moved.py", "failed"),
        ("echo x > docs2", "docs", "passed"),
    ],
)
def test_a_forbidden_path_may_be_a_folder_a_glob_or_renamed(study, script, forbidden, status):
    assert study.check(script, forbidden_paths=[forbidden]) == {"forbidden_paths": status}


@pytest.mark.parametrize(
    "script", ["true", "echo one > other.py", "git mv app.py other.py", 'ln -s "$0" gone.py # one']
)
def test_an_expected_snippet_needs_its_own_file(study, script):
    snippets = [{"path": "gone.py", "snippets": ["one"]}]
    found = study.check(script, expected_snippets=snippets, forbidden_snippets=snippets)
    assert found == {"expected_snippet:gone.py": "failed", "forbidden_snippet:gone.py": "passed"}


def test_a_deleted_line_is_not_an_expected_snippet_and_skipped_validation_is_no_pass(study):
    found = study.check(
        "rm app.py", expected_snippets=[{"path": "app.py", "snippets": ["one"]}], require_validation_pass=True
    )
    assert found == {"validation_passed": "failed", "expected_snippet:app.py": "failed"}


def test_a_snippet_is_found_across_chunks_and_line_ends(tmp_path, monkeypatch):
    monkeypatch.setattr(hard_checks, "_CHUNK", 3)
    (file := tmp_path / "file").write_bytes(b"\xffalpha\r\nbeta gamma")
    assert [hard_checks.holds(file, text) for text in ("pha\nbeta g", "a", "alphabeta")] == [True, True, False]


def test_disabled_checks_score_nothing_and_the_soft_payload_decides_nothing(study):
    soft = {"max_score": 5, "rubric": [{"name": "small"}]}
    study.tasks({"title": "T", "hard_evaluation": {"enabled": False, "required_paths": ["x"]}, "soft_evaluation": soft})
    study.agent("seq 9000 > big.txt; echo done")
    run = study.run()
    payload = json.loads(run.read(run.row["soft_evaluation_payload_path"]))
    assert (run.exit_code, run.row["verdicts"], run.row["hard_evaluation_status"]) == (0, {}, "not_configured")
    assert (payload["rubric"], payload["max_score"]) == ([{"name": "small", "weight": 1, "description": ""}], 5)
    assert (len(payload["patch_excerpt"]), payload["insertions"], payload["task"]["prompt"]) == (12_000, 9000, "Do it.")
    assert [run.read(path) for path in payload["logs"]] == ["done\n"]
