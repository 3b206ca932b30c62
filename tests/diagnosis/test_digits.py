"""`digits=`: does an optimum round to these numbers?"""

import numpy as np
import pytest

import tikhonov as tk
from tikhonov.cli import main

# Both rows are on the margin: w = 2/3, b = −1/3 and α = 2/9.
PAIR = tk.Instance([[2], [-1], [5]], [1, -1, 1], "linear", intercept=True)


def printed(x, digits):
    return np.vectorize(lambda value: float(f"{value:.{digits}g}"))(x)


@pytest.mark.parametrize(
    ("numbers", "verdict"),
    [
        ({"alpha": [0.2222, 0.2222, 0], "b": -0.3333, "w": [0.6667]}, "verified"),
        ({"alpha": [0.2222, 0.2222, 0], "zeta": [0.7778, 0.7778, 1], "xi": [0, 0, 0]}, "verified"),
        ({"c": [0.3333, 0, 0]}, "verified"),  # another c of the same f
        ({"alpha": [0.2223, 0.2223, 0]}, "refuted"),
        ({"alpha": [0.2222, 0.2222, 0.0001]}, "refuted"),
        ({"alpha": [0.2222, 0.2222, 0], "b": -0.3334}, "refuted"),
        ({"alpha": [0.2222, 0.2222, 0], "w": [0.6666]}, "refuted"),
        ({"alpha": [0.2222, 0.2222, 0], "xi": [0, 0.0001, 0]}, "refuted"),
        ({"alpha": [0.2222, 0.2222, 0], "zeta": [0.7777, 0.7778, 1]}, "refuted"),
        ({"c": [0.3343, 0, 0]}, "refuted"),
    ],
)
def test_every_number_must_be_the_rounded_optimum(numbers, verdict):
    assert tk.check_kkt(PAIR, **numbers, digits=4).verdict == verdict


def test_any_optimum_will_do_where_alpha_or_b_is_not_unique():
    twins = tk.Instance([[3], [3], [-3]], [1, 1, -1], "linear", intercept=True)  # α₀ + α₁ = 1/18
    assert tk.check_kkt(twins, [0.0123, 0.0433, 0.0556], digits=3).verdict == "verified"
    assert tk.check_kkt(twins, [0.0123, 0.0435, 0.0556], digits=3).verdict == "refuted"
    assert tk.check_kkt(twins, [-0.0123, 0.0679, 0.0556], digits=3).verdict == "refuted"
    loose = tk.Instance([[1], [-1]], [1, -1], "linear", C=0.25, intercept=True)  # |b| ≤ ½
    assert tk.check_kkt(loose, [0.25, 0.25], b=0.437, digits=3).verdict == "verified"
    assert tk.check_kkt(loose, [0.25, 0.25], b=0.502, digits=3).verdict == "refuted"


@pytest.mark.parametrize("loss", ["hinge", "logistic", "square", "epsilon_insensitive", "many"])
def test_the_printed_optimum_is_verified_and_one_changed_entry_refutes(loss):
    rng = np.random.default_rng(2)
    X, y = rng.normal(size=(12, 3)), np.arange(12) % (3 if loss == "many" else 2)
    kind, loss = (tk.MulticlassInstance, "hinge") if loss == "many" else (tk.Instance, loss)
    instance = kind(X, y, C=30, loss=loss)
    alpha = tk.reference(instance).solution.alpha
    assert tk.check_kkt(instance, printed(alpha, 5), digits=5).verdict == "verified"
    assert tk.check_kkt(instance, alpha.round(3), digits=3).verdict == "verified"
    alpha.flat[np.abs(alpha).argmax()] *= 0.999
    assert tk.check_kkt(instance, printed(alpha, 5), digits=5).verdict == "refuted"


@pytest.mark.parametrize("options", [{"digits": 0}, {"digits": 2.5}, {"digits": 4, "rtol": 0.01}])
def test_bad_digits_are_refused(options):
    with pytest.raises(tk.InputError, match="digits"):
        tk.check_kkt(PAIR, [0.2222, 0.2222, 0], **options)


@pytest.mark.parametrize(
    ("alpha", "flags", "code", "words"),
    [
        ("0.2222\n0.2222\n0\n", "--digits 4 -b -0.3333", 0, "4 significant digits"),
        ("alpha\n0.2222\n0.2222\n0\n", "--digits 4", 0, "verified"),
        (",alpha\n0,0.2222\n1,0.2222\n2,0\n", "--digits 4", 0, "verified"),
        ("[0.2222 0.2222\n 0.    ]", "--digits 4 -C inf", 0, "hard margin"),
        ("0.2222, 0.2222, 0", "", 3, "--digits 4"),
        ("0.2222, -0.2222, 0", "--digits 4", 1, "dual_coef_"),
        ("0.2222, 0.2222", "", 2, "has 2 numbers"),
        ("0.2222\nx\n0\n", "", 2, "line 2"),
    ],
)
def test_the_command_reads_alpha_as_people_save_it(tmp_path, capsys, alpha, flags, code, words):
    (data := tmp_path / "d.csv").write_text("2,a\n-1,Z\n5,a\n")
    (claim := tmp_path / "a.txt").write_text(alpha)
    problem = ["--kernel", "linear", "--intercept", *flags.split()]
    assert main(["check", str(data), "--alpha", str(claim), *problem]) == code
    assert words in " ".join("".join(capsys.readouterr()).split())
