"""CSV, TSV and their kin. NumPy reads each clean block of lines, and `csv` all the others."""

import csv
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, groupby
from typing import Any

import numpy as np

from tikhonov.data._dataset import Dataset
from tikhonov.data._layout import Row, find_layout
from tikhonov.data._numbers import is_number
from tikhonov.data._request import Request
from tikhonov.data._table import Table, take_head
from tikhonov.data._text import BLOCK_CHARACTERS, Text

# In order of preference. Spaces count for less, since they also stand inside cells.
SEPARATORS = {"\t": 1.0, ";": 1.0, ",": 1.0, "|": 1.0, " ": 0.55}

# Enough of a file to tell its separator by.
SNIFFED_LINES = 60
SNIFFED_CHARACTERS = 1_000_000

_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)


class Lines:
    """A text stream that knows how many of its lines have been parsed."""

    def __init__(self, text: Text, separator: str, request: Request) -> None:
        self.stream, self.separator, self.request = text.stream, separator, request
        self.count = 0

    def rows(self, block: list[str] | None = None) -> Iterator[Row]:
        """The rows that begin in `block`; with none, those of the rest of the stream."""
        reader = _reader(chain(block or (), self.stream), self.separator)
        before = self.count
        try:
            for cells in reader:
                line, last_line = self.count + 1, before + reader.line_num
                # An open quotation mark would swallow rows, perhaps into a column left out.
                if last_line > line and _holds_rows(cells, self.separator):
                    raise csv.Error
                self.count = last_line
                yield Row(line, cells)
                if block and reader.line_num >= len(block):
                    return
        except csv.Error as error:
            problem = "a cell does not end. Is a quotation mark left open?"
            raise self.request.error(problem, self.count + 1) from error


def read_delimited(text: Text, request: Request) -> Dataset:
    hint = _EXCEL_HINT.fullmatch(text.head[0])
    separator = request.separator or (hint[1] if hint else _likeliest_separator(text.head))
    if separator == '"':
        raise request.error("a quotation mark cannot be the separator.", 1)
    request = replace(request, separator=separator)
    lines = Lines(text, separator, request)
    head = take_head(lines.rows())
    table = Table(find_layout(head[1:] if hint else head, request), request)
    table.check_room(min(text.lines - 2, text.size // (2 * table.width)))

    block = text.stream.readlines(BLOCK_CHARACTERS)
    while block:
        last = sum(map(len, block)) < BLOCK_CHARACTERS  # where totals and footers stand
        if last or not _add_clean_block(table, block, lines):
            table.add_rows(lines.rows(block))
        block = text.stream.readlines(BLOCK_CHARACTERS)
    return table.to_dataset()


def _add_clean_block(table: Table, block: list[str], lines: Lines) -> bool:
    """Add the block if each line is a row of plain, finite numbers. NumPy rounds as float does."""
    text, separator = "".join(block), lines.separator
    if "#" in text or "\0" in text or block[-1].count('"') % 2:
        return False
    if table.mark == ",":
        if "." in text or separator == ",":
            return False
        block = [line.replace(",", ".") for line in block]
    numeric = set(table.numeric)
    runs = [(kind, list(js)) for kind, js in groupby(range(table.width), numeric.__contains__)]
    try:
        with warnings.catch_warnings(action="error"):  # NumPy warns of a block of blank lines
            records = np.loadtxt(
                block,
                [(str(js[0]), float if kind else object, (len(js),)) for kind, js in runs],
                delimiter=None if separator == " " else separator,
                comments=None,
                quotechar='"',
                ndmin=1,
            )
    except (ValueError, UserWarning):
        return False

    values = np.hstack([records[str(js[0])] for kind, js in runs if kind])
    words = {j: records[str(js[0])][:, j - js[0]] for kind, js in runs if not kind for j in js}
    if len(values) != len(block) or not np.isfinite(values).all():
        return False
    if any(words[j].any() for j in table.layout.empty if j in words):
        return False
    labels = [] if table.class_column is None else words[table.class_column].tolist()
    if '"' in text and any('"' in label for label in set(labels)):  # a space before the quote
        return False
    if table.mark == ",":
        labels = [label.replace(".", ",") for label in labels]
    values = values[:, np.searchsorted(sorted(numeric), table.numeric)]
    table.add_block(values, labels, range(lines.count + 1, lines.count + 1 + len(block)))
    lines.count += len(block)
    return True


def _reader(lines: Iterable[str], separator: str) -> Any:
    if separator == " ":
        lines = (" ".join(line.split()) + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")


def _holds_rows(cells: list[str], separator: str) -> bool:
    inner_lines = chain.from_iterable(cell.split("\n")[1:] for cell in cells)
    pieces = (line.split(separator) for line in inner_lines)
    return any(len(row) > 1 and 2 * sum(map(is_number, row)) >= len(row) for row in pieces)


def _likeliest_separator(head: list[str]) -> str:
    """The one that cuts the most lines into the same number of cells, and those into numbers."""
    count = max(2, min(SNIFFED_LINES, SNIFFED_CHARACTERS // len(head[-1])))
    # The top has the header, which may be the only line that settles it.
    lines = head if len(head) <= count else head[: count // 2] + head[-count // 2 :]

    def score(separator: str) -> float:
        try:
            rows = [next(_reader([line], separator)) for line in lines if separator in line]
        except csv.Error:
            return 0.0
        scores: Counter[int] = Counter()
        for cells in rows:
            filled = [cell for cell in cells if cell.strip()]
            if len(filled) > 1:
                share = sum(map(is_number, filled)) / len(filled)
                scores[len(cells)] += 1 + round(100 * share)
        return SEPARATORS[separator] * max(scores.values(), default=0)

    return max(SEPARATORS, key=score)
