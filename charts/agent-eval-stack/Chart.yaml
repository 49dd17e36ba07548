apiVersion: v2
name: agent-eval-stack
description: EvalHub, MLflow and PostgreSQL behind one authenticating proxy, with agent-eval as a provider.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.29.0-0"
dependencies:
  - {name: agent-eval-provider, version: 0.1.0, alias: provider}
