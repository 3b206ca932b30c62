"""Each atom and constraint class of the installed cvxpy is judged rightly, or refused by name.

Right is what Clarabel finds through cvxpy alone. A class with no example here must be refused.
"""

import importlib
import inspect
import pkgutil

import cvxpy as cp
import numpy as np
import pytest
from cvxpy.atoms.affine import wraps  # noqa: F401 (in EXAMPLES)
from cvxpy.transforms.partial_optimize import partial_optimize
from packaging.version import Version
from scipy import sparse

import tikhonov as tk
from benchmarks.derive import optimum

pytestmark = pytest.mark.filterwarnings("ignore")

RANDOM = np.random.default_rng(0)
A, B, V = RANDOM.normal(size=(2, 3)), RANDOM.normal(size=(3, 3)), np.array([0.7, -1.2, 2.0])
P = B @ B.T + np.eye(3)
TIGHT = {"tol_gap_abs": 1e-10, "tol_gap_rel": 1e-10, "tol_feas": 1e-10}

# Of a vector x and a matrix X of order 3. The tests keep those that this cvxpy can solve.
EXAMPLES = """
x + X[0] + 1
-x
A @ x
x @ B
A @ X @ B
sparse.csr_array(A) @ X
X @ sparse.csr_array(B)
V @ x
cp.multiply(V, x)
cp.multiply(X, V[:, None])
cp.multiply(sparse.csr_array(np.triu(B)), X)
x / V
X / 3
x[0] * V
cp.broadcast_to(x, (2, 3))
cp.concatenate([X, 2 * X], axis=1)
cp.conv(V[:2], x)
cp.convolve(V[:2], x)
cp.cumsum(x)
cp.cumsum(X, axis=1)
cp.diag(x, 1)
cp.diag(X, -1)
cp.hstack([x, 1, X[1]])
cp.vstack([x, X[0]])
X[::-1, 1:]
X[[0, 0, 2], [1, 1, 0]]
cp.kron(A, X)
cp.kron(X, A)
cp.reshape(X[:2], (3, 2), order="F")
cp.reshape(X[:2], (3, 2), order="C")
cp.sum(X, axis=0)
cp.sum(X, axis=1, keepdims=True)
cp.trace(X + X @ B)
X[:2].T
cp.upper_tri(X)
cp.conj(x)
np.arange(12.0).reshape(2, 2, 3) / 9 @ X
cp.sum(cp.reshape(cp.hstack([X, X]), (3, 3, 2), order="C"), axis=(0, 2))
wraps.psd_wrap(X) + wraps.symmetric_wrap(X) + wraps.hermitian_wrap(X)
wraps.nonneg_wrap(x) - wraps.nonpos_wrap(2 * x) + wraps.skew_symmetric_wrap(X)[0]
cp.quad_form(x, wraps.nsd_wrap(-P))
cp.CallbackParam(lambda: 2.0) * x
cp.Parameter(value=0.5) ** 0 * x[0] + cp.Parameter(value=0.5) ** 2 * x[1]
cp.sqrt(cp.Constant(2)) * x
cp.abs(x - V)
cp.entr(x)
cp.exp(x)
cp.huber(x - V, 0.5)
cp.huber(x[0], 0.5, t=X[0, 0])
cp.kl_div(x, X[0])
cp.rel_entr(x, X[0, 0])
cp.log(x)
cp.log1p(x)
cp.logistic(x)
cp.maximum(x, V, X[0, 0])
cp.minimum(X, V[:, None])
cp.xexp(cp.pos(x))
x**0
5 * x**0 + 2 * x**1 + x**2
x**2
x**3
x**4
x**0.5
x**-1.5
x**1.2345678
cp.power(x, 0.3, approx=False)
cp.cummax(x)
cp.cummax(X, axis=1)
cp.dotsort(x, V[:2])
cp.geo_mean(x)
cp.geo_mean(x, [1, 0, 2])
cp.geo_mean(x, [1, 3, 2], approx=False)
cp.geo_mean(X, axis=1)
cp.log_sum_exp(X, axis=0)
cp.max(X, axis=1, keepdims=True)
cp.min(x)
cp.norm1(X - B, axis=0)
cp.norm_inf(x - V)
cp.norm(X - B, 2, axis=1, keepdims=True)
cp.pnorm(x - V, 3)
cp.pnorm(x - V, 3, approx=False)
cp.pnorm(x, 0.5)
cp.harmonic_mean(x)
cp.normNuc(X - B)
cp.sigma_max(X - B)
cp.sum_largest(X, 2)
cp.sum_largest(X, 1.5, axis=1)
cp.sum_squares(X - B)
cp.sum_squares(X - B, axis=1)
cp.quad_over_lin(x - V, X[0, 0])
cp.quad_form(x - V, P)
cp.quad_form(x, cp.psd_wrap(sparse.csc_array(P)))
cp.quad_form(x, 1e-11 * P) * 1e11
cp.lambda_max(X + P)
cp.lambda_sum_largest(X + P, 2)
cp.log_det(X + P)
cp.matrix_frac(x, (X + X.T) / 2 + P)
cp.tr_inv((X + X.T) / 2 + P)
cp.von_neumann_entr(wraps.symmetric_wrap((X + X.T) / 2 + P))
cp.ptp(x)
cp.perspective(cp.sum_squares(x), cp.Variable(nonneg=True))
cp.suppfunc(y := cp.Variable(3), [cp.norm(y) <= 1])(x)
cp.transforms.indicator([x <= 1])
x == X[0] / 2
x <= 0.6
cp.Zero(x - 0.6)
cp.NonNeg(x - 1.4)
cp.NonPos(x - 0.6)
cp.SOC(x[0], X[0])
cp.SOC(x, X[:2])
cp.SOC(x[:2], X[:2], axis=1)
cp.RSOC(x[0] / 3, x[1], X[0])
cp.ExpCone(x - 0.6, X[0], X[1])
cp.PowCone3D(x, X[0], 1.4 * X[1], 0.3)
cp.PowCone3D(x[0], x[1], 1.4 * x[2], 0.3)
cp.PowConeND(X, 1.4 * x, np.full((3, 3), 1 / 3), axis=1)
X >> 0.4 * np.eye(3)
cp.constraints.RelEntrConeQuad(x, X[0], X[1], 2, 2)
""".strip().splitlines()

