"""Files in: tables and other data sets, and optimisation problems."""

from tikhonov.data._dataset import Dataset
from tikhonov.data._load import BUNDLED, exists, load
from tikhonov.data._problems._load import PROBLEM_SUFFIXES, ProblemFile, load_problem

__all__ = [
    "BUNDLED",
    "PROBLEM_SUFFIXES",
    "Dataset",
    "ProblemFile",
    "exists",
    "load",
    "load_problem",
]
