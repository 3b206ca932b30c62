"""From a name to a data set. A file's format is told by its content, not by its extension."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from scipy import sparse

from tikhonov._categories import Categories, is_frame
from tikhonov._errors import InputError
from tikhonov._files import PathLike
from tikhonov.data._dataset import Dataset, filled, sampled, standardized
from tikhonov.data._formats._arff import LOOKS_LIKE_ARFF, read_arff
from tikhonov.data._formats._arrays import (
    read_bundled,
    read_frame,
    read_mat,
    read_npy,
    read_npz,
    read_parquet,
)
from tikhonov.data._formats._delimited import read_delimited
from tikhonov.data._formats._libsvm import looks_like_libsvm, read_libsvm
from tikhonov.data._formats._workbook import read_workbook
from tikhonov.data._problems._load import ProblemFile, problem_format
from tikhonov.data._request import Column, DecimalMark, Missing, Request, listed
from tikhonov.data._source import content_of, damage_reported, opened_zip
from tikhonov.data._tables._table import to_dataset
from tikhonov.data._text import as_utf8, head_of
from tikhonov.model import Array

BUNDLED = ("breast-cancer", "diabetes", "digits", "iris", "wine")
_BUNDLED_NAME = re.compile("|".join(BUNDLED).replace("-", "[-_]"), re.IGNORECASE | re.ASCII)


def load(
    source: PathLike | Any,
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
    missing: Missing | None = None,
    categorical: Sequence[Column] = (),
    categories: Categories = (),
    fill: Array | None = None,
) -> Dataset:
    """Read a data file as it is, whatever its format.

    Parameters
    ----------
    source : path or DataFrame
        Or "-" for standard input, or the name of a bundled data set.
    label, drop, categorical : optional
        Columns, by name or by position from 1. The label is otherwise the last.
    sample, seed : int, optional
        Keep so many rows, with each class in its share.
    standardize : bool
        Bring each column to mean 0 and variance 1.
    regression : bool
        The labels are real targets.
    missing : "drop" or "mean", optional
        What to do with a gap, which is otherwise an error.
    header, separator, decimal, sheet, zero_based : optional
        Settle what is otherwise worked out from the file.
    columns, feature_names, label_name, column_roles, categories, fill : optional
        Those of a fitted model. The data must have its features, and may lack labels.

    Returns
    -------
    Dataset

    Examples
    --------
    >>> load("iris").X.shape
    (150, 4)
    """
    options = dict(locals())
    for key, value, least in (("sample", 1 if sample is None else sample, 1), ("seed", seed, 0)):
        if not hasattr(value, "__index__") or value < least:
            raise InputError(f"{key} must be a whole number, {least} or more, not {value!r}.")
    if not (is_frame(source) or isinstance(source, str | os.PathLike)):
        problem = f"load reads a DataFrame, or a file by its name, not a {type(source).__name__}."
        raise InputError(f"{problem} Pass arrays and sparse matrices to tikhonov.Instance.")
    path = None if is_frame(source) else os.fsdecode(source)
    name = {None: "the DataFrame", "-": "standard input"}.get(path, str(path))
    request = Request.of(name, options)
    if path is None:
        data = read_frame(source, request)
    elif (bundled := _BUNDLED_NAME.fullmatch(path)) and not os.path.isfile(path):
        data = read_bundled(replace(request, name=bundled[0].lower().replace("_", "-")))
    elif exists(path):
        data = _read(content_of(path, request), request)
    else:
        nor = f"no bundled data set of that name ({', '.join(BUNDLED)})"
        raise InputError(f"there is no file {path}, and {nor}.")
    data = replace(data, notes=tuple(request.notes))
    if missing == "mean" and not sparse.issparse(data.X):
        data = filled(data, fill)
    if sample is not None:
        data = sampled(data, sample, seed, regression)
    return standardized(data) if standardize else data


def exists(path: str) -> bool:
    return path == "-" or os.path.exists(path) or bool(_BUNDLED_NAME.fullmatch(path))


def _read(content: bytes, request: Request, archives: int = 0) -> Dataset:
    if content.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        archive = opened_zip(content, request)
        files = [n for n in archive.namelist() if n[-1:] != "/" and "__MACOSX/" not in n]
        if any(name.startswith("xl/") for name in files):
            return read_workbook(content, request)
        if any(name.endswith(".npy") for name in files):
            return read_npz(archive, request)
        if len(files) != 1 or archives:
            holds = f"several files ({listed(files)})" if len(files) > 1 else "no file of data"
            raise request.error(f"this archive holds {holds}. Give the one with the data.")
        with damage_reported(request):
            content = archive.read(files[0])
        return _read(content, request, archives + 1)
    if content.startswith(b"\x93NUMPY"):
        return read_npy(content, request)
    if content.startswith(b"MATLAB 5"):
        _refuse_a_problem(content, request)
        return read_mat(content, request)
    if content.startswith(b"PAR1\x15"):
        return read_parquet(content, request)
    content, line_ends = as_utf8(content, request)
    _refuse_a_problem(content, request)
    if LOOKS_LIKE_ARFF.match(content):
        table = read_arff(content, request)
    elif request.separator is None and looks_like_libsvm(head_of(content, request).values()):
        return read_libsvm(content, line_ends, request)
    else:
        table = read_delimited(content, line_ends, request)
    del content  # X can take its memory
    return to_dataset(table, request)


def _refuse_a_problem(content: bytes, request: Request) -> None:
    if form := problem_format(content, request):
        raise ProblemFile(content, form, request)
