"""What a proof of the optimum adds to a verdict: bounds, and the judgement of a solver's status."""

import math
from contextlib import suppress
from fractions import Fraction
from typing import Any

import cvxpy as cp

from tikhonov import proof
from tikhonov._errors import InputError
from tikhonov.convex import Names, Proven
from tikhonov.model import Enclosure
from tikhonov.report import Check, Report, Status

# After this, a verdict goes on without the proof.
PROOF_SECONDS = 20.0

# Past all that an answer in binary64 can need.
MOST_DIGITS = 20

CLAIMS = {
    cp.INFEASIBLE: ("infeasible",),
    cp.INFEASIBLE_INACCURATE: ("infeasible",),
    cp.UNBOUNDED: ("unbounded",),
    cp.UNBOUNDED_INACCURATE: ("unbounded",),
    cp.settings.INFEASIBLE_OR_UNBOUNDED: ("infeasible", "unbounded"),
}
BY_RESIDUE = (
    "With each number as it stands the problem is {}, but rounding in its data could change that. "
    "If zeros or equal numbers were meant, write them so."
)


class Proof:
    """For an Appraisal to call. `bracket` is then what was proven, if anything."""

    def __init__(self, problem: cp.Problem, names: Names) -> None:
        self._problem, self._names = problem, names
        self._sign = 1 if isinstance(problem.objective, cp.Minimize) else -1
        self.bracket: proof.ProblemBracket | None = None

    def __call__(self, width: float) -> Proven | None:
        with suppress(InputError):  # it is too large
            self.bracket = proof.proven_optimum(
                self._problem, self._names, MOST_DIGITS, PROOF_SECONDS, width=width, is_brief=True
            )
        found = self.bracket
        if found is None or found.status != "optimal" or found.sensitivity == math.inf:
            return None
        return Proven(self._ends[0] - Fraction(found.sensitivity), found.answer)

    @property
    def is_unbounded(self) -> bool:
        """And not merely by rounding in the data."""
        found = self.bracket
        return found is not None and found.status == "unbounded" and found.sensitivity < math.inf

    def is_beaten(self, value: float, by: float) -> bool:
        """Whether a feasible point is proven to be so much better, with `value` as a minimum."""
        return self.bracket is not None and bool(self._ends[1] < value - by)

    def is_within(self, value: Enclosure, tolerance: float) -> bool:
        lower, upper = self._ends
        return bool(
            float(value.upper) - tolerance <= lower and upper <= float(value.lower) + tolerance
        )

    @property
    def _ends(self) -> list[Any]:
        assert self.bracket is not None
        return sorted(self._sign * end for end in (self.bracket.lower, self.bracket.upper))


def status_report(problem: cp.Problem, names: Names, status: str, rtol: float) -> Report:
    """Is the problem infeasible, or unbounded, as a solver said?"""
    claims = CLAIMS[status]
    found = proof.proven_optimum(problem, names, 1, PROOF_SECONDS)
    is_feasible = bool(found.values)
    is_bounded = bool(found.multipliers) or found.status in ("optimal", "infeasible")
    is_false = {"infeasible": is_feasible, "unbounded": is_bounded}
    is_refuted = all(is_false[claim] for claim in claims)
    outcome, witness = Status.INCONCLUSIVE, None
    if found.sensitivity == math.inf:
        detail = found.cause if found.without_residue else BY_RESIDUE.format(_truth(found))
    elif found.status in claims:
        outcome, detail = Status.PASS, ""
    elif is_refuted:
        outcome, detail = (
            Status.FAIL,
            f"The solver said {' or '.join(claims)}, and it is proven to be {_truth(found)}.",
        )
        shown = found.to_dict()
        witness = {"kind": "point", "point": shown["values"]}
        if "unbounded" in claims:
            witness = {"kind": "multipliers", "multipliers": shown["multipliers"]}
    else:
        detail = f"No proof was found either way. {found.cause}"
    formula = f"the problem is {' or '.join(claims)}"
    check = Check("the solver's status", outcome, formula=formula, detail=detail)
    details = {
        "status": status,
        "figure": f"the problem is {_truth(found)}" if outcome != Status.INCONCLUSIVE else None,
        "proven": outcome != Status.INCONCLUSIVE,
        "witness": witness,
        "diagnosis": None,
    }
    notes = found.assumptions if outcome != Status.INCONCLUSIVE else ()
    return Report((check,), "check_problem", rtol=rtol, notes=notes, details=details)


def _truth(found: proof.ProblemBracket) -> str:
    if found.status == "undecided":
        return "feasible" if found.values else "bounded"
    return "feasible and bounded" if found.status == "optimal" else found.status
