"""The support vector machine as Tikhonov regularization, verified.

Names load on first use, so that importing the package does not import cvxpy or scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from tikhonov._errors import InputError as InputError
    from tikhonov._errors import SolverError as SolverError
    from tikhonov.audit import audit as audit
    from tikhonov.audit import check_formulation as check_formulation
    from tikhonov.estimators import Model as Model
    from tikhonov.estimators import TikhonovClassifier as TikhonovClassifier
    from tikhonov.estimators import TikhonovRegressor as TikhonovRegressor
    from tikhonov.model import RBF as RBF
    from tikhonov.model import Instance as Instance
    from tikhonov.model import Linear as Linear
    from tikhonov.model import Loss as Loss
    from tikhonov.model import MulticlassInstance as MulticlassInstance
    from tikhonov.model import Polynomial as Polynomial
    from tikhonov.model import Solution as Solution
    from tikhonov.native import fit as fit
    from tikhonov.native import leave_one_out as leave_one_out
    from tikhonov.native import path as path
    from tikhonov.proof import certify as certify
    from tikhonov.proof import recheck as recheck
    from tikhonov.proof import reference as reference
    from tikhonov.verification import Report as Report
    from tikhonov.verification import VerificationError as VerificationError
    from tikhonov.verification import check_kkt as check_kkt
    from tikhonov.verification import verify as verify

_HOMES = {
    "InputError": "_errors",
    "SolverError": "_errors",
    "audit": "audit",
    "check_formulation": "audit",
    "Model": "estimators",
    "TikhonovClassifier": "estimators",
    "TikhonovRegressor": "estimators",
    "Instance": "model",
    "Linear": "model",
    "Loss": "model",
    "MulticlassInstance": "model",
    "Polynomial": "model",
    "RBF": "model",
    "Solution": "model",
    "fit": "native",
    "leave_one_out": "native",
    "path": "native",
    "certify": "proof",
    "recheck": "proof",
    "reference": "proof",
    "Report": "verification",
    "VerificationError": "verification",
    "check_kkt": "verification",
    "verify": "verification",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tikhonov' has no attribute {name!r}")
    return getattr(import_module(f"tikhonov.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*_HOMES, "__version__"])
