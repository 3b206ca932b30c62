"""What a sweep has finished so far: a line of JSON for each call, on disk as soon as it ends."""

import json
import os
from pathlib import Path

from tikhonov._errors import InputError
from tikhonov._files import check_format
from tikhonov.testing._children import Reply

JOURNAL_FORMAT = 1
HEADER = {"format": JOURNAL_FORMAT, "kind": "sweep journal"}


class Journal:
    """Replies by key. A key covers all that its reply depends on, so none can be stale."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.replies: dict[str, Reply] = {}
        try:
            header, *lines = path.read_bytes().split(b"\n") if path.exists() else [b""]
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}.") from error
        self._is_new = not header and not lines
        if not self._is_new:
            self._check_header(header)
        for line in lines:
            try:
                entry = json.loads(line)
                reply = Reply(entry["outcome"], entry["value"], float(entry["seconds"]))
                self.replies[entry["key"]] = reply
            except (ValueError, KeyError, TypeError):
                continue  # cut short by a kill, so that call runs again

    def record(self, key: str, reply: Reply) -> None:
        # The newline comes first, to part this entry from one that was cut short.
        text = json.dumps(HEADER) * self._is_new + "\n" + json.dumps({"key": key} | reply._asdict())
        try:
            with self.path.open("a", encoding="ascii") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise InputError(f"cannot write {self.path}: {error.strerror}.") from error
        self._is_new = False
        self.replies[key] = reply

    def discard(self) -> None:
        self.path.unlink(missing_ok=True)

    def _check_header(self, line: bytes) -> None:
        try:
            header = json.loads(line)
        except ValueError:
            header = None
        if not isinstance(header, dict) or header.get("kind") != HEADER["kind"]:
            raise InputError(f"{self.path} is not a sweep's journal. Move it, or use --journal.")
        check_format(header, "sweep journal", JOURNAL_FORMAT, str(self.path))
