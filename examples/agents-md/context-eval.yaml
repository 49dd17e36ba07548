repo:
  path: repo
  base_ref: main

agent:
  name: stand-in
  command: python3 {config_dir}/agent.py < {prompt_file}
  timeout_minutes: 1
  telemetry: {collector: json-file}

variants:
  brief:
    description: Says what the library is.
    overlays: [{source: contexts/brief/AGENTS.md, target: AGENTS.md}]
  detailed:
    description: Also says what a change must keep in step.
    overlays: [{source: contexts/detailed/AGENTS.md, target: AGENTS.md}]

evaluation:
  commands: [python3 -m unittest]
  timeout_seconds: 60

mlflow:
  experiment: agents-md
