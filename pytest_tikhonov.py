"""The pytest plugin. It loads in every project's run, so it imports nothing of ours.

A project may have a module of its own called tikhonov, and a pytest as old as 6.
"""

from __future__ import annotations

import hashlib
import re
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

FLAG = "--tikhonov-update"
SHOWN_CELLS = 5


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(FLAG, action="store_true", help="save each sweep as its test's new baseline")


@pytest.fixture
def tikhonov_baseline(request: pytest.FixtureRequest) -> Callable[..., None]:
    """Call it with a sweep: it fails unless that is as good as the test's baseline."""
    module, test = Path(request.module.__file__), request.node.nodeid.partition("::")[2]
    words = re.sub(r"[^\w.=-]+", "_", f"{module.stem}.{test}").strip("_")
    # The ids C<1 and C>1 have the same words, and so do C and c in some file systems.
    name = (
        f"{words[:100]}-{hashlib.sha256(test.encode()).hexdigest()[:8]}" if "[" in test else words
    )
    used: set[Path] = set()

    def check(result: Any, file: str | None = None, *, rtol: float = 1e-6) -> None:
        __tracebackhide__ = True
        path = module.parent / (file or f"baselines/{name}.json")
        if path in used:
            pytest.fail("A second sweep in one test needs a file of its own: pass file=.")
        used.add(path)
        if request.config.getoption(FLAG):
            path.parent.mkdir(parents=True, exist_ok=True)
            result.save(path)
            _warn_of_failures(result.report(rtol).checks_with("fail"), path)
            return
        stored = [path] if file else [path, path.with_name(f"{words[:240]}.json")]
        if not (found := [each for each in stored if each.exists()]):
            pytest.fail(f"There is no baseline {path}. Run pytest {FLAG} to save it.")
        result.against(found[0], rtol).raise_for_verdict()

    return check


def _warn_of_failures(failures: list[Any], path: Path) -> None:
    if failures:
        lines = [f"  {check.name}: {check.detail}" for check in failures[:SHOWN_CELLS]]
        head = f"{path.name} is saved with {len(failures)} wrong cells, which no rerun will flag:"
        warnings.warn("\n".join([head, *lines]), pytest.PytestWarning, stacklevel=3)
