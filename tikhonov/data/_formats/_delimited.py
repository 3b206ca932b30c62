"""CSV, TSV and their kin. Arrow parses a tidy table, and the csv module any other."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow

from tikhonov import _limits as limits
from tikhonov.data._formats._layout import Row, find_layout
from tikhonov.data._request import DecimalMark, Request, quoted
from tikhonov.data._tables._numbers import is_number, numbers
from tikhonov.data._tables._table import Table
from tikhonov.data._text import head_of, numbered_lines

# In order of preference. Spaces count for less, since they also stand inside cells.
SEPARATORS = {"\t": 1.0, ";": 1.0, ",": 1.0, "|": 1.0, " ": 0.55}

# Arrow reads this many bytes at a time, or more if a wide table needs it for a hundred rows.
LEAST_BLOCK, BYTES_PER_COLUMN = 1 << 20, 4_000

# The csv module makes an object of each cell.
CELLS_AT_ONCE = 1_000_000

# The separator is told by so many lines at each end of the head, and so much of each.
SNIFFED, SNIFFED_CHARACTERS = 30, 10_000

_EXCEL_HINT = re.compile(r'"?sep=([^\w"])"?\s*', re.IGNORECASE | re.ASCII)
_TOTALS = re.compile(r"((grand|sub) ?)?totals?:?|sum|average", re.IGNORECASE)
_OPEN_QUOTE = "a cell does not end. Is a quotation mark left open?"


def read_delimited(text: bytes, line_ends: int, request: Request) -> Table:
    head = head_of(text, request)
    if hint := _EXCEL_HINT.fullmatch(head[min(head)]):
        del head[min(head)]
    separator = request.separator or (hint[1] if hint else _likeliest_separator([*head.values()]))
    rows = [row for row in _rows(head.items(), separator, request) if row.filled]
    table, body = find_layout(rows, request)
    table, first, width = replace(table, separator=separator), body[0].line, len(table.names)
    height = line_ends + (text[-1:] != b"\n") + 1 - first
    request.check_table(height, width)

    # Arrow converts numbers fastest as it parses, but then their spelling must not matter.
    mark = request.decimal or _evident_mark([cell for row in body for cell in row.cells])
    as_text = mark is None or request.categorical or request.categories
    numeric = {j for j in range(width) if not as_text and is_number(body[0].cell(j))}
    table = replace(table, mark=mark)
    try:
        table = _with_rows(text, first, table, numeric, request)
    except pa.ArrowInvalid:  # a gap or a word among numbers
        table = _with_rows(text, first, table, set(), request)

    lasts = ((c, pa.array(c[-1:]).to_pylist()) for c in table.columns)
    begins, word = next(((c, str(*last)) for c, last in lasts if any(last)), ([], ""))
    if _TOTALS.fullmatch(word) and word not in pa.array(begins[:-1]).to_pylist():
        problem = f"{quoted(word)} begins a row of totals, which is not data. Remove it."
        raise request.error(problem, table.lines[-1])
    return table


def _evident_mark(cells: list[str]) -> DecimalMark | None:
    """The only mark that the numbers have, unless each of them might be for thousands."""
    marked = [cell for cell in cells if ("." in cell or "," in cell) and is_number(cell)]
    mark: DecimalMark = "," if any("," in cell for cell in marked) else "."
    other = ".,".replace(mark, "")
    in_doubt = any(other in cell for cell in marked) or all(is_number(c, other) for c in marked)
    return None if marked and in_doubt else mark


def _with_rows(text: bytes, first: int, table: Table, numeric: set[int], request: Request) -> Table:
    """The table with its rows, which begin at the line `first`."""
    stream = io.BytesIO(text)
    deque(islice(stream, first - 1), 0)
    if (parsed := _tidy(text, stream.tell(), table, numeric)) is not None:
        return replace(table, columns=parsed.columns, lines=first + np.arange(len(parsed)))
    rows = _rows(numbered_lines(stream, request, first), table.separator, request)
    data_rows = (row for row in rows if _is_data(row, table, request))
    lines, batches = [], []
    while batch := list(islice(data_rows, 1 + CELLS_AT_ONCE // len(table.names))):
        lines += [row.line for row in batch]
        batches.append(_as_columns(batch, table, numeric))
    return replace(table, columns=pa.concat_tables(batches).columns, lines=np.array(lines))


def _as_columns(rows: list[Row], table: Table, numeric: set[int]) -> pa.Table:
    columns = [
        pa.array([row.cell(j) for row in rows], pa.string()) for j in range(len(table.names))
    ]
    for j in numeric:
        columns[j] = pa.array(values := numbers(columns[j], table.mark or "."))
        if not np.isfinite(values).all():
            raise pa.ArrowInvalid
    return pa.table(columns, list(map(str, range(len(columns)))))


def _tidy(text: bytes, start: int, table: Table, numeric: set[int]) -> pa.Table | None:
    """The columns, if each line from `start` on is a row that Arrow reads as `csv` would."""
    types = {str(j): pa.float64() if j in numeric else pa.string() for j in range(len(table.names))}
    end = len(text)
    while text[end - 2 : end] == b"\n\n":
        end -= 1

    def has(part: str) -> bool:
        return text.find(part.encode(), start, end) >= 0

    body: Any = memoryview(text)[start:end]
    quote = has('"') and '"'
    if table.separator == " ":
        body = b"".join(b" ".join(line.split()) + b"\n" for line in io.BytesIO(body))
    elif quote and has(' "') and has(f"{table.separator} "):
        return None
    block = min(max(LEAST_BLOCK, BYTES_PER_COLUMN * len(types)), limits.MAX_LINE_BYTES // 2)
    try:
        parsed = arrow.read_csv(
            pa.BufferReader(body),
            arrow.ReadOptions(block_size=block, column_names=[*types]),
            arrow.ParseOptions(
                delimiter=table.separator,
                quote_char=quote,
                newlines_in_values=bool(quote),
                ignore_empty_lines=False,
            ),
            arrow.ConvertOptions(
                column_types=types,
                null_values=[],
                check_utf8=False,
                decimal_point=table.mark or ".",
            ),
        )
    except ValueError as error:
        if numeric and _tidy(text, start, table, set()) is not None:
            raise pa.ArrowInvalid from error  # only a number was at fault
        return None
    columns = parsed.columns
    words = [j for j, column in enumerate(columns) if column.type == pa.string()]
    doubts = [pc.match_substring(columns[j], "\n") for j in words if quote]
    if words and (has(" ") or has("\t")):
        columns = [pc.utf8_trim_whitespace(c) if c.type == pa.string() else c for c in columns]
        doubts += [pc.starts_with(columns[0], mark) for mark in ("# ", '"') if 0 in words]
    doubts += [pc.not_equal(columns[j], "") for j in table.empty]
    if len(words) == len(columns):  # a blank row, or a second header
        j = min({*words} - {*table.empty})
        doubts.append(pc.is_in(columns[j], pa.array(["", table.names[j]])))
    return None if any(pc.any(doubt).as_py() for doubt in doubts) else pa.table(columns, [*types])


def _is_data(row: Row, table: Table, request: Request) -> bool:
    """Blank rows and remarks are not. A row may have more or fewer empty cells at its end."""
    width = len(table.names)
    if not row.filled or row.is_remark(width):
        if row.cell(0).startswith("#"):
            request.note("lines among the data that begin with # are skipped.")
        return False
    if any(row.cells[width:]) or any(j not in table.empty for j in range(len(row.cells), width)):
        advice = "Is it cut short, or does text that holds the separator lack quotes?"
        problem = f"it has {len(row.cells)} values, but the table has {width} columns. {advice}"
        raise request.error(_OPEN_QUOTE if "\n" in "".join(row.cells) else problem, row.line)
    if all(row.cell(j) == name for j, name in enumerate(table.names)):
        raise request.error("the header is repeated here. Remove the line.", row.line)
    for j in filter(row.cell, table.empty):
        raise request.error("the rows above have no value here.", row.line, str(j + 1))
    return True


def _rows(lines: Iterable[tuple[int, str]], separator: str, request: Request) -> Iterator[Row]:
    taken: list[int] = []  # the lines that the row at hand takes

    def texts() -> Iterator[str]:
        for number, line in lines:
            taken.append(number)
            yield line

    try:
        for cells in _reader(texts(), separator):
            if len(taken) > 1 and any(_holds_rows(cell, separator) for cell in cells):
                raise csv.Error
            yield Row(taken[0], list(map(str.strip, cells)))
            taken.clear()
    except csv.Error:
        raise request.error(_OPEN_QUOTE, taken[0]) from None


def _reader(lines: Iterable[str], separator: str) -> Any:
    if separator == " ":
        lines = (" ".join(line.split()) + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")


def _holds_rows(cell: str, separator: str) -> bool:
    rows = (line.split(separator) for line in cell.split("\n")[1:])
    return any(len(row) > 1 and 2 * sum(map(is_number, row)) >= len(row) for row in rows)


def _stands_inside_cells(separator: str, line: str) -> bool:
    """Commas that are all decimal marks; or spaces in a line that something else separates."""
    if separator == " ":
        words = re.sub(r'"[^"]*"', "q", line).split()
        return any(re.search("[,;|]", word) and not is_number(word) for word in words)
    cells = re.split("[;|\t]", line)
    return separator == "," and len(cells) > 1 and all(is_number(c) for c in cells if "," in c)


def _likeliest_separator(head: list[str]) -> str:
    """The one that cuts the most lines into the same number of cells, and those into numbers."""
    # The top has the header, which may be the only line that settles it.
    starts = [line[:SNIFFED_CHARACTERS] for line in head[:SNIFFED] + head[SNIFFED:][-SNIFFED:]]

    def score(separator: str) -> float:
        scores: Counter[int] = Counter()
        for line in starts:
            if separator in line and not _stands_inside_cells(separator, line):
                cells = next(_reader([line], separator))
                if len(filled := [cell for cell in cells if cell.strip()]) > 1:
                    width = len(cells) if len(line) < SNIFFED_CHARACTERS else 0  # cut short
                    scores[width] += 1 + round(100 * sum(map(is_number, filled)) / len(filled))
        return SEPARATORS[separator] * max(scores.values(), default=0)

    return max(SEPARATORS, key=score)
