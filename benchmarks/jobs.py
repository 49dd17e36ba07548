"""What an EvalHub job adds to a run, on the real server in local mode."""

from benchmarks.measure import AGENT_EVAL, Line, measure, median, write_suite
from benchmarks.pipeline import CHECKS, WRITES_2_KB
from evalhub_adapter.local_platform import local_platform


def evalhub_job(folder):
    judges = [{"name": name, "check": check} for name, check in CHECKS.items()]
    write_suite(quick := folder / "quick", cases=20, agent=WRITES_2_KB, judges=judges, mlflow={})
    write_suite(slow := folder / "slow", cases=16, agent=f"sleep 6\n{WRITES_2_KB}", judges=judges, mlflow={})
    with local_platform(folder) as (hub, mlflow):
        env = {"EVALHUB_URL": hub.url, "MLFLOW_TRACKING_URI": mlflow.url}

        def run(suite, *flags):
            return measure([AGENT_EVAL, "run", *flags], suite, env=env)

        local, job = (
            median([run(quick, "--runner", runner) for _ in range(3)]).wall for runner in ("local", "evalhub")
        )
        one, four = (run(slow, "--runner", "evalhub", "--parallelism", "1", "--shards", n).wall for n in "14")
    yield Line(
        "An EvalHub job of 20 cases",
        f"{job - local:.1f} s more: {job:.1f} s against {local:.1f}",
        "5 s more",
        job - local <= 5,
    )
    yield Line(
        "16 agents that sleep 6 s, on 4 shards",
        f"{one / four:.1f}x sooner: {four:.0f} s against {one:.0f}",
        "3x",
        one >= 3 * four,
    )
