"""The dual of any convex problem, by machine."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any

import cvxpy as cp

from tikhonov._errors import InputError
from tikhonov.duality._derivation import Derivation, Page
from tikhonov.duality._formulations import declared_data, multiplier_letter
from tikhonov.duality._in_numbers._recovery import Numbers, numbers_of
from tikhonov.duality._work import Work
from tikhonov.formulations import Formulation, named_problem
from tikhonov.symbols import (
    Alphabet,
    Datum,
    Given,
    SymbolicProblem,
    as_problem,
    read_builder,
    read_problem,
)


def derive(
    problem: Any,
    *,
    given: Mapping[str, Datum] | None = None,
    names: Mapping[str, Any] | None = None,
    latex: Mapping[str, str] | None = None,
) -> Derivation:
    """The Lagrangian, the KKT conditions and the dual of a convex problem, as formulas.

    Parameters
    ----------
    problem : cvxpy.Problem, Formulation or callable
        With `given`, a builder that asks for its data by name.
    given : dict, optional
        The kind of each datum, from `tikhonov.symbols`. The dual then holds for all such data.
    names : dict, optional
        For one problem: names for its constraints, arrays, parameters and variables.
    latex : dict, optional
        Your own LaTeX for any of the names.

    Returns
    -------
    Derivation
        Print it, or call ``to_latex`` or ``to_python``. Solve its ``dual``, and then ``recover``.

    Examples
    --------
    >>> from tikhonov.symbols import real
    >>> def primal(A, b):
    ...     x = cp.Variable(A.shape[1], name="x")
    ...     return cp.Problem(cp.Minimize(cp.sum_squares(x)), [A @ x == b])
    >>> derived = tk.derive(primal, given={"A": real("m", "n"), "b": real("m")})
    >>> derived.conditions["stationarity in x"]
    'x = −½Aᵀλ'
    """
    if not isinstance(latex or {}, Mapping) or not all(
        isinstance(tex, str) for tex in (latex or {}).values()
    ):
        raise InputError(r'latex must be a dict of strings, such as {"Z": r"X^\ast"}.')
    if given is None:
        derived = _of_a_problem(problem, names, latex)
    elif names is not None:
        raise InputError(
            "with given, the data have their names there. Name the rest in the builder."
        )
    else:
        derived = _of_a_builder(problem, Given(given), latex)
    return derived


def _of_a_builder(builder: Callable[..., Any], given: Given, latex: Any) -> Derivation:
    work = Work(lambda by_cones: read_builder(builder, given, Alphabet(latex), by_cones))

    def at(data: Mapping[str, Any]) -> Numbers:
        values = given.checked(data)
        primal = as_problem(given.built(builder, values, "the builder"), "the builder")
        return Numbers(primal, work.problem.values | numbers_of(given, values))

    return Derivation(_page(work), at, None)


def _of_a_problem(problem: Any, names: Mapping[str, Any] | None, latex: Any) -> Derivation:
    if callable(problem):
        raise InputError("a builder needs given, with the kind of each datum that it asks for.")
    plain, named = named_problem(problem, names)
    declared = declared_data(problem)

    def letter(constraint: cp.Constraint) -> str | None:
        name = named.of(constraint)
        is_ours = isinstance(problem, Formulation) and name not in (names or {})
        return multiplier_letter(problem, constraint, name) if is_ours else name

    def read(by_cones: Collection[str]) -> SymbolicProblem:
        kinds = {name: (kind, value) for name, (kind, value, _) in declared.items()}
        found = read_problem(plain, named, Alphabet(latex), by_cones, kinds, letter)
        for symbol, name in found.alphabet.names.items():
            meaning = declared[name][-1] if name in declared and name not in named.given else ""
            if meaning and symbol in found.asked:
                found.alphabet.define(symbol, partial(tuple, [meaning]))
        return found

    def at(_: Mapping[str, Any]) -> Numbers:
        raise InputError(
            "this derivation is of one problem. For other data, derive a builder with given."
        )

    work = Work(read)
    return Derivation(_page(work), at, Numbers(plain, work.problem.values))


def _page(work: Work) -> Page:
    page = Page(work)
    if unused := work.alphabet.unused_latex():
        raise InputError(f"latex has {unused[0]!r}, but nothing in the derivation is called that.")
    return page
