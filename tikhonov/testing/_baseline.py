"""A sweep's results: their file, and their comparison with an earlier one."""

import dataclasses
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from tikhonov._errors import InputError
from tikhonov._files import PathLike, read_versioned_json, write_atomically
from tikhonov.model import positive
from tikhonov.render import sweep_page
from tikhonov.report import Cell, Check, Report, Status
from tikhonov.testing._compare import compare, judged, pairs

BASELINE_FORMAT = 2
# A file has these fields of a cell only where they say something.
OPTIONAL = ("truth", "wrong_digits")

NO_PLAIN = (
    "The baseline is of format 1, which has no plain solves, so only our best effort is compared, "
    "and that hides most of a solver's losses. Save a new baseline with the old solver."
)


@dataclass(frozen=True, repr=False)
class Sweep:
    """What a sweep measured. ``report`` judges it, and ``against`` compares it with a saved one.

    Attributes
    ----------
    cells : tuple of Cell
        One for each problem, formulation and solver.
    versions : dict
        Of the solvers and libraries.
    """

    cells: tuple[Cell, ...]
    versions: dict[str, str]
    arguments: tuple[str, ...] = ()  # the command line that gives the same grid
    notes: tuple[str, ...] = ()  # on the files that were left out
    grid: Any = field(default=None, compare=False)  # it holds the data, so it is not stored

    def report(self, rtol: float = 1e-6) -> Report:
        """A check for each cell, which fails if its plain solve is wrong or gives no answer."""
        cells = [cell for cell in self.cells if (cell.plain or cell).outcome != "skipped"]
        notes = list(self.notes)
        if skipped := len(self.cells) - len(cells):
            notes.append(f"Cells skipped, since the solver cannot take the problem: {skipped}.")
        checks = tuple(judged(cell, _checked(rtol)) for cell in cells)
        details = {"judged": len(cells), "diagnosis": None}
        return Report(
            checks, "sweep", rtol=rtol, notes=tuple(notes), details=details, versions=self.versions
        )

    def against(self, baseline: "Sweep | PathLike", rtol: float = 1e-6) -> Report:
        """A check for each cell that both have, which fails if the cell has regressed.

        An answer that is accurate to `rtol` never has.
        """
        rtol, baseline = _checked(rtol), _loaded(baseline)
        both, was = list(pairs(baseline.cells, self.cells)), baseline.versions
        checks = [compare(old, new, rtol) for old, new in both]
        notes = [
            f"{k} was {was[k]} and is {v}." for k, v in self.versions.items() if was.get(k, v) != v
        ]
        if any(old.plain is None for old, _ in both):
            notes.append(NO_PLAIN)
        gone, added = len(set(baseline.cells) - dict(both).keys()), len(self.cells) - len(both)
        if gone or added:
            notes.append(
                f"Cells not compared: {gone} only in the baseline, {added} only in this sweep."
            )
        if not both:
            detail = "The baseline has no cell of this sweep. Name problems and solvers as then."
            checks.append(Check("a cell to compare", Status.INCONCLUSIVE, detail=detail))
        elif any(old.plain is None and new.options for old, new in both):
            detail = "Options act only on the plain solve, which the baseline lacks."
            checks.append(Check("the options", Status.INCONCLUSIVE, detail=detail))
        details = {"compared": len(both), "diagnosis": None}
        return Report(
            tuple(checks),
            "sweep",
            rtol=rtol,
            notes=tuple(notes),
            details=details,
            versions=self.versions,
        )

    def export(self, cell: Cell | str, folder: PathLike) -> list[Path]:
        """Write a cell, given by name or as it is, as a script and, if it is a QP, a QPS file."""
        from tikhonov.testing._export._files import export

        if self.grid is None:
            raise InputError("a stored sweep does not hold its problems. Run it again to export.")
        if isinstance(cell, str):
            named = {one.name: one for one in self.cells}
            if cell not in named:
                raise InputError(f"there is no cell {cell!r}. The first is {self.cells[0].name!r}.")
            cell = named[cell]
        problem, formulation, solver = self.grid.behind(cell)
        return export(cell, problem, formulation, solver, self.versions, Path(folder))

    def to_html(self, baseline: "Sweep | PathLike | None" = None, rtol: float = 1e-6) -> str:
        """One self-contained page; with a baseline, it opens with what has changed."""
        if baseline is None:
            return sweep_page(self.cells, self.versions, self.report(rtol), None, [])
        baseline = _loaded(baseline)
        both = list(pairs(baseline.cells, self.cells))
        return sweep_page(
            self.cells, self.versions, self.report(rtol), self.against(baseline, rtol), both
        )

    def to_dict(self) -> dict[str, Any]:
        cells = [dataclasses.asdict(cell, dict_factory=_stored) for cell in self.cells]
        content = {"cells": cells, "versions": self.versions, "arguments": list(self.arguments)}
        notes = {"notes": list(self.notes)} if self.notes else {}
        return {"format": BASELINE_FORMAT, "kind": "sweep", **content, **notes}

    def save(self, path: PathLike) -> None:
        write_atomically(path, json.dumps(self.to_dict(), allow_nan=False, indent=1) + "\n")

    @classmethod
    def load(cls, path: PathLike) -> "Sweep":
        content = read_versioned_json(path, "sweep baseline", BASELINE_FORMAT)
        try:
            return msgspec.convert(content | {"grid": None}, cls)
        except msgspec.ValidationError as error:
            raise InputError(
                f"{path} is not a whole sweep baseline: {error}. Save a new one."
            ) from error

    def __repr__(self) -> str:
        failing = sum(cell.is_failing for cell in self.cells)
        return f"<Sweep of {len(self.cells):,} cells; the plain solve fails in {failing:,}>"


def _checked(rtol: float) -> float:
    if not positive(rtol, "rtol") < 1:
        raise InputError(f"rtol must be below 1, not {rtol}.")
    return float(rtol)


def _stored(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {
        name: value for name, value in fields if name not in OPTIONAL or value not in (None, "")
    }


def _loaded(baseline: Any) -> Sweep:
    if isinstance(baseline, Sweep):
        return baseline
    if not isinstance(baseline, str | Path):
        raise InputError(f"a baseline is a sweep or its file, not {type(baseline).__name__}.")
    return Sweep.load(baseline)
