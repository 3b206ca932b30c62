"""A fit, a path and predictions as lines for a terminal."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tikhonov._errors import plain
from tikhonov.model import Array
from tikhonov.render import _wording as wording
from tikhonov.render._text import table, wrapped

# A longer path is shown at this many evenly chosen breakpoints, which fit on one screen.
SHOWN_ROWS = 20

# Where a spreadsheet would begin a formula, in a line that it may cut at commas or semicolons.
# Labels such as "+", "-1" and "-ve" are left as they are.
FORMULA = re.compile(r'(^|[,;])(?=[\s"]*([=@].|[+-](?!([+-]*|[\d.]+|ve)$)))')


def fit_lines(summary: dict[str, Any]) -> list[str]:
    rows = [
        ("objective", _number(summary["objective"], ".10g")),
        ("relative gap", _number(summary["gap"], ".1e")),
        ("support vectors", f"{summary['support_size']:,}"),
    ]
    if (pairs := len(summary["fits"])) > 1:
        rows.append(("pairs of classes", f"{pairs:,}; their objectives are summed"))
    if summary["saved"] is not None:
        rows.append(("saved to", summary["saved"]))
    return [*_heading(summary), "", *table(rows), "", *_ending(summary["status"])]


def path_lines(summary: dict[str, Any], *, every_row: bool) -> list[str]:
    points = summary["points"]
    count = len(summary["breakpoints"] if summary["exact"] else points)
    if not summary["exact"]:
        extent = f"A grid of {count:,} values of C, each started from the one before."
    elif summary["reach"] is None and not count:
        extent = (
            "The exact path has no breakpoints: no row changes its role as C grows, so the "
            "multipliers α are linear in C throughout. Here is the solution at the given C."
        )
    elif summary["reach"] is None:
        extent = f"The exact path has {count:,} breakpoints."
    else:
        extent = (
            f"The exact path has {count:,} breakpoints up to C = {summary['reach']:.3g}; "
            "beyond that, rounding hides them."
        )
    if summary["exact"] and count > SHOWN_ROWS and not every_row:
        points = [points[round(k)] for k in np.linspace(0, count - 1, SHOWN_ROWS)]
        extent += f" Here are {SHOWN_ROWS}; --all prints every one."
    rows = [("C", "objective", "support vectors", "relative gap")] + [
        (
            f"{point['C']:.8g}",
            _number(point["objective"], ".10g"),
            f"{point['support_size']:,}",
            _number(point["gap"], ".1e"),
        )
        for point in points
    ]
    body = [*table(rows, right=range(4)), ""] if points else []
    return [*_heading(summary, "C"), *wrapped(extent), "", *body, *_ending(summary["status"])]


def prediction_lines(predictions: NDArray[Any], values: Array | None) -> list[str]:
    """One line a row, with any decision values after tabs. Numbers keep every digit."""
    lines = [_label(p) if isinstance(p, str) else repr(p) for p in predictions.tolist()]
    if values is None:
        return lines
    rows = values.reshape(len(lines), -1).tolist()
    return ["\t".join([line, *map(repr, row)]) for line, row in zip(lines, rows, strict=True)]


def score_line(scores: dict[str, float], rows: int) -> str:
    if "rmse" in scores:
        return f"root mean squared error {scores['rmse']:.6g} on {rows:,} rows"
    line = f"accuracy {scores['accuracy']:.2%} on {rows:,} rows"
    if scores["unknown_labels"]:
        line += f", of which {scores['unknown_labels']:,} have a label that the model never saw"
    return line


def _heading(summary: dict[str, Any], *without: str) -> list[str]:
    facts = wording.facts(summary["instance"], summary["data"])
    problem = wording.briefly({name: facts[name] for name in facts if name not in without})
    return wrapped(f"{summary['data']['name']}: {problem}", hanging="  ")


def _ending(status: str) -> list[str]:
    return [status] if status == "optimal" else wrapped(f"not converged: {status}")


def _number(value: float | None, style: str) -> str:
    return "unknown" if value is None else format(value, style)


def _label(text: str) -> str:
    return FORMULA.sub(r"\1'", plain(text).replace("\n", "\\n"))
