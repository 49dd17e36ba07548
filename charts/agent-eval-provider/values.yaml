# tenant: install into the EvalHub instance's namespace.
# system: install into the operator's namespace, and add agent-eval to the instance's spec.providers.
scope: tenant

# Built from the repository's Containerfile, and pushed to a registry of yours.
image:
  repository: localhost/agent-eval
  # Default: the chart's appVersion.
  tag: ""
  # IfNotPresent or Always.
  pullPolicy: IfNotPresent

# For each job pod. An agent needs about 250 MB, so allow for the suites' parallelism.
resources:
  requests: {cpu: 500m, memory: 1Gi}
  limits: {cpu: "2", memory: 4Gi}

# Variables for every job pod. They are stored in a ConfigMap, so put no secret here.
env: {}
