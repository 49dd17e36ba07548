apiVersion: v2
name: agent-eval-provider
description: Registers agent-eval as a provider with an EvalHub that the TrustyAI operator runs.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.29.0-0"
