"""Weka's ARFF, dense or sparse. SciPy's reader names no line in its errors and reads only dense."""

import re
from collections.abc import Iterator
from dataclasses import replace

from tikhonov import _limits as limits
from tikhonov.data._dataset import Dataset
from tikhonov.data._layout import Layout, Row
from tikhonov.data._request import Request, listed, quoted
from tikhonov.data._table import Table, take_head
from tikhonov.data._text import Text

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s++({_QUOTED}|[^\s{{]++)\s*+(.+)", re.IGNORECASE)
_KEEL = re.compile(r"@(input|output)s?\s++(.+)", re.IGNORECASE)
# A value (in a sparse row, with its index before it), then a separator, a comment or the end.
_VALUE = re.compile(rf"""((?:{_QUOTED}|[^,\t%'"])*+)(,\s*+|\t\s*+,?\s*+|%.*|\Z)""")

Numbered = Iterator[tuple[int, str]]


def looks_like_arff(text: Text) -> bool:
    """Its comments can be longer than the head."""
    first = next((line for _, line in _content(text)), "")
    text.stream.seek(0)
    return first.lower().startswith(("@relation", "@attribute"))


def read_arff(text: Text, request: Request) -> Dataset:
    lines = _content(text)
    names, zeros = _attributes(lines, request)
    rows = (_row(line, content, zeros, text, request) for line, content in lines)
    body = take_head(rows)
    if not body:
        raise request.error("it has a header but no rows of data.")
    table = Table(Layout(names, body), replace(request, decimal=request.decimal or "."))
    while body := take_head(rows):
        table.add_rows(body)
    return table.to_dataset()


def _content(text: Text) -> Numbered:
    stripped = enumerate(map(str.strip, text.stream), 1)
    return ((line, content) for line, content in stripped if content and content[0] != "%")


def _attributes(lines: Numbered, request: Request) -> tuple[list[str], list[str]]:
    """Each attribute's name, and the value it has where a sparse row leaves it out."""
    names: list[str] = []
    zeros: list[str] = []
    keel: dict[str, list[str]] = {}
    for line, content in lines:
        if content.lower().startswith("@data") and names:
            _check_keel(names, keel, request)
            return names, zeros
        if listing := _KEEL.fullmatch(content):
            keel[listing[1].lower()] = list(map(_unquoted, _split(listing[2], line, request)))
            continue
        if content.lower().startswith("@relation"):
            continue
        match = _ATTRIBUTE.fullmatch(content)
        if match is None or match[2].lower().startswith("relational"):
            problem = f"{quoted(content)} is not a plain @attribute with a name and a type."
            raise request.error(problem, line)
        names.append(_unquoted(match[1]))
        nominal = match[2].startswith("{")
        zeros.append(
            _unquoted(_split(match[2][1:], line, request)[0].rstrip("} ")) if nominal else "0"
        )
    raise request.error("it has no @data line, and so no rows of data.")


def _check_keel(names: list[str], keel: dict[str, list[str]], request: Request) -> None:
    """KEEL's @inputs and @outputs may be skipped if they say what is assumed anyway."""
    outputs = keel.get("output", names[-1:])
    if outputs != names[-1:] and request.label is None and request.label_name is None:
        raise request.error(
            f"its @outputs, {listed(outputs)}, is not just the last column. Name the label with "
            "--label."
        )
    used = {*keel.get("input", names), *outputs}
    if unused := [name for name in names if name not in used]:
        request.note(f"its @inputs omit {listed(unused)}; only --drop leaves a column out.")


def _row(line: int, content: str, zeros: list[str], text: Text, request: Request) -> Row:
    values = _split(content, line, request)
    if len(values) > 1 and values[-1].startswith("{"):
        raise request.error(
            f"{quoted(values[-1])} is a weight, which is not read. Remove it.", line
        )
    if not content.startswith("{"):
        return Row(line, [_unquoted(value) for value in values])
    if (text.lines - len(zeros)) * len(zeros) > limits.MAX_SHEET_CELLS:
        raise request.error(
            f"it has more than the limit of {limits.MAX_SHEET_CELLS:,} cells for sparse ARFF. Save "
            "it in LIBSVM format."
        )
    if not values[-1].endswith("}"):
        raise request.error('the row has no "}". Is it cut short?', line)
    values[0] = values[0][1:]
    values[-1] = values[-1][:-1]
    cells = list(zeros)
    for entry in filter(None, map(str.strip, values)):
        match = re.fullmatch(r"(\d{1,9})\s+(.+)", entry)
        if match is None or int(match[1]) >= len(cells):
            problem = f"{quoted(entry)} is not an index below {len(cells)} and a value."
            raise request.error(problem, line)
        cells[int(match[1])] = _unquoted(match[2])
    return Row(line, cells)


def _split(content: str, line: int, request: Request) -> list[str]:
    if not re.search(r"""['"%\t]""", content):
        return [value.strip() for value in content.split(",")]
    values, position = [], 0
    while match := _VALUE.match(content, position):
        values.append(match[1].strip())
        position = match.end()
        if not match[2] or match[2].startswith("%") or (position == len(content)):
            return values
    raise request.error("a quotation mark is left open. Close it.", line)


def _unquoted(value: str) -> str:
    if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
        return re.sub(r"\\(.)", r"\1", value[1:-1])
    return value
