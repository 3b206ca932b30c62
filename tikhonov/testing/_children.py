"""Run calls in child processes that can be killed, so that a crash or a hang costs one call.

A child serves many calls, because importing cvxpy takes longer than most solves. It is started
with subprocess, not multiprocessing, because a Dask worker may not have children of that kind.
"""

import contextlib
import faulthandler
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from functools import cache
from importlib import import_module
from typing import IO, Any, Literal, NamedTuple

from tikhonov._errors import InputError

READY = b"tikhonov child ready\n"

# Importing cvxpy takes seconds on a busy machine, and does not count against a call's limit.
STARTUP_SECONDS = 300.0

# A child whose parent was killed ends itself this long after its call's limit.
ORPHAN_SECONDS = 5.0

# One thread a child gives the same digits on every run, and leaves the other cores to other calls.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Reply(NamedTuple):
    outcome: Literal["returned", "raised", "crashed", "timed out"]
    value: Any  # what was returned, or else a sentence
    seconds: float


class Child:
    def __init__(self, preload: str) -> None:
        self.killed = False
        self.process = subprocess.Popen(
            [sys.executable, "-P", __file__, preload],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # Ctrl-C is for the parent: here it would look like a crash
        )
        assert self.process.stdin and self.process.stdout
        self.requests, self.replies = self.process.stdin, self.process.stdout

    def wait_until_ready(self) -> None:
        with self._killed_after(STARTUP_SECONDS):
            if not any(line.endswith(READY) for line in self.replies):
                raise InputError(
                    f"a process to solve in did not start ({self._cause_of_death()}). "
                    'See whether `python -c "import cvxpy"` works.'
                )

    def call(self, function: Callable[..., Any], arguments: tuple[Any, ...], limit: float) -> Reply:
        request = pickle.dumps((function, arguments))
        start = time.monotonic()
        try:
            with self._killed_after(limit):
                pickle.dump((request, limit), self.requests)
                self.requests.flush()
                return Reply(*pickle.load(self.replies))
        except (EOFError, OSError, pickle.UnpicklingError):
            if self.killed:
                return Reply("timed out", f"no answer within {limit:g} s", limit)
            return Reply("crashed", self._cause_of_death(), time.monotonic() - start)

    def kill(self) -> None:
        self.killed = True
        self.process.kill()

    def close(self) -> None:
        self.kill()
        self.process.wait()
        for pipe in (self.requests, self.replies):
            with contextlib.suppress(OSError):
                pipe.close()

    @contextlib.contextmanager
    def _killed_after(self, seconds: float) -> Iterator[None]:
        timer = threading.Timer(seconds, self.kill)
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()

    def _cause_of_death(self) -> str:
        with self._killed_after(ORPHAN_SECONDS):
            code = self.process.wait()
        self.killed = True
        if -code in set(signal.Signals):
            return f"the process was ended by {signal.Signals(-code).name}"
        return f"the process exited with code {code}"


class Pool:
    """The children of one run on one machine. Any number of threads may call at once."""

    def __init__(self, token: str, preload: str) -> None:
        self._key = token, preload
        self._lock = threading.Lock()
        self._idle: list[Child] = []
        self._busy: set[Child] = set()
        self._closed = False

    def __reduce__(self) -> tuple[Any, ...]:
        """Sent to another machine, it stands for that machine's pool of the same run."""
        return _pool_here, self._key

    def call(self, function: Callable[..., Any], arguments: tuple[Any, ...], limit: float) -> Reply:
        child, is_new = self._take()
        reply = None
        try:
            if is_new:
                child.wait_until_ready()
            reply = child.call(function, arguments, limit)
            return reply
        finally:
            with self._lock:
                self._busy.remove(child)
                if reply is None or child.killed:
                    child.close()
                else:
                    self._idle.append(child)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for child in self._busy:
                child.kill()
            while self._idle:
                self._idle.pop().close()

    def _take(self) -> tuple[Child, bool]:
        with self._lock:
            if self._closed:
                raise RuntimeError("the run is over")
            while self._idle and self._idle[-1].process.poll() is not None:
                self._idle.pop().close()  # it died at rest, which is no call's fault
            is_new = not self._idle
            child = Child(preload=self._key[1]) if is_new else self._idle.pop()
            self._busy.add(child)
            return child, is_new


@cache
def _pool_here(token: str, preload: str) -> Pool:
    return Pool(token, preload)


def serve(preload: str) -> None:
    """The child's side. It reads pickles from its parent's pipe, and from nowhere else."""
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # what a solver prints is not a reply
    requests: queue.Queue[tuple[bytes, float]] = queue.Queue()
    threading.Thread(target=_listen, args=(sys.stdin.buffer, requests), daemon=True).start()
    import_module(preload)
    replies.write(READY)
    while True:
        replies.flush()
        request, limit = requests.get()
        # This timer fires even while a solver holds the interpreter's lock.
        faulthandler.dump_traceback_later(limit + ORPHAN_SECONDS, exit=True)
        replies.write(pickle.dumps(tuple(_answer(request))))
        faulthandler.cancel_dump_traceback_later()


def _listen(pipe: IO[bytes], requests: "queue.Queue[tuple[bytes, float]]") -> None:
    try:
        while True:
            requests.put(pickle.load(pipe))
    finally:
        os._exit(0)  # the parent is gone


def _answer(request: bytes) -> Reply:
    start = time.monotonic()
    try:
        function, arguments = pickle.loads(request)
        return Reply("returned", function(*arguments), time.monotonic() - start)
    except Exception as error:
        return Reply("raised", f"{type(error).__name__}: {error}", time.monotonic() - start)


if __name__ == "__main__":
    serve(sys.argv[1])
