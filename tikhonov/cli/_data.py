"""The flags that say which data to read, shared by the commands."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tikhonov.data import Dataset


def add_data_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help="a file, or a bundled set: breast-cancer, ...")
    group = parser.add_argument_group("the data")
    group.add_argument("--label", metavar="COLUMN", help="default: the last column")
    group.add_argument("--standardize", action="store_true", help="to mean 0 and variance 1")


def load_data(arguments: Namespace, *, regression: bool = False) -> "Dataset":
    from tikhonov.data import load

    return load(
        arguments.data,
        label=arguments.label,
        standardize=arguments.standardize,
        regression=regression,
    )
