"""A derivation as its reader gets it: in text, in LaTeX and in Jupyter."""

import re
from typing import Any, NamedTuple

from tikhonov.duality._spelling import in_tex

# Characters of a formula before it goes on in another line.
WIDTH = 60


class Line(NamedTuple):
    summands: list[str]  # it may be broken between them
    tag: str = ""  # a constraint's multiplier


class Section(NamedTuple):
    title: str
    lines: list[tuple[str, Line]]  # each with its label
    notes: tuple[str, ...] = ()


class Derivation:
    """`dual` is a cvxpy problem. `lagrangian` and `conditions` are formulas, as text."""

    def __init__(self, dual: Any, text: list[Section], latex: list[Section]) -> None:
        self.dual, self._text, self._latex = dual, text, latex
        self.lagrangian = " ".join(text[1].lines[0][1].summands)
        self.conditions = {name: line.summands[0] for name, line in text[2].lines}

    def __str__(self) -> str:
        blocks = []
        for title, lines, notes in self._text:
            rows, width = [title] * bool(title), max((len(label) for label, _ in lines), default=0)
            for label, line in lines:
                formula = ("\n" + " " * (width + 6)).join(_broken(line, line))
                rows.append(f"  {label:{width}}  {formula}" + f"    [{line.tag}]" * bool(line.tag))
            blocks.append("\n".join([*rows, *notes]))
        return "\n\n".join(filter(None, blocks))

    __repr__ = __str__

    def to_latex(self) -> str:
        """A display for each part. It needs the amsmath package."""
        blocks = []
        for section, plain in zip(self._latex, self._text, strict=True):
            rows = []
            for (label, line), (_, text) in zip(section.lines, plain.lines, strict=True):
                formula = " \\\\\n  & && \\quad ".join(_broken(line, text))
                tag = rf" \qquad [{line.tag}]" * bool(line.tag)
                rows.append(rf"  & {'L =' if label == 'L =' else _words(label)} && {formula}{tag}")
            rows += [rf"  & {_words(note)}" for note in section.notes]
            if rows:
                title = [rf"  & \textbf{{{section.title}}}"] * bool(section.title)
                blocks.append(
                    "\\begin{alignat*}{2}\n" + " \\\\\n".join(title + rows) + "\n\\end{alignat*}"
                )
        return "\n".join(blocks) + "\n"

    def _repr_latex_(self) -> str:
        return self.to_latex()


def _broken(line: Line, measure: Line) -> list[str]:
    rows, used = list[str](), WIDTH
    for summand, text in zip(line.summands, measure.summands, strict=True):
        if used + len(text) > WIDTH:
            rows, used = [*rows, ""], 0
        rows[-1], used = f"{rows[-1]} {summand}".lstrip(), used + len(text) + 1
    return rows


def _words(text: str) -> str:
    """Words in a formula. What is not a plain letter, digit or stop is set as mathematics."""
    parts = re.split(r"([^A-Za-z0-9 .,:()\[\]-])", text)
    return (
        "".join(in_tex(p) if k % 2 else rf"\text{{{p}}}" * bool(p) for k, p in enumerate(parts))
        + r"\quad"
    )
