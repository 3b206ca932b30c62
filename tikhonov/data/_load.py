"""From a name to a data set. A file's format is told by its content, not by its extension."""

import operator
import os
from collections.abc import Sequence
from dataclasses import replace
from typing import IO

from tikhonov._errors import InputError
from tikhonov._files import PathLike
from tikhonov.data._arff import looks_like_arff, read_arff
from tikhonov.data._arrays import read_npy, read_npz, with_columns_chosen
from tikhonov.data._bundled import BUNDLED, read_bundled
from tikhonov.data._dataset import Dataset, sampled, standardized
from tikhonov.data._delimited import read_delimited
from tikhonov.data._libsvm import looks_like_libsvm, read_libsvm
from tikhonov.data._request import Column, DecimalMark, Request
from tikhonov.data._source import first_bytes, is_npz, is_workbook, opened, zip_members
from tikhonov.data._text import decoded
from tikhonov.data._workbook import read_workbook


def load(
    source: PathLike,
    *,
    label: Column | None = None,
    drop: Sequence[Column] = (),
    sample: int | None = None,
    seed: int = 0,
    standardize: bool = False,
    regression: bool = False,
    columns: int | None = None,
    feature_names: Sequence[str] = (),
    label_name: str | None = None,
    column_roles: Sequence[str] = (),
    header: bool | None = None,
    separator: str | None = None,
    decimal: DecimalMark | None = None,
    sheet: str | None = None,
    zero_based: bool = False,
) -> Dataset:
    """Read a file, standard input ("-") or one of the BUNDLED data sets.

    `label` and `drop` take columns by name or by position from 1. With `regression`, labels must be
    numbers. `columns`, `feature_names`, `label_name` and `column_roles` are those of a fitted
    model: the data must have these features, and may then lack labels. The last five arguments
    settle what is otherwise worked out from the file. Whatever was assumed is in the `notes`.
    """
    path = _path(source)
    _check_options(sample, seed, separator, decimal)
    request = Request(
        name="standard input" if path == "-" else path,
        label=label,
        drop=(drop,) if isinstance(drop, str | int) else tuple(drop),
        regression=regression,
        columns=len(feature_names) or columns,
        feature_names=tuple(feature_names),
        label_name=label_name,
        column_roles=tuple(column_roles),
        header=header,
        separator=separator,
        decimal=decimal,
        sheet=sheet,
        zero_based=zero_based,
    )
    data = replace(_read(path, request), notes=tuple(request.notes))
    if sample is not None:
        data = sampled(data, sample, seed, regression)
    return standardized(data) if standardize else data


def exists(path: str) -> bool:
    return path == "-" or os.path.exists(path) or _bundled_name(path) in BUNDLED


def _bundled_name(path: str) -> str:
    return path.lower().replace("_", "-")


def _read(path: str, request: Request) -> Dataset:
    bundled = _bundled_name(path)
    if bundled in BUNDLED and not os.path.isfile(path):
        return with_columns_chosen(read_bundled(bundled), replace(request, name=bundled))
    if not exists(path):
        raise InputError(
            f"there is no file {path}, and no bundled data set of that name ({', '.join(BUNDLED)})."
        )
    with opened(path, request) as file:
        return _read_file(file, request)


def _read_file(file: IO[bytes], request: Request) -> Dataset:
    members = zip_members(file, request)
    if is_workbook(members):
        return read_workbook(file, request)
    if is_npz(members):
        return read_npz(file, request)
    if first_bytes(file).startswith(b"\x93NUMPY"):
        return read_npy(file, request)
    text = decoded(file, request)
    with text.stream:
        if looks_like_arff(text):
            return read_arff(text, request)
        if request.separator is None and looks_like_libsvm(text.head):
            return read_libsvm(text, request)
        return read_delimited(text, request)


def _path(source: object) -> str:
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"load reads a file or a bundled set by its name, not a {type(source).__name__}. Pass "
            "arrays, DataFrames and sparse matrices to tikhonov.Instance as they are."
        )
    return os.fsdecode(source)


def _check_options(
    sample: int | None, seed: int, separator: str | None, decimal: str | None
) -> None:
    for name, value, least in (("sample", 1 if sample is None else sample, 1), ("seed", seed, 0)):
        if not hasattr(value, "__index__") or operator.index(value) < least:
            raise InputError(f"{name} must be a whole number, {least} or more, not {value!r}.")
    if separator is not None and (
        len(separator) != 1 or separator.isalnum() or separator in '".\r\n'
    ):
        raise InputError(f"the separator must be one character, such as ';', not {separator!r}.")
    if decimal not in (None, ".", ","):
        raise InputError(f"decimal must be '.' or ',', not {decimal!r}.")
