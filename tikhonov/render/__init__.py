"""Reports out: to a terminal, as a page, as LaTeX and as plots."""

from tikhonov.render._html import html_fragment, html_page
from tikhonov.render._latex import latex_table
from tikhonov.render._plots import plot_boundary, plot_margins, plot_residuals
from tikhonov.render._terminal import print_report

__all__ = [
    "html_fragment",
    "html_page",
    "latex_table",
    "plot_boundary",
    "plot_margins",
    "plot_residuals",
    "print_report",
]
