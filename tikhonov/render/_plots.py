"""Plots of a report. Each returns a matplotlib figure, and touches none of pyplot's state."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from tikhonov._errors import InputError, plain
from tikhonov.model import Array, Indices, Instance, Solution, dense
from tikhonov.render._tables import share_of_tolerance
from tikhonov.report import Report, Status

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED, GREY = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#666666"
CLASS_COLOURS = (BLUE, ORANGE, GREEN, RED, "#cc79a7", "#56b4e9", "#f0e442", "#000000")

# Inches: the text is still legible when this is the width of a phone.
WIDTH, HEIGHT = 4.6, 3.8

# Points a side at which f is evaluated to draw a boundary.
GRID = 160

# More markers than this are drawn as pixels, to keep a vector file small.
MOST_VECTOR_POINTS = 2_000

# Residuals are shown from this share of their tolerance up to its reciprocal.
LEAST_SHARE = 1e-10

# Kinds of point differ in shape, so that they survive printing in grey.
_MARKERS: tuple[dict[str, Any], ...] = (
    {"marker": "o", "s": 12, "linewidths": 0, "alpha": 0.6},
    {"marker": "o", "s": 42, "edgecolors": "black", "linewidths": 1.1, "zorder": 3},
    {"marker": "x", "s": 26, "linewidths": 1.3},
    {"marker": "s", "s": 14, "linewidths": 0},
    {"marker": "^", "s": 20, "linewidths": 0},
    {"marker": "+", "s": 30, "linewidths": 1.2},
)


def plot_margins(report: Report, ax: "Axes | None" = None) -> "Figure":
    """α against the margin y f(x), or under a regression loss against y − f(x).

    Parameters
    ----------
    report : Report
    ax : matplotlib Axes, optional

    Returns
    -------
    matplotlib Figure
    """
    if report.points is None or not 0 < len(report.points.margins) == len(report.points.alpha):
        raise InputError("this report has no α and margin for each point.")
    ax = ax or new_axes()
    margins, alpha = np.array(report.points.margins, float), np.array(report.points.alpha, float)
    for name, rows, style in _kinds_of_point(report, len(margins)):
        ax.scatter(margins[rows], alpha[rows], color=GREY, label=f"{name} ({len(rows):,})", **style)
    classes = report.instance.get("classes", ())
    margin = "m, against the nearest rival class" if len(classes or ()) > 2 else "m = y f(x)"
    edge, meaning = (0, "y − f(x)") if classes is None else (1, margin)
    ax.axvline(edge, color=GREY, linewidth=0.8, linestyle="--", zorder=0)
    ax.set(xlabel=meaning, ylabel="α")
    return with_legend(ax)


def plot_residuals(report: Report, ax: "Axes | None" = None) -> "Figure":
    """Each check's worst residual as a share of its tolerance. Left of 1 is within it.

    Parameters
    ----------
    report : Report
    ax : matplotlib Axes, optional

    Returns
    -------
    matplotlib Figure
    """
    shares = [(c, share_of_tolerance(c)) for c in report.checks if not c.by_definition]
    measured = [(check, share) for check, share in shares if share is not None]
    if not measured:
        raise InputError("this report has no check with a residual and a tolerance.")
    names = list(dict.fromkeys(check.name for check, _ in measured))
    ax = ax or new_axes(height=max(2.0, 1.3 + 0.2 * len(names)))
    for status, colour, marker in zip(Status, (GREEN, RED, ORANGE), "oX^", strict=True):
        found = [(share, names.index(c.name)) for c, share in measured if c.status == status]
        if found:
            x, y = np.transpose(found)
            x = np.clip(x, LEAST_SHARE, 1 / LEAST_SHARE)
            ax.scatter(x, y, s=22, color=colour, marker=marker, alpha=0.7, label=str(status))
    ax.axvline(1, color="black", linewidth=0.8)
    ax.set(xscale="log", xlabel="residual / tolerance", ylim=(len(names) - 0.5, -0.5))
    ax.set_yticks(range(len(names)), map(plain, names), fontsize="small", parse_math=False)
    ax.grid(axis="y", linewidth=0.3)
    return with_legend(ax)


def plot_boundary(report: Report, ax: "Axes | None" = None) -> "Figure":
    """Data of two features, with f = 0 and the margins f = ±1, or with each class's region.

    Parameters
    ----------
    report : Report
    ax : matplotlib Axes, optional

    Returns
    -------
    matplotlib Figure
    """
    solution = _drawable_solution(report)
    ax = ax or new_axes()
    instance = solution.instance
    assert instance.classes is not None
    X = dense(instance.X)
    colours = [CLASS_COLOURS[k % len(CLASS_COLOURS)] for k in range(len(instance.classes))]
    _draw_regions(ax, solution, X, colours)

    _, classes = np.unique(instance.y, return_inverse=True)
    for label, colour in zip(instance.classes.tolist(), colours, strict=True):
        ax.scatter([], [], color=colour, marker="s", label=f" {_shortened(str(label))}")
    for name, rows, style in _kinds_of_point(report, len(X)):
        ax.scatter([], [], color=GREY, label=name, **style)
        ax.scatter(*X[rows].T, color=[colours[k] for k in classes[rows]], **style)
    names = report.details.get("data", {}).get("feature_names", ())
    if len(names) != 2:  # a pipeline may have made these features from others
        names = ["feature 1", "feature 2"]
    ax.set_xlabel(_shortened(names[0]), parse_math=False)
    ax.set_ylabel(_shortened(names[1]), parse_math=False)
    return with_legend(ax)


CAPTIONS = {
    plot_boundary: "The data and the boundary; with two classes, the margins f = ±1 are dashed.",
    plot_margins: "Each point's dual variable α against its margin or residual.",
    plot_residuals: "Each residual as a share of its tolerance; those left of the line are within "
    f"it. Shares below {LEAST_SHARE:g} are drawn there.",
}


def _drawable_solution(report: Report) -> Solution:
    """The solution that sorted the points, or else the first, if its data lies in a plane."""
    sorter = report.points and report.points.formulation
    for solution in sorted(report.solutions, key=lambda s: s.formulation != sorter):
        instance = solution.instance
        planar = instance.X.shape[1] == 2 and not instance.kernel.is_precomputed
        whole = instance.n == report.instance.get("n")  # and not one pair of several classes
        finite = np.isfinite(solution.decision_values).all()
        if planar and whole and finite and instance.classes is not None:
            return solution
    raise InputError(
        "a boundary needs classes, two features and the data, which a report loaded from JSON "
        "does not hold."
    )


def _draw_regions(ax: "Axes", solution: Solution, X: Array, colours: list[str]) -> None:
    low, high = X.min(axis=0), X.max(axis=0)
    border = 0.08 * np.where(high > low, high - low, np.maximum(1, np.abs(low)))
    u, v = np.meshgrid(*np.linspace(low - border, high + border, GRID).T)
    f = solution.decision_function(np.column_stack([u.ravel(), v.ravel()]))
    if isinstance(solution.instance, Instance):
        f = np.column_stack([-f, f]) / 2
    f = f.reshape(GRID, GRID, -1)
    for k, colour in enumerate(colours):
        lead = f[..., k] - np.delete(f, k, axis=-1).max(axis=-1)  # with two classes, ±f
        if lead.max() > 0:
            ax.contourf(u, v, lead, [0, 2 * lead.max()], colors=[colour], alpha=0.1)
        if lead.min() < 0 < lead.max():
            ax.contour(u, v, lead, [0], colors="black", linewidths=1.2)
        if len(colours) == 2 and lead.min() < 1 < lead.max():
            ax.contour(u, v, lead, [1], colors=GREY, linewidths=0.8, linestyles="--")
    ax.set(xlim=(u.min(), u.max()), ylim=(v.min(), v.max()))


def _kinds_of_point(report: Report, n: int) -> Iterator[tuple[str, Indices, dict[str, Any]]]:
    points = report.points
    groups: dict[str, Any] = {"data": range(n)}
    if points is not None:
        others = np.setdiff1d(range(n), points.support)
        groups = points.groups or {"α = 0": others, "support vectors": points.support}
    for k, (name, rows) in enumerate(groups.items()):
        if len(rows):
            style = _MARKERS[k % len(_MARKERS)] | {"rasterized": n > MOST_VECTOR_POINTS}
            yield plain(name), np.array(rows, int), style


def with_legend(ax: "Axes") -> "Figure":
    """Above the axes, where it hides no point."""
    legend = ax.legend(
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=6 if sum(map(len, ax.get_legend_handles_labels()[1])) < 32 else 3,
        fontsize="small",
        frameon=False,
        borderaxespad=0.2,
        columnspacing=0.8,
        handletextpad=0.1,
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    return cast("Figure", ax.figure)


def _shortened(name: str, most: int = 32) -> str:
    text = plain(name).replace("\n", " ")
    return text if len(text) <= most else f"{text[: most - 1]}…"


def new_axes(height: float = HEIGHT) -> "Axes":
    from matplotlib.figure import Figure

    return Figure(figsize=(WIDTH, height), layout="constrained").add_subplot()
