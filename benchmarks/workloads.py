"""Suites that each grow in one direction. Every function writes one of the given size into a folder."""

import json
import random
import shutil

import yaml

from agent_eval_core.api import load_run
from benchmarks.measure import write_suite
from benchmarks.pipeline import WRITES_2_KB, write_checked_suite
from benchmarks.repositories import write_study
from tests.support.streams import claude_stream

RUN = "eval/runs/bench/it"
_WORDS = [f"word{n}" for n in range(2000)]


def _prose(words, seed=0):
    return " ".join(random.Random(seed).choices(_WORDS, k=words))


def _write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def _suite(folder, check, *, cases=4, agent=WRITES_2_KB, **config):
    """The run fails unless `check` holds, so a workload that is not carried out cannot look fast."""
    judges, thresholds = [{"name": "done", "check": f"return {check}"}], {"done": {"min_pass_rate": 1}}
    write_suite(folder, cases=cases, agent=agent, judges=judges, thresholds=thresholds, **config)


def conditions(folder, cases):
    matrix = {"factors": {"tone": ["dry", "warm", "brisk"]}, "replications": 2}
    _suite(folder, "'tone' in outputs['inputs']", cases=cases, matrix=matrix)


def batch(folder, cases):
    agent = f'mkdir artifacts; for n in $(seq -w 10001 {10000 + cases}); do echo $n > "artifacts/R-${{n#1}}.md"; done'
    outputs = [{"path": "artifacts", "batch_pattern": "R-{n:04d}"}]
    execution = {"mode": "batch", "arguments": "all"}
    _suite(folder, "len(outputs['files']) == 1", cases=cases, agent=agent, outputs=outputs, execution=execution)


def steps(folder, count):
    execution = {"steps": [{"id": f"step{n}", "prompt": "{prompt}"} for n in range(count)], "parallelism": 4}
    agent = "mkdir -p artifacts; cat input.yaml > $(mktemp artifacts/XXXXXX.md); echo done"
    _suite(folder, f"len(outputs['steps']) == {count}", cases=10, agent=agent, execution=execution)


def repository(folder, files):
    write_study(folder, files=files, tasks=3)


def skill_folder(folder, files):
    _write(folder / "skills/big/SKILL.md", "---\nname: big\ndescription: Has many files.\n---\n")
    for n in range(files):
        _write(folder / f"skills/big/part{n // 50}/note{n}.md", _prose(250, n))
    agent = "mkdir artifacts; find skills/ -name 'note*' | wc -l > artifacts/count"
    _suite(folder, f"int(outputs['artifacts_content']) == {files}", cases=10, agent=agent)


def small_outputs(folder, files):
    agent = f"mkdir artifacts; for n in $(seq {files}); do echo Note $n > artifacts/$n.md; done"
    _suite(folder, f"len(outputs['files']) == {files}", agent=agent)


def huge_outputs(folder, megabytes):
    _write(folder / "megabyte", f"{_prose(20)}\n".ljust(200)[-200:] * 5000)
    agent = f"mkdir artifacts; for n in $(seq {megabytes}); do cat {folder}/megabyte; done > artifacts/out.md"
    _suite(folder, f"len(outputs['artifacts_content']) == {megabytes * 10**6}", cases=2, agent=agent)


def _claude_stream(calls):
    result = {"type": "result", "subtype": "success", "result": "Done."}
    return f"{claude_stream(calls, result=_prose(150))}{json.dumps(result)}\n"


def _codex_stream(calls):
    lines = [{"type": "thread.started", "thread_id": "t"}, {"type": "turn.started"}]
    for n in range(calls):
        item = {"id": f"item_{n}", "type": "command_execution", "command": f"make step-{n}"}
        ended = {"aggregated_output": _prose(150), "exit_code": 0, "status": "completed"}
        lines += [{"type": "item.started", "item": item}, {"type": "item.completed", "item": item | ended}]
    lines.append({"type": "turn.completed", "usage": {"input_tokens": 1000, "output_tokens": 100}})
    return "".join(f"{json.dumps(line)}\n" for line in lines)


def _replay(folder, kind, *, cases, calls):
    """The program in `bin` prints a stream at once, so only our share of the agent's work is timed."""
    program, stream = {"claude-code": ("claude", _claude_stream), "codex": ("codex", _codex_stream)}[kind]
    _write(folder / "stream.jsonl", stream(calls))
    script = f'#!/bin/sh\nif [ "$1" = --version ]; then echo 1.0.0; else cat {folder}/stream.jsonl; fi\n'
    _write(folder / "bin" / program, script)
    (folder / "bin" / program).chmod(0o755)
    config = {"runner": {"type": kind}, "models": {"skill": "scripted"}, "outputs": [{"tool": "Bash"}]}
    _suite(folder, f"len(outputs['tool_calls']) == {calls}", cases=cases, **config)


def claude_cases(folder, cases):
    _replay(folder, "claude-code", cases=cases, calls=20)


def codex_cases(folder, cases):
    _replay(folder, "codex", cases=cases, calls=20)


def claude_calls(folder, calls):
    _replay(folder, "claude-code", cases=2, calls=calls)


def codex_calls(folder, calls):
    _replay(folder, "codex", cases=2, calls=calls)


def hosted_cases(folder, cases):
    config = {"runner": {"type": "responses-api"}, "models": {"skill": "scripted"}}
    _suite(folder, "'Done.' in outputs['stdout']", cases=cases, **config)


def packaged_cases(folder, cases):
    write_checked_suite(folder, cases, harbor={"image": "localhost/bench"})


def tracked_cases(folder, cases):
    write_checked_suite(folder, cases, mlflow={"experiment": folder.name})


def lose_a_tenth(folder):
    """Leaves the run as `kill -9` would near its end."""
    rows = (folder / RUN / "results.jsonl").read_text().splitlines(keepends=True)
    kept = len(rows) * 9 // 10
    (folder / RUN / "results.jsonl").write_text("".join(rows[:kept]))
    for row in rows[kept:]:
        shutil.rmtree(folder / RUN / "cases" / json.loads(row)["case_id"])


def review_all(folder):
    feedback = {row.case_id: "Too long." for row in load_run(folder / RUN).rows}
    (folder / RUN / "review.yaml").write_text(yaml.safe_dump({"reviewer": "bench", "feedback": feedback}))


def delete_run(folder):
    shutil.rmtree(folder / RUN)
