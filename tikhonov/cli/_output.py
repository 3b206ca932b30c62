"""Exit codes, and what goes to which stream."""

import json
import sys
import time
from typing import Any

VERIFIED, REFUTED, BAD_INPUT, INCONCLUSIVE = 0, 1, 2, 3
EXIT_CODES = {"verified": VERIFIED, "refuted": REFUTED, "inconclusive": INCONCLUSIVE}


def print_json(content: dict[str, Any]) -> None:
    print(json.dumps(content, allow_nan=False))


def print_error(message: str) -> None:
    print(f"tikhonov: {_as_text(message)}", file=sys.stderr)


class ProgressLines:
    """Progress on stderr, once a run has proved long."""

    QUIET_SECONDS = 2.0
    SECONDS_BETWEEN_LINES = 0.5

    def __init__(self) -> None:
        self.start = time.monotonic()
        self.next_line = self.start + self.QUIET_SECONDS

    def __call__(self, message: str) -> None:
        now = time.monotonic()
        if now >= self.next_line:
            print(f"[{now - self.start:6.1f} s] {_as_text(message)}", file=sys.stderr, flush=True)
            self.next_line = now + self.SECONDS_BETWEEN_LINES


def _as_text(message: str) -> str:
    """A file's text must not steer the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in message)
