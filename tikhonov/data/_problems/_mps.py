"""MPS and QPS files, free or in fixed columns. Whatever programs read differently is an error.

HiGHS's reader is not used: it drops tiny entries, and misreads some broken files without a word.
"""

import math
import re
from collections.abc import Callable, Iterator
from typing import Any

import cvxpy as cp
import numpy as np
from scipy import sparse

from tikhonov._errors import InputError
from tikhonov.convex import NotConvex
from tikhonov.data._problems._quadratic import NO_BOUND, Rows, not_continuous, quadratic_program
from tikhonov.data._request import Request, quoted
from tikhonov.model import Matrix

_NUMBER = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)([ed][-+]?\d+)?|inf|infinity)", re.IGNORECASE)
_FIXED_FIELDS = re.compile(r" (..) (.{8})  (.{8})  (.{12})   (.{8})  (.{12}) *")
_SENSES = dict.fromkeys(("MAX", "MAXIMIZE", "MAXIMISE"), True) | dict.fromkeys(
    ("MIN", "MINIMIZE", "MINIMISE"), False
)
_SECTIONS = [
    "NAME",
    "OBJSENSE",
    "OBJNAME",
    "ROWS",
    "COLUMNS",
    "RHS",
    "RANGES",
    "BOUNDS",
    "QUADOBJ",
    "QSECTION",
    "QMATRIX",
    "ENDATA",
]
_OTHER_SECTIONS = [
    "QCMATRIX",
    "CSECTION",
    "SOS",
    "SETS",
    "INDICATORS",
    "LAZYCONS",
    "USERCUTS",
    "GENCONS",
    "PWLOBJ",
]


def read_mps(text: str, request: Request) -> cp.Problem:
    """Only fixed columns allow a space in a name. Of two errors, the later is the file's own."""
    failures = []
    for split in (str.split, _in_fixed_columns):
        reader = _Reader(request)
        try:
            return reader.read(text, split)
        except NotConvex:
            raise
        except InputError as error:
            failures.append((reader.line, error))
    raise max(failures, key=lambda failure: failure[0])[1]


def _in_fixed_columns(line: str) -> list[str]:
    fields = _FIXED_FIELDS.fullmatch(line.ljust(61))
    return [field.strip() for field in fields.groups() if field.strip()] if fields else line.split()


