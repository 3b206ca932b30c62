"""The time limit, and signs of life."""

import time

from tikhonov.model import Progress, silent

# Of a dense factorization, on a slow core.
FLOPS = 2e10


class OutOfTime(Exception):
    """The time is up, or the next step would overrun it."""


class Clock:
    def __init__(self, seconds: float, progress: Progress = silent) -> None:
        self._end, self.progress = time.monotonic() + seconds, progress

    @property
    def left(self) -> float:
        return self._end - time.monotonic()

    def tick(self, doing: str = "", *, needing: float = 0.0) -> None:
        """Before a step that cannot be interrupted, and is expected to take `needing` seconds."""
        if self.left <= needing:
            raise OutOfTime
        if doing:
            self.progress(doing)

    def share(self, fraction: float) -> "Clock":
        return Clock(fraction * self.left, self.progress)
