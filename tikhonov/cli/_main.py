"""The `tikhonov` command. Command modules import nothing heavy until they run."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from typing import NoReturn

from tikhonov import __version__
from tikhonov._errors import InputError, SolverError, plain
from tikhonov.cli import _audit, _check, _derive, _native, _proof, _sweep, _verify
from tikhonov.cli._output import BAD_INPUT, INCONCLUSIVE, end_progress, only_json, print_error
from tikhonov.cli._stored import check_outputs

COMMANDS = (_verify, _derive, _check, _proof, _audit, _sweep, _native)

INTERRUPTED = 130
BROKEN_PIPE = 141


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(plain(message))  # it echoes the user's words


def build_parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog="tikhonov",
        description="The SVM as Tikhonov regularization: solve it four ways and check the answers.",
        epilog="Exit codes: 0 verified, 1 refuted, 2 bad input, 3 inconclusive.",
    )
    parser.add_argument("--version", action="version", version=f"tikhonov {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in COMMANDS:
        command.register(commands)
    for each in (parser, *commands.choices.values()):
        each.allow_abbrev = False  # a new flag must not break a script's abbreviation
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    sys.stderr = sys.stderr or io.StringIO()  # NumPy 2.0 cannot be imported if it is closed
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A file gets UTF-8 whatever the locale; a terminal that has no α gets an escape.
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        if sys.stdout is None:
            raise InputError("standard output is closed. To discard it, send it to /dev/null.")
        with ExitStack() as afterwards:
            afterwards.callback(sys.stdout.flush)
            afterwards.callback(end_progress)
            check_outputs(arguments := build_parser().parse_args(argv))
            if getattr(arguments, "json", False):
                afterwards.enter_context(only_json())
            return int(arguments.run(arguments))
    except BrokenPipeError:
        return BROKEN_PIPE
    except (Exception, KeyboardInterrupt) as error:  # Python would exit 1, which means "refuted"
        code, message = _explained(error)
        print_error(message)
        return code
    finally:
        # Python flushes again as it exits, and would replace the exit code if that failed.
        for stream in filter(None, (sys.stdout, sys.stderr)):
            try:
                stream.flush()
            except OSError:
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _explained(error: BaseException) -> tuple[int, str]:
    if isinstance(error, InputError | SolverError):
        return BAD_INPUT if isinstance(error, InputError) else INCONCLUSIVE, str(error)
    if isinstance(error, MemoryError):
        return INCONCLUSIVE, "out of memory. Use fewer rows (--sample N)."
    if isinstance(error, KeyboardInterrupt):
        return INTERRUPTED, "interrupted."
    if isinstance(error, OSError):
        return BAD_INPUT, f"cannot use {error.filename or 'the output'}: {error.strerror or error}."
    if sys.flags.dev_mode:
        sys.excepthook(type(error), error, error.__traceback__)
    fault = f"a fault in tikhonov itself, so there is no verdict: {error!r}."
    return INCONCLUSIVE, f"{fault} To see where, set PYTHONDEVMODE=1."
