"""A report's table as LaTeX that needs no package."""

import re

from tikhonov._errors import plain
from tikhonov.render import _tables as tables
from tikhonov.report import Report

_GREEK = {"α": "alpha", "δ": "delta", "ε": "varepsilon", "ζ": "zeta", "λ": "lambda", "ξ": "xi"}
_GREEK |= {"τ": "tau", "φ": "varphi", "Σ": "Sigma", "Φ": "Phi"}
_SYMBOLS = {"≤": "le", "≥": "ge", "≠": "ne", "⇒": "Rightarrow", "⇔": "Leftrightarrow", "∈": "in"}
_SYMBOLS |= {"∂": "partial", "∘": "circ", "×": "times", "‖": "|", "±": "pm", "·": "cdot"}
_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"${character}$" for character in "<>|[]*"}
    | {character: f"$\\{name}$" for character, name in (_GREEK | _SYMBOLS).items()}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"−": "$-$", "–": "--", "…": r"\ldots{}", "½": r"$\frac12$", "\n": " "}
    | {"ᵢ": "$_i$", "ⱼ": "$_j$", "₊": "$_+$", "²": "$^2$", "ᵀ": r"$^\top$", "′": "$'$"}
)
_SCIENTIFIC = re.compile(r"(-?[\d.]+)e([-+]?\d+)")


def latex_table(report: Report) -> str:
    """A tabular of the solutions; or of the checks, if the report has no solutions."""
    table = tables.solution_table(report) if report.results else tables.check_list(report.checks)
    alignment = "".join("r" if j in table.numeric else "l" for j in range(len(table.header)))
    header, *body = (" & ".join(map(_cell, row)) + r" \\" for row in table.texts)
    begin, rule, end = rf"\begin{{tabular}}{{{alignment}}}", r"\hline", r"\end{tabular}"
    return "\n".join([begin, rule, header, rule, *body, rule, end, ""])


def _cell(text: str) -> str:
    if match := _SCIENTIFIC.fullmatch(text):
        return rf"${match[1]} \times 10^{{{int(match[2])}}}$"
    return plain(text).translate(_ESCAPES)
