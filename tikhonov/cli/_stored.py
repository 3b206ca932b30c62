"""Tell a user who gave one of this package's files to the wrong command what it is for."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tikhonov._errors import InputError
from tikhonov._limits import MAX_CERTIFICATE_BYTES

# Each kind of file: a key that only it has, and what to do with it.
KINDS = {
    "a model from `tikhonov fit`": (
        "coefficients",
        "`tikhonov predict` applies it. To prove how close its objective is to the optimum, run "
        "`tikhonov certify` with the data and flags of the fit.",
    ),
    "a certificate": ("witness", "`tikhonov recheck` confirms it."),
    "a sweep baseline": ("cells", "`tikhonov sweep --against` compares with it."),
    "a report": ("checks", "No command reads it; in Python, tikhonov.Report.load does."),
}
MODEL, CERTIFICATE, BASELINE, _ = KINDS


@contextmanager
def expecting(wanted: str, path: str) -> Iterator[None]:
    """If reading fails and the file is of another kind than `wanted`, say that instead."""
    try:
        yield
    except InputError as error:
        keys = _keys(Path(path))
        kind = next((kind for kind, (key, _) in KINDS.items() if key in keys), wanted)
        if kind == wanted:
            raise
        raise InputError(f"{path} is {kind}, not {wanted}. {KINDS[kind][1]}") from error


def _keys(path: Path) -> set[str]:
    """Those of a JSON object with a format number; none for any other file."""
    try:
        if not path.is_file() or path.stat().st_size > MAX_CERTIFICATE_BYTES:
            return set()
        with path.open("rb") as file:
            content = json.loads(b"{" + file.read()) if file.read(1) == b"{" else {}
    except (OSError, ValueError, RecursionError):
        return set()
    return set(content) if "format" in content else set()
