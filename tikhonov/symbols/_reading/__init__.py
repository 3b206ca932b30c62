"""From a cvxpy problem to a program in symbols. Each atom has a rule, or is refused by name."""
