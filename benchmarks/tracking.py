"""Sending a run to a real MLflow server."""

import re
import subprocess
import sys

from benchmarks.measure import AGENT_EVAL, Line, measure, write_suite
from tests.support.mlflow_server import Experiment, real_server
from tests.support.streams import claude_stream

TOOL_CALLS, JUDGES = 20, 5
SPANS = 2 * TOOL_CALLS + 2
# The same traces through MLflow's public API, flushed before its queue can overflow and lose some.
PER_SPAN = f"""
import mlflow, sys
mlflow.set_experiment("per-span")
ids = []
with mlflow.start_run():
    for case in range(int(sys.argv[1])):
        with mlflow.start_span("trial") as root:
            root.set_inputs({{"case": case}})
            for n in range({SPANS - 1}):
                with mlflow.start_span("step", "TOOL" if n % 2 else "LLM") as span:
                    span.set_inputs({{"command": n}})
                    span.set_outputs("x" * 1200 if n % 2 else "call")
        ids.append(root.trace_id)
        if case % 20 == 19:
            mlflow.flush_trace_async_logging()
    for trace_id in ids:
        for judge in range({JUDGES}):
            mlflow.log_feedback(trace_id=trace_id, name=f"judge_{{judge}}", value=True)
"""


def _sync(folder, cases):
    """Gives the cost, the number of requests and the number of spans in the store."""
    judges = [
        {"name": f"judge_{n}", "check": "return bool(outputs['files']), 'A short reason.'"} for n in range(JUDGES)
    ]
    agent = f"echo done > artifacts/out.md; cat {folder}/stream.jsonl"
    write_suite(folder, cases=cases, agent=agent, judges=judges, mlflow={})
    (folder / "stream.jsonl").write_text(claude_stream(TOOL_CALLS, result="x" * 1200))
    measure([AGENT_EVAL, "run", "--run-id", "x", "--no-mlflow"], folder)
    with real_server(folder / "mlflow") as server:
        cost = measure([AGENT_EVAL, "mlflow", "sync", "x"], folder, env={"MLFLOW_TRACKING_URI": server.url})
        requests = len(re.findall(r'"\w+ /(?!health)\S* HTTP', server.log.read_text()))
        experiment = Experiment(server.url, "bench")
        spans, token = 0, None
        while True:
            page = experiment.client.search_traces(locations=[experiment.id], page_token=token)
            spans += sum(len(trace.data.spans) for trace in page)
            if not (token := page.token):
                return cost, requests, spans


def mlflow_sync(folder):
    cost, requests, spans = _sync(folder, 200)
    with real_server(folder / "other") as server:
        env = {"MLFLOW_TRACKING_URI": server.url, "MLFLOW_MODEL_CATALOG_URI": ""}
        slow = measure([sys.executable, "-c", PER_SPAN, "200"], folder, env=env)
    figures = f"{cost.wall:.1f} s; {requests / 200:.2f} requests a case; {spans:,} of {200 * SPANS:,} spans"
    is_met = cost.wall <= 7 and requests <= 300 and spans == 200 * SPANS
    yield Line("MLflow sync of 200 cases", figures, "7 s; 1.5 requests; all spans", is_met)
    ratio = slow.wall / cost.wall
    yield Line(
        "The same through MLflow's span API", f"{slow.wall:.0f} s: {ratio:.1f}x", "At least 5x slower", ratio >= 5
    )
    large, _, spans = _sync(folder / "large", 2000)
    figures = f"{large.wall:.0f} s: {large.wall / cost.wall:.1f}x; {large.peak_mb:.0f} MB; {spans:,} spans"
    is_met = large.wall <= 11 * cost.wall and large.peak_mb < 400 and spans == 2000 * SPANS
    yield Line("MLflow sync of 2,000 cases", figures, "Linear; 400 MB", is_met)


def mlflow_import(folder):
    def seconds():
        printed = subprocess.run([sys.executable, "-c", LOADS_PLUGIN], capture_output=True, text=True, check=True)
        return float(printed.stdout)

    took = sorted(seconds() for _ in range(5))[2] * 1000
    yield Line("The plugin's share of `import mlflow`", f"{took:.1f} ms", "20 ms", took <= 20)


LOADS_PLUGIN = """
import time
from importlib.metadata import EntryPoint
load, total = EntryPoint.load, 0
def timed(entry):
    global total
    started = time.perf_counter()
    loaded = load(entry)
    total += (time.perf_counter() - started) * entry.value.startswith("mlflow_plugin")
    return loaded
EntryPoint.load = timed
import mlflow, mlflow.tracking.context.registry
assert total
print(total)
"""
