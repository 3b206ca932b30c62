"""The optimum of a linear or quadratic program, in exact arithmetic."""
