"""Solve a grid of problems × formulations × solvers, and count each answer's proven digits."""

import uuid
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from tikhonov._errors import InputError
from tikhonov._files import PathLike, check_writable
from tikhonov.convex import Solver
from tikhonov.model import Counted, Progress, positive, silent
from tikhonov.report import Cell, Solve, installed_versions
from tikhonov.testing._baseline import Sweep
from tikhonov.testing._grid import Grid, SweptProblem, digest, problems_named
from tikhonov.testing._measure import best_effort, plain_runs, prove
from tikhonov.testing._workers._children import Call
from tikhonov.testing._workers._journal import Journal, Reply
from tikhonov.testing._workers._parcels import Parcel
from tikhonov.testing._workers._schedulers import cluster, this_machine, this_process
from tikhonov.verification import right_digits

# A bracket on the optimum is of no use with fewer digits.
LEAST_DIGITS = 12

# One proof serves a whole row of cells, so it may take longer than a solve.
PROOF_LIMITS = 10
LEAST_PROOF_SECONDS = 60.0

# A week: longer than any solve, and within what the system's timers can count.
MAX_TIME_LIMIT = 604_800

# Solvers whose package is not called what cvxpy calls them.
DISTRIBUTIONS = {"HIGHS": "highspy", "GUROBI": "gurobipy", "SCIP": "pyscipopt", "COPT": "coptpy"}
DISTRIBUTIONS |= {"PROXQP": "proxsuite", "ECOS_BB": "ecos"}


def sweep(
    instances: Any,
    solvers: Any = None,
    *,
    formulations: Any = None,
    time_limit: float | None = None,
    jobs: int | None = None,
    dask: str | None = None,
    journal: PathLike | None = None,
    progress: Progress = silent,
) -> Sweep:
    """Give every formulation of every problem to every solver, and count the proven digits.

    Parameters
    ----------
    instances : list or dict
        Instances, variants, Formulations, cvxpy problems, problem files, or folders of those.
    solvers : str, Solver or list, optional
        The default is Clarabel, ECOS and OSQP.
    formulations : list of str, optional
        The default is all.
    time_limit : float, optional
        Seconds for a solve; 60 by default.
    jobs : int, optional
        Child processes at once. With 0, all runs in this process, with no time limit.
    dask : str, optional
        The address of a cluster.
    journal : path, optional
        A file from which an interrupted sweep resumes.
    progress : callable, optional
        Given a line of text now and then.

    Returns
    -------
    Sweep
        Its ``report`` is its own verdict, ``save`` writes a baseline, and ``against`` compares it
        with one.
    """
    problems, left_out = problems_named(instances)
    grid = Grid.of(problems, formulations, solvers, left_out)
    if journal is not None:
        check_writable(journal)
    book = Journal(None if journal is None else Path(journal))
    result = run_grid(grid, book, time_limit, jobs, dask, progress)
    book.remove()
    return result


def run_grid(
    grid: Grid,
    journal: Journal,
    time_limit: float | None,
    jobs: int | None,
    dask: str | None,
    progress: Progress,
) -> Sweep:
    """What the journal holds is not computed again."""
    limit = _checked_limit(time_limit, jobs, dask)
    names = [solver.solver for solver in grid.solvers if isinstance(solver.solver, str)]
    names += [name for solver in grid.solvers if solver.is_qp for name in _libraries(solver)]
    ask = partial(installed_versions, *(DISTRIBUTIONS.get(n.upper(), n.lower()) for n in names))
    things = {id(thing): thing for thing in (*grid.problems, *grid.solvers)}
    sent = things if jobs == 0 else {key: Parcel(thing) for key, thing in things.items()}
    workers = this_machine(jobs, ask) if dask is None else cluster(dask, ask)
    with this_process(ask) if jobs == 0 else workers as (versions, run):
        calls: dict[str, Call] = {}

        def called(
            function: Any, seconds: float, problem: SweptProblem, *key: Any, rest: Any
        ) -> str:
            own = id(problem) if jobs == 0 and not journal.path else problem.fingerprint
            name = digest(versions, own, *key)
            calls[name] = Call(_opened, (function, sent[id(problem)], *rest), seconds)
            return name

        keys, this_run = [], uuid.uuid4().hex
        for problem, form, solver in grid:
            seconds = max(PROOF_LIMITS * limit, LEAST_PROOF_SECONDS)
            proof = called(prove, seconds, problem, rest=(seconds / 2,))
            name, parcel, best = solver.solver, sent[id(solver)], None
            if isinstance(name, str):
                best = called(best_effort, limit, problem, form, name, rest=(form, name))
            # A user's own solver, or any module that it imports, may have been edited since.
            key = form, "plain", str(solver), not isinstance(name, str) and (this_run, id(solver))
            keys.append(
                (
                    proof,
                    best,
                    called(plain_runs, limit, problem, *key, rest=(form, parcel, limit / 4)),
                )
            )
        left, replies = dict(calls), journal.replies
        for name in calls.keys() & replies.keys():
            if replies[name].outcome != "timed out" or replies[name].seconds >= calls[name].limit:
                del left[name]
        for done, (name, reply) in enumerate(run(left), start=len(calls) - len(left) + 1):
            journal.record(name, reply)
            progress(Counted(done, len(calls), after=" solves and proofs done"))
    try:
        cells = [
            _cell(*place, replies[proof], replies[best or once], replies[once])
            for place, (proof, best, once) in zip(grid, keys, strict=True)
        ]
    except (TypeError, ValueError, ArithmeticError) as error:
        raise journal.damaged() from error
    return Sweep(tuple(cells), versions, notes=tuple(grid.left_out), grid=grid)


