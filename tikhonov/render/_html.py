"""A report as HTML that needs nothing but itself: no script, no font, no request."""

import base64
import io
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any
from warnings import catch_warnings, filterwarnings

from tikhonov._errors import InputError, plain
from tikhonov.render import _plots as plots
from tikhonov.render import _tables as tables
from tikhonov.render import _wording as wording
from tikhonov.report import Report

# The browser draws the text, so any script shows; the salt makes each run's file the same.
_SVG_SETTINGS = {"svg.fonttype": "none", "svg.hashsalt": "tikhonov"}
_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))
RASTER_DPI = 200

# As in f_α and Σ_{j ≠ y}, and not as in a name such as dual_coef_.
_SUBSCRIPT = re.compile(r"_(\{[^}]*\}|\w\b)")


def html_fragment(report: Report) -> str:
    """The page's content, to stand inside another page such as a notebook."""
    return html_page(report, whole=False)


def html_page(report: Report, *, whole: bool = True) -> str:
    """One self-contained page, with plots."""
    figures = {caption: partial(plot, report) for plot, caption in plots.CAPTIONS.items()}
    return rendered("page.html", figures, report=report, whole=whole, versions=report.versions)


def rendered(template: str, figures: Mapping[str, Callable[[], Any]], **values: Any) -> str:
    """`figures` draws each by its caption, or raises InputError if there is nothing to draw."""
    from jinja2 import Environment, PackageLoader
    from markupsafe import Markup, escape

    def shown(value: Any) -> Any:
        return value if isinstance(value, Markup) else plain(str(value))

    def subscripts(formula: str) -> Markup:
        text = str(escape(shown(formula)))
        return Markup(_SUBSCRIPT.sub(lambda match: f"<sub>{match[0].strip('_{}')}</sub>", text))

    loader = PackageLoader("tikhonov.render")
    environment = Environment(loader=loader, autoescape=True, finalize=shown, trim_blocks=True)
    environment.filters["subscripts"] = subscripts
    environment.globals |= {"wording": wording, "tables": tables}
    return environment.get_template(template).render(values, figures=list(_drawn(figures))).lstrip()


def _drawn(figures: Mapping[str, Callable[[], Any]]) -> Iterator[tuple[str, str]]:
    """Each caption, and the SVG in base 64."""
    from matplotlib import style

    for caption, draw in figures.items():
        svg = io.BytesIO()
        with suppress(InputError), style.context(["default", _SVG_SETTINGS]), catch_warnings():
            filterwarnings("ignore", "Glyph .* missing")
            draw().savefig(svg, format="svg", dpi=RASTER_DPI, metadata=_NO_METADATA)
        if svg.tell():
            yield caption, base64.b64encode(svg.getvalue()).decode()
