"""From one trial's evidence to its verdicts."""
