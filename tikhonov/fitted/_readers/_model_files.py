"""Parse the text files that LIBSVM's and LIBLINEAR's training programs write."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from tikhonov._errors import InputError
from tikhonov._files import PathLike, failure_reported
from tikhonov._limits import MAX_FEATURE_INDEX
from tikhonov.model import Array, Matrix

# The first word of each library's files, and the line that ends their header.
FORMATS = {b"svm_type": ("LIBSVM", "SV"), b"solver_type": ("LIBLINEAR", "w")}

PICKLE_SUFFIXES = (".pkl", ".pickle", ".joblib", ".sav")

OWN_MODELS = (
    "The audit is for other libraries' models. To prove a fit of tikhonov's own, build its "
    "Instance and call tikhonov.certify(instance, tikhonov.fit(instance))."
)


@dataclass(frozen=True)
class ModelFile:
    path: str
    library: str
    header: dict[str, list[str]]
    body: list[tuple[int, list[str]]]  # each line's number, and its words

    @classmethod
    def read(cls, path: PathLike) -> "ModelFile":
        with failure_reported(f"read {path}"), Path(path).open("rb") as file:
            start = file.read(max(map(len, FORMATS)))
            library, end_of_header = _format(str(path), start)
            text = (start + file.read()).decode("ascii", errors="replace")
        lines = [
            (k, words) for k, line in enumerate(text.split("\n"), 1) if (words := line.split())
        ]
        end = next((i for i, (_, words) in enumerate(lines) if words == [end_of_header]), None)
        if end is None or not text.endswith("\n"):
            raise InputError(f"{path} is cut short: it is not a whole {library} model.")
        header = {words[0]: words[1:] for _, words in lines[:end]}
        return cls(str(path), library, header, lines[end + 1 :])

    @property
    def kind(self) -> str:
        return self.words("svm_type" if self.library == "LIBSVM" else "solver_type")[0]

    @property
    def regression(self) -> bool:
        return "label" not in self.header

    def words(self, key: str, count: int = 1) -> list[str]:
        if len(self.header.get(key, ())) != count:
            raise InputError(f"{self.path}: the header needs a line {key} with {count} value(s).")
        return self.header[key]

    def numbers(self, key: str, count: int = 1, whole: bool = False) -> Any:
        return self._parsed(self.words(key, count), key, whole)

    def labels(self) -> Any:
        labels = self.numbers("label", self.numbers("nr_class", whole=True)[0])
        if len(set(labels)) < max(2, len(labels)) or (labels != labels.round()).any():
            raise InputError(f"{self.path}, label: expected two or more different whole numbers.")
        return np.array([int(label) for label in labels])

    def table(self, rows: int, columns: int) -> Array:
        """The numbers that begin each line of the body."""
        if len(self.body) != rows:
            raise InputError(
                f"{self.path} is cut short or altered: its header promises {rows:,} lines of "
                f"coefficients, and it has {len(self.body):,}."
            )
        for line, words in self.body:
            if len(words) < columns or (self.library == "LIBLINEAR" and len(words) > columns):
                raise InputError(f"{self.path}, line {line}: expected {columns} coefficients.")
        table = [self._parsed(words[:columns], f"line {line}") for line, words in self.body]
        return np.array(table).reshape(rows, columns)

    def vectors(self, skip: int) -> Matrix:
        """The index:value pairs that follow `skip` numbers on each line, index 0 in column 0."""
        values, indices, starts = list[float](), list[int](), [0]
        for line, words in self.body:
            pairs = [word.partition(":") for word in words[skip:]]
            indices += self._parsed([pair[0] for pair in pairs], f"line {line}", True).tolist()
            values += self._parsed([pair[2] for pair in pairs], f"line {line}").tolist()
            starts.append(len(values))
        shape = len(self.body), max(indices, default=0) + 1
        return sparse.csr_array((np.array(values), np.array(indices, dtype=int), starts), shape)

    def _parsed(self, words: list[str], place: str, whole: bool = False) -> Any:
        with suppress(ValueError, OverflowError):
            x = np.array(words, dtype=int if whole else float)
            if ((x >= 0) & (x <= MAX_FEATURE_INDEX) if whole else np.isfinite(x)).all():
                return x
        for word in words[:-1]:  # the first bad one raises
            self._parsed([word], place, whole)
        kind = f"whole number from 0 to {MAX_FEATURE_INDEX:,}" if whole else "finite number"
        raise InputError(f"{self.path}, {place}: {words[-1][:40]!r} is not a {kind}.")


def _format(path: str, start: bytes) -> tuple[str, str]:
    for first_word, known in FORMATS.items():
        if start.startswith(first_word):
            return known
    if start.startswith(b"\x80") or path.lower().endswith(PICKLE_SUFFIXES):
        raise InputError(
            f"{path} is a pickle, and loading one can run any code, so it is not opened. If you "
            "trust it, load it in Python and call tikhonov.audit(model, X, y)."
        )
    if start.startswith(b'{"format"'):
        raise InputError(f"{path} is not a model file of LIBSVM or LIBLINEAR. {OWN_MODELS}")
    raise InputError(
        f"{path} is not a model file of LIBSVM, which begins with svm_type, or of LIBLINEAR, "
        "which begins with solver_type."
    )
