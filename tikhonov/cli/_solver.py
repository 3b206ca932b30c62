"""What --solver means, in every command that has it."""

import ast
import os
import pkgutil
import re
import sys
from typing import Any

from tikhonov._errors import InputError

HELP = (
    "NAME is our best effort with a cvxpy solver, and all is Clarabel, ECOS and OSQP; "
    "NAME:key=value,... or NAME: is one plain solve; module:object is your own, and "
    "qp:module:function one of (P, q, G, h, A, b); may be repeated"
)

_QP = re.compile(r"^qp:(?=[\w.]+:[\w.]+(:|$))")


def read_solvers(texts: list[str] | None) -> list[Any] | None:
    return None if texts is None else [_solver(text) for text in texts]


def is_inert(text: str) -> bool:
    """Whether it imports nothing, and gives a solver no word that could name a file."""
    module, _, options = _parts(_QP.sub("", text))
    return not module and all(isinstance(value, int | float) for value in options.values())


def _solver(text: str) -> Any:
    from tikhonov.convex import Solver

    module, name, options = _parts(_QP.sub("", text))
    if not module:
        return Solver(name, **options) if ":" in text else name
    sys.path.append(os.getcwd())
    try:
        found = pkgutil.resolve_name(f"{module}:{name}")
    except Exception as error:
        raise InputError(
            f"--solver {text}: cannot import {name} from {module} ({error}). Options are written "
            "as NAME:key=value."
        ) from error
    return (Solver.qp if _QP.match(text) else Solver)(found, **options)


def _parts(text: str) -> tuple[str, str, dict[str, Any]]:
    """The module, if any; the solver's name; and its options."""
    own = re.fullmatch(r"([\w.]+):([\w.]+)(?::(.*))?", text)
    module, name, settings = own.groups("") if own else ("", *text.partition(":")[::2])
    options = {}
    for setting in filter(None, settings.split(",")):
        key, _, value = (part.strip() for part in setting.partition("="))
        if not key or not value or key in options:
            raise InputError(f"--solver {text}: write each option once, as key=value.")
        try:
            options[key] = ast.literal_eval(value.title() if value in ("true", "false") else value)
        except (ValueError, SyntaxError):
            options[key] = value
    return module, name, options
