"""The proven optimum of any convex problem."""
