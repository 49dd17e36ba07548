id: agent-eval
name: agent-eval
description: Runs a coding agent on a dataset, judges the results and gives one verdict.
runtime:
  k8s:
    image: localhost/agent-eval:0.1.0
    entrypoint: [python, -m, evalhub_adapter]
    cpu_request: 500m
    cpu_limit: "2"
    memory_request: 1Gi
    memory_limit: 4Gi
benchmarks:
  - id: skill-eval
    name: Skill evaluation
    description: One eval.yaml suite, or one shard of it. gate_passed is 1 only if the verdict is pass.
    category: agent
    metrics: [gate_passed]
    primary_score: {metric: gate_passed}
    pass_criteria: {threshold: 1}
