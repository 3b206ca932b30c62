"""The derived conditions, as `check_conditions` takes them."""

from collections.abc import Mapping
from typing import Any

import cvxpy as cp
import numpy as np

from tikhonov._errors import InputError
from tikhonov.duality._formulations import declared_data
from tikhonov.duality._in_numbers._recovery import laid_out
from tikhonov.duality._work import Work
from tikhonov.symbols import Expr, Identity, as_problem, is_size

IN_THE_DUAL = "the dual's {}"


class DerivedConditions(dict[str, str]):
    """Formulas by name, which can also be had as cvxpy constraints at an optimum."""

    def __init__(self, formulas: Mapping[str, str], work: Work) -> None:
        super().__init__(formulas)
        self._work, self._trees = (
            work,
            dict(zip(formulas, (tree for _, tree in work.conditions), strict=True)),
        )
        shown = {t.setting for tree in self._trees.values() for t in tree.walk() if t.op == "name"}
        prices = [m for c in work.primal.constraints for m in c.multipliers]
        slopes = [v for each in work.infimum.opened for v in each.variables if v in shown]
        held = {
            part for whole in work.problem.leaves.values() for part in work.primal.parts_of(whole)
        }
        # All come from one optimum, as the multipliers of two need not fit together.
        self._from_the_dual = [*prices, *slopes] if slopes or not held.issuperset(prices) else []

    def companion(
        self, built: Any, data: Mapping[str, Any]
    ) -> tuple[cp.Problem, dict[str, cp.Variable]] | None:
        """The dual, for what cvxpy does not keep: slopes, and multipliers of own bounds."""
        if not self._from_the_dual:
            return None
        dual = self._work.source.problem(self._data(built, data))
        return dual, {IN_THE_DUAL.format(v.name()): v for v in dual.variables()}

    def stated(self, built: Any, data: Mapping[str, Any], at: Mapping[str, Any]) -> dict[str, Any]:
        source, symbolic = self._work.source, self._work.problem
        values = self._data(built, data)
        diagonal = {
            e.variables for e in symbolic.variables if any(isinstance(h, Identity) for h in e.heads)
        }
        masks = {own[0]: symbolic.rows.get(k) for k, own in enumerate(symbolic.multipliers)}
        for name, symbol in symbolic.leaves.items():
            value = np.diag(at[name].value) if symbol.symbols in diagonal else at[name].value
            value = value if (mask := masks.get(symbol)) is None else value.T[mask.T]
            values[symbol] = laid_out(value.T if symbol in symbolic.turned else value, symbol)
        for part, e in symbolic.parts.items():
            if e.variables <= values.keys():
                values[part] = source.value_of(e, values)
        if self._from_the_dual:
            values |= {
                v: laid_out(at[IN_THE_DUAL.format(name)].value, v)
                for v, name in source.names.items()
            }
            for v in self._from_the_dual:
                values[v] = source.value_of(source.dual.resolved(Expr.of(v)), values)
        if missing := [v for v in self._work.primal.variables if v not in values]:
            raise InputError(
                f"these conditions have {len(missing)} variables that cvxpy's cones brought."
            )
        values |= {v: cp.Constant(x) for v, x in values.items() if getattr(v, "is_variable", False)}
        return {name: source.evaluated(tree, values) for name, tree in self._trees.items()}

    def _data(self, built: Any, data: Mapping[str, Any]) -> dict[Any, Any]:
        """Each datum that has a name takes the value that the name has now."""
        named = {p.name(): p.value for p in as_problem(built, "the builder").parameters()}
        named |= {name: value for name, (_, value, _) in declared_data(built).items()} | dict(data)
        values = dict(self._work.problem.values)
        for symbol in self._work.problem.asked:
            if (value := named.get(self._work.alphabet.names.get(symbol, ""))) is not None:
                value = value() if callable(value) else getattr(value, "value", value)
                values[symbol] = int(value) if is_size(symbol) else laid_out(value, symbol)
                values |= {
                    n: k
                    for n, k in zip(
                        getattr(symbol, "shape", ()), np.shape(values[symbol]), strict=True
                    )
                    if n.is_Symbol
                }
        return values
