"""What a problem is: instance, kernels, losses, solution."""

from tikhonov.model._instance import Instance, MulticlassInstance
from tikhonov.model._kernels import RBF, Kernel, Linear, Polynomial
from tikhonov.model._solution import Solution
from tikhonov.model.losses import Loss

__all__ = [
    "RBF",
    "Instance",
    "Kernel",
    "Linear",
    "Loss",
    "MulticlassInstance",
    "Polynomial",
    "Solution",
]
