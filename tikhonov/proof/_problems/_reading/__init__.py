"""From a cvxpy problem to an exact program, and back."""
