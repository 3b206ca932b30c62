"""Files that hold an optimisation problem."""
