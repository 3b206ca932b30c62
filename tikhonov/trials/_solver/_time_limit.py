"""A limit on the processor time of a user's Python code."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class TimedOut(BaseException):
    """Not an Exception, so that a solver's own handlers let it through."""


@contextmanager
def stopped_after(seconds: float) -> Iterator[None]:
    """By a timer's signal, which only the main thread gets, and Windows lacks."""
    if not hasattr(signal, "setitimer") or threading.current_thread() != threading.main_thread():
        yield
        return

    def stop(*_: object) -> None:
        raise TimedOut

    # This timer counts the process's own time, and leaves the wall clock's to a test runner.
    before = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, min(seconds, 1e8))
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
