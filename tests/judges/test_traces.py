import json

import pytest

from agent_eval_core.judges.evidence import METRICS

KEYS = {"stdout": {"stdout"}, "stderr": {"stderr"}, "events": {"events"}, "metrics": set(METRICS)}
FILES = {"stdout": "stdout.log", "stderr": "stderr.log", "events": "events.json"}


@pytest.mark.parametrize("off", [(), *((name,) for name in KEYS), tuple(KEYS)], ids=lambda off: "-".join(off) or "none")
def test_a_switch_decides_what_is_stored_and_seen_but_not_the_outcome(project, recording, off):
    project.cases("a", "b", "c")
    peek = recording("claude-tools").read_text().replace("/workspace/notes.txt", f"{project.root}/cases/c/gold.md")
    project.write({"cases/c/gold.md": "the answer", "c.jsonl": peek})
    project.agent(f"""
        if [ $1 = c ]; then cat {project.root}/c.jsonl; else cat {recording("claude-tools")}; fi
        echo '{{"cost_usd": 0.5}}' > output/metrics.json; echo a warning >&2; [ $1 != b ]
    """)
    project.checks(
        keys="return True, ' '.join(outputs)",
        said="return outputs['conversation'].endswith('Wrote and edited notes.txt.'), outputs['conversation']",
        calls="return len(outputs['tool_calls'])",
    )
    run = project.run(traces=dict.fromkeys(off, False), outputs=[{"path": "output"}, {"tool": "Bash"}])

    assert [row["outcome"] for row in run.rows.values()] == ["completed", "agent_failed", "unmeasured"]
    assert run.exit_code == 1
    seen = set(run.verdict("keys")["rationale"].split())
    assert {name: keys & seen for name, keys in KEYS.items()} == KEYS | {name: set() for name in off}
    assert {name for name, file in FILES.items() if not (run.folder / "cases/a" / file).exists()} == {*off} & {*FILES}
    assert ("a warning" in run.stored) == ("stderr" not in off)
    result = json.loads(run.read("cases/a/run_result.json"))
    assert result["cost_usd"] == (None if "metrics" in off else 0.5)
    assert "permission_denials" in result.keys() - seen
    assert run.verdict("said")["value"] is True
    if {"events", "stdout"} <= {*off}:
        assert run.verdict("calls")["status"] == "errored"
        assert "judges get no tool_calls" in run.stderr
    else:
        assert run.verdict("calls")["value"] == 2


def test_the_conversation_is_rebuilt_from_a_codex_stream(evidence, recording):
    outputs = evidence({"stdout.log": recording("codex-plain").read_bytes()}, events=False).outputs()
    assert outputs["conversation"] == "Hello from the mock."
