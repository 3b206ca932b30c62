"""What counts as a failure of a cell: against a baseline, and by itself."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from tikhonov.report import BY_RESIDUE, NO_OPTIMUM, NOISE_DIGITS, Cell, Check, Solve, Status

# A busy machine does not make a solve this many times slower, and a second slower besides.
NOISE_SLOWDOWN = 10.0
NOISE_SECONDS = 1.0

# A run that falls this many digits below all that the old runs' own scatter explains is no noise.
ERRATIC_DIGITS = 3.0

# Standardizing on another machine can move the data's last bits, and the optimum with them.
SAME_OPTIMUM = 1e-9

Difference = tuple[Status, str]
NO_PROOF = Status.INCONCLUSIVE, "no optimum was proven; raise the time limit"


def pairs(old: Sequence[Cell], new: Sequence[Cell]) -> Iterator[tuple[Cell, Cell]]:
    """Each new cell with its old self. Options that have changed do not make it another cell."""
    has_no_C = {cell.data for cell in new if not cell.C}  # a stored cell may give such a one a C

    def place(cell: Cell) -> tuple[Any, ...]:
        return replace(cell, C=0.0).place if cell.data in has_no_C else cell.place

    same, kept = {(place(c), c.options): c for c in old}, {(c.place, c.options) for c in new}
    spare = {place(c): c for c in reversed(old) if (place(c), c.options) not in kept}
    for cell in new:
        if before := same.get((cell.place, cell.options)) or spare.get(cell.place):
            yield before, cell


def compare(old: Cell, new: Cell, rtol: float) -> Check:
    """A check that passes has a detail if the cell is only slower."""
    if old.optimum and new.optimum and abs(new.optimum / old.optimum - 1) > SAME_OPTIMUM:
        moved = f"its optimum was {old.optimum:.10g} and is {new.optimum:.10g}"
        return Check(new.name, Status.INCONCLUSIVE, detail=f"the data or the flags differ: {moved}")
    if old.truth and new.truth and old.truth != new.truth:
        moved = f"it was {old.truth} and is {new.truth}"
        return Check(new.name, Status.INCONCLUSIVE, detail=f"the data or the flags differ: {moved}")
    needed = -math.log10(rtol)
    changes = {"": list(_changes(old, old, new, new, needed))}
    if old.plain and new.plain:
        plain = list(_changes(old, old.plain, new, new.plain, needed))
        # Where there never was a proof, the plain solve's KKT conditions are all that counts.
        is_unproven = old.optimum is None and old.plain.kkt_digits is not None
        told = [*plain, NO_PROOF] if is_unproven else plain
        changes = {"plain: ": plain, "best effort: ": [c for c in changes[""] if c not in told]}
    found = {status for each in changes.values() for status, _ in each}
    worst = next((s for s in (Status.FAIL, Status.INCONCLUSIVE) if s in found), Status.PASS)
    texts = {kind: [text for s, text in each if s == worst] for kind, each in changes.items()}
    return Check(new.name, worst, detail="; ".join(k + "; ".join(t) for k, t in texts.items() if t))


def _changes(was: Cell, old: Solve, now: Cell, new: Solve, needed: float) -> Iterator[Difference]:
    is_new = new.status != old.status and not was.false_status(old)
    if is_new and (untruth := now.false_status(new)):
        yield Status.FAIL, f"it now says {untruth}"
        return
    was_right = now.is_rightly_unsolved(old)
    if was_right and new.outcome == "solved":
        yield (
            Status.FAIL if new.wrong_digits is not None else Status.INCONCLUSIVE,
            f'it said "{old.status}", as is proven, and now gives a point',
        )
        return
    if (old.outcome != "solved" and not was_right) or now.is_rightly_unsolved(new):
        return
    far_slower = new.seconds >= NOISE_SLOWDOWN * old.seconds + NOISE_SECONDS
    if new.outcome == "timed out" and not far_slower:
        advice = "which a busy machine could explain; raise the time limit"
        yield Status.INCONCLUSIVE, f"{new.detail}, {advice}"
    elif new.outcome != "solved":
        # An answer with no right digit was no better than none.
        if old.digits is None or old.digits >= NOISE_DIGITS:
            yield (
                Status.FAIL,
                f"was {'right' if was_right else 'solved'}, now {new.outcome}: {new.detail}",
            )
    else:
        yield from _losses(old, new, needed)
        if far_slower:
            yield Status.PASS, f"{old.seconds:.2f} s, now {new.seconds:.2f} s"


def _losses(old: Solve, new: Solve, needed: float) -> Iterator[Difference]:
    """The best of the new runs against the worst of the old; and the worst, if it is far off."""
    both = {
        "digits": (old.digits, new.digits),
        "digits in the KKT conditions": (old.kkt_digits, new.kkt_digits),
    }
    known = {what: (a, b) for what, (a, b) in both.items() if a is not None and b is not None}
    if not known or (old.digits is not None and new.digits is None):
        yield NO_PROOF
    for what, (before, after) in known.items():
        if after + new.spread < min(needed, before - NOISE_DIGITS):
            yield Status.FAIL, f"{before:.1f} {what}, now {after:.1f}"
        elif after < min(needed, before - old.spread - ERRATIC_DIGITS):
            yield Status.FAIL, f"{before:.1f} {what}, now {after:.1f} in the worst of its runs"


def judged(cell: Cell, rtol: float) -> Check:
    """The plain solve by itself, with no baseline."""
    solve, needed = cell.plain or cell, round(-math.log10(rtol), 9)
    if untruth := cell.false_status(solve):
        return Check(cell.name, Status.FAIL, detail=f"it says {untruth}")
    if cell.is_rightly_unsolved(solve):
        return Check(cell.name, Status.PASS)
    if solve.status.startswith(NO_OPTIMUM) and cell.truth in ("", BY_RESIDUE):
        why = "rounding in the data decides" if cell.truth else "there is no proof either way"
        return Check(cell.name, Status.INCONCLUSIVE, detail=f'it says "{solve.status}", and {why}')
    if solve.outcome == "timed out":
        return Check(cell.name, Status.INCONCLUSIVE, detail=f"{solve.detail}; raise the time limit")
    if solve.outcome != "solved":
        return Check(cell.name, Status.FAIL, detail=f"{solve.outcome}: {solve.detail}")
    known = {"digits": solve.digits, "digits in the KKT conditions": solve.kkt_digits}
    found = ", ".join(f"{value:.1f} {what}" for what, value in known.items() if value is not None)
    if (
        solve.wrong_digits is not None and solve.wrong_digits + 0.1 <= needed
    ):  # they are rounded down
        return Check(cell.name, Status.FAIL, detail=f"{found}, where rtol asks for {needed:g}")
    if (solve.kkt_digits or 0) >= needed:
        return Check(cell.name, Status.PASS)
    detail = (
        solve.detail or f"{found}, which neither meets rtol nor is shown to miss it. Raise rtol"
    )
    return Check(cell.name, Status.INCONCLUSIVE, detail=detail)
