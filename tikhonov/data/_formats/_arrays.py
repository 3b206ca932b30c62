"""Data that has types: npz, npy, mat, Parquet, DataFrames, the bundled sets. Rows count from 0."""

import io
import math
import pickle
import subprocess
import sys
import zipfile
from collections.abc import Collection
from dataclasses import replace
from pkgutil import resolve_name
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.lib import format as npy
from scipy import sparse

from tikhonov.data._dataset import Dataset
from tikhonov.data._request import Request, listed
from tikhonov.data._source import check_size, damage_reported
from tikhonov.data._tables._cells import Cells
from tikhonov.data._tables._table import Table, sparse_dataset, to_dataset
from tikhonov.model import dense, points

FEATURE_KEYS = ("x", "data", "features", "x_train", "fea", "arr_0")
LABEL_KEYS = ("y", "target", "labels", "label", "y_train", "gnd", "arr_1")

# SciPy's reader crashes the interpreter on some damaged files, so it runs in one of its own.
_LOAD_MAT = """
import io, pickle, sys, numpy, scipy.io, scipy.sparse
found = scipy.io.loadmat(io.BytesIO(sys.stdin.buffer.read()), variable_names=sys.argv[1:])
for name in sys.argv[1:]:
    if scipy.sparse.issparse(array := found[name]):
        array.check_format()
        array = array.tocoo()
    elif array.dtype == object:  # a cell of words, each an array of its own
        array = numpy.array(["".join(map(str, cell.ravel())) for cell in array.ravel()])
    pickle.dump(array, sys.stdout.buffer)
"""


def read_npy(content: bytes, request: Request) -> Dataset:
    with damage_reported(request):
        X = _npy_array(io.BytesIO(content), len(content), request)
    return from_arrays(request, X[:, None] if X.ndim == request.columns == 1 else X)


def read_npz(archive: zipfile.ZipFile, request: Request) -> Dataset:
    members = {m.filename.removesuffix(".npy"): m for m in archive.infolist()}
    if "indptr" in members:
        raise request.error("this is a sparse matrix with no labels. Save it in LIBSVM format.")
    keys, request = _chosen(members, request)
    with damage_reported(request):
        arrays = [_npy_array(archive.open(members[k]), members[k].file_size, request) for k in keys]
    return from_arrays(request, *arrays)


def read_mat(content: bytes, request: Request) -> Dataset:
    keys, request = _chosen(mat_variables(content, request), request)
    return from_arrays(request, *mat_arrays(content, keys, request))


def mat_variables(content: bytes, request: Request) -> dict[str, int]:
    """Each with the number of its entries or, if it is sparse, of its rows or columns."""
    from scipy.io import whosmat

    with damage_reported(request):
        found = whosmat(io.BytesIO(content))
    return {
        name: max(shape) if kind == "sparse" else math.prod(shape) for name, shape, kind in found
    }


def mat_arrays(content: bytes, keys: list[str], request: Request) -> list[Any]:
    for size in map(mat_variables(content, request).__getitem__, keys):
        request.check_table(size)
    with damage_reported(request):
        command = [sys.executable, "-P", "-c", _LOAD_MAT, *keys]
        done = subprocess.run(command, input=content, capture_output=True)
        if done.returncode:
            raise ValueError("SciPy cannot read it")
    output = io.BytesIO(done.stdout)
    return [pickle.load(output) for _ in keys]


def read_bundled(request: Request) -> Dataset:
    bunch = resolve_name(f"sklearn.datasets:load_{request.name.replace('-', '_')}")()
    names = [*map(str, bunch.feature_names), "target"]
    return from_arrays(request, bunch.data, bunch.target, names)


def read_parquet(content: bytes, request: Request) -> Dataset:
    from pyarrow import parquet

    with damage_reported(request):
        file = parquet.ParquetFile(pa.BufferReader(content))
        about = file.metadata
        request.check_table(about.num_rows, about.num_columns)
        size = sum(about.row_group(k).total_byte_size for k in range(about.num_row_groups))
        check_size(size, len(content), request)
        table = file.read(use_threads=False)
        table.validate(full=True)
        pandas = table.schema.pandas_metadata or {}
        table = table.drop_columns(
            [n for n in pandas.get("index_columns", []) if isinstance(n, str)]
        )
        # Parquet gives back only categories of text. Of others, pandas' notes say that they were.
        kinds = {
            column.get("field_name"): column["pandas_type"] for column in pandas.get("columns", [])
        }
        columns = [
            _as_categories(column) if kinds.get(name) == "categorical" else column
            for name, column in zip(table.column_names, table.columns, strict=True)
        ]
        return _from_arrow(pa.table(columns, names=table.column_names), request)


def read_frame(frame: Any, request: Request) -> Dataset:
    request.check_table(*frame.shape)
    columns = [pa.array(_for_arrow(series), from_pandas=True) for _, series in frame.items()]
    return _from_arrow(pa.table(columns, names=list(map(str, frame.columns))), request)


