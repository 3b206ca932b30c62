"""All that we use of cvxpy beyond its documented interface."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from types import SimpleNamespace
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.atoms.atom import Atom
from cvxpy.atoms.quad_form import SymbolicQuadForm
from cvxpy.expressions.leaf import Leaf
from cvxpy.lin_ops.lin_utils import ID_COUNTER
from cvxpy.reductions import Dcp2Cone, EvalParams
from cvxpy.reductions.solution import Solution
from cvxpy.reductions.solvers.solver import Solver
from cvxpy.utilities import scopes
from scipy import sparse

from tikhonov.convex._atoms import Node
from tikhonov.convex._cones import Cones
from tikhonov.convex._program import ConeProgram, Point

CvxpySolver: Any = Solver  # what a custom solver inherits from

# Older releases keep in a global whether parameters count as constants.
IS_THREAD_SAFE = hasattr(scopes, "_thread_local")

BACKEND = cp.SCIPY_CANON_BACKEND  # the quickest at putting dense blocks in standard form


class Reduction:
    """cvxpy's own reduction of a problem to a ConeProgram, and its inverse. It writes to leaves."""

    def __init__(self, problem: cp.Problem) -> None:
        self._problem = problem
        data, self._chain, self._inverse = problem.get_problem_data(
            cp.CLARABEL, ignore_dpp=True, canon_backend=BACKEND, solver_opts={}
        )
        dims, size = data["dims"], len(data["c"])
        P, A = sparse.csr_array(data.get("P", (size, size))), sparse.csr_array(data["A"])
        for M in (P, A):
            M.eliminate_zeros()
            M.indices, M.indptr = M.indices.astype(np.int32), M.indptr.astype(np.int32)
        curved = tuple(dims.soc), tuple(dims.psd), dims.exp, tuple(dims.p3d)
        powers = getattr(dims, "pnd", ())  # older releases write these as cones of three rows
        self.program = ConeProgram(
            P=P,
            q=np.asarray(data["c"], dtype=float),
            A=A,
            b=np.asarray(data["b"], dtype=float),
            cones=Cones(dims.zero, dims.nonneg, *curved, tuple(map(tuple, powers))),
            blocks=tuple(constraint.size for constraint in data["param_prob"].constraints),
        )

    @property
    def constant(self) -> float:
        """What the program's objective leaves out of the problem's, taken as a minimum."""
        return float(self._inverse[-1][cp.settings.OFFSET])

    def unpack(self, point: Point) -> float:
        """Give the problem's variables and constraints their values, and return its objective."""
        x, program = point.x, self.program
        # The shape of a result of Clarabel, whose standard form this is.
        result = SimpleNamespace(
            status="Solved",
            x=x,
            z=point.z,
            obj_val=x @ (program.P @ x / 2 + program.q),
            solve_time=0.0,
            iterations=0,
        )
        with np.errstate(all="ignore"):  # a poor answer may lie outside the objective's domain
            self._problem.unpack_results(result, self._chain, self._inverse)
        return float(self._problem.solution.opt_val)


def multipliers(constraint: cp.Constraint) -> list[Any]:
    """The cvxpy variables in which a constraint keeps its dual value."""
    return list(constraint.dual_variables)


def leaves(problem: cp.Problem) -> list[Any]:
    """All that a solve gives a value to."""
    return [*problem.variables(), *(part for c in problem.constraints for part in multipliers(c))]


def assign(leaf: Leaf, value: Any) -> None:
    """Set a value as a solver does: unchecked against the leaf's sign or bounds."""
    leaf.save_value(value)


@contextmanager
def values_kept(kept: Iterable[Any]) -> Iterator[None]:
    """Afterwards these leaves have the values that they had before."""
    before = [(leaf, leaf.value) for leaf in kept]
    try:
        yield
    finally:
        for leaf, value in before:
            assign(leaf, value)


def record(problem: cp.Problem, status: str, value: float) -> None:
    """Give a problem whose leaves hold an answer a value and a status, as a solve would."""
    values = {variable.id: variable.value for variable in problem.variables()}
    status = status if status in cp.settings.SOLUTION_PRESENT else cp.OPTIMAL_INACCURATE
    with np.errstate(all="ignore"):
        problem.unpack(Solution(status, value, values, {}, {}))


