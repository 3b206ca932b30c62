"""A sweep of problem files on a local Dask cluster that loses a worker, beside one on this machine.

    python benchmarks/cluster.py FOLDER

A third of the way through, one of the two workers is killed. At two thirds the other is, and the
sweep is interrupted. It is then resumed from its journal, on the workers that Dask has restarted.
"""

import os
import signal
import sys
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from distributed import LocalCluster

from tikhonov.testing import sweep


def untimed(result):
    return [replace(c, seconds=0, plain=replace(c.plain, seconds=0)) for c in result.cells]


def main(folder):
    start = time.monotonic()
    here = sweep(folder, "CLARABEL")
    print(f"on this machine: {len(here.cells)} cells in {time.monotonic() - start:.0f} s")
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(host="127.0.0.1", **options) as cluster, TemporaryDirectory() as temporary:
        where = {"dask": cluster.scheduler_address, "journal": Path(temporary, "journal")}

        def havoc(message):
            for worker in (0, 1):
                if message.done == (worker + 1) * message.total // 3:
                    print(f"killing worker {worker} at {message}")
                    os.kill(cluster.workers[worker].pid, signal.SIGKILL)
                    if worker:
                        raise KeyboardInterrupt

        try:
            sweep(folder, "CLARABEL", **where, progress=havoc)
        except KeyboardInterrupt:
            lines = []
            there = sweep(folder, "CLARABEL", **where, progress=lines.append)
    same = sum(a == b for a, b in zip(untimed(here), untimed(there), strict=True))
    print(f"resumed at {lines[0]}; {same} of {len(there.cells)} cells are the same")


if __name__ == "__main__":
    main(*sys.argv[1:])
