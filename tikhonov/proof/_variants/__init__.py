"""Bounds on the optimum of a variant, from the instance and in enclosures.

Any f gives an upper bound, and any feasible multipliers give a lower one. A solver's are feasible
only nearly, so each lower bound allows for the way to feasible ones.
"""
