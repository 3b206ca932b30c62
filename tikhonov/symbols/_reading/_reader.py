"""A cvxpy problem as a program in symbols."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import cvxpy as cp
import sympy as sp

from tikhonov._errors import InputError
from tikhonov.convex import Rule, entries_of, kind, kind_of, rule_of, sketch
from tikhonov.symbols._algebra._calculus import functions_in, symmetric_part
from tikhonov.symbols._algebra._expression import Expr, exact
from tikhonov.symbols._algebra._factors import Fact, Identity, Symbol
from tikhonov.symbols._algebra._functions import applied
from tikhonov.symbols._algebra._program import Relation
from tikhonov.symbols._algebra._signs import is_nonnegative, is_positive
from tikhonov.symbols._notation import letters
from tikhonov.symbols._notation._alphabet import Alphabet
from tikhonov.symbols._reading._every_size import NotInSymbols
from tikhonov.symbols._reading._linear_atoms import LinearAtoms, vec
from tikhonov.symbols._reading._source import Source, laid_out
from tikhonov.symbols._reading._tied_axes import keeps_its_order, reduced_axes

ENTRYWISE = "abs", "exp", "log", "logistic", "maximum", "minimum"
OF_A_SYMMETRIC_MATRIX = "lambda_max", "lambda_sum_largest", "log_det"

# cvxpy rounds the weights of a geometric mean to fractions with at most this denominator.
EXACT_GEO_MEAN = 1024


class NoFormula(Exception):
    """For this kind of cvxpy's atoms, here. It has to go through its cones."""

    def __init__(self, atom: str) -> None:
        self.atom = atom


