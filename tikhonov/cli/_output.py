"""Exit codes, and what goes to which stream."""

import ctypes
import io
import json
import os
import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from typing import Any

from tikhonov._errors import plain

VERIFIED, REFUTED, BAD_INPUT, INCONCLUSIVE = 0, 1, 2, 3
EXIT_CODES = {"verified": VERIFIED, "refuted": REFUTED, "inconclusive": INCONCLUSIVE}

# The progress bar that is on the terminal, if any. It is cleared before anything is printed.
_bar = ExitStack()
end_progress = _bar.close

# Where the JSON waits while stdout is diverted.
_json_stream: list[io.StringIO] = []


def add_command(
    commands: Any, name: str, summary: str, run: Callable[[Namespace], int]
) -> ArgumentParser:
    parser: ArgumentParser = commands.add_parser(name, help=summary, description=summary)
    parser.add_argument("--json", action="store_true", help="print one JSON object, not text")
    parser.set_defaults(run=run)
    return parser


def emit(
    arguments: Namespace, content: dict[str, Any], text: Callable[[], list[str] | None]
) -> None:
    """A command's result, as JSON or as text. `text` gives the lines, or prints them itself."""
    end_progress()
    if arguments.json:
        print_json(content)
    elif lines := text():
        print("\n".join(lines))


def print_json(content: dict[str, Any]) -> None:
    end_progress()
    print(json.dumps(content, allow_nan=False), file=_json_stream[-1] if _json_stream else None)


@contextmanager
def only_json() -> Iterator[None]:
    """Whatever else is printed meanwhile goes to stderr, though a solver prints it from C."""
    sys.stdout.flush()
    _json_stream.append(held := io.StringIO())
    try:
        with ExitStack() as afterwards:
            with suppress(OSError):  # stderr may be closed
                afterwards.callback(os.close, stdout := os.dup(1))
                os.dup2(2, 1)
                afterwards.callback(os.dup2, stdout, 1)
            if os.name == "posix":  # C holds back what it prints to a pipe
                afterwards.callback(ctypes.CDLL(None).fflush, None)
            afterwards.enter_context(redirect_stdout(sys.stderr))
            yield
    finally:
        _json_stream.pop()
    sys.stdout.write(held.getvalue())


def print_error(message: str) -> None:
    print_aside(f"tikhonov: {message}")


def print_aside(line: str) -> None:
    """To stderr. If that is closed or full, the result and the exit code still stand."""
    end_progress()
    if sys.stderr is not None:
        with suppress(OSError):
            print(plain(line), file=sys.stderr, flush=True)


class ProgressLines:
    """Progress on stderr: a bar on a terminal, and elsewhere lines, once a run has proved long."""

    QUIET_SECONDS = 2.0
    SECONDS_BETWEEN_LINES = 0.5

    def __init__(self) -> None:
        self.start = time.monotonic()
        self.next_line = self.start + self.QUIET_SECONDS
        self.bar: Any = None
        if sys.stderr is not None and sys.stderr.isatty():
            from rich import console, progress

            columns = progress.BarColumn(20), progress.TimeElapsedColumn()
            self.bar = progress.Progress(
                *columns,
                progress.TextColumn("{task.description}", markup=False),
                console=console.Console(file=sys.stderr),
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self.bar.add_task("", total=None)

    def __call__(self, message: str) -> None:
        now = time.monotonic()
        if self.bar is not None and self.bar.console.is_interactive:
            task = self.bar.tasks[0]
            task.description = plain(message)
            task.completed, task.total = (
                getattr(message, "done", 0),
                getattr(message, "total", None),
            )
            if not self.bar.live.is_started:
                _bar.enter_context(self.bar)
        elif now >= self.next_line:
            print_aside(f"[{now - self.start:6.1f} s] {message}")
            self.next_line = now + self.SECONDS_BETWEEN_LINES
