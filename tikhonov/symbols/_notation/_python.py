"""A tree as Python, with cvxpy and NumPy. Its data may be arrays or cvxpy expressions."""

from typing import NamedTuple

import sympy as sp

from tikhonov.symbols._algebra._factors import Fact
from tikhonov.symbols._notation import trees as t
from tikhonov.symbols._notation._alphabet import Alphabet
from tikhonov.symbols._notation.trees import Tree

SUM, PRODUCT, ATOM = range(3)

MATRIX_POWER = '''def matrix_power(P, power):
    """Of a semidefinite matrix. It follows any parameters in P."""
    P = cp.Expression.cast_to_const(P)

    def value():
        eigenvalues, U = np.linalg.eigh(P.value.toarray() if hasattr(P.value, "nnz") else P.value)
        return (U * eigenvalues.clip(0) ** power) @ U.T

    return cp.CallbackParam(value, P.shape) if P.parameters() else value()
'''

# {0} and {1} are arguments, {all} is all of them, and {p} is the setting.
CALLS = {
    **{
        op: f"cp.{op}({{all}})"
        for op in ["abs", "maximum", "minimum", "square", "exp", "log", "rel_entr"]
    },
    **{
        op: f"cp.{op}({{all}})" for op in ["logistic", "huber", "outer", "trace", "diag", "log_det"]
    },
    "diagonal": "cp.diag({0})",
    "total": "cp.sum({0})",
    "inner": "cp.sum(cp.multiply({0}, {1}))",
    "sum_square_over": "cp.quad_over_lin({0}, {1})",
    "frobenius": 'cp.norm({0}, "fro")',
    "nuclear": "cp.normNuc({0})",
    "spectral": "cp.sigma_max({0})",
    "lambda_max": "cp.lambda_max({0})",
    "lambda_sum_largest": "cp.lambda_sum_largest({0}, {p})",
    "sum_largest": "cp.sum_largest({0}, {p})",
    "reciprocal": "(1 / ({0}))",
    "inverse": "matrix_power({0}, -1)",
    "root": "matrix_power({0}, 0.5)",
    "ones": "np.ones({0})",
    "zeros": "np.zeros([{all}])",
    "identity": "np.eye({0})",
    "vec": 'cp.vec({0}, order="F")',
    "reshape": 'cp.reshape({0}, ({1}, {2}), order="F")',
    "psd": "cp.PSD({0})",
    "exp_cone": "cp.ExpCone({all})",
    "pow": "cp.PowCone3D({all})",
}


class Code(NamedTuple):
    text: str
    binding: int = ATOM


def python(tree: Tree, alphabet: Alphabet) -> str:
    return _Writer(alphabet).code(tree).text