class _Reader:
    """It has a method for the lines of each section."""

    def __init__(self, request: Request) -> None:
        self._request, self.line = request, 0
        self._maximise: bool | None = None
        self._objective: str | None = None
        self._is_integer = False
        self._kinds: dict[str, str] = {}  # of the rows
        self._places: dict[str, int] = {}  # of the columns
        self._sets: dict[str, str] = {}  # the name of the right sides, of the ranges, of the bounds
        tables = "COLUMNS", "RHS", "RANGES", "LO", "UP", "QUADOBJ", "QMATRIX"
        self._tables: dict[str, dict[Any, float]] = {name: {} for name in tables}
        self._negative_bounds: dict[int, tuple[str, int]] = {}

    def read(self, text: str, split: Callable[[str], list[str]]) -> cp.Problem:
        section = ""
        for self.line, line in enumerate(text.split("\n"), 1):
            if not (words := line.split()) or words[0].startswith("*"):
                continue
            first, is_flush = words[0].upper(), not line[0].isspace()
            if first in _OTHER_SECTIONS and (is_flush or len(words) == 1):
                raise self._error(f"the section {first} is not read. Only LPs and QPs are.")
            if first in _SECTIONS and (
                len(words) == 1 or (is_flush and (len(words) == 2 or first == "NAME"))
            ):
                if (section := first) == "ENDATA":
                    return self._problem(text)
                if section == "QSECTION" and words[1:] not in ([], [self._objective]):
                    raise self._error("a quadratic row is not read. Only LPs and QPs are.")
                if len(words) == 1 or section not in ("OBJSENSE", "OBJNAME"):
                    continue
                words = words[1:]
            elif section in ("", "NAME"):
                raise self._error(f"{quoted(words[0])} is no section of an MPS file.")
            else:
                words = split(re.sub(r"\s\$\s.*", "", line))
            getattr(self, f"_{section.lower()}")(words)
        self.line = len(text.rstrip().split("\n"))
        raise self._error("there is no ENDATA. Is it cut short?")

    def _objsense(self, words: list[str]) -> None:
        if (sense := " ".join(words)).upper() not in _SENSES:
            raise self._error(f"the sense must be MAX or MIN, not {quoted(sense)}.")
        self._maximise = _SENSES[sense.upper()]

    def _objname(self, words: list[str]) -> None:
        self._objective = " ".join(words)

    def _rows(self, words: list[str]) -> None:
        if len(words) != 2 or (kind := words[0].upper()) not in ("N", "E", "L", "G"):
            raise self._error("a row is N, E, L or G, and a name.")
        if words[1] in self._kinds:
            raise self._error(f"the row {quoted(words[1])} was declared before.")
        self._kinds[words[1]] = kind
        if kind == "N" and self._objective is None:
            self._objective = words[1]

    def _columns(self, words: list[str]) -> None:
        if (
            len(words) == 3
            and words[1].upper().strip("'\"") == "MARKER"
            and words[1] not in self._kinds
        ):
            self._is_integer = "INTEND" not in words[2].upper()
            return
        if self._is_integer:
            raise not_continuous(quoted(words[0]), self.line, self._request)
        j = self._places.setdefault(words[0], len(self._places))
        for row, number in self._pairs(words[1:]):
            self._set("COLUMNS", (row, j), self._number(number))

    def _rhs(self, words: list[str], table: str = "RHS") -> None:
        for row, number in self._pairs(self._after_the_set(table, words, len(words) % 2 == 1)):
            self._set(table, row, self._number(number, is_bound=self._kinds[row] != "N"))

    def _ranges(self, words: list[str]) -> None:
        self._rhs(words, "RANGES")

    def _bounds(self, words: list[str]) -> None:
        kind, *rest = words[0].upper(), *words[1:]
        free = {
            "FR": {"LO": -math.inf, "UP": math.inf},
            "MI": {"LO": -math.inf},
            "PL": {"UP": math.inf},
        }
        has_value = kind not in (*free, "BV")
        rest = self._after_the_set("BOUNDS", rest, len(rest) > 1 + has_value)
        if kind in ("BV", "LI", "UI", "SC", "SI") and rest:
            raise not_continuous(quoted(rest[0]), self.line, self._request)
        if kind not in (*free, "LO", "UP", "FX") or not 1 + has_value <= len(rest) <= 2:
            raise self._error("a bound is LO, UP, FX, FR, MI or PL, with a column and its number.")
        j, value = self._column(rest[0]), self._number(rest[1], is_bound=True) if has_value else 0.0
        sides = free.get(kind) or dict.fromkeys(("LO", "UP") if kind == "FX" else [kind], value)
        for side, bound in sides.items():
            if math.isinf(self._tables[side].get(j, 0)):  # FR may be followed by a bound
                del self._tables[side][j]
            self._set(side, j, bound)
        if kind == "UP" and value < 0:
            self._negative_bounds[j] = rest[0], self.line

    def _quadobj(self, words: list[str], table: str = "QUADOBJ") -> None:
        """One triangle. QMATRIX has both."""
        for name, number in self._pairs(words[1:], are_rows=False):
            i, j = self._column(words[0]), self._column(name)
            place = (min(i, j), max(i, j)) if table == "QUADOBJ" else (i, j)
            self._set(table, place, self._number(number))

    _qsection = _quadobj

    def _qmatrix(self, words: list[str]) -> None:
        self._quadobj(words, "QMATRIX")

    def _problem(self, text: str) -> cp.Problem:
        tables, n = self._tables, len(self._places)
        if not n or (self._objective and self._kinds.get(self._objective) != "N"):
            raise self._error(
                "it has no columns." if not n else "OBJNAME names no row of the kind N."
            )
        if self._maximise is None and re.search(r"^\*SENSE:\s*Max", text, re.M | re.I):
            raise self._error(
                "only a comment says to maximise, and most programs ignore it. Add OBJSENSE MAX or "
                "OBJSENSE MIN."
            )
        for j in sorted(self._negative_bounds.keys() - tables["LO"].keys()):
            name, line = self._negative_bounds[j]
            raise self._request.error(
                f"{quoted(name)} has a negative upper bound and no lower one, which some programs "
                "take as 0 and others as −∞. Give it an LO or MI bound.",
                line,
            )
        triangle, whole = _matrix(tables["QUADOBJ"], (n, n)), _matrix(tables["QMATRIX"], (n, n))
        if (whole != whole.T).nnz or (whole.nnz and triangle.nnz):
            raise self._error("QMATRIX must have both triangles alike, and no QUADOBJ beside it.")
        rows = {name: i for i, name in enumerate(self._kinds)}
        A = _matrix(
            {(rows[row], j): a for (row, j), a in tables["COLUMNS"].items()}, (len(rows), n)
        )
        q = A[[rows[self._objective]]].toarray()[0] if self._objective else np.zeros(n)
        lower, upper = np.array([self._sides(row) for row in rows]).T
        bounds = (
            np.array([tables[side].get(j, default) for j in range(n)])
            for side, default in (("LO", 0.0), ("UP", math.inf))
        )
        blocks = [Rows("rows", A, lower, upper), Rows("bounds", sparse.eye_array(n), *bounds)]
        P, r = (
            triangle + sparse.triu(triangle, 1).T + whole,
            -tables["RHS"].get(self._objective, 0.0),
        )
        return quadratic_program(P, q, r, blocks, maximise=bool(self._maximise))

    def _sides(self, row: str) -> tuple[float, float]:
        kind, side = self._kinds[row], self._tables["RHS"].get(row, 0.0)
        width = self._tables["RANGES"].get(row, 0.0 if kind == "E" else math.inf)
        if kind == "N":
            return -math.inf, math.inf
        direction = {"L": -1, "G": 1}.get(kind, math.copysign(1, width))
        far = side + direction * abs(width) if abs(width) < NO_BOUND else direction * math.inf
        return (side, far) if direction > 0 else (far, side)

    def _after_the_set(self, section: str, words: list[str], is_named: bool) -> list[str]:
        if is_named and self._sets.setdefault(section, words[0]) != words[0]:
            raise self._error(f"{section} has a second set, {quoted(words[0])}. Keep only one.")
        return words[is_named:]

    def _pairs(self, words: list[str], *, are_rows: bool = True) -> Iterator[tuple[str, str]]:
        if len(words) not in (2, 4):
            raise self._error("a line here ends in one or two pairs of a name and a number.")
        for name, number in zip(words[::2], words[1::2], strict=True):
            if are_rows and name not in self._kinds:
                raise self._error(f"the row {quoted(name)} is not defined.")
            yield name, number

    def _column(self, name: str) -> int:
        if name not in self._places:
            raise self._error(f"the column {quoted(name)} is not defined.")
        return self._places[name]

    def _number(self, word: str, *, is_bound: bool = False) -> float:
        value = float(word.lower().replace("d", "e")) if _NUMBER.fullmatch(word) else math.nan
        if math.isnan(value) or (math.isinf(value) and not is_bound):
            raise self._error(f"{quoted(word)} is not a finite number.")
        return value

    def _set(self, table: str, key: Any, value: float) -> None:
        if key in self._tables[table]:
            raise self._error("this number was given before.")
        self._tables[table][key] = value

    def _error(self, problem: str) -> InputError:
        return self._request.error(problem, self.line)


def _matrix(entries: dict[tuple[int, int], float], shape: tuple[int, int]) -> Matrix:
    places = np.array(list(entries), dtype=int).reshape(-1, 2).T
    return sparse.csr_array((np.array(list(entries.values())), tuple(places)), shape)
