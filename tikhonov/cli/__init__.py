"""Arguments and exit codes, nothing else."""

from tikhonov.cli._main import main

__all__ = ["main"]