ATTRIBUTES = [
    {"nonneg": True},
    {"nonpos": True},
    {"symmetric": True},
    {"diag": True},
    {"PSD": True},
    {"NSD": True},
    {"bounds": [-0.2, 0.3]},
    {"sparsity": ([0, 1, 2], [1, 1, 0])},
]


def classes_in(root):
    return {type(root)}.union(*map(classes_in, getattr(root, "args", ())))


def built(source):
    """None if this cvxpy lacks it."""
    x, X = cp.Variable(3, name="x"), cp.Variable((3, 3), name="X")
    try:
        return eval(source, globals() | {"x": x, "X": X}), x, X
    except (AttributeError, TypeError, ValueError):
        return None, x, X


def solved(part, x, X):
    """A problem in which the part matters."""
    pull = cp.sum_squares(x - [1, 1.2, 0.8]) + cp.sum_squares(X - 1 - B / 9)
    constraints = [x >= 0.5, x <= 1.5, X >= 0.5, X <= 1.5]
    if isinstance(part, cp.Constraint):
        constraints.append(part)
    else:
        weights = np.linspace(0.2, 0.6, part.size).reshape(part.shape)
        term = cp.sum(cp.multiply(weights, part)) if part.shape else 0.4 * part
        pull += term if term.is_convex() else -term
    problem = cp.Problem(cp.Minimize(pull), constraints)
    problem.solve("CLARABEL", **TIGHT)
    return problem


def is_named(error, classes):
    names = {cls.__name__.lower().removesuffix("approx").removesuffix("atom") for cls in classes}
    return any(name.replace("_", "") in str(error).lower().replace("_", "") for name in names)


