name: triage
description: Does the agent label new issues as a maintainer would?

runner:
  type: cli
  command: python3 {config_dir}/agent.py {reporter} {output_dir}

execution:
  parallelism: 4
  timeout: 30

dataset:
  path: cases
  workspace:
    files: [issue.md]

outputs:
  - path: output

judges:
  - name: right_kind
    check: |
      import json
      kind = json.loads(outputs["files"]["output/triage.json"])["kind"]
      expected = outputs["annotations"]["kind"]
      return kind == expected, f"labelled {kind}, expected {expected}"

  - name: urgent_is_flagged
    if: annotations.get("urgent")
    check: |
      import json
      return json.loads(outputs["files"]["output/triage.json"])["urgent"], "it needs attention today"

  - name: reply_is_short
    check: |
      words = len(outputs["files"]["output/reply.md"].split())
      return words <= 40, f"{words} words"

thresholds:
  right_kind: {min_pass_rate: 0.8}
  urgent_is_flagged: {min_pass_rate: 1.0}
  reply_is_short: {min_pass_rate: 1.0}

mlflow:
  experiment: triage
