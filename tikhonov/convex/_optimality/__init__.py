"""How far an answer to any convex problem is from feasible and optimal, and beside what sizes."""
