"""The harness's own cost: many quick trials, a huge log, and start-up."""

from benchmarks.measure import AGENT_EVAL, Line, measure, median, write_suite

WRITES_2_KB = """\
read -r task < input.yaml
mkdir -p artifacts
{
  printf '# Result\\n%s\\n' "$task"
  n=0
  while [ $n -lt 32 ]; do echo "This line stands in for some sixty characters of real work."; n=$((n + 1)); done
} > artifacts/out.md
echo done
"""
CHECKS = {
    "is_long": "return len(outputs['artifacts_content']) > 1000, 'length'",
    "has_heading": "return outputs['artifacts_content'].startswith('# Result'), 'heading'",
    "on_topic": "return outputs['annotations']['mentions'] in outputs['artifacts_content'], 'topic'",
}


def write_checked_suite(folder, cases, **config):
    judges = [{"name": name, "check": check} for name, check in CHECKS.items()]
    thresholds = {name: {"min_pass_rate": 1} for name in CHECKS}
    write_suite(folder, cases=cases, agent=WRITES_2_KB, judges=judges, thresholds=thresholds, **config)


def many_cases(folder, cases=1000, repeats=5):
    write_checked_suite(folder, cases)
    ours, bare = [], []
    for repeat in range(repeats):
        step = (
            f"mkdir -p bare{repeat}/$0; cp cases/$0/input.yaml bare{repeat}/$0; cd bare{repeat}/$0; sh ../../agent.sh"
        )
        bare.append(measure(["sh", "-c", f"ls cases | xargs -P4 -n1 sh -c '{step}'"], folder))
        ours.append(measure([AGENT_EVAL, "run"], folder))
    ours, bare = median(ours), median(bare)
    figures = f"{ours.cpu / bare.cpu:.2f}x: {ours.cpu:.1f} CPU s against {bare.cpu:.1f}; {ours.wall:.1f} s wall"
    yield Line(f"{cases:,} cases, 3 checks, 4 at a time", figures, "1.4x the CPU of xargs", ours.cpu <= 1.4 * bare.cpu)


def ten_thousand_cases(folder):
    write_checked_suite(folder, 10_000)
    cost = measure([AGENT_EVAL, "run"], folder)
    figures = f"{cost.peak_mb:.0f} MB; {cost.cpu:.0f} CPU s; {cost.wall:.0f} s wall"
    yield Line("10,000 cases, 3 checks, 4 at a time", figures, "500 MB", cost.peak_mb < 500)


def huge_log(folder):
    agent = f"{WRITES_2_KB}yes 'A line of chatter from the agent.' | head -c 200000000"
    write_suite(folder, cases=1, agent=agent, judges=[{"name": "is_long", "check": CHECKS["is_long"]}])
    cost = measure([AGENT_EVAL, "run"], folder)
    yield Line("An agent that prints 200 MB", f"{cost.peak_mb:.0f} MB; {cost.wall:.1f} s", "150 MB", cost.peak_mb < 150)


def start_up(folder):
    cost = median([measure([AGENT_EVAL, "--help"], folder) for _ in range(11)])
    yield Line("--help", f"{cost.wall:.2f} s", "0.25 s", cost.wall <= 0.25)
