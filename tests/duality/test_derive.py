"""The derived dual, as it is printed, attains the primal's optimum and leads back to it."""

import shutil
import subprocess
from dataclasses import replace

import cvxpy as cp
import numpy as np
import pytest

import tikhonov as tk
from benchmarks import gallery, printed_text, random_builders, random_rearrangements
from benchmarks.derive import faults, optimum
from benchmarks.random_problems import draw
from derivations.step18_variants import example
from tikhonov import formulations, variants
from tikhonov.cli import main
from tikhonov.duality._steps import _conjugates
from tikhonov.model import built_in_losses
from tikhonov.symbols import Given, definite, positive, real, signs, size

pytestmark = pytest.mark.filterwarnings("ignore")

X = np.random.default_rng(0).normal(size=(9, 3))
Y, WEIGHTS = X[:, 0] + X[:, 1] ** 2 > 0.5, np.resize([2, 1, 0.5, 0], 9)
BUILDERS = ("hinge_tikhonov", "slack_primal", "representer_primal", "dual")


def part(derived, title="Dual"):
    return [line.split(": ")[-1] for line in printed_text.section(str(derived), title)]


def least(objective, *constraints):
    return cp.Problem(cp.Minimize(objective), list(constraints))


def test_the_slack_primal_gives_the_page_of_the_textbooks():
    derived = tk.derive(formulations.slack_primal(tk.Instance(X, Y, intercept=True)))
    assert part(derived) == ["Σ αᵢ − ½(α∘y)ᵀK(α∘y)", "0 ≤ α ≤ C", "yᵀα = 0"]
    assert derived.conditions["stationarity in w"] == "w = Φᵀ(α∘y)"
    assert derived.conditions["stationarity in ξ"] == "α + ζ = C"
    assert derived.conditions["complementarity of ζ"] == "ζ∘ξ = 0"
    assert "f(x) = Σ αᵢyᵢK(xᵢ, x) + b" in part(derived, "From the dual to the primal")
    assert {"αᵢ = 0 ⇒ mᵢ ≥ 1", "0 < αᵢ < C ⇒ mᵢ = 1", "αᵢ = C ⇒ mᵢ ≤ 1"} < {*derived.consequences}
    assert [variable.name() for variable in derived.dual.variables()] == ["margin"]
    assert all(constraint.label for constraint in derived.dual.constraints)


def test_recover_gives_the_known_optimum():
    data = [[3], [1], [0.25], [-2], [0.5]], [1, 1, 1, -1, -1]
    form = formulations.slack_primal(instance := tk.Instance(*data, "linear", 8, intercept=True))
    derived, right = tk.derive(form), tk.reference(instance).solution
    with pytest.raises(tk.InputError, match="Solve it first"):
        derived.recover()
    optimum(derived.dual)
    derived.recover()
    assert form.variables["b"].value == pytest.approx(right.b, abs=1e-6)
    np.testing.assert_allclose(form.f.value, right.decision_values, atol=1e-6)
    np.testing.assert_allclose(form.constraints["margin"].dual_value, right.alpha, atol=1e-6)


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
    for name in BUILDERS:
        assert not faults(tk.derive(getattr(formulations, name)(instance))), name


@pytest.mark.parametrize("build", [formulations.multiclass_primal, formulations.multiclass_dual])
def test_the_multicategory_builders(build):
    assert not faults(tk.derive(build(tk.MulticlassInstance(X, np.arange(9) % 3, intercept=True))))


@pytest.mark.parametrize("name", variants.TARGETS)
def test_every_variant(name):
    assert not faults(tk.derive(example(name).primal))


@pytest.mark.parametrize("name", gallery.SLIPS)
def test_a_published_primal_at_other_sizes(name):
    given, primal = gallery.example(name)["given"], gallery.example(name)["primal"]
    derived, declared = tk.derive(primal, given=given), Given(given)
    sizes = dict(zip(declared.sizes, (4, 4, 3, 2), strict=False))
    assert not faults(derived, derived.at(**declared.ordinary(sizes, np.random.default_rng(1))))


@pytest.mark.parametrize("seed", [*range(6), 1058, 1176])
@pytest.mark.skipif(cp.__version__.startswith("1.6."), reason="it calls bounded primals unbounded")
def test_a_random_composition_of_atoms(seed):
    assert not faults(tk.derive(draw(seed)))


@pytest.mark.parametrize("seed", range(6))
def test_a_random_builder_at_other_sizes(seed):
    derived = tk.derive(random_builders.draw(seed), given=random_builders.GIVEN)
    assert not faults(derived, derived.at(**random_builders.data(seed)))


