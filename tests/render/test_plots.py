from dataclasses import replace

import matplotlib
import numpy as np
import pytest
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure

from tikhonov import InputError
from tikhonov.render import plot_boundary, plot_margins, plot_residuals


def scattered(figure):
    return {c.get_label(): c.get_offsets().tolist() for c in figure.axes[0].collections}


def test_each_point_stands_at_its_margin_and_its_alpha(report):
    assert scattered(plot_margins(report)) == {
        "outside (2)": [[2, 0], [3, 0]],
        "on (2)": [[1, 0.5], [1, 0]],
        "inside (1)": [[0.5, 1]],
    }


def test_a_failed_check_stands_right_of_its_tolerance(troubled_report):
    marks = scattered(plot_residuals(troubled_report))
    assert [x for x, _ in marks["fail"]] == [pytest.approx(0.25 / 1e-10)]
    assert all(x < 1 for x, _ in marks["pass"])


def test_the_boundary_and_the_margins_are_where_f_is_0_and_1(report):
    ax = plot_boundary(report).axes[0]
    contours = [c for c in ax.collections if isinstance(c, ContourSet) and not c.filled]
    x = np.concatenate([path.vertices[:, 0] for c in contours for path in c.get_paths()])
    assert set(x.round(9)) == {-1, 0, 1}
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("width", "height")


@pytest.mark.parametrize("plot", [plot_boundary, plot_margins, plot_residuals])
def test_a_plot_draws_on_given_axes_and_changes_no_setting(report, plot):
    settings, figure = matplotlib.rcParams.copy(), Figure()
    assert plot(report, figure.add_subplot()) is figure
    assert dict.__eq__(matplotlib.rcParams, settings)


@pytest.mark.parametrize("plot", [plot_boundary, plot_margins, plot_residuals])
def test_a_plot_of_what_a_report_lacks_is_refused(report, plot):
    with pytest.raises(InputError):
        plot(replace(report, checks=(), points=None, solutions=()))
