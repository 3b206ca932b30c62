"""A derivation on data: the dual as a cvxpy problem, and the way back."""
