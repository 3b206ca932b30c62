import os
import pickle
import re
import signal
import subprocess
import sys
import time

import psutil
import pytest

from tikhonov import InputError
from tikhonov.testing._children import Pool

PATIENCE = 60


@pytest.fixture
def pool():
    pool = Pool("test", "math")
    yield pool
    pool.close()


def child_id(pool):
    return pool.call(os.getpid, (), PATIENCE).value


def wait_until_gone(pid):
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.02)
    return False


def test_one_child_serves_many_calls_and_survives_an_exception(pool):
    first = child_id(pool)
    assert pool.call(divmod, (1, 0), PATIENCE)[:2] == (
        "raised",
        "ZeroDivisionError: integer division or modulo by zero",
    )
    assert child_id(pool) == first != os.getpid()


def test_what_a_call_prints_is_not_taken_for_its_reply(pool):
    assert pool.call(os.write, (1, b"iteration 1\n"), PATIENCE)[:2] == ("returned", 12)


@pytest.mark.parametrize(
    ("function", "argument", "cause"),
    [(signal.raise_signal, signal.SIGKILL, "SIGKILL"), (os._exit, 7, "code 7")],
)
def test_a_crash_costs_one_call(pool, function, argument, cause):
    reply = pool.call(function, (argument,), PATIENCE)
    assert reply.outcome == "crashed" and cause in reply.value
    assert pool.call(abs, (-2,), PATIENCE).value == 2


def test_a_hang_that_holds_the_interpreter_lock_costs_one_call(pool):
    first = child_id(pool)
    assert pool.call(re.match, ("(a+)+b", "a" * 99), 0.1).outcome == "timed out"
    assert wait_until_gone(first)
    assert pool.call(abs, (-2,), PATIENCE).value == 2


def test_a_child_that_dies_at_rest_costs_no_call(pool):
    first = child_id(pool)
    os.kill(first, signal.SIGKILL)
    pool._idle[0].process.wait()
    assert pool.call(abs, (-2,), PATIENCE).value == 2


def test_a_child_that_cannot_start_is_not_blamed_on_a_call():
    with pytest.raises(InputError, match="did not start"):
        Pool("test", "no_such_module").call(abs, (1,), PATIENCE)


def test_a_busy_child_ends_when_its_parent_is_gone():
    script = sys.modules[Pool.__module__].__file__
    with subprocess.Popen(
        [sys.executable, "-P", script, "math"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as child:
        child.stdout.readline()
        pickle.dump((pickle.dumps((time.sleep, (2 * PATIENCE,))), 2 * PATIENCE), child.stdin)
        child.stdin.close()
        assert child.wait(PATIENCE) == 0
