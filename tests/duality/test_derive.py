"""The derived dual attains the primal's optimum, and reads as a textbook's does."""

import shutil
import subprocess

import cvxpy as cp
import numpy as np
import pytest

import tikhonov as tk
from benchmarks.published_variants import VARIANTS
from benchmarks.random_problems import draw
from tikhonov import formulations
from tikhonov.cli import main
from tikhonov.duality import _conjugates
from tikhonov.model import built_in_losses

pytestmark = pytest.mark.filterwarnings("ignore")

X = np.random.default_rng(0).normal(size=(9, 3))
Y, WEIGHTS = X[:, 0] + X[:, 1] ** 2 > 0.5, np.resize([2, 1, 0.5, 0], 9)
BUILDERS = ("hinge_tikhonov", "slack_primal", "representer_primal", "dual")


def optimum(problem):
    return problem.solve("CLARABEL", ignore_dpp=True, canon_backend=cp.SCIPY_CANON_BACKEND)


def attains(problem):
    return optimum(tk.derive(problem).dual) == pytest.approx(optimum(problem), rel=1e-5, abs=1e-5)


def dual_text(derived):
    return " ".join(str(derived).partition("Dual\n")[2].split())


def test_the_slack_primal_gives_the_dual_of_the_textbooks():
    derived = tk.derive(formulations.slack_primal(tk.Instance(X, Y, intercept=True)))
    assert dual_text(derived) == "maximize Σ αᵢ − ½‖Φᵀ(α∘y)‖² subject to 0 ≤ α ≤ C yᵀα = 0"
    assert derived.lagrangian == "C Σ ξᵢ + ½‖w‖² − αᵀ(y∘(Φw + b) − 1 + ξ) − ζᵀξ"
    assert derived.conditions["stationarity in w"] == "w = Φᵀ(α∘y)"
    assert derived.conditions["stationarity in ξ"] == "α + ζ = C"
    assert derived.conditions["complementarity of ζ"] == "ζ∘ξ = 0"
    assert [variable.name() for variable in derived.dual.variables()] == ["margin"]


def test_the_duals_variables_are_the_multipliers_and_its_parameter_is_the_primals():
    form = formulations.representer_primal(tk.Instance(X, Y, C=2))
    dual = tk.derive(form).dual
    form.set_C(7)
    solution = form.solve()
    assert optimum(dual) == pytest.approx(solution.objective)
    np.testing.assert_allclose(dual.variables()[0].value, solution.alpha, atol=1e-3)


@pytest.mark.parametrize("loss", built_in_losses())
def test_every_builder_under_every_loss(loss):
    instance = tk.Instance(X, Y, "linear", 2, intercept=True, weights=WEIGHTS, loss=loss)
    proven = float(tk.reference(instance).upper)
    for form in (getattr(formulations, name)(instance) for name in BUILDERS):
        assert form.to_C_form * optimum(tk.derive(form).dual) == pytest.approx(proven, rel=1e-5)


@pytest.mark.parametrize("build", [formulations.multiclass_primal, formulations.multiclass_dual])
def test_the_multicategory_builders(build):
    instance = tk.MulticlassInstance(X, np.arange(9) % 3, intercept=True)
    assert optimum(tk.derive(build(instance)).dual) == pytest.approx(tk.reference(instance).upper)


@pytest.mark.parametrize("name", VARIANTS)
def test_a_published_primal_gives_the_value_of_the_dual_by_hand(name):
    instance, variant = tk.Instance(X, X[:, 0] > 0, "linear", C=3, intercept=True), VARIANTS[name]
    derived, by_hand = tk.derive(variant.primal(instance)).dual, variant.dual(instance)
    assert abs(optimum(derived)) == pytest.approx(abs(optimum(by_hand)), rel=1e-5, abs=1e-7)


@pytest.mark.parametrize("seed", [*range(20), 1058, 1176])
@pytest.mark.skipif(cp.__version__.startswith("1.6."), reason="it calls bounded primals unbounded")
def test_a_random_composition_of_atoms(seed):
    assert attains(draw(seed))


@pytest.mark.versions
@pytest.mark.parametrize("atom", ["logistic", "huber", "quadform"])
def test_a_wrong_conjugate_is_caught(atom, monkeypatch):
    right = _conjugates.RULES[atom]

    def wrong(*arguments):
        found = right(*arguments)
        return found and found._replace(value=found.value / 2)

    monkeypatch.setitem(_conjugates.RULES, atom, wrong)
    assert not all(attains(draw(seed)) for seed in range(100))


