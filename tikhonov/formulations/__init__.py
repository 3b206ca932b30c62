"""One file a formulation, each a plain cvxpy problem whose parts have declared roles."""

from tikhonov.formulations._any_loss._fenchel_dual import fenchel_dual
from tikhonov.formulations._any_loss._tikhonov_primal import tikhonov_primal
from tikhonov.formulations._core._as_written import numbers_of as numbers_of
from tikhonov.formulations._core._as_written import only_attempt as only_attempt
from tikhonov.formulations._core._attempts import Attempt as Attempt
from tikhonov.formulations._core._attempts import attempts as attempts
from tikhonov.formulations._core._formulation import Formulation
from tikhonov.formulations._core._input import check_instance as check_instance
from tikhonov.formulations._core._pieces import (
    cost,
    intercept,
    loss_argument,
    multiplier,
    regularization,
    row_weights,
    weight_vector,
)
from tikhonov.formulations._dual import dual
from tikhonov.formulations._hinge_tikhonov import hinge_tikhonov
from tikhonov.formulations._multiclass._dual import multiclass_dual
from tikhonov.formulations._multiclass._primal import multiclass_primal
from tikhonov.formulations._representer_primal import representer_primal
from tikhonov.formulations._slack_primal import slack_primal

__all__ = [
    "Formulation",
    "cost",
    "dual",
    "fenchel_dual",
    "hinge_tikhonov",
    "intercept",
    "loss_argument",
    "multiclass_dual",
    "multiclass_primal",
    "multiplier",
    "regularization",
    "representer_primal",
    "row_weights",
    "slack_primal",
    "tikhonov_primal",
    "weight_vector",
]
from tikhonov.formulations._core._coordinates import Coordinates as Coordinates
from tikhonov.formulations._core._formulation import named_problem as named_problem
from tikhonov.formulations._core._input import names_for as names_for
from tikhonov.formulations._core._pieces import row_count as row_count
from tikhonov.formulations._core._pieces import stated as stated