def assert_right_or_refused(problem, classes):
    # cvxpy's own value of a power is not that of the fraction with which it solves.
    value, variables = problem.solution.opt_val, problem.variables()
    try:
        assert optimum(tk.derive(problem).dual) == pytest.approx(value, rel=1e-5, abs=1e-8)
    except tk.InputError as error:
        assert is_named(error, classes), error
    try:
        report = tk.check_problem(problem)
    except tk.InputError as error:
        assert is_named(error, classes), error
        with pytest.raises(tk.InputError):
            tk.reference(problem)
        return False
    report.raise_for_verdict()
    assert report.details["proven"]
    assert float(report.bracket.lower) == pytest.approx(value, rel=1e-7, abs=1e-9)
    assert report.details["objective"] == pytest.approx(value, rel=1e-6)
    for leaf in (leaf for c in problem.constraints for leaf in c.dual_variables):
        leaf.save_value(None)
    for variable in variables:
        variable.save_value(0.97 * variable.value + 0.02 * (variable.value != 0))
    assert tk.check_problem(problem).verdict == "refuted"
    return True


@pytest.mark.parametrize("source", EXAMPLES)
def test_an_example_is_judged_rightly_or_refused_by_name(source):
    part, x, X = built(source)
    try:
        problem = solved(part, x, X)
    except Exception:
        if Version(cp.__version__) >= Version("1.10"):
            raise
        pytest.skip("this cvxpy cannot solve it")
    is_judged = assert_right_or_refused(problem, classes_in(part))
    may_be_refused = "perspective suppfunc indicator Quad t=X 1.23"
    assert is_judged or any(word in source for word in may_be_refused.split())


@pytest.mark.parametrize("attributes", ATTRIBUTES, ids=lambda given: next(iter(given)))
def test_a_variables_attributes_are_heeded(attributes):
    X = cp.Variable((3, 3), **attributes)
    problem = cp.Problem(cp.Minimize(cp.sum_squares(X - B)))
    problem.solve("CLARABEL", **TIGHT)
    tk.check_problem(problem).raise_for_verdict()
    assert optimum(tk.derive(problem).dual) == pytest.approx(problem.value)
    assert float(tk.reference(problem, 8).lower) == pytest.approx(problem.value)
    X.save_value(0.97 * (X.value.toarray() if sparse.issparse(X.value) else X.value))
    assert tk.check_problem(problem).verdict == "refuted"


def installed_classes():
    for module in pkgutil.walk_packages(cp.__path__, "cvxpy."):
        if module.name.startswith(("cvxpy.atoms", "cvxpy.constraints", "cvxpy.transforms")):
            for _, cls in inspect.getmembers(importlib.import_module(module.name), inspect.isclass):
                if issubclass(cls, cp.Expression | cp.Constraint) and not inspect.isabstract(cls):
                    yield cls


def test_every_class_without_an_example_is_refused_by_name():
    """No constructor is called, so an instance of an ordinary class stands in, under its name."""
    covered = {cls for source in EXAMPLES for cls in classes_in(built(source)[0])}
    others = set(installed_classes()) - covered - {cp.real}  # in cones, but cvxpy cannot solve it
    assert len(covered) > 60 and len(others) > 10
    for cls in others:
        x, is_constraint = cp.Variable(value=1.0), issubclass(cls, cp.Constraint)
        part = x <= 2 if is_constraint else cp.exp(x)
        part.__class__ = type(cls.__name__, (type(part),), {"__module__": cls.__module__})
        problem = cp.Problem(cp.Minimize(x), [part] if is_constraint else [part <= 3])
        for function in (tk.check_problem, tk.reference, tk.derive):
            with pytest.raises(tk.InputError, match=f"no rule for .* {cls.__name__}"):
                function(problem)


def test_a_partial_optimum_is_refused():
    x, y = cp.Variable(value=0.0), cp.Variable()
    part = partial_optimize(cp.Problem(cp.Minimize(cp.abs(x - y)), [y <= 0]), [y])
    for function in (tk.check_problem, tk.reference, tk.derive):
        with pytest.raises(tk.InputError, match="PartialProblem"):
            function(cp.Problem(cp.Minimize(part)))


def test_a_class_from_elsewhere_is_refused_whatever_it_inherits_from():
    class abs(cp.abs):
        def numeric(self, values):
            return 2 * np.abs(values[0])

    with pytest.raises(tk.InputError, match="no rule for the atom abs"):
        tk.check_problem(cp.Problem(cp.Minimize(abs(cp.Variable(value=0.0)))))