def _for_arrow(series: Any) -> Any:
    """Dense, and in this machine's byte order; and as text, unless it is numbers or categories."""
    if hasattr(series, "sparse"):
        series = series.sparse.to_dense()
    if isinstance(series.dtype, np.dtype):
        series = series.astype(series.dtype.newbyteorder("="))
    is_typed = series.dtype.kind in "biuf" or series.dtype == "category"
    return series if is_typed else series.astype("string")


def _as_categories(column: pa.ChunkedArray) -> Any:
    if pa.types.is_dictionary(column.type):
        return column
    values = pc.unique(column).drop_null().sort()
    return pa.DictionaryArray.from_arrays(pc.index_in(column, values).combine_chunks(), values)


def from_arrays(request: Request, X: Any, y: Any = None, names: Collection[str] = ()) -> Dataset:
    """As if X and then y were the columns of a table, whose rows count from 0."""
    request = replace(request, line_word="row")
    if X.ndim != 2 or 0 in X.shape:
        raise request.error(f"X must be a table with one row a point, but its shape is {X.shape}.")
    n, d = X.shape
    if y is not None and y.shape not in ((n,), (n, 1), (1, n)):
        advice = " Transpose X: a row is a point." if math.prod(y.shape) == d else ""
        raise request.error(f"X has {n:,} rows, but the shape of y is {y.shape}.{advice}")
    labels = [] if y is None else [_column(dense(y).ravel(), request)]
    if sparse.issparse(X):
        if not labels:
            raise request.error("this is a sparse matrix with no labels. Save them as y.")
        return sparse_dataset(points(X, "X"), Cells(labels[0], np.arange(n), None, ".", request))
    request.check_table(n, d)
    if labels:  # y is the label, wherever a table had it
        roles = sorted(request.column_roles, key=lambda role: role == "label")
        request = replace(request, column_roles=tuple(roles) if "dropped" in roles else ())
    table = Table(list(names) or [""] * (d + len(labels)), [], np.arange(n), mark=".")
    is_plain = X.dtype.kind in "biuf" and not (request.categorical or request.categories)
    if is_plain and table.chosen(request).features == [*range(d)]:  # then X need not be taken apart
        X = np.ascontiguousarray(X, float)
        table = replace(table, X=X if np.isfinite(X).all() else None)
    columns = [_column(column, request) for column in X.T] if table.X is None else [*table.X.T]
    data = to_dataset(replace(table, columns=columns + labels), request)
    if labels and data.column_roles[-1:] == ("feature",):
        raise request.error(f"with another label, y would be a feature. Give --drop {d + 1}.")
    return data


def _column(values: Any, request: Request) -> pa.ChunkedArray:
    if values.dtype.kind in "US":
        words = np.strings.decode(values, "latin-1") if values.dtype.kind == "S" else values
        with damage_reported(request):
            return pa.chunked_array([np.strings.strip(words).tolist()])
    if values.dtype.kind not in "biuf":
        raise request.error(f"it holds {values.dtype}, not real numbers or text.")
    return pa.chunked_array([values.astype(float, copy=False)])


def _from_arrow(table: pa.Table, request: Request) -> Dataset:
    declared = {
        j: tuple(_text(column.combine_chunks().dictionary).to_pylist())
        for j, column in enumerate(table.columns)
        if pa.types.is_dictionary(column.type)
    }
    numeric = (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean)
    columns = [c if any(kind(c.type) for kind in numeric) else _text(c) for c in table.columns]
    read = Table(table.column_names, columns, np.arange(len(table)), declared)
    return to_dataset(read, replace(request, line_word="row"))


def _text(column: Any) -> Any:
    try:
        text = pc.cast(column, pa.string())
    except pa.ArrowException:  # lists and the like, which the user may yet drop
        text = pa.chunked_array([list(map(str, column.to_pylist()))], pa.string())
    return pc.utf8_trim_whitespace(text.fill_null(""))


def _chosen(names: Collection[str], request: Request) -> tuple[list[str], Request]:
    """The array of features, then any of labels; and the request, less a label that is spent."""
    if len(names) == 1:
        return list(names), request
    keys = {name.lower(): name for name in names}
    labels = next((keys[key] for key in LABEL_KEYS if key in keys), None)
    if isinstance(request.label, str) and request.label in names:
        labels, request = request.label, replace(request, label=None)
    usual = [keys[key] for key in FEATURE_KEYS if key in keys]
    features = [name for name in (names if len(names) == 2 else usual) if name != labels]
    if labels is None or not features:
        raise request.error(
            f"it holds the arrays {listed(list(names))}. Save the features as X and the labels "
            "as y, or name the labels' array with --label."
        )
    if len(names) > 2:
        request.note(f"the features are the array {features[0]}, and the labels {labels}.")
    return [features[0], labels], request


def _npy_array(file: IO[bytes], size: int, request: Request) -> Any:
    """NumPy allocates what the header claims, so the claim is checked first."""
    old = npy.read_magic(file) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(file)
    if dtype.hasobject:
        raise request.error("its objects need pickle, which could run code. Use astype(str).")
    if math.prod(shape) * max(1, dtype.itemsize) > size:
        raise ValueError(f"an array claims the shape {shape}")
    request.check_table(math.prod(shape))
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)
