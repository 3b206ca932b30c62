"""A solver on instances of the SVM. A function takes the instance, and a cvxpy solver its dual."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tikhonov import formulations
from tikhonov.convex import Solver
from tikhonov.diagnosis import Cause, symptoms
from tikhonov.model import MulticlassInstance
from tikhonov.report import Report
from tikhonov.trials._cases._instance_case import InstanceCase
from tikhonov.trials._solver._trial import SolverTrial
from tikhonov.verification import check_answer


@dataclass(frozen=True)
class OnInstances:
    solver: str | Solver

    def answer(self, case: InstanceCase) -> Any:
        if isinstance(self.solver, Solver) and self.solver.is_function:
            return self.solver.answer(case.instance)
        if isinstance(case.instance, MulticlassInstance):
            return formulations.multiclass_dual(case.instance).solve(self.solver)
        return formulations.dual(case.instance).solve(self.solver)

    def judged(self, case: InstanceCase, answer: Any, rtol: float) -> Report:
        return check_answer(self.solver, case.instance, answer, rtol)

    def is_plainly_right(self, case: InstanceCase, answer: Any) -> bool:
        return False

    def shrinkable(self, case: InstanceCase) -> InstanceCase:
        return case

    def way_of_failing(self, trial: SolverTrial) -> str:
        return trial.stage

    def causes(self, trial: SolverTrial, rtol: float, only: str | None = None) -> list[list[Cause]]:
        if trial.answer is None:
            return []
        instance, alpha = trial.case.instance, formulations.numbers_of(trial.answer)["alpha"]
        seen = [] if alpha is None else symptoms(instance, np.asarray(alpha, float).ravel())
        if any(symptom.key == only for symptom in seen):
            return [[], seen]
        found = check_answer(self.solver, instance, trial.answer, rtol, explain=True).details
        # On a small instance several can fit, and the diagnosis then has them all.
        return [[Cause(key, found["diagnosis"]) for key in found.get("causes", ())], seen]

    def described(self, trial: SolverTrial) -> tuple[dict[str, Any], list[str]]:
        """The answer is as keywords of `check_kkt`."""
        given = {} if trial.answer is None else formulations.numbers_of(trial.answer)
        answer = {name: np.asarray(v, float).tolist() for name, v in given.items() if v is not None}
        return trial.case.described() | {"answer": None if trial.answer is None else answer}, []
