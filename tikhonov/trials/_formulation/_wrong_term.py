"""What is wrong in a dual over declared data. It is stated only once the mended dual has passed."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import combinations

import numpy as np

from tikhonov.duality import Comparison
from tikhonov.symbols import spelled
from tikhonov.trials._cases._data_case import DataCase
from tikhonov.trials._formulation._trial import Convention, ValueTrial, ValueTrials

# A dual that needs more edits is another formula, and has no slip. It may be spelt differently
# in as many places again.
MOST_EDITS = 2

# A cause could fit fewer cases than this by chance.
LEAST_AGREEING = 5


def wrong_terms(
    comparison: Comparison, trials: Sequence[ValueTrial], try_on: ValueTrials
) -> list[str]:
    """The fewest edits with which it passes on each of these cases."""
    signs = (Convention(False, -1 if comparison.is_negated else 1),)
    telling = [t for t in trials if t.is_informative and (t.is_wrong or t.outcome == "hit")]
    edits = comparison.edits
    if len(edits) > 2 * MOST_EDITS or not any(trial.is_wrong for trial in telling):
        return []
    telling.sort(key=lambda trial: not trial.is_wrong)
    for made in (some for k in range(MOST_EDITS) for some in combinations(edits, k + 1)):
        mended = replace(try_on, builder=comparison.mended(made))
        if all(mended(trial.case, signs).outcome == "hit" for trial in telling):
            return [comparison.sentence(edit) for edit in made]
    return []


def factor_that_fits(trials: Sequence[ValueTrial]) -> list[str]:
    """A number times powers of the sizes and scalars, if that is the ratio of the two values."""
    valued = [t for t in trials if t.is_informative and t.measurement.is_accurate]
    ratios = np.array([trial.value / trial.optimum for trial in valued])
    scalars = [_scalars(trial.case) for trial in valued if isinstance(trial.case, DataCase)]
    if not scalars or len(valued) < LEAST_AGREEING or len(set(np.sign(ratios))) > 1:
        return []
    names = [name for name in scalars[0] if all(each[name] > 0 for each in scalars)]
    for chosen in (some for k in range(3) for some in combinations(names, k)):
        logs = np.log([[math.e, *(each[name] for name in chosen)] for each in scalars])
        powers = np.linalg.lstsq(logs, np.log(np.abs(ratios)))[0][1:].round().astype(int)
        numbers = np.abs(ratios) / np.exp(logs[:, 1:] @ powers)
        number = Fraction(np.median(numbers)).limit_denominator(100)
        is_a_factor = number != 1 or powers.any()
        if is_a_factor and np.allclose(numbers, float(number), valued[0].rtol, 0):
            factor = _monomial(1 / number, dict(zip(chosen, -powers, strict=True)))
            return [f"Your objective should be multiplied by {factor}."]
    return []


def _scalars(case: DataCase) -> dict[str, float]:
    sizes = {name: float(length) for name, length in case.sizes.items() if " " not in name}
    return sizes | {name: float(value) for name, value in case.own.items() if not value.ndim}


def _monomial(number: Fraction, powers: dict[str, int]) -> str:
    def side(whole: int, sign: int) -> list[str]:
        letters = (spelled(k).text for k, p in powers.items() for _ in range(sign * p))
        return [*([str(whole)] if whole != 1 else []), *letters]

    above, below = "·".join(side(number.numerator, 1)) or "1", side(number.denominator, -1)
    return f"{above}/({'·'.join(below)})" if len(below) > 1 else "/".join([above, *below])
