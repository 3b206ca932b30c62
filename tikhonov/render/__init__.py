"""Reports out: to a terminal, as a page, as LaTeX and as plots."""

from tikhonov.render._html import html_fragment, html_page
from tikhonov.render._terminal import print_report

__all__ = ["html_fragment", "html_page", "print_report"]
