"""Excel's xlsx. openpyxl gives a sheet's cells, and they are read as the same table in CSV is."""

import csv
import io
import warnings
from dataclasses import replace
from itertools import islice
from typing import Any

from tikhonov import _limits as limits
from tikhonov.data._dataset import Dataset
from tikhonov.data._formats._delimited import read_delimited
from tikhonov.data._request import Request, listed, quoted
from tikhonov.data._source import damage_reported
from tikhonov.data._tables._numbers import decimal_mark, is_number
from tikhonov.data._tables._table import to_dataset
from tikhonov.data._text import HEAD_LINES

EXCEL_ROWS = 1_048_576


def read_workbook(content: bytes, request: Request) -> Dataset:
    try:
        import openpyxl
    except ImportError:
        problem = "reading a workbook needs openpyxl, which is the extra xlsx."
        raise request.error(f"{problem} Run pip install openpyxl, or save it as CSV.") from None
    # openpyxl warns of styles that it cannot keep.
    with warnings.catch_warnings(action="ignore"), damage_reported(request):
        book = openpyxl.load_workbook(io.BytesIO(content), True, data_only=True, keep_links=False)
        title, rows = _choose_sheet(book.worksheets, request)
    place = request.name + (f", sheet {quoted(title)}" if len(book.worksheets) > 1 else "")
    sheet = replace(request, name=place, line_word="row", separator="\t")
    # Only numbers that were typed as text show a decimal mark. The stored ones are given the same.
    numbered = islice(enumerate(rows, 1), HEAD_LINES)
    typed = [(c, n, str(j)) for n, row in numbered for j, c in enumerate(row, 1) if type(c) is str]
    mark = decimal_mark(typed, ",", sheet)

    def written(value: object) -> str:
        if type(value) in (int, float):
            return repr(value).removesuffix(".0").replace(".", mark)
        return "" if value is None else str(value).replace("\n", " ").replace("\r", " ")

    text, width = io.StringIO(), max(map(len, rows), default=0)
    padded = (list(map(written, row)) + [""] * (width - len(row)) for row in rows)
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(padded)
    content = text.getvalue().encode()
    table = read_delimited(content, content.count(b"\n"), replace(sheet, decimal=mark))
    return replace(to_dataset(table, sheet), name=request.name)


def _choose_sheet(sheets: list[Any], request: Request) -> tuple[str, list[list[Any]]]:
    if request.sheet is None:
        offered = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    else:
        offered = [sheet for sheet in sheets if sheet.title.casefold() == request.sheet.casefold()]
    if not offered:
        titles = listed([sheet.title for sheet in sheets])
        raise request.error(f"there is no such sheet in view. Give --sheet with one of {titles}.")
    tables = [s for s in offered if len(offered) > 1 and _holds_a_table(s, request)] or offered[:1]
    if len(tables) > 1:
        titles = listed([sheet.title for sheet in tables])
        raise request.error(f"several sheets hold data ({titles}). Choose with --sheet.")
    if len(offered) > 1:
        request.note(f"the data is taken from the sheet {quoted(tables[0].title)}.")
    return tables[0].title, _rows(tables[0], None, request)


def _holds_a_table(sheet: Any, request: Request) -> bool:
    head = ([str(c) for c in row if c is not None] for row in _rows(sheet, HEAD_LINES, request))
    return sum(len(cells) > 1 and any(map(is_number, cells)) for cells in head) > 1


def _rows(sheet: Any, most: int | None, request: Request) -> list[list[Any]]:
    sheet.reset_dimensions()  # what a file declares may be too small, or the whole grid
    rows, width = [], 0
    for values in islice(sheet.iter_rows(values_only=True), most):
        rows.append(row := list(values))
        while row and row[-1] is None:  # cells that only have a style
            row.pop()
        width = max(width, len(row))
        if len(rows) > EXCEL_ROWS or len(rows) * width > limits.MAX_SHEET_CELLS:
            raise request.too_large(limits.MAX_SHEET_CELLS, f"cells or {EXCEL_ROWS:,} rows")
    return rows
