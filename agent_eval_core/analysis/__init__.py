"""From a run's rows to aggregates and the gate."""
