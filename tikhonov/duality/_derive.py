"""The dual of any convex problem, by machine."""

import math
from collections.abc import Mapping
from typing import Any

from tikhonov import convex
from tikhonov.duality._derivation import derivation_of
from tikhonov.duality._page import Derivation
from tikhonov.formulations import Formulation, named_problem


def derive(problem: Any, *, names: Mapping[str, Any] | None = None) -> Derivation:
    """The Lagrangian, the KKT conditions and the dual of a cvxpy problem or a Formulation.

    Parameters
    ----------
    problem : cvxpy.Problem or Formulation
    names : dict, optional
        Names for constraints, arrays, numbers, parameters and variables.

    Returns
    -------
    Derivation
        Print it, or solve its ``dual``.
    """
    plain, named = named_problem(problem, names)
    convex.convex_form(plain, named, limit=math.inf)
    shown = named
    if isinstance(problem, Formulation):
        given = convex.Names(plain, names).given
        others = {
            name: part for name, part in _symbols(problem, named).items() if name not in given
        }
        shown = convex.Names(plain, others | given)
    return derivation_of(plain, named, shown)


def _symbols(form: Formulation, names: convex.Names) -> dict[str, Any]:
    """The derivation's own: α for the multiplier that is declared to be α, and Φ, K, Q and y."""
    instance, symbols = form.instance, dict(names.given)
    for constraint in form.problem.constraints:
        for role in ("alpha", "zeta", "xi", "b"):
            if convex.multipliers(constraint)[0] is getattr(form.roles, role):
                symbols = {k: part for k, part in symbols.items() if part is not constraint}
                symbols.setdefault(role, constraint)
    data = {"y": instance.y, "omega": instance.weights, "n": instance.n}
    data |= {name: vars(instance)[name] for name in ("Q", "K") if name in vars(instance)}
    if "features" in vars(instance):
        data = {"Phi": instance.Phi} | data
    return data | form.symbols | symbols