def rewritten(node: Node, rule: Callable[[Any], Any]) -> Any:
    """An expression, objective or constraint, with each node for which `rule` gives another."""
    if (replacement := rule(node)) is not None:
        return replacement
    if not isinstance(node, Atom | cp.Constraint | cp.Minimize | cp.Maximize):
        return node
    args = [rewritten(arg, rule) for arg in node.args]
    if all(new is old for new, old in zip(args, node.args, strict=True)):
        return node
    copy = node.copy(args)  # type: ignore[no-untyped-call]
    if isinstance(node, Atom) and copy.shape != node.shape:  # up to 1.7, a norm forgets keepdims
        return cp.reshape(copy, node.shape, order="F")
    return copy


def substituted(node: Node, pairs: Iterable[tuple[Any, Any]]) -> Any:
    """`node` with each pair's first object replaced by its second."""
    replacements = {id(old): new for old, new in pairs}
    return rewritten(node, lambda part: replacements.get(id(part)))


def nodes(root: Any) -> Iterator[Any]:
    """Every node of a problem, objective, constraint or expression."""
    for part in (root.objective, *root.constraints) if isinstance(root, cp.Problem) else root.args:
        yield from nodes(part)
    yield root


def own_domain(node: Node) -> list[Any]:
    """The constraints that a variable's sign and bounds, or an atom's domain, stand for."""
    if not isinstance(node, cp.Variable):
        return list(node._domain()) if isinstance(node, Atom) and node.variables() else []
    signs = "nonneg", "pos", "nonpos", "neg"
    if node.attributes["bounds"] is None or not any(map(node.attributes.get, signs)):
        return [rewritten(bound, _without_a_full_mask) for bound in node.domain]
    # Up to 1.6, `domain` has only the first of these.
    unsigned: dict[str, Any] = node.attributes | dict.fromkeys(signs, False)
    twin = cp.Variable(node.shape, **unsigned)
    sign = node >= 0 if node.is_nonneg() else node <= 0
    return [sign, *(substituted(bound, [(twin, node)]) for bound in own_domain(twin))]


def _without_a_full_mask(node: Any) -> Any:
    """Up to 1.6, bounds are on the entries that a mask picks, even if that is all of them."""
    is_mask = type(node).__name__ == "special_index" and node.shape == node.args[0].shape
    return node.args[0] if is_mask and isinstance(node.args[0], cp.Variable) else None


def solved_exponent(power: Any) -> Any:
    """The exponent that cvxpy hands to a solver."""
    return power.p_used if hasattr(power, "p_used") else power.p_rational


def applied(atom: Any, arguments: list[Any]) -> Any:
    """An atom's value at these arguments."""
    value = atom.numeric(arguments)
    return np.reshape(value.toarray() if sparse.issparse(value) else value, atom.shape)


def epigraph_form(problem: cp.Problem, epigraph: Callable[..., Any]) -> Any:
    """The same minimum from affine atoms, squares and cones, with no constant folded.

    `epigraph(atom, args, cvxpys)` writes each atom that is not left as a square, and may call
    `cvxpys()` to do so.
    """

    def through(method: Any) -> Any:
        return lambda atom, args, **context: epigraph(
            atom, args, partial(method, atom, args, **context)
        )

    reduction: Any = Dcp2Cone(quad_obj=True)
    methods = reduction.cone_canon_methods
    reduction.cone_canon_methods = {atom: through(method) for atom, method in methods.items()}
    return reduction.apply(EvalParams().apply(problem)[0])[0]


def in_cones(atom: Any) -> tuple[cp.Expression, list[cp.Constraint]]:
    """An atom of affine arguments, as cvxpy writes it with new variables and their cones."""
    expression, constraints = Dcp2Cone().canonicalize_tree(atom, False)
    return expression, list(constraints)


def squared(node: Node) -> Any:
    """The atom that a square in `epigraph_form` stands for, or None. Its argument is `args[0]`."""
    return node.original_expression if isinstance(node, SymbolicQuadForm) else None


def settings_of(node: Node) -> list[Any]:
    """What an atom's or a constraint's class takes after its arguments."""
    settings = list(node.get_data() or ())
    return settings[:-1] if isinstance(node, cp.Constraint) else settings  # less its serial number


def constructor_settings(node: Any) -> list[Any]:
    """As `settings_of`, where that is right. Up to 1.7 a geometric mean keeps other things."""
    if type(node).__name__ == "geo_mean":
        return [list(node.p), max(weight.denominator for weight in node.w_dyad)]
    return settings_of(node)


def ids_in_use(elsewhere: int = 0) -> int:
    """The next serial number, kept past those of a process whose variables are unpickled here."""
    ID_COUNTER.count = max(ID_COUNTER.count, elsewhere)
    return int(ID_COUNTER.count)
