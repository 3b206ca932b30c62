"""The atoms and constraints of cvxpy that we have a rule for. Any other is refused by name."""

from enum import Enum, auto

import cvxpy as cp

from tikhonov._errors import InputError

Node = cp.Expression | cp.Constraint | cp.Minimize | cp.Maximize


class Rule(Enum):
    LEAF = auto()
    PICK = auto()  # each entry is an entry of an argument, or zero
    SUM = auto()  # each entry is a sum of entries of the arguments
    NEGATION = auto()
    PRODUCT = auto()  # linear in one argument while the other is constant
    ENTRYWISE = auto()  # curved, as are those that follow
    REDUCTION = auto()  # of all entries, or of those along an axis
    SPECTRAL = auto()  # of the symmetric part of its last argument
    QUADRATIC_FORM = auto()

    @property
    def is_curved(self) -> bool:
        return self in (Rule.ENTRYWISE, Rule.REDUCTION, Rule.SPECTRAL, Rule.QUADRATIC_FORM)


WRAPPERS = frozenset(
    f"{claim}_wrap"
    for claim in ("psd", "nsd", "nonneg", "nonpos", "symmetric", "skew_symmetric", "hermitian")
)

_KINDS = {
    Rule.LEAF: "variable parameter callbackparam constant",
    Rule.PICK: "index special_index reshape transpose promote broadcast_to hstack vstack "
    f"concatenate diag_vec diag_mat upper_tri conj real {' '.join(WRAPPERS)}",
    Rule.SUM: "addexpression sum trace cumsum",
    Rule.NEGATION: "negexpression",
    Rule.PRODUCT: "multiply mulexpression divexpression kron conv convolve",
    Rule.ENTRYWISE: "abs entr exp huber kl_div log log1p logistic maximum minimum power rel_entr "
    "xexp",
    Rule.REDUCTION: "cummax dotsort geo_mean log_sum_exp max min norm1 norm_inf normnuc pnorm "
    "quad_over_lin sigma_max sum_largest",
    Rule.SPECTRAL: "lambda_max lambda_sum_largest log_det matrixfrac tr_inv von_neumann_entr",
    Rule.QUADRATIC_FORM: "quadform",
}
_RULES = {name: rule for rule, names in _KINDS.items() for name in names.split()}

EQUATIONS = "equality", "zero"
INEQUALITIES = "inequality", "nonneg", "nonpos"
CONES = "soc", "rsoc", "expcone", "powcone3d", "powconend", "psd"


def kind(node: Node) -> str:
    """The name of its class, alike in every release of cvxpy."""
    name = type(node).__name__.lower().removesuffix("approx").removesuffix("atom")
    return {"geomean": "geo_mean"}.get(name, name)


def is_known(node: Node) -> bool:
    """A class from elsewhere can compute anything, whatever it is called or inherits from."""
    return kind(node) in _RULES and type(node).__module__.startswith("cvxpy.")


def rule_of(node: Node) -> Rule:
    if not is_known(node):
        advice = " Write its constraints as constraints." if kind(node) == "indicator" else ""
        raise InputError(f"we have no rule for the atom {type(node).__name__}.{advice}")
    return _RULES[kind(node)]


def require_known(constraint: cp.Constraint) -> None:
    is_cvxpys = type(constraint).__module__.startswith("cvxpy.")
    is_listed = kind(constraint) in (*EQUATIONS, *INEQUALITIES, *CONES)
    # An approximate cone goes to the solver with another exponent than it shows.
    if not (is_cvxpys and is_listed) or type(constraint).__name__.endswith("Approx"):
        raise InputError(
            f"we have no rule for a constraint of the kind {type(constraint).__name__}."
        )
