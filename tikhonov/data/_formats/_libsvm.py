"""LIBSVM's format: a label, then index:value for each feature that is not zero.

scikit-learn's reader names no line in its errors, and takes no words or unordered indices.
"""

import io
import re
from collections.abc import Iterable
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from tikhonov import _limits as limits
from tikhonov.data._dataset import Dataset
from tikhonov.data._request import Request, quoted
from tikhonov.data._source import BLOCK_BYTES
from tikhonov.data._tables._cells import Cells
from tikhonov.data._tables._numbers import numbers, why_not_a_number
from tikhonov.data._tables._table import sparse_dataset
from tikhonov.data._text import numbered_lines

# A label, if any, and a first pair. A date and a time of day, then a separator, are not that.
_LOOKS_LIKE = re.compile(
    r"(?:[^\s:]++\s++)?(?:qid|-?\d++):(?:[^\s:,;|]*+\Z|[^\s:;|]*+\s++[^\s:]*+(?::|\Z))"
)
_LINE = re.compile(r"(?:([^\s:]++)(?!:)\s*+)?(?:qid:\S++\s*+)?(.*)", re.DOTALL)
_PAIR = r"^\d+:[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"


def looks_like_libsvm(head: Iterable[str]) -> bool:
    lines = [line.partition("#")[0].strip() for line in head]
    with_features = [line for line in lines if re.search(r"[:,\s]", line)]
    return 2 * sum(bool(_LOOKS_LIKE.match(line)) for line in with_features) > len(with_features)


def read_libsvm(text: bytes, line_ends: int, request: Request) -> Dataset:
    stripped = (
        (n, s.partition("#")[0].strip()) for n, s in numbered_lines(io.BytesIO(text), request)
    )
    rows = ((line, *_LINE.findall(content)[0]) for line, content in stripped if content)
    size = 1 + BLOCK_BYTES * line_ends // len(text)
    blocks = [_block(block, request) for block in iter(lambda: list(islice(rows, size)), [])]
    lines, labels, counts, columns, values = map(np.concatenate, zip(*blocks, strict=True))
    first = 0 if request.zero_based or (columns == 0).any() else 1
    if first == 0 and not request.zero_based:
        request.note(
            "it has a feature 0, so features count from 0. Give --zero-based with any related "
            "file that may lack one."
        )
    columns -= first
    shape = len(lines), int(columns.max(initial=-1)) + 1
    X = sparse.csr_array((values, columns, np.cumsum([0, *counts], dtype=np.intc)), shape)
    y = Cells(pa.chunked_array([labels], pa.string()), lines, None, ".", request)
    return sparse_dataset(X, y, first, labelled=any(labels) or request.columns is None)


def _block(block: list[Any], request: Request) -> tuple[Any, ...]:
    """For each row its line, label and count of pairs; for each pair its index and value."""
    lines, labels, texts = zip(*block, strict=True)
    for line, label, _ in block:
        if "," in label:
            problem = f"{quoted(label)} is several labels, and multilabel data is not supported."
            raise request.error(f"{problem} Give each row one label.", line)
    split = pc.utf8_split_whitespace(pa.array([text or None for text in texts], pa.string()))
    pairs, rows = split.flatten(), split.value_parent_indices().to_numpy()
    parts = pc.split_pattern(pc.if_else(pc.match_substring_regex(pairs, _PAIR), pairs, ":"), ":")
    indices, values = numbers(parts.flatten(), ".").reshape(-1, 2).T
    sound = (indices <= limits.MAX_FEATURE_INDEX) & np.isfinite(values)
    order = np.argsort(keys := rows * (limits.MAX_FEATURE_INDEX + 1.0) + indices, kind="stable")
    sound[order[1:][np.diff(keys[order]) == 0]] = False  # given twice
    if not sound.all():
        raise request.error(_fault(pairs[sound.argmin()].as_py()), lines[rows[sound.argmin()]])
    counts = np.bincount(rows, minlength=len(lines))
    return lines, np.array(labels, object), counts, indices.astype(np.intc), values.copy()


def _fault(pair: str) -> str:
    index, colon, value = pair.partition(":")
    if not (colon and index.isascii() and index.isdigit()):
        return f"{quoted(pair)} is not index:value with an index of 0 or more. Correct it."
    if float(index) > (limit := limits.MAX_FEATURE_INDEX):
        return f"the index in {quoted(pair)} is above the limit of {limit:,}. Count from 1."
    if re.match(_PAIR, pair, re.ASCII) and np.isfinite(float(value)):
        return f"feature {index} is given twice. Remove one."
    return f"feature {index}: {why_not_a_number(value, None)}"
