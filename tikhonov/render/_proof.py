"""Proven bounds and rechecked certificates, for a terminal."""

from typing import Any

from tikhonov._errors import plain
from tikhonov.render import _wording as wording
from tikhonov.render._text import wrapped

LONGEST_FRACTION = 56  # characters, so that its sentence fits a line of 80


def print_bounds(name: str, result: dict[str, Any]) -> None:
    """`result` is `Bounds.to_dict()`."""
    rows = {kind: len(members) for kind, members in result["rows"].items()}
    lines = [*_bracket(name, result), _digits(result)]
    if result["distance"] is not None:
        # Rounding to two digits takes away less than a tenth.
        lines.append(f"The solution found has ‖f − f*‖ ≤ {1.1 * result['distance']:.2g}.")
    lines += wrapped(
        f"Rows: {rows['not_support']:,} certainly not support vectors, {rows['at_bound']:,} "
        f"certainly at the bound, {rows['undecided']:,} free or undecided."
    )
    print("\n".join([*lines, *_assumptions(result)]))


def print_optimum(name: str, result: dict[str, Any]) -> None:
    """`result` is the `to_dict()` of a problem's bracket."""
    if result["status"] in ("infeasible", "unbounded"):
        lines = wrapped(f"{name}: it is proven to be {result['status']}.", hanging="  ")
    else:
        lines = [*wrapped(f"{name}:"), *_bounds(result), _digits(result)]
    print("\n".join([*lines, *wrapped(result["cause"] or ""), *_assumptions(result)]))


def print_recheck(name: str, result: dict[str, Any]) -> None:
    """`result` is `Recheck.to_dict()`."""
    if result["reason"] is not None:
        print(plain(f"refuted: {name} is rejected: {result['reason']}"))
        return
    verdict = "verified: the certificate proves these bounds."
    print("\n".join([*_bracket(name, result), verdict, *_assumptions(result)]))


def _bracket(name: str, result: dict[str, Any]) -> list[str]:
    problem = wording.briefly(wording.facts(result["instance"], {}, ""))  # with every digit
    return [*wrapped(f"{name}: {problem}", hanging="  "), *_bounds(result)]


def _bounds(result: dict[str, Any]) -> list[str]:
    return ["", f"  lower  {result['lower']}", f"  upper  {result['upper']}", ""]


def _digits(result: dict[str, Any]) -> str:
    if result["exact"] is None:
        return f"Proven digits: {result['digits']}."
    if len(result["exact"]) <= LONGEST_FRACTION:
        return f"The optimum is exactly {result['exact']}."
    return "The optimum is known exactly. It is a long fraction, which --json gives."


def _assumptions(result: dict[str, Any]) -> list[str]:
    return [line for text in result["assumptions"] for line in wrapped(f"Assumed: {text}")]
