"""The same checks, aimed at other people's work: their fitted models and their formulations.

`tikhonov.audit` names both this package and its main function, and importing the package binds
the name to the package. So the package can be called, and stands in for the function.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tikhonov.audit._check_formulation import check_formulation as check_formulation
    from tikhonov.audit._fitted._audit import audit as audit

# Each loads on first use: auditing a model needs no cvxpy.
_HOMES = {"audit": "_fitted._audit", "check_formulation": "_check_formulation"}

__all__ = list(_HOMES)


class _CallablePackage(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self.audit(*arguments, **options)

    @property
    def __wrapped__(self) -> Any:
        """Where `inspect.signature` finds the arguments."""
        return self.audit

    def __reduce__(self) -> tuple[Any, ...]:
        """So that joblib can send `tikhonov.audit` to a worker."""
        return import_module, (__name__,)


sys.modules[__name__].__class__ = _CallablePackage
