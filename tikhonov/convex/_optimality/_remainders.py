"""What is left of each row, and of the objective, beside a large part that could hide it.

A constant can pose as an unknown, as in z = 1e9 or t ≥ |x| + 1e9. Or large unknowns can cancel, as
in x₀ ≥ x₁ + 1 at 1e7. Then rtol of the whole would excuse any error in the rest.
"""

import numpy as np

from tikhonov.convex._optimality._affine_form import Evaluation
from tikhonov.convex._optimality._requirements import Stack
from tikhonov.convex._sparse import row_of
from tikhonov.model import RESIDUE, Array


def remainders(stack: Stack, at: Evaluation, share: float) -> Array:
    """For each row of the stack; infinite where nothing is left.

    An unknown stands for a constant if it is at its bound in a row whose other terms are less than
    `share` of its own. It then counts for no more than those.
    """
    M, sizes = stack.rows.magnitudes, np.maximum(np.abs(at.x), 1)
    variation = at.variation(sizes, 1.0)
    reach, is_linear = M @ variation, np.zeros(M.shape[0], dtype=bool)
    for each in stack.requirements:
        is_linear[each.rows] = each.kind != "cone"

    rows, columns = row_of(M), M.indices
    terms, slack = M.data * np.abs(at.z[columns]), np.abs(at.of(stack.rows).middle)[rows]
    others = (reach[rows] - M.data * variation[columns]).clip(0)
    holds = is_linear[rows] & (columns < len(sizes)) & (np.maximum(slack, others) < share * terms)
    np.minimum.at(sizes, columns[holds], others[holds] / M.data[holds])

    constants = np.nan_to_num(np.abs(stack.rows.b), posinf=0)
    left = np.stack([M @ at.variation(sizes, 1.0), constants])
    return np.asarray(np.where(left > RESIDUE * (reach + constants), left, np.inf).min(axis=0))
