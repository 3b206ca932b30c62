"""Columns of cells, or a sparse matrix, into a data set: numbers, categories, labels, gaps."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tikhonov import _limits as limits
from tikhonov._categories import are_names, encoded_names, one_hot
from tikhonov._errors import InputError
from tikhonov.data._dataset import Dataset
from tikhonov.data._request import DecimalMark, Request, quoted
from tikhonov.data._tables._cells import Cells
from tikhonov.data._tables._columns import Columns, choose_columns, find_column
from tikhonov.data._tables._numbers import (
    TRUTH,
    are_measurements,
    decimal_mark,
    is_number,
    numbers,
    why_not_a_number,
)
from tikhonov.data._text import HEAD_LINES
from tikhonov.model import Array, Indices, Matrix

# Fewer rows than this may count 1, 2, 3, … or lack a second row of a class by chance.
FEWEST_ROWS_OF_A_PATTERN = 10

# About so many cells are enough to tell the decimal mark.
WITNESSES = 5_000

# X stays sparse only if it is both large and mostly zeros: otherwise dense is the faster.
SMALL_ENTRIES = 1_000_000
SPARSE_DENSITY = 0.25

_ID_NAME = re.compile(r"(?i:(.*[ _.-])?id)|.*[a-z]I[dD]")
_GAP_ADVICE = (
    'Fill it in, or give --missing drop or --missing mean (in Python, missing="drop" or "mean").'
)


@dataclass(frozen=True)
class Table:
    """What a reader gives."""

    names: list[str]  # "" where a column has none
    # Of numbers, or of text with no spaces round it. A NumPy array is a finite column of X.
    columns: list[pa.ChunkedArray]
    lines: Indices  # each row's place in the file
    declared: dict[int, tuple[str, ...]] = field(default_factory=dict)  # a column's categories
    mark: DecimalMark | None = None  # if the format fixes it
    separator: str = ""
    coded: Collection[int] = ()  # declared columns that are numbers, unless the user says not
    empty: Collection[int] = ()  # columns with no name and no values
    index: Collection[int] = ()  # columns that only number or name the rows
    X: Any = None  # the features that the reader has put side by side already

    def chosen(self, request: Request) -> Columns:
        return choose_columns(self.names, request, {*self.empty, *self.index})


def to_dataset(table: Table, request: Request) -> Dataset:
    if not len(table.lines):
        raise request.error("it has a header but no rows of data.")
    chosen = table.chosen(request)
    declared = _declared(table, chosen, request)
    mark = request.decimal or table.mark or _decimal_mark(table, chosen, declared, request)

    def cells(j: int) -> Cells:
        place = table.lines, chosen.shown(j)
        return Cells(table.columns[j], *place, mark, request, declared.get(j, ()))

    features, faults = {}, {}
    for j in chosen.features:
        try:
            features[j] = _feature(cells(j), j in declared, chosen, j)
        except InputError as error:
            faults[chosen.argument(j)] = error
    if faults:  # one error names every bad column
        flags = " ".join(f"--drop {column}" for column in faults)
        rest = f" To leave out all {len(faults):,} such columns, give {flags}"
        first = next(iter(faults.values()))
        raise InputError(f"{first}{rest}") if len(faults) > 1 and features else first

    label = None if chosen.label is None else cells(chosen.label)
    finite = {j for j in features if isinstance(table.columns[j], np.ndarray)}
    gaps = {j: np.isnan(values) for j, (values, _) in features.items() if j not in finite}
    if label and chosen.label is not None:
        gaps[chosen.label] = label.gaps()
    firsts = [(gap.argmax(), j) for j, gap in gaps.items() if gap.any()]
    if firsts and request.missing is None:
        i, j = min(firsts)
        cell = table.columns[j][i].as_py()
        problem = why_not_a_number("" if cell is None else str(cell), mark, _GAP_ADVICE)
        problem = ("there is no label: " if j == chosen.label else "") + problem
        raise request.error(problem, table.lines[i], chosen.shown(j))
    kept = _rows_to_keep(gaps, chosen.label, len(table.lines), request)

    X, categories, keeps_all = [], [], kept.all()
    for j, (values, is_category) in features.items():
        X.append(values if keeps_all else values[kept])
        known: tuple[str, ...] = ()
        if is_category:
            X[-1][~np.isnan(X[-1])], known = cells(j).where(kept & ~gaps[j]).categories()
        elif len(features) > 1 and request.columns is None:
            _note_id(X[-1], j, chosen, request)
        categories.append(known)
    found = tuple(categories) if any(categories) else ()
    if found and not request.categories:
        pairs = zip(chosen.features, found, strict=True)
        counts = [f"column {chosen.shown(j)} ({len(v):,} values)" for j, v in pairs if v]
        more = f" and {len(counts) - 4:,} more" if len(counts) > 4 else ""
        where = ", ".join(counts[:4]) + more
        note = f"categories become a column of 0 and 1 for each value, in {where}."
        advice = " If the label is among them, give --label." if request.label is None else ""
        request.note(note + advice)
    return Dataset(
        table.X if keeps_all and len(finite) == len(X) else one_hot(_side_by_side(X), found),
        label.where(kept).labels() if label else np.empty(0),
        request.name,
        encoded_names(chosen.feature_names, found),
        chosen.label_name,
        rows=None if keeps_all else np.flatnonzero(kept),
        column_roles=chosen.roles,
        column_names=chosen.feature_names,
        categories=found,
    )


def sparse_dataset(X: Matrix, y: Cells, first: int = 1, *, labelled: bool = True) -> Dataset:
    """X is CSR, and the user counts its features from `first`."""
    request, (n, width) = y.request, X.shape
    if request.label is not None or request.categorical or request.categories:
        raise request.error("sparse data has its own labels, and no categories. Give a table.")
    labels = y.labels() if labelled else np.empty(0)
    trained = [role for role in request.column_roles if role != "label"]
    dropped = {j for j, role in enumerate(trained) if role == "dropped"}
    if dropped:
        flags = " ".join(f"--drop {j + first}" for j in sorted(dropped))
        request.note(f"it is read as the training data was, with {flags}.")
    most = request.columns + len(dropped) + len(request.drop) if request.columns else width
    for index in map(str, request.drop):
        if not re.fullmatch(r"\d{1,9}", index) or not 0 <= int(index) - first < most:
            raise request.error(f"there is no feature {quoted(index)} to drop. Give its index.")
        dropped.add(int(index) - first)
    if request.columns is not None:
        width = request.columns + len(dropped)
        if (last := max([X.shape[1] - 1, *dropped])) >= width:
            problem = f"feature {last + first} is beyond the {request.columns:,} that are expected."
            raise request.error(problem, y.lines[np.argmax(X[:, -1:].toarray() != 0)])
        X.resize((n, width))
    if width == len(dropped):
        raise request.error("it has labels but no features.")

    X.eliminate_zeros()
    X.sort_indices()
    roles: tuple[str, ...] = ()
    if dropped:
        roles = (*("dropped" if j in dropped else "feature" for j in range(width)), "label")
        X = X[:, np.delete(np.arange(width), list(dropped))]
    size = n * X.shape[1]
    if size <= SMALL_ENTRIES or SPARSE_DENSITY * size <= X.nnz <= size <= limits.MAX_DENSE_ENTRIES:
        X = X.toarray()
    return Dataset(X, labels, request.name, column_roles=roles)


def _side_by_side(columns: list[Array]) -> Array:
    """As `np.column_stack`, but in strips that fit the cache, which is several times faster."""
    X, strip = np.empty((len(columns[0]), len(columns))), 4096
    for start in range(0, len(X), strip):
        X[start : start + strip].T[:] = [column[start : start + strip] for column in columns]
    return X


def _feature(column: Cells, declared: bool, chosen: Columns, j: int) -> tuple[Array, bool]:
    """Its numbers, with NaN for gaps; and whether it holds categories, for which they are 0."""
    if isinstance(column.cells, np.ndarray):
        return column.cells, False
    if declared:
        return np.where(column.gaps(), np.nan, 0), True
    values, for_model = numbers(column.cells, column.mark), column.request.columns is not None
    unread = ~np.isfinite(values)
    if not unread.any():
        return values, False
    unread[unread] = ~column.where(unread).gaps()
    if not unread.any():
        if np.isnan(values).all() and not for_model:
            problem = f"the whole column is empty. Give --drop {chosen.argument(j)}."
            raise column.request.error(problem, column.lines[0], column.column)
        return values, False

    rest = column.where(unread)
    words, codes = rest.encoded
    only_words = not np.isfinite(values).any() and not any(map(is_number, words))
    if only_words and {word.lower() for word in words} <= TRUTH.keys():
        column.request.note("true and false are read as 1 and 0.")
        values = np.full(len(values), np.nan)
        values[unread] = np.array([TRUTH[word.lower()] for word in words])[codes]
        return values, False
    if not only_words or for_model or are_measurements(words):
        problem = why_not_a_number(words[0], column.mark)
        if unread[0] and not chosen.names[j] and column.request.header is None:
            problem += " If this line holds the columns' names, give --header."
        if not for_model and not is_number(words[0]):
            problem += f" If the column holds categories, give --categorical {chosen.argument(j)}."
        raise rest.error(words[0], problem)
    if are_names(len(words), len(codes)):
        problem = f"its words, such as {quoted(words[0])}, seldom recur: they are names or ids."
        raise rest.error(words[0], f"{problem} Give --drop {chosen.argument(j)}.")
    return np.where(unread, 0, np.nan), True


def _rows_to_keep(
    gaps: dict[int, NDArray[np.bool_]], label: int | None, n: int, request: Request
) -> NDArray[np.bool_]:
    """A label is never made up, so a row without one always goes."""
    fatal = [gap for j, gap in gaps.items() if j == label or request.missing == "drop"]
    gone: NDArray[np.bool_] = np.logical_or.reduce([np.zeros(n, bool), *fatal])
    if gone.all():
        raise request.error("every row has a missing value. Give --drop for the emptiest columns.")
    if gone.any():
        lacking = "a missing value" if request.missing == "drop" else "no label"
        request.note(f"rows dropped for having {lacking}: {gone.sum():,} of {n:,}.")
    return ~gone


def _declared(table: Table, chosen: Columns, request: Request) -> dict[int, tuple[str, ...]]:
    """The columns known to hold words, with their values if those are known too."""
    asked = {find_column(column, table.names, request) for column in request.categorical}
    found = dict.fromkeys(asked, tuple[str, ...]()) | table.declared
    for j in sorted({*table.coded} - asked - {chosen.label}):
        if len(found.pop(j)) > 2 and j in chosen.features and request.columns is None:
            request.note("features declared with numbers are numbers; if not, give --categorical.")
    if request.columns is not None:  # a model has settled what its features are
        found = {j: found[j] for j in found.keys() - chosen.features}
        found |= {j: v for j, v in zip(chosen.features, request.categories, strict=False) if v}
    if idle := asked - (found.keys() & chosen.features):
        problem = "it cannot be a feature of categories here."
        raise request.error(problem, column=chosen.shown(min(idle)))
    return {j: v for j, v in found.items() if j != chosen.label or not request.regression}


def _decimal_mark(
    table: Table, chosen: Columns, declared: Collection[int], request: Request
) -> DecimalMark:
    rows = min(HEAD_LINES, 2 + WITNESSES // len(chosen.features))
    # Classes may show the mark, but need not be numbers, so they are never in doubt.
    places = [
        (cell, line, chosen.shown(j) if j != chosen.label or request.regression else None)
        for j in (*chosen.features, chosen.label)
        if j is not None and j not in declared and table.columns[j].type == pa.string()
        for cell, line in zip(table.columns[j][:rows].to_pylist(), table.lines, strict=False)
    ]
    # A point is taken at its word, but not where semicolons suggest a country of commas.
    return decimal_mark(places, ".," if table.separator == ";" else ",", request)


def _note_id(values: Array, j: int, chosen: Columns, request: Request) -> None:
    counts = j == chosen.features[0] and len(values) >= FEWEST_ROWS_OF_A_PATTERN
    if counts := counts and values[0].is_integer() and bool((values[1:] > values[:-1]).all()):
        counts = np.median(np.diff(values)) == 1
    if counts or _ID_NAME.fullmatch(chosen.names[j]):
        request.note(
            f"column {chosen.shown(j)} {'counts the rows' if counts else 'is named like an id'}, "
            f"and is used as a feature. If it is an id, give --drop {chosen.shown(j)}."
        )
