"""What the user said about a file, and how a reader answers back."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from tikhonov import _limits as limits
from tikhonov._categories import Categories
from tikhonov._errors import InputError

Column = str | int  # a name, or a position from 1
DecimalMark = Literal[".", ","]
Missing = Literal["drop", "mean"]

QUOTED_CHARACTERS = 40


@dataclass(frozen=True)
class Request:
    """The arguments of `load` that bear on reading. None means: work it out from the file."""

    name: str
    label: Column | None = None
    drop: Sequence[Column] = ()
    regression: bool = False
    columns: int | None = None
    feature_names: Sequence[str] = ()
    label_name: str | None = None
    column_roles: Sequence[str] = ()
    header: bool | None = None
    separator: str | None = None
    decimal: DecimalMark | None = None
    sheet: str | None = None
    zero_based: bool = False
    missing: Missing | None = None
    categorical: Sequence[Column] = ()
    categories: Categories = ()

    line_word: str = "line"  # a workbook has rows
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, name: str, options: dict[str, Any]) -> "Request":
        for key, allowed in (("missing", ("drop", "mean")), ("decimal", (".", ","))):
            if options[key] not in (None, *allowed):
                raise InputError(
                    f"{key} must be {' or '.join(map(repr, allowed))}, not {options[key]!r}."
                )
        if (mark := options["separator"]) is not None and not re.fullmatch(r'_|[^\w".\r\n]', mark):
            raise InputError(f"the separator must be one character, such as ';', not {mark!r}.")
        given = {f.name: options[f.name] for f in fields(cls) if f.name in options}
        for key in ("drop", "categorical", "feature_names", "column_roles"):
            given[key] = (given[key],) if isinstance(given[key], str | int) else tuple(given[key])
        given["columns"] = len(given["categories"] or given["feature_names"]) or given["columns"]
        return cls(name, **given)

    def note(self, assumption: str) -> None:
        if assumption not in self.notes:
            self.notes.append(assumption)

    def error(self, problem: str, line: int | None = None, column: str | None = None) -> InputError:
        place = [self.name]
        if line is not None:
            place.append(f"{self.line_word} {line}")
        if column is not None:
            place.append(f"column {column}")
        return InputError(f"{', '.join(place)}: {problem}")

    def check_table(self, rows: int, columns: int = 1) -> None:
        """Before a table is read. One of several columns may be the label."""
        if columns > limits.MAX_TABLE_COLUMNS:
            raise self.too_large(limits.MAX_TABLE_COLUMNS, "columns")
        if rows * max(1, columns - 1) > limits.MAX_DENSE_ENTRIES:
            raise self.too_large(limits.MAX_DENSE_ENTRIES, "numbers for a table")

    def too_large(self, limit: int, unit: str) -> InputError:
        return self.error(
            f"it has more than the limit of {limit:,} {unit}. Use a part of it, save sparse data "
            "in LIBSVM format, or read it in Python and pass the arrays to tikhonov.Instance."
        )


def quoted(text: str) -> str:
    """A file's text, cut to a length that fits in a message."""
    return f'"{text[:QUOTED_CHARACTERS]}…"' if len(text) > QUOTED_CHARACTERS else f'"{text}"'


def listed(texts: Sequence[str], most: int = 8) -> str:
    return ", ".join(map(quoted, texts[:most])) + (", …" if len(texts) > most else "")
