"""Conditions, the judge, and agreement."""

from typing import TYPE_CHECKING

import lazy_loader

from tikhonov.report import Check, Report, Status, Verdict, VerificationError
from tikhonov.verification._any_problem import named_problem, reference
from tikhonov.verification._battery import KERNELS, Kernels, battery, permits, resolve_kernels
from tikhonov.verification._check_kkt import check_kkt
from tikhonov.verification._claims._diagnose import diagnose
from tikhonov.verification._claims._neighbours import (
    HARD_MARGIN_C,
    SHARE_OF_THE_MISS,
    Change,
    Neighbour,
    neighbours,
    vary,
)
from tikhonov.verification._claims._slopes import loss_slopes, optimal_intercepts
from tikhonov.verification._judge import MAX_ROWS, all_pass, check_rtol, judge, offending_rows
from tikhonov.verification._optimum import as_bracket, right_digits

if TYPE_CHECKING:
    from tikhonov.verification._check_problem import answer_checks, check_problem
    from tikhonov.verification._derive import derive
    from tikhonov.verification._formulations._verify import verify
    from tikhonov.verification._own_solver import OWN, check_answer
    from tikhonov.verification._users_conditions import judge_conditions, named_leaves

__all__ = [
    "HARD_MARGIN_C",
    "KERNELS",
    "MAX_ROWS",
    "OWN",
    "SHARE_OF_THE_MISS",
    "Change",
    "Check",
    "Kernels",
    "Neighbour",
    "Report",
    "Status",
    "Verdict",
    "VerificationError",
    "all_pass",
    "answer_checks",
    "as_bracket",
    "battery",
    "check_answer",
    "check_kkt",
    "check_problem",
    "check_rtol",
    "derive",
    "diagnose",
    "judge",
    "judge_conditions",
    "loss_slopes",
    "named_leaves",
    "named_problem",
    "neighbours",
    "offending_rows",
    "optimal_intercepts",
    "permits",
    "reference",
    "resolve_kernels",
    "right_digits",
    "vary",
    "verify",
]


# These need cvxpy, which takes a second to import.
__getattr__, _, _ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "_check_problem": ["answer_checks", "check_problem"],
        "_derive": ["derive"],
        "_formulations._verify": ["verify"],
        "_own_solver": ["OWN", "check_answer"],
        "_users_conditions": ["judge_conditions", "named_leaves"],
    },
)