@pytest.mark.parametrize("seed", [*range(4), 7, 11, 35])
def test_a_random_chain_of_affine_atoms(seed):
    assert not faults(tk.derive(random_rearrangements.draw(seed)))


x = cp.Variable(3, name="x")


@pytest.mark.parametrize(("name", "atom"), [("logistic", cp.logistic), ("huber", cp.huber)])
def test_a_wrong_conjugate_is_caught(name, atom, monkeypatch):
    right = _conjugates.RULES[name]

    def wrong(*arguments):
        found = right(*arguments)
        return replace(found, value=found.value * 0.99)

    monkeypatch.setitem(_conjugates.RULES, name, wrong)
    assert "printed dual" in faults(tk.derive(least(cp.sum(atom(x)), cp.sum(x) == 1)))


def test_a_size_is_never_printed_as_a_number():
    def primal(y, C, n):
        xi = cp.Variable(y.size, name="xi")
        return least(cp.sum_squares(xi - y) / n + C * cp.sum(xi), cp.sum(xi) == 1)

    derived = tk.derive(primal, given={"y": real("n"), "C": positive(), "n": size("n")})
    for n, C in ((1, 1), (2, 2), (14, 0.1)):
        assert not faults(derived, derived.at(y=np.arange(n), C=C))
    assert part(tk.derive(least(cp.sum_squares(x), cp.sum(x) == 1))) == ["−λ − nλ²/4"]


def test_a_number_that_could_be_two_names_is_refused():
    problem = least(0.1 * cp.norm1(x) + cp.sum(cp.pos(x - 0.1)))
    with pytest.raises(tk.InputError, match=r"same value. Declare it, as cp.Parameter"):
        tk.derive(problem, names={"C": 0.1, "epsilon": 0.1})


def test_a_named_vector_of_ones_stays():
    e = np.ones(3)
    assert part(tk.derive(least(cp.sum_squares(x), e @ x == 1), names={"e": e})) == ["−λ − ¼‖λe‖²"]


def test_no_letter_has_two_meanings():
    lam, L = cp.Parameter(name="lambda", pos=True, value=2), np.eye(3) + 1
    derived = tk.derive(least(lam * cp.quad_form(x, L), cp.sum(x) == 1), names={"L": L})
    assert part(derived, "Lagrangian") == ["ℒ = λxᵀLx + μ(Σ xᵢ − 1)"]


def test_a_parameter_is_never_frozen():
    z, tau = cp.Variable(2), cp.Parameter(name="tau", nonneg=True, value=0.0)
    derived = tk.derive(least(cp.sum_squares(cp.maximum(z, tau)) + cp.sum_squares(z - [-1, 2])))
    tau.value = 1.5
    assert optimum(derived.dual) == pytest.approx(4.75)


def test_a_parameter_that_may_be_zero_is_not_divided_by():
    lam = cp.Parameter(name="lam", nonneg=True, value=0.5)
    derived = tk.derive(least(cp.sum_squares(x - 1) + lam * cp.sum_squares(x), cp.sum(x) == 0))
    lam.value = 0
    assert optimum(derived.dual) == pytest.approx(3)


def test_a_least_size_is_stated_and_heeded():
    def primal(y):
        w = cp.Variable(y.size, name="w")
        return least(cp.sum_largest(w, 3) + cp.sum_squares(w - y))

    derived = tk.derive(primal, given={"y": real("n")})
    assert "We assume that n ≥ 3." in str(derived)
    assert not faults(derived, derived.at(y=[1, 2, 4, 3]))
    with pytest.raises(tk.InputError, match="only for n ≥ 3"):
        derived.at(y=[1, 2])


def test_a_term_that_counts_only_by_its_domain_is_refused():
    with pytest.raises(tk.InputError, match="keeps its domain"):
        tk.derive(least(cp.sum_squares(x + 1) - 0 * cp.sum(cp.sqrt(x))))


def test_a_weight_that_is_made_of_labels_has_its_sign():
    def primal(y):
        w = cp.Variable(y.size, name="w")
        return least((1 + y) @ cp.pos(1 - w) + cp.sum_squares(w))

    derived = tk.derive(primal, given={"y": signs("n")})
    assert optimum(derived.at(y=[1, -1, 1]).dual) == pytest.approx(2)


