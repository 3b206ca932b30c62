"""The `tikhonov` command. Command modules import nothing heavy until they run."""

import argparse
import io
import os
import sys
from collections.abc import Sequence

from tikhonov import __version__
from tikhonov._errors import InputError
from tikhonov.cli import _audit, _certify, _fit, _path, _predict, _recheck, _sweep, _verify
from tikhonov.cli._output import BAD_INPUT, INCONCLUSIVE, print_error

COMMANDS = (_verify, _certify, _recheck, _audit, _sweep, _fit, _predict, _path)

INTERRUPTED = 130
BROKEN_PIPE = 141


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tikhonov",
        description="The SVM as Tikhonov regularization: solve it four ways and check the answers.",
        epilog="Exit codes: 0 verified, 1 refuted, 2 bad input, 3 inconclusive.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"tikhonov {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in COMMANDS:
        command.register(commands)
    for subparser in commands.choices.values():
        subparser.allow_abbrev = False  # a new flag must not break a script's abbreviation
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A file gets UTF-8 whatever the locale; a terminal that has no α gets an escape.
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    arguments = build_parser().parse_args(argv)
    try:
        code = int(arguments.run(arguments))
        sys.stdout.flush()
    except InputError as error:
        print_error(str(error))
        return BAD_INPUT
    except MemoryError:
        print_error("out of memory. Use fewer rows (--sample N).")
        return INCONCLUSIVE
    except KeyboardInterrupt:
        print_error("interrupted.")
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return BROKEN_PIPE
    return code
