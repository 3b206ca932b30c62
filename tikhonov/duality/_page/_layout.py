"""A derivation as its reader gets it, in text and in LaTeX."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from tikhonov.symbols import Printer, Sentence, Tree, in_tex

# Characters of a formula, and of a sentence, before it goes on in another line.
FORMULA_WIDTH, TEXT_WIDTH = 60, 78

_IN_SENTENCES = {
    "•": r"\bullet",
    "≤": r"\le",
    "≥": r"\ge",
    "−": "-",
    "²": "^2",
    "|": "|",
    ">": ">",
    "<": "<",
}


class Row(NamedTuple):
    label: Sentence
    formula: Tree
    tag: Tree | None = None  # a constraint's multiplier


class Section(NamedTuple):
    title: str
    rows: Sequence[Row] = ()
    notes: Sequence[Sentence] = ()


def sentence_text(sentence: Sentence, show: Printer) -> str:
    return "".join(part if isinstance(part, str) else show(part) for part in sentence)


def as_text(section: Section, show: Printer) -> str:
    labels = [sentence_text(row.label, show) for row in section.rows]
    lines, width = [section.title], max((len(label) + 2 for label in labels if label), default=0)
    for label, row in zip(labels, section.rows, strict=True):
        summands = show.summands(row.formula)
        parts = (" ".join(summands[each]) for each in _lines(summands, FORMULA_WIDTH))
        formula = ("\n" + " " * (width + 4)).join(parts)
        lines.append(f"  {label:{width}}{formula}" + (f"    [{show(row.tag)}]" if row.tag else ""))
    for note in section.notes:
        parts = (sentence_text(line, show) for line in _wrapped(note, show, TEXT_WIDTH))
        lines.append("  " + "\n    ".join(parts))
    return "\n".join(lines)


def as_latex(section: Section, show: Printer, text: Printer) -> str:
    """`text` measures the lines."""
    rows, notes = [], []
    for row in section.rows:
        summands = show.summands(row.formula)
        lines = _lines(text.summands(row.formula), FORMULA_WIDTH * 3 // 4)
        formula = " \\\\\n  & && \\quad ".join(" ".join(summands[each]) for each in lines)
        label = _in_latex(row.label, show) + r"\quad " if row.label else ""
        rows.append(f"  & {label}&& {formula}" + (rf" \qquad [{show(row.tag)}]" if row.tag else ""))
    for note in section.notes:
        parts = (_in_latex(line, show) for line in _wrapped(note, text, TEXT_WIDTH * 7 // 8))
        notes.append(r"  & \rlap{$" + "$} \\\\\n  & \\rlap{$\\quad ".join(parts) + "$}")
    return _display([rf"  & \rlap{{\textbf{{{section.title}}}}}", *rows, *notes])


def _display(lines: list[str]) -> str:
    """Flush left, as the last column takes the rest of the page."""
    body = " \\\\\n".join([lines[0] + " && &", *lines[1:]])
    return f"\\begin{{flalign*}}\n{body}\n\\end{{flalign*}}"


def _wrapped(sentence: Sentence, show: Printer, width: int) -> Iterator[Sentence]:
    words = list(_words(sentence))
    for line in _lines([sentence_text(word, show) for word in words], width):
        parts = [part for word in words[line] for part in (" ", *word)][1:]
        groups = groupby(parts, lambda part: isinstance(part, str))
        yield tuple(
            p for is_text, run in groups for p in (["".join(map(str, run))] if is_text else run)
        )


def _words(sentence: Sentence) -> Iterator[Sentence]:
    """Split at its spaces, but not within a formula."""
    word: list[str | Tree] = []
    for part in sentence:
        first, *rest = part.split(" ") if isinstance(part, str) else [part]
        word.append(first)
        for following in rest:
            yield tuple(word)
            word = [following]
    yield tuple(word)


def _lines(parts: list[str], width: int) -> list[slice]:
    """Which of the parts go on each line."""
    starts, used = [], width
    for k, part in enumerate(parts):
        if used + len(part) > width:
            starts.append(k)
            used = 0
        used += len(part) + 1
    return [slice(*ends) for ends in pairwise([*starts, len(parts)])]


def _in_latex(sentence: Sentence, show: Printer) -> str:
    """What is not a plain letter, digit or stop is set as mathematics."""

    def words(text: str) -> str:
        parts = re.split(r"([^A-Za-z0-9 .,:;'()\[\]/=-])", text)
        return "".join(
            f"{{{_IN_SENTENCES.get(part) or in_tex(part)}}}" if k % 2 else rf"\text{{{part}}}"
            for k, part in enumerate(parts)
            if part
        )

    return "".join(words(part) if isinstance(part, str) else show(part) for part in sentence)
