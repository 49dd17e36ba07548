"""From `eval.yaml` and its dataset to a checked Suite."""
