"""Model judges against a scripted model that takes 200 ms for each call."""

import json

from benchmarks.measure import AGENT_EVAL, Line, measure, median, write_suite
from benchmarks.pipeline import WRITES_2_KB
from tests.support.model_server import ModelServer, Reply, verdict

CASES, JUDGES, SAMPLES, DELAY = 50, ("clear", "correct", "complete"), 3, 0.2
CALLS = CASES * len(JUDGES) * SAMPLES


def model_judges(folder, repeats=3):
    judges = [{"name": name, "prompt": f"Is it {name}?\n{{{{ outputs }}}}", "samples": SAMPLES} for name in JUDGES]
    config = {"execution": {"arguments": "{prompt}"}, "models": {"judge": "claude-sonnet-4-6"}, "judges": judges}
    write_suite(folder, cases=CASES, agent=WRITES_2_KB, **config)
    with ModelServer([Reply(verdict(score=4), delay=DELAY)]) as model:

        def timed(runs, *arguments):
            model.requests, model.analyses = [], []
            env = {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": "dummy-key", "AGENT_EVAL_RUNS_DIR": runs}
            return measure([AGENT_EVAL, *arguments], folder, env=env)

        wall = median([timed(f"runs{repeat}", "run", "--run-id", "it") for repeat in range(repeats)]).wall
        share, is_whole = CALLS * DELAY / wall, len(model.requests) == CALLS
        work = f"{CASES} cases x {len(JUDGES)} judges x {SAMPLES} samples at {DELAY * 1000:g} ms"
        yield Line(work, f"1/{share:.0f}: {wall:.1f} s", "1/16 of the serial time", share >= 16 and is_whole)

        wall = timed("runs0", "score", "it").wall
        calls = len(model.requests) + len(model.analyses)
        yield Line("Rescoring that run", f"{calls} calls; {wall:.1f} s", "0 calls", not calls)

        model.accepts_at_once = 8
        wall = timed("limited", "run", "--run-id", "it").wall
        rows = map(json.loads, (folder / "limited/bench/it/results.jsonl").read_text().splitlines())
        samples = [sample for row in rows for each in row["verdicts"].values() for sample in each["samples"]]
        errors = CALLS - sum(sample["status"] == "scored" for sample in samples)
        figures = f"{errors} errors; {model.turned_away} calls refused; {wall:.1f} s"
        yield Line("That run, with 429 above 8 calls at once", figures, "0 errors", not errors)
