"""The cap on what a whole run may spend, agents and judges together."""

import threading


class Budget:
    """Work that is under way when the cap is reached still finishes, so a run can overshoot by that much."""

    def __init__(self, limit_usd: float | None = None) -> None:
        self.limit_usd = limit_usd
        self.spent_usd = 0.0
        self._lock = threading.Lock()

    def add(self, cost_usd: float | None) -> None:
        with self._lock:
            self.spent_usd += cost_usd or 0

    @property
    def left_usd(self) -> float | None:
        return None if self.limit_usd is None else max(self.limit_usd - self.spent_usd, 0)

    @property
    def refusal(self) -> str | None:
        """Why nothing more may be started, once that is so."""
        if self.limit_usd is None or round(self.spent_usd, 9) < self.limit_usd:
            return None
        return f"the run reached its cost limit of ${self.limit_usd:g}"