def test_a_linear_program_in_the_users_names():
    A, b, c = np.array([[1.0, 2, 1], [3, 1, 0]]), np.array([4.0, 5]), np.array([1.0, 3, 2])
    x = cp.Variable(3, name="x", nonneg=True)
    problem = cp.Problem(cp.Minimize(c @ x), [rows := A @ x == b])
    derived = tk.derive(problem, names={"A": A, "b": b, "c": c, "price": rows})
    assert dual_text(derived) == "maximize −bᵀ·price subject to c + Aᵀ·price ≥ 0"
    assert [variable.name() for variable in derived.dual.variables()] == ["price"]
    assert attains(problem)


def test_an_atom_with_no_formula_goes_through_its_cones_and_the_text_says_so():
    M = cp.Variable((2, 2), name="M")
    problem = cp.Problem(cp.Minimize(cp.sigma_max(M - np.diag([3, 1])) + cp.sum_squares(M)))
    assert optimum(tk.derive(problem).dual) == pytest.approx(2.75)
    assert "conjugate of sigma_max here, so it went through its cone form" in str(
        tk.derive(problem)
    )


@pytest.mark.parametrize(
    "attributes", [{"diag": True}, {"PSD": True}, {"bounds": [np.diag([-np.inf, 2]), None]}]
)
def test_a_variables_own_attributes(attributes):
    M = cp.Variable((2, 2), **attributes)
    target, most = np.array([[-1, 3], [2, 1]]), np.array([[np.inf, 1], [np.inf, 5]])
    assert attains(cp.Problem(cp.Minimize(cp.sum_squares(M - target)), [most >= M]))


def test_no_optimum_in_the_primal_is_none_in_the_dual():
    x = cp.Variable()
    assert optimum(tk.derive(cp.Problem(cp.Minimize(x), [x >= 1, x <= 0])).dual) == np.inf
    assert optimum(tk.derive(cp.Problem(cp.Minimize(x), [x <= 0])).dual) == -np.inf


def test_the_text_does_not_grow_with_the_data():
    def text(n):
        data = np.random.default_rng(0).normal(size=(n, 3))
        return str(
            tk.derive(formulations.hinge_tikhonov(tk.Instance(data, data[:, 0] > 0, "linear")))
        )

    assert text(9) == text(4000)


@pytest.mark.parametrize(
    ("problem", "names", "message"),
    [
        (cp.Problem(cp.Maximize(cp.square(cp.Variable()))), None, "not convex"),
        (cp.Problem(cp.Minimize(cp.Variable(integer=True))), None, "whole numbers"),
        (cp.Problem(cp.Minimize(cp.Variable())), {"X": "data"}, "names\\['X'\\] must be"),
        ("primal", None, "expected a cvxpy problem"),
    ],
)
def test_what_has_no_dual_is_refused(problem, names, message):
    with pytest.raises(tk.InputError, match=message):
        tk.derive(problem, names=names)


def hostile():
    x = cp.Variable(2, name=r"$\input{a}%_^\x1b" + "\x1b[2J")
    return tk.derive(cp.Problem(cp.Minimize(cp.norm1(x)), [row := x >= 1]), names={"a&b ☃": row})


def test_a_users_name_stays_text():
    assert "\x1b" not in str(hostile()) and r"\input" not in hostile().to_latex()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="it needs a TeX engine")
def test_tex_takes_the_latex(tmp_path):
    body = "\n".join(d.to_latex() for d in (hostile(), *(tk.derive(draw(s)) for s in range(12))))
    preamble = r"\documentclass{article}\usepackage{amsmath}\begin{document}"
    (tmp_path / "a.tex").write_text(preamble + body + r"\end{document}", "ascii")
    subprocess.run(["pdflatex", "-halt-on-error", "a.tex"], cwd=tmp_path, check=True)


@pytest.mark.parametrize(
    ("flags", "shown"),
    [
        ([], "0 ≤ α ≤ C"),
        (["--variant", "Nu-SVC", "--intercept"], "Σ αᵢ ≥ ν"),
        (["--variant", "nu_svr"], "w = Φᵀ(α − β)"),
        (["--variant", "l1", "--loss", "logistic"], "‖Φᵀc‖∞ ≤ 1"),
        (["--latex"], r"0 \le \alpha \le C"),
    ],
)
def test_the_command(flags, shown, capsys):
    assert main(["derive", *flags]) == 0
    assert shown in capsys.readouterr().out