Q, S = cp.Variable((3, 3), name="Q"), cp.Variable((3, 3), name="S", symmetric=True)
W, N = cp.Variable((3, 2), name="W"), np.arange(9.0).reshape(3, 3) - 4
q, P = cp.Parameter(3, "q", pos=True), cp.Parameter((3, 3), "P", PSD=True)

AWKWARD = {
    "a sum of logarithms": lambda: cp.Problem(cp.Maximize(cp.sum(cp.log(x))), [cp.sum(x) == 1]),
    "entropy": lambda: cp.Problem(cp.Maximize(cp.sum(cp.entr(x))), [cp.sum(x) == 1]),
    "a length": lambda: least(cp.norm(x), cp.sum(x) == 1),
    "weights of geo_mean": lambda: least(-cp.geo_mean(x, [1, 2, 3]), cp.sum(x) == 1),
    "a parameter in kl_div": lambda: least(cp.sum(cp.kl_div(x, q)), cp.sum(x) == 1),
    "a parameter in a stack": lambda: least(cp.sum_squares(cp.hstack([x, q]) - 1), x >= q),
    "a parameter in quad_form": lambda: least(cp.sum(x), cp.quad_form(x, P) <= 1),
    "an infinite bound": lambda: least(cp.sum_squares(x - 9), x <= q + np.array([0, np.inf, 5])),
    "a tiny matrix": lambda: least(1e11 * cp.quad_form(x, 1e-11 * np.eye(3)), cp.sum(x) == 1),
    "norms of rows": lambda: least(
        cp.sum(cp.multiply(N[:, :1] + 5, cp.norm(W, 2, axis=1, keepdims=True)))
        + cp.sum_squares(W - N[:, 1:])
    ),
    "a cone on a matrix that is not symmetric": lambda: least(cp.sum_squares(Q - N), Q >> 0),
    "k eigenvalues": lambda: least(cp.lambda_sum_largest(S, 2) + cp.sum_squares(S - N - N.T)),
    "a matrix between vectors": lambda: least((x @ N) @ np.array([1, 2, 4]) + cp.sum_squares(x)),
    "vec of a diagonal": lambda: least(cp.sum_squares(x - 2), cp.diag(x)[::-1] <= N**2),
    "a reversed axis": lambda: least(cp.sum_squares(W - 1), (W @ N[:2, :2])[::-1, :2] <= N[:, 1:]),
    "a weight on each entry": lambda: least(q @ cp.square(x - [3, 1, 2]), cp.diff(x) >= 0),
    "a first power": lambda: least(cp.sum(x**1) + cp.sum_squares(x - 2)),
    "geo_mean of one entry": lambda: least(cp.sum_squares(x - 2) - cp.geo_mean(x[:1])),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_all_that_the_formula_needs_is_printed(name):
    q.value, P.value = np.ones(3), np.eye(3)
    derived = tk.derive(AWKWARD[name]())
    q.value, P.value = np.array([1, 2, 0.5]), np.eye(3) + 1
    assert not faults(derived)


def test_a_wrapped_matrix_counts_by_its_symmetric_part():
    z = cp.Variable(2)
    problem = least(cp.quad_form(z, cp.psd_wrap(np.array([[2.0, 2], [0, 2]]))) - 6 * cp.sum(z))
    assert optimum(tk.derive(problem).dual) == pytest.approx(-6)


def test_a_small_problem_with_indices_comes_out_in_scalars():
    z = cp.Variable(2, name="x")
    derived = tk.derive(least(3 * z[0] + z[1], z[0] + z[1] >= 2, z[0] <= 5, z[1] <= 4))
    assert part(derived)[-2:] == ["λ − μ = 3", "λ − ν = 1"]


def test_dual_norms_gradients_and_inverses():
    def nuclear(A, tau):
        W = cp.Variable(A.shape, name="W")
        return least(tau * cp.normNuc(W) + cp.sum_squares(W - A) / 2)

    def lasso(A, b):
        w = cp.Variable(A.shape[1], name="w")
        return least(cp.sum_squares(A @ w + b) / 2 + cp.norm1(w))

    def quadratic(P, b):
        w = cp.Variable(b.size, name="w")
        return least(cp.quad_form(w, P) / 2, w >= b)

    given = {"A": real("m", "n"), "b": real("m"), "P": definite("m"), "tau": positive()}
    assert "‖V‖₂ ≤ τ" in part(tk.derive(nuclear, given=given))
    assert "s = Aw + b" in tk.derive(lasso, given=given).conditions.values()
    assert "P⁻¹" in part(tk.derive(quadratic, given=given))[0]


def test_stars_subscripts_and_latex_of_ones_own():
    a, C = cp.Variable(3, name="alpha_star"), cp.Parameter(name="C_u", pos=True, value=2)
    rows = np.arange(90) % 3
    problem = least(cp.sum_squares(a[rows] - 1) + C * cp.norm1(a))
    derived = tk.derive(problem, names={"rows": rows}, latex={"C_u": r"\mathcal{C}"})
    assert "Cᵤ‖α*‖₁" in str(derived) and "•[rows]" in str(derived)
    assert r"\mathcal{C}" in derived.to_latex() and r"\alpha ^{*}" in derived.to_latex()


def test_a_linear_program_in_the_users_names():
    A, b, c = np.array([[1.0, 2, 1], [3, 1, 0]]), np.array([4.0, 5]), np.array([1.0, 3, 2])
    x = cp.Variable(3, name="x", nonneg=True)
    problem = cp.Problem(cp.Minimize(c @ x), [rows := A @ x == b])
    derived = tk.derive(problem, names={"A": A, "b": b, "c": c, "price": rows})
    assert part(derived) == ["−bᵀ·price", "Aᵀ·price ≥ −c"]
    assert [variable.name() for variable in derived.dual.variables()] == ["price"]
    assert not faults(derived)


def test_an_atom_with_no_formula_goes_through_its_cones_and_the_text_says_so():
    derived = tk.derive(
        least(cp.matrix_frac(x, S) + cp.sum_squares(x - 2) + cp.sum_squares(S - N @ N.T))
    )
    assert not faults(derived)
    assert "cvxpy's cones stand for it" in " ".join(str(derived).split())


@pytest.mark.parametrize(
    "attributes", [{"diag": True}, {"PSD": True}, {"bounds": [np.diag([-np.inf, 2]), None]}]
)
def test_a_variables_own_attributes(attributes):
    M = cp.Variable((2, 2), **attributes)
    target, most = np.array([[-1, 3], [2, 1]]), np.array([[np.inf, 1], [np.inf, 5]])
    assert not faults(tk.derive(least(cp.sum_squares(M - target), most >= M)))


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


def by_values(y):
    return least(cp.sum_squares(cp.Variable(y.size) - np.tanh(y.value)))


def by_a_size_in_disguise(y):
    return least(cp.sum_squares(cp.Variable(y.size) - y) * np.log(y.size))


@pytest.mark.parametrize(
    ("builder", "message"),
    [(by_values, "needs the values"), (by_a_size_in_disguise, "size"), (lambda z: 0, "asks for z")],
)
def test_a_builder_that_is_not_one_formula_for_all_data_is_refused(builder, message):
    with pytest.raises(tk.InputError, match=message):
        tk.derive(builder, given={"y": signs("n")})


def hostile():
    x = cp.Variable(2, name=r"$\input{a}%_^\x1b" + "\x1b[2J")
    return tk.derive(cp.Problem(cp.Minimize(cp.norm1(x)), [row := x >= 1]), names={"a&b ☃": row})


def test_a_users_name_stays_text():
    assert "\x1b" not in str(hostile()) and r"\input" not in hostile().to_latex()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="it needs a TeX engine")
def test_tex_takes_the_latex(tmp_path):
    published = map(gallery.example, gallery.SLIPS)
    pages = [tk.derive(names["primal"], given=names["given"]) for names in published]
    pages += [hostile(), *(tk.derive(draw(seed)) for seed in range(4))]
    body = "\n".join(page.to_latex() for page in pages)
    preamble = r"\documentclass{article}\usepackage{amsmath}\begin{document}"
    (tmp_path / "a.tex").write_text(preamble + body + r"\end{document}", "ascii")
    subprocess.run(["pdflatex", "-halt-on-error", "a.tex"], cwd=tmp_path, check=True)


@pytest.mark.parametrize(
    ("flags", "shown"),
    [
        ([], "0 ≤ α ≤ C"),
        (["--variant", "Nu-SVC", "--intercept"], "Σ αᵢ ≥ ν"),
        (["--variant", "nu_svr"], "w = Φᵀ(α − β)"),
        (["--variant", "l1", "--loss", "logistic"], "‖Φᵀ(α∘y)‖∞ ≤ 1"),
        (["--latex"], r"0 \le \alpha \le C"),
    ],
)
def test_the_command(flags, shown, capsys):
    assert main(["derive", *flags]) == 0
    assert shown in capsys.readouterr().out
