"""Problems from files: every number arrives, and what is broken is named with its place."""

import gzip
import json
from fractions import Fraction

import highspy
import numpy as np
import pytest
from scipy import io, sparse

import tikhonov as tk
from tikhonov.cli import main
from tikhonov.data import load, load_problem

# min ½(a² + 1e-15 b²) + 3a − 7 with 2 ≤ a + 1e-14 b ≤ 6, a free, and 4 ≤ b ≤ 4.5
MPS = """\
* a comment
NAME small
ROWS
 N cost
 G reach
COLUMNS
    a cost 3 reach 1
    b reach 1e-14
RHS
    rhs reach 2 cost 7
RANGES
    range reach 4
BOUNDS
 FR bound a
 LO bound b 4
 UP bound b 4.5
QUADOBJ
    a a 1
    b b 1e-15
ENDATA
"""
LP = """\
\\ a comment
Minimize
 cost: 3 a + [ a^2 + 1e-15 b^2 ] / 2 - 7
Subject To
 reach: a + 1e-14 b >= 2
Bounds
 a free
 4 <= b <= 4.5
End
"""
A = 2 - Fraction(1e-14) * Fraction(4.5)
OPTIMUM = (A**2 + Fraction(1e-15) * Fraction(4.5) ** 2) / 2 + 3 * A - 7

# min a + b with [[a, 1], [1, b]] ⪰ 0 and a ≥ 2
SDPA = """\
" a comment
2 = mDIM
2 = nBLOCK
(2, -1) = bLOCKsTRUCT
{1.0, 1.0}
0 1 1 2 -1
0 2 1 1 2
1 1 1 1 1
1 2 1 1 1
2 1 2 2 1
"""


@pytest.fixture
def saved(tmp_path):
    def save(content, name="problem"):
        (path := tmp_path / name).write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        return path

    return save


@pytest.mark.parametrize("text", [MPS, LP], ids=["MPS", "LP"])
@pytest.mark.parametrize(
    "spelt",
    [
        str.encode,
        lambda t: t.replace("\n", "\r\n").encode("utf-16"),
        lambda t: gzip.compress(t.encode()),
    ],
    ids=["plain", "windows", "packed"],
)
def test_even_tiny_coefficients_arrive_unchanged(text, spelt, saved):
    proven = tk.reference(load_problem(saved(spelt(text))))
    assert proven.lower == proven.upper == OPTIMUM
    assert "rows ≥" in proven.multipliers


def test_fixed_columns_allow_spaces_in_names(saved):
    text = """\
NAME          FIXED
OBJSENSE MAXIMIZE
OBJNAME
    GAIN
ROWS
 N  UNUSED
 N  GAIN
 E  ROW 1
COLUMNS
    X 1       GAIN               3.0   ROW 1            1.0D2
    X 1       UNUSED            -1.0
RHS
              ROW 1              2.0
RANGES
    RANGE     ROW 1              3.0
ENDATA
"""
    assert tk.reference(load_problem(saved(text))).lower == Fraction(15, 100)


@pytest.mark.parametrize("seed", range(5))
def test_what_highs_writes_has_the_optimum_that_highs_finds(seed, tmp_path):
    random, highs = np.random.default_rng(seed), highspy.Highs()
    highs.setOptionValue("output_flag", False)
    sides = [(-np.inf, 4), (-3, np.inf), (-2, 5), (0, 0), (0, np.inf), (-np.inf, np.inf)]
    for k in random.permutation(6):
        highs.addCol(random.integers(-5, 6), *sides[k], 0, [], [])
    for k in random.permutation(10):
        highs.addRow(*sides[min(k, 2 + (k == 9))], 6, np.arange(6), random.integers(-4, 5, 6))
    highs.changeObjectiveOffset(7)
    highs.changeObjectiveSense([highspy.ObjSense.kMinimize, highspy.ObjSense.kMaximize][seed % 2])
    highs.writeModel(str(path := tmp_path / "drawn.mps"))
    highs.run()
    assert float(tk.reference(load_problem(path)).lower) == pytest.approx(highs.getObjectiveValue())


def test_a_concave_maximum_is_read_as_one(saved):
    text = "Maximize\n obj: 3 a + [ -2 a^2 ] / 2\nBounds\n a <= 1e30\nEnd\n"
    assert tk.reference(load_problem(saved(text))).lower == Fraction(9, 4)