def _libraries(solver: Solver) -> list[str]:
    """qpsolvers, and the solver that it is told to call."""
    is_theirs = str(getattr(solver.solver, "__module__", "")).startswith("qpsolvers.")
    return (
        ["qpsolvers", *map(str, filter(None, [solver.options.get("solver")]))] if is_theirs else []
    )


def _checked_limit(time_limit: float | None, jobs: int | None, dask: str | None) -> float:
    if jobs is not None and (type(jobs) is not int or jobs < 0):
        raise InputError(f"jobs must be a whole number ≥ 0, not {jobs!r}.")
    if jobs is not None and dask is not None:
        raise InputError("give jobs or dask, not both: a cluster runs a solve on each thread.")
    if jobs == 0 and time_limit is not None:
        raise InputError("a solve in this process (jobs=0) cannot be stopped at a time limit.")
    if time_limit is not None and positive(time_limit, "the time limit") > MAX_TIME_LIMIT:
        raise InputError(f"the time limit must be at most {MAX_TIME_LIMIT} seconds.")
    return float(time_limit or 60)


def _opened(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(*(each.open() if isinstance(each, Parcel) else each for each in arguments))


def _cell(
    problem: SweptProblem, formulation: str, solver: Solver, proof: Reply, best: Reply, once: Reply
) -> Cell:
    bracket, truth = _proven(proof)
    effort, plain = _solve(best, bracket), _solve(once, bracket)
    if effort.outcome == "solved" and effort.digits is None and not truth:
        effort = replace(effort, detail=f"no optimum was proven: {proof.value or 'there is none'}")
    data, kernel, C = problem.place
    return Cell(
        data=data,
        kernel=kernel,
        C=C,
        formulation=formulation,
        solver=solver.name,
        options=solver.settings,
        optimum=bracket and float(bracket[1]),
        truth=truth,
        plain=plain,
        **vars(effort),
    )


def _proven(proof: Reply) -> tuple[tuple[Fraction, Fraction] | None, str]:
    """A bracket that can count digits, and a cell's `truth`."""
    if proof.outcome != "returned":
        return None, ""
    if len(proof.value) < 2:
        return None, "".join(proof.value)
    (lower, upper), (truth,) = map(Fraction, proof.value[:2]), proof.value[2:] or ["optimal"]
    # A wide bracket would count the proof's error against the solver.
    is_narrow = upper - lower < min(abs(lower), abs(upper)) / 10**LEAST_DIGITS
    return (lower, upper) if is_narrow else None, truth


def _solve(reply: Reply, bracket: tuple[Fraction, Fraction] | None) -> Solve:
    """The worst of the runs."""
    seconds = round(reply.seconds, 4)
    if reply.outcome != "returned":
        outcome = "failed" if reply.outcome == "raised" else reply.outcome
        return Solve(outcome=outcome, seconds=seconds, detail=str(reply.value))
    runs = []
    for fields in reply.value if isinstance(reply.value, list) else [reply.value]:
        run = msgspec.convert({"seconds": seconds} | fields, Solve)
        if bracket and run.objective is not None:
            sign = 1 if bracket[0] > 0 else -1
            digits = right_digits(sign * run.objective, *sorted(sign * end for end in bracket))
            run = replace(run, digits=digits)
        runs.append(run)
    failed = [run for run in runs if run.outcome != "solved"]
    if failed and len({(run.outcome, run.status) for run in runs}) > 1:
        detail = f"its runs differ, and in {len(failed)} of {len(runs)}, {failed[0].detail}"
        return replace(failed[0], status="erratic", detail=detail)
    if failed:
        return failed[0]
    worst = min(runs, key=lambda run: run.digits or 0)
    values, kkt = [run.digits or 0 for run in runs], [run.kkt_digits or 0 for run in runs]
    spread = round(max(max(values) - min(values), max(kkt) - min(kkt)), 1)
    least = None if worst.kkt_digits is None else min(kkt)
    wrong = min((run.wrong_digits for run in runs if run.wrong_digits is not None), default=None)
    worst = replace(worst, wrong_digits=wrong)
    return replace(worst, kkt_digits=least, spread=spread, seconds=runs[0].seconds)