@dataclass
class Reader:
    """`signed` are the ids of the nodes |u| that stand for a u whose sign is yet to be proven."""

    source: Source
    alphabet: Alphabet
    signed: Collection[int] = ()
    variables: dict[int, Expr] = field(default_factory=dict)  # by cvxpy's ids
    with_a_domain: list[tuple[Any, Expr]] = field(default_factory=list)  # atoms, as they were read

    def __post_init__(self) -> None:
        self._linear = LinearAtoms(self.source, self.alphabet, self.read)
        self._known: dict[int, Expr] = {}

    def declare(self, variable: cp.Variable, name: str) -> Symbol:
        shape, is_ = self._linear.shape(variable), variable.attributes
        is_symmetric = variable.ndim == 2 and variable.is_symmetric() and len(shape) == 2
        if variable.ndim > 2 and (is_["symmetric"] or is_["PSD"] or is_["NSD"] or is_["diag"]):
            raise InputError(
                f"we have no rule for {name or 'a variable'}, a stack of symmetric matrices."
            )
        if is_["diag"] and shape:
            symbol = Symbol(name, shape[:1], is_variable=True)
            whole = Expr.of(symbol).repeated(shape, (0,)) * Identity(shape[0])
        else:
            symbol = Symbol(
                name, shape, Fact.SYMMETRIC if is_symmetric else Fact.NONE, is_variable=True
            )
            whole = Expr.of(symbol)
        if is_["sparsity"] and shape:
            mask = Symbol("", shape, Fact.NONNEGATIVE)
            layout = laid_out(variable.shape, self.source.axes(variable))
            self.source.require_fixed(variable)
            self.source.values[mask] = 1.0 * (entries_of(variable) >= 0).reshape(layout, order="F")
            meaning = "1 at the entries that a sparse variable has, and 0 elsewhere"
            whole *= self.alphabet.invent(mask, letters.DATA_MATRICES, lambda: (meaning,))
        self.variables[variable.id] = whole
        return symbol

    def read(self, node: Any) -> Expr:
        if id(node) not in self._known:
            if isinstance(node, cp.Variable):
                return self.variables[node.id]
            if not node.size:
                raise InputError(f"`{sketch(node)}` has no entries. Leave it out.")
            rule = rule_of(node)
            read = (
                self.source.datum
                if rule is Rule.LEAF
                else self._curved
                if rule.is_curved
                else self._linear.read
            )
            self._known[id(node)] = read(node)
        return self._known[id(node)]

    def relation(self, constraint: Any) -> Relation:
        name, args = kind(constraint), constraint.args
        if kind_of(constraint) != "cone":
            whole = constraint.expr if len(args) == 2 else args[0]
            sides = [self._linear.broadcast(arg, whole) for arg in args]
            sides = [*sides, 0 * sides[0]][:2]
            cone: Any = "=" if kind_of(constraint) == "equation" else "≤"
            return Relation(cone, tuple(sides[::-1] if name == "nonneg" else sides))
        parts = tuple(
            self.read(arg).T if is_turned(constraint, arg) else self.read(arg) for arg in args
        )
        if name == "psd" and args[0].ndim > 2:
            raise InputError("we have no rule for a stack of semidefinite constraints.")
        if name == "psd" and not parts[0].shape:
            return Relation("≤", (0 * parts[0], parts[0]))
        if name in ("powcone3d", "powconend"):
            if constraint.alpha.parameters():
                raise InputError("we have no rule for a power cone whose exponent is a parameter.")
            alpha = self.read(constraint.alpha)
            alpha = alpha.T if is_turned(constraint, constraint.alpha) else alpha
            return Relation("pow" if name == "powcone3d" else "pownd", parts, alpha)
        cones: dict[str, Any] = {"expcone": "exp"}
        return Relation(cones.get(name, name), parts)

    def _curved(self, node: Any) -> Expr:
        try:
            is_entrywise = rule_of(node) is Rule.ENTRYWISE
            found = self._entrywise(node) if is_entrywise else self._reduction(node)
        except NoFormula:
            if node.variables():
                raise
            if node.parameters() or node.shape:
                raise InputError(
                    f"we have no formula for {kind(node)} of data, in `{sketch(node)}`."
                ) from None
            return Expr.of(float(node.value))
        if any(h.has_a_domain for h in functions_in(found)):
            self.with_a_domain.append((node, found))
        return found

    def _entrywise(self, node: Any) -> Expr:
        name, bends = kind(node), _bends(node)
        u, *others = (self._linear.broadcast(arg, node) for arg in node.args)
        if id(node) in self.signed and not (is_nonnegative(u) or is_nonnegative(-u)):
            raise NotInSymbols(
                f"the problem is convex only for some signs of `{sketch(node.args[0])}`."
            )
        if name == "abs" and node.args[0].is_nonneg() and any(bends):
            return u
        if name in ENTRYWISE:
            return applied(name, u, *others, bends=bends)
        if name == "log1p":
            return applied("log", 1 + u, bends=bends)
        if name == "entr":
            return -applied("xlogx", u, bends=bends)
        if name == "huber":
            return applied(name, u, self.read(node.M), bends=(*bends, 0))
        if name == "power":
            if node.p.parameters():
                raise InputError(
                    f"we have no rule for a power whose exponent is a parameter, `{sketch(node)}`."
                )
            p = exact(float(node.p.value))
            return (
                u
                if p == 1
                else applied(name, u, setting=p, bends=bends)
                if p
                else Expr.of(1, u.shape)
            )
        if name in ("rel_entr", "kl_div"):
            (t,) = others
            if is_positive(t):
                entropy = applied("xlogx", u) - u * applied("log", t)
            else:
                entropy = applied("rel_entr", u, t, bends=bends)
            return entropy if name == "rel_entr" else entropy - u + t
        raise NoFormula(name)

    def _reduction(self, node: Any) -> Expr:
        name, arg, bends = kind(node), node.args[0], _bends(node)
        if name == "quadform":
            P = self.read(node.args[1])
            return (
                applied("quad_form", self.read(arg), symmetric_part(P), bends=bends)
                if P.shape
                else P * applied("square", self.read(arg), bends=bends[:1])
            )
        gone = reduced_axes(node)
        if len(gone) == arg.ndim and name in ("pnorm", "norm1", "quad_over_lin"):
            while keeps_its_order(arg):  # as in a Frobenius norm
                arg = arg.args[0]
            gone = set(range(arg.ndim))
        u, kept = self.read(arg), self._linear.kept(arg)
        staying = [k for k, axis in enumerate(kept) if axis not in gone]
        if len(kept) > 2 and staying:
            raise InputError(
                f"we have no rule for {name} along an axis of an array with {len(kept)} axes."
            )
        p = {"norm1": 1, "norm_inf": math.inf, "pnorm": getattr(node, "p", None)}.get(name)
        if name == "quad_over_lin":
            return applied("square_over", u, self.read(node.args[1]), bends=bends).summed_to(
                staying
            )
        if p == 1 or (p and p > 1 and len(staying) == u.rank):
            is_its_own_size = arg.is_nonneg() and not arg.is_affine()  # as in a sum of norms
            return (u if is_its_own_size else applied("abs", u, bends=bends)).summed_to(staying)
        if name in ("max", "min", "log_sum_exp") and len(staying) == u.rank:
            return u
        if name in OF_A_SYMMETRIC_MATRIX and u.rank == arg.ndim == 2 and u == u.T:
            return applied(name, u, setting=exact(node.k) if hasattr(node, "k") else None)
        if name in ("normnuc", "sigma_max") and arg.ndim <= 2 and u.rank:
            function = "norm" if u.rank == 1 else "nuclear" if name == "normnuc" else "spectral"
            return applied(function, u, setting=2 if u.rank == 1 else None)
        if p == 2 and u.rank == 2 and not staying:
            return applied("frobenius", u, bends=bends)
        rows = vec(u) if not staying else u.T if staying == [1] else u
        if name in ("max", "min", "log_sum_exp"):
            return applied(name, rows, bends=bends)
        if p and p > 1 and (p in (2, math.inf) or not staying):
            return applied(
                "norm", rows, setting=sp.S(p) if p == math.inf else exact(float(p)), bends=bends
            )
        if name == "sum_largest" and rows.rank == 1 and not staying and node.k <= arg.size:
            return applied(name, rows, setting=exact(node.k), bends=bends)
        if (
            name == "geo_mean"
            and rows.rank == 1
            and not staying
            and len(node.w) == arg.size
            and all(node.w)
        ):
            shares = [exact(float(w)) for w in node.w]
            whole = math.lcm(*(share.q for share in shares))
            weights = tuple(int(w * whole) for w in shares) if len(set(shares)) > 1 else None
            if whole <= EXACT_GEO_MEAN or not weights:
                return applied(name, rows, setting=weights, bends=bends)
        raise NoFormula(name)


def is_turned(constraint: Any, part: Any) -> bool:
    """Whether cvxpy has a column for each cone of this constraint. The algebra has a row."""
    return bool(
        kind(constraint) in ("soc", "rsoc", "powconend") and part.ndim == 2 and constraint.axis == 0
    )


def _bends(atom: Any) -> list[int]:
    return [0 if arg.is_affine() else 1 if arg.is_convex() else -1 for arg in atom.args]
