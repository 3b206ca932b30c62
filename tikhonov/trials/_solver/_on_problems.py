"""A solver on any cvxpy problem. Its answer is values, or a status that says there are none."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg

from tikhonov._errors import SolverError
from tikhonov.convex import (
    EQUATIONS,
    INEQUALITIES,
    QP,
    Names,
    NoOptimum,
    QPAnswer,
    Solver,
    Values,
    answer_of,
)
from tikhonov.diagnosis import (
    Cause,
    Reading,
    fewer_multipliers,
    is_nearly_optimal,
    other_multipliers,
    other_programs,
)
from tikhonov.proof import reference
from tikhonov.report import Report, Verdict
from tikhonov.trials._cases._problem_case import ProblemCase
from tikhonov.trials._solver._trial import SolverTrial
from tikhonov.verification import PROOF_SECONDS, check_solve

# An answer whose residuals are this share of their terms is not worth judging for a counterexample.
PLAINLY_RIGHT = 1e-11

Answer = Values | str


@dataclass(frozen=True)
class OnProblems:
    solver: str | Solver

    def answer(self, case: ProblemCase) -> Answer:
        try:
            return answer_of(case.problem, self.solver)[1]
        except NoOptimum as error:
            return error.status

    def judged(self, case: ProblemCase, answer: Answer, rtol: float) -> Report:
        return check_solve(case.problem, answer, rtol)

    def is_plainly_right(self, case: ProblemCase, answer: Answer) -> bool:
        if case.qp is None or isinstance(answer, str):
            return False
        return is_nearly_optimal(case.qp, _in_arrays(case, answer), PLAINLY_RIGHT)

    def shrinkable(self, case: ProblemCase) -> ProblemCase | None:
        return case.as_qp()

    def way_of_failing(self, trial: SolverTrial) -> tuple[Any, ...]:
        return type(trial.answer), trial.report.bracket is None

    def causes(self, trial: SolverTrial, rtol: float, only: str | None = None) -> list[list[Cause]]:
        case, answer = trial.case, trial.answer
        if case.qp is None:
            return []
        qp = case.qp

        def passing(readings: Iterable[Reading]) -> list[Cause]:
            wanted = (each for each in readings if only in (None, each.cause.key))
            return [each.cause for each in wanted if _is_right(each.qp, each.answer, rtol)]

        def tiers() -> Iterator[list[Cause]]:
            given = _in_arrays(case, answer) if isinstance(answer, Values) else None
            checks = (c for c in trial.report.troubled if c.name.startswith(("feasib", "optimal")))
            missed, is_x_right = _missed_status(trial), not any(checks)
            # Any point of an infeasible problem ignores some row, so that says little.
            if given is None or any(cause.key == "infeasible" for cause in missed):
                yield from ([], [])
            elif is_x_right:
                yield passing(other_multipliers(qp, given))
                yield passing(fewer_multipliers(qp, given))
            else:
                yield from (passing(other_programs(qp, given.x)), [])
            yield missed
            cures = (pair for pair in _cures(qp) if only in (None, pair[0].key))
            yield [cause for cause, other in cures if self._solves(ProblemCase.of(other), rtol)]

        found = []
        for tier in tiers():
            found.append(tier)
            if tier and (only is None or only in (cause.key for cause in tier)):
                break
        return found

    def described(self, trial: SolverTrial) -> tuple[dict[str, Any], list[str]]:
        case, answer = trial.case, trial.answer
        proven = reference(case.problem, 30 if case.qp else 10, time_limit=PROOF_SECONDS)
        given: Any = answer
        if isinstance(answer, Values):
            given = Names(case.problem).by_name(case.problem, answer.variables)
            given = _in_arrays(case, answer)._asdict() if case.qp else given
            given = {name: part.tolist() for name, part in given.items() if part is not None}
        truth = proven.to_dict()
        content = {
            "answer": given,
            "status": proven.status,
            "optimum": truth["exact"],
            "solution": truth["values"] if proven.status == "optimal" else None,
        }
        sentences = [f"The solver gave {_shown(given)}."] if isinstance(answer, Values) else []
        if proven.status == "optimal":
            value = (
                truth["exact"]
                if len(truth["exact"] or "?" * 99) < 20
                else f"{float(proven.upper):.10g}"
            )
            sentences.append(f"The optimum is {value}, at {_shown(truth['values'])}.")
        elif proven.status != "undecided":
            sentences.append(f"It is proven to be {proven.status}.")
        return case.described() | content, sentences

    def _solves(self, case: ProblemCase, rtol: float) -> bool:
        try:
            return self.judged(case, self.answer(case), rtol).verdict == Verdict.VERIFIED
        except SolverError:
            return False


def _missed_status(trial: SolverTrial) -> list[Cause]:
    if not isinstance(trial.answer, Values) or trial.report.bracket is not None:
        return []
    status = reference(trial.case.problem, 1, time_limit=PROOF_SECONDS).status
    if status not in ("infeasible", "unbounded"):
        return []
    return [
        Cause(status, f"It returns a point where the problem is {status}."),
        Cause("none", "It returns a point where the problem is infeasible or unbounded."),
    ]


def _cures(qp: QP) -> Iterator[tuple[Cause, QP]]:
    """Programs that lack one difficulty of this one."""
    P, q, G, h, A, b = qp
    if (rank := np.linalg.matrix_rank(A) if len(b) else 0) < len(b):
        kept = np.sort(linalg.qr(A.T, mode="r", pivoting=True)[1][:rank])
        text = "The equations are dependent, and it is right once the redundant ones are left out."
        yield Cause("dependent", text, witnesses=2), qp._replace(A=A[kept], b=b[kept])
    if (
        np.linalg.matrix_rank(P) < len(q)
        and (proven := reference(qp.problem(), 10)).status == "optimal"
    ):
        text = "P is singular, and it is right once a square is added that keeps the same solution."
        yield (
            Cause("singular", text, witnesses=3),
            qp._replace(P=P + np.eye(len(q)), q=q - proven.values["x"]),
        )
    sizes = np.abs(G).max(axis=1, initial=0)
    if len(h) and sizes.min() > 0 and np.abs(np.log2(sizes)).max() > 6:
        text = "It is right once each row of G is scaled to a largest entry of 1."
        yield Cause("rows", text, witnesses=2), qp._replace(G=G / sizes[:, None], h=h / sizes)


def _in_arrays(case: ProblemCase, values: Values) -> QPAnswer:
    (x,) = values.variables.values()
    given = {
        c.label: values.multipliers[c.id][0].ravel()
        for c in case.problem.constraints
        if c.id in values.multipliers
    }
    return QPAnswer(x, given.get(INEQUALITIES), given.get(EQUATIONS))


def _is_right(qp: QP, answer: QPAnswer, rtol: float) -> bool:
    problem, given = qp.problem(), {INEQUALITIES: answer.z, EQUATIONS: answer.y}
    multipliers = {
        c.id: [part] for c in problem.constraints if (part := given[c.label]) is not None
    }
    values = Values({problem.variables()[0].id: answer.x}, multipliers)
    return check_solve(problem, values, rtol).verdict == Verdict.VERIFIED


def _shown(arrays: dict[str, Any]) -> str:
    def text(array: Any) -> str:
        entries = [f"{entry + 0.0:.7g}" for entry in np.ravel(array)]
        return f"[{', '.join(entries if len(entries) <= 8 else [*entries[:6], '…'])}]"

    return ", ".join(f"{name} = {text(array)}" for name, array in arrays.items())