class _Writer:
    def __init__(self, alphabet: Alphabet) -> None:
        self._alphabet = alphabet

    def code(self, tree: Tree) -> Code:
        if hasattr(self, f"_{tree.op}"):
            own: Code = getattr(self, f"_{tree.op}")(tree, *tree.args)
            return own
        args = [self._at(arg) for arg in tree.args]
        return Code(CALLS[tree.op].format(*args, all=", ".join(args), p=tree.setting))

    def _at(self, tree: Tree, least: int = SUM) -> str:
        text, binding = self.code(tree)
        return text if binding >= least else f"({text})"

    def _name(self, tree: Tree) -> Code:
        return Code(self._alphabet.identifier(tree.setting))

    def _number(self, tree: Tree) -> Code:
        value = tree.setting
        return Code(str(value) if value.is_Integer and value < 10**15 else repr(float(value)))

    def _add(self, _: Tree, first: Tree, *rest: Tree) -> Code:
        signed = (("-", part.args[0]) if part.op == "neg" else ("+", part) for part in rest)
        return Code(
            self._at(first) + "".join(f" {s} {self._at(p, PRODUCT)}" for s, p in signed), SUM
        )

    def _neg(self, _: Tree, u: Tree) -> Code:
        return Code(f"-{self._at(u, PRODUCT)}", SUM)

    def _times(self, _: Tree, *factors: Tree) -> Code:
        arrays = [self._at(f, SUM) for f in factors if f.shape]
        parts = [self._at(f, ATOM) for f in factors if not f.shape or len(arrays) == 1]
        while len(arrays) > 2:
            arrays[-2:] = [f"cp.multiply({arrays[-2]}, {arrays[-1]})"]
        if len(arrays) == 2:
            parts.append(f"cp.multiply({arrays[0]}, {arrays[1]})")
        return Code(" * ".join(parts), PRODUCT if len(parts) > 1 else ATOM)

    def _scaled(self, _: Tree, above: Tree, below: Tree, body: Tree) -> Code:
        return self._over(_, t.times([above, body]), below)

    def _over(self, _: Tree, above: Tree, below: Tree) -> Code:
        return Code(f"{self._at(above, PRODUCT)} / {self._at(below, ATOM)}", PRODUCT)

    def _power(self, tree: Tree, u: Tree) -> Code:
        if not u.shape and not u.has_variables and tree.setting.is_Integer:
            return Code(f"{self._at(u, ATOM)} ** {tree.setting}", PRODUCT)
        return Code(f"cp.power({self._at(u)}, {tree.setting})")

    def _sum_square(self, _: Tree, u: Tree) -> Code:
        """Up to 1.8, cvxpy loses part of the square of a variable that is symmetric."""
        is_symmetric = u.op == "name" and u.has_variables and Fact.SYMMETRIC in u.setting.facts
        return Code(f"cp.sum_squares({self._at(Tree('vec', (u,)) if is_symmetric else u)})")

    def _xlogx(self, _: Tree, u: Tree) -> Code:
        return Code(f"-cp.entr({self._at(u)})", SUM)

    def _square_over(self, tree: Tree, u: Tree, below: Tree) -> Code:
        """cvxpy has it for one entry at a time."""
        if not tree.shape:
            return Code(f"cp.quad_over_lin({self._at(u)}, {self._at(below)})")
        u_, below_ = (self._at(Tree("vec", (t.filled(each, tree.shape),))) for each in (u, below))
        entries = f"cp.hstack([cp.quad_over_lin(_u, _t) for _u, _t in zip({u_}, {below_})])"
        return Code(f'cp.reshape({entries}, {self._shape(tree)}, order="F")')

    def _quad_form(self, _: Tree, u: Tree, P: Tree) -> Code:
        if not u.shape:
            return self.code(t.times([P, t.entrywise("square", u)]))
        matrix = f"cp.psd_wrap({self._at(P)})"
        if u.rank == 1:
            return Code(f"cp.quad_form({self._at(u)}, {matrix})")
        columns = f"_j in range({self._at(t.scalar(u.shape[1]))})"
        return Code(f"cp.sum([cp.quad_form({self._at(u, ATOM)}[:, _j], {matrix}) for {columns}])")

    def _on_rows(self, tree: Tree, u: Tree) -> Code:
        p = {None: "", 2: ", 2", sp.oo: ', "inf"'}.get(tree.setting, f", {tree.setting}")
        function = "pnorm" if tree.setting not in (None, 1, 2, sp.oo) else tree.op
        return Code(f"cp.{function}({self._at(u)}{p}{', axis=1' if tree.shape else ''})")

    _norm = _max = _min = _log_sum_exp = _on_rows

    def _geo_mean(self, tree: Tree, u: Tree) -> Code:
        return Code(
            f"cp.geo_mean({self._at(u)}{f', {list(tree.setting)}' if tree.setting else ''})"
        )

    def _transpose(self, _: Tree, A: Tree) -> Code:
        return Code(f"{self._at(A, ATOM)}.T")

    def _matmul(self, _: Tree, A: Tree, B: Tree) -> Code:
        return Code(f"{self._at(A, PRODUCT)} @ {self._at(B, ATOM)}", PRODUCT)

    def _scaled_rows(self, tree: Tree, v: Tree, M: Tree) -> Code:
        return self.code(t.times([t.outer(v, t.ones(tree.shape[1])), M]))

    def _scaled_columns(self, tree: Tree, M: Tree, v: Tree) -> Code:
        return self.code(t.times([t.outer(t.ones(tree.shape[0]), v), M]))

    def _slice(self, tree: Tree, whole: Tree, *bounds: Tree) -> Code:
        keys = [":"] * tree.setting + [":".join(map(self._at, bounds))]
        return Code(f"{self._at(whole, ATOM)}[{', '.join(keys)}]")

    def _stack(self, tree: Tree, *blocks: Tree) -> Code:
        if tree.setting == 1:
            rows = Tree("stack", tuple(map(t.transposed, blocks)), tree.shape[::-1], 0)
            return self._transpose(tree, rows)
        stack = "vstack" if tree.rank == 2 else "hstack"
        # cvxpy's vstack fails on some vectors: on a diagonal, and in 1.6 beside a matrix.
        parts = (
            f'cp.reshape({self._at(b)}, (1, -1), order="F")'
            if b.rank < tree.rank == 2
            else self._at(b)
            for b in blocks
        )
        return Code(f"cp.{stack}([{', '.join(parts)}])")

    def _compared(self, tree: Tree, left: Tree, right: Tree) -> Code:
        sides = [self._at(left), self._at(right)]
        if not tree.has_variables:
            sides[0] = f"cp.Constant(0) + {self._at(left, PRODUCT)}"
        return Code(f" { {'=': '==', '≤': '<=', '≥': '>='}[tree.setting[0]] } ".join(sides), SUM)

    def _soc(self, tree: Tree, radius: Tree, X: Tree) -> Code:
        radius = t.filled(radius, tree.shape)
        if X.rank == radius.rank:  # each cone has one entry
            return Code(f"cp.SOC({self._at(radius)}, cp.vstack([{self._at(X)}]))")
        return Code(
            f"cp.SOC({self._at(radius)}, {self._at(X)}{', axis=1' if radius.shape else ''})"
        )

    def _rsoc(self, tree: Tree, *parts: Tree) -> Code:
        axis = ", axis=1" if parts[0].shape else ""
        return Code(f"cp.RSOC({', '.join(map(self._at, parts))}{axis})")

    def _pownd(self, tree: Tree, W: Tree, z: Tree, alpha: Tree) -> Code:
        axis = ", axis=1" if z.shape else ""
        return Code(f"cp.PowConeND({self._at(W)}, {self._at(z)}, {self._at(alpha)}{axis})")

    def _shape(self, tree: Tree) -> str:
        sizes = [self._at(t.scalar(size)) for size in tree.shape]
        return f"({', '.join(sizes)}{',' if len(sizes) == 1 else ''})"