def test_an_sdpa_file_with_a_diagonal_block(saved):
    proven = tk.reference(load_problem(saved(SDPA)), 10)
    assert proven.lower <= 2.5 <= proven.upper and proven.digits >= 10


def test_a_matlab_file_of_a_qp(tmp_path):
    rows = {"A": sparse.csc_array([[1.0, 1], [1, 0]]), "l": [2, -1e20], "u": [2, 0.5]}
    io.savemat(path := tmp_path / "qp.mat", {"P": np.eye(2), "q": [0, 0], "r": 1, **rows})
    assert tk.reference(load_problem(path)).lower == 2.25


@pytest.mark.parametrize(
    ("text", "old", "new", "message"),
    [
        (MPS, "cost 3", "cost 3,5", "line 7.*3,5"),
        (MPS, "b reach", "b raech", "line 8.*raech"),
        (MPS, "1e-14\n", "1e-14\n    b reach 5\n", "line 9.*given before"),
        (MPS, "reach 1\n", "reach\n", "line 7.*pairs"),
        (MPS, "UP bound b", "UP bound c", "line 16.*not defined"),
        (MPS, "RANGES\n    range", "    other", "line 11.*second set"),
        (MPS, " G reach", " G reach\n L reach", "line 6.*declared before"),
        (MPS, "ROWS", "OBJSENSE BIGGEST\nROWS", "line 3.*MAX or MIN"),
        (MPS, " a comment", "SENSE:Maximize", "only a comment"),
        (MPS, "QUADOBJ", "QCMATRIX reach", "line 17.*not read"),
        (MPS, "QUADOBJ", "QMATRIX\n    a b 1e-9", "both triangles"),
        (MPS, "ENDATA\n", "", "line 19.*cut short"),
        (MPS, " LO bound b 4", " LI bound b 4", 'line 15: "b" is an integer'),
        (MPS, " LO bound b 4\n UP bound b 4.5", " UP bound b -1", "line 15.*negative upper bound"),
        (LP, ">= 2", ">= two", "line 5.*two"),
        (LP, "reach: a", "reach: 5 + a", "line 5.*constant"),
        (LP, "End", "General\n b\nEnd", "integer"),
        (SDPA, "2 1 2 2 1", "2 1 2 3 1", "line 10.*outside"),
        (SDPA, "2 1 2 2 1", "2 1 2 2", "line 10.*5 numbers"),
        (SDPA, "2 1 2 2 1", "", "line 9.*cut short"),
        (SDPA, "0 2 1 1 2", "0 1 2 1 2", "line 7.*given before"),
        (SDPA, "1.0}", "nan}", "line 5.*not a number"),
        (SDPA, "(2,", "(200000,", "limit"),
        ("a,b\n1,2\n", "", "", "not an MPS"),
    ],
    ids=lambda value: value[-12:],
)
def test_a_broken_file_is_refused_with_the_place(text, old, new, message, saved):
    with pytest.raises(tk.InputError, match=message):
        load_problem(saved(text.replace(old, new)))


def test_an_oversized_file_is_refused_before_it_is_read(saved):
    with open(path := saved(MPS), "ab") as file:
        file.truncate(400_000_000)
    with pytest.raises(tk.InputError, match="300,000,000 bytes"):
        load_problem(path)


def test_certify_takes_a_problem_file_and_other_commands_say_so(saved, capsys):
    path = str(saved(MPS))
    assert main(["certify", path, "--json"]) == 0
    assert Fraction(json.loads(capsys.readouterr().out)["exact"]) == OPTIMUM
    assert main(["certify", str(saved(LP.replace("a free", "a <= 1"), "none.lp"))]) == 0
    assert "proven to be infeasible" in capsys.readouterr().out
    assert main(["certify", path, "--kernel", "linear"]) == main(["verify", path]) == 2
    errors = capsys.readouterr().err
    assert "--kernel does not apply" in errors and "`tikhonov certify`" in errors


def test_a_table_is_not_taken_for_a_problem(saved):
    assert load(saved("min max end\n1 2 0\n3 4 1\n")).X.shape == (2, 2)
    assert load(saved("NAME\tROWS\n1\t0\n3\t1\n")).X.shape == (2, 1)
