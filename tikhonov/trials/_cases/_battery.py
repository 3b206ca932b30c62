"""Named instances, ordinary and degenerate, each there to catch one kind of slip."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tikhonov._errors import InputError
from tikhonov.model import RBF, Instance, Kernel, Linear, Loss, Polynomial, resolve_loss

Kernels = str | Kernel | Iterable[str | Kernel]

KERNELS = ("linear", "poly", "rbf")

# What a recipe gets in place of a kernel that was not asked for.
STAND_INS: dict[str, Kernel] = {
    "linear": Linear(),
    "poly": Polynomial(2, 0.25, 1.0),
    "rbf": RBF(0.25),
}


@dataclass(frozen=True)
class Recipe:
    name: str
    X: Any
    labels: Any
    kernel: Kernel
    C: float
    extreme: bool = False  # too badly scaled for a solver to take as written
    any_kernel: bool = True  # False if it is about the size of K, which another kernel would change
    weights: tuple[float, ...] = (2.0, 0.5, 3.0, 1.0, 0.25)  # in a cycle
    unit: int = 1  # of the targets, under a regression loss


def battery(
    *,
    loss: Loss | str = "hinge",
    intercept: bool = False,
    weights: bool = False,
    kernels: Kernels = KERNELS,
    extreme: bool = True,
    seed: int = 0,
) -> dict[str, Instance]:
    """Small instances that reach the corners: singular K, repeated points, extreme C.

    Parameters
    ----------
    loss : Loss or str
    intercept, weights : bool
        Whether all have an intercept, and unequal weights.
    kernels : str, Kernel or list
        A name stands for kernels of that kind with various parameters.
    extreme : bool
        If false, what no solver can be expected to take without rescaling is left out.
    seed : int

    Returns
    -------
    dict
        Instances by name.
    """
    loss, allowed = resolve_loss(loss), resolve_kernels(kernels)
    if not isinstance(weights, bool):
        raise InputError("weights must be True or False: the battery brings its own.")
    check_seed(seed)
    # The dual of a smooth loss divides by Cᵢ, so there a weight of zero is an extreme case.
    zero_weight = extreme or (loss.quadratic is not None and not loss.quadratic.curvature)

    instances = {}
    recipes = [*_small_recipes(), *_seeded_recipes(seed), *_wild_recipes()]
    for position, recipe in enumerate(recipes):
        kept = permits(allowed, recipe.kernel)
        if (recipe.extreme and not extreme) or not (kept or recipe.any_kernel):
            continue
        choice = allowed[position % len(allowed)]
        stand_in = STAND_INS[choice] if isinstance(choice, str) else choice
        cycle = np.arange(len(recipe.labels))
        w = np.resize(recipe.weights, len(cycle))
        if zero_weight and recipe.name == "overlapping":
            w[-2:] = 0
        instances[recipe.name] = Instance(
            recipe.X,
            np.multiply(recipe.labels, recipe.unit * (1 + cycle % 3) if loss.regression else 1),
            recipe.kernel if kept else stand_in,
            recipe.C,
            intercept=intercept,
            weights=w if weights else None,
            loss=loss,
        )
    return instances


def check_seed(seed: int) -> None:
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"seed must be a whole number ≥ 0, not {seed!r}.")


def resolve_kernels(kernels: Kernels) -> tuple[str | Kernel, ...]:
    several = isinstance(kernels, Iterable) and not isinstance(kernels, str)
    allowed: tuple[Any, ...] = tuple(kernels) if several else (kernels,)  # type: ignore[arg-type]
    known = [k in KERNELS or isinstance(k, Linear | Polynomial | RBF) for k in allowed]
    if not known or not all(known):
        raise InputError(
            f"kernels must hold names out of {', '.join(KERNELS)}, or kernels such as "
            f"tk.RBF(gamma=0.5), not {kernels!r}."
        )
    return tuple("linear" if isinstance(kernel, Linear) else kernel for kernel in allowed)


def permits(allowed: tuple[str | Kernel, ...], kernel: Kernel) -> bool:
    return kernel.name in allowed or kernel in allowed


def _small_recipes() -> list[Recipe]:
    """Six points at most, the plainest first."""
    linear, quadratic = Linear(), Polynomial(2, 1.0, 1.0)
    plane, mixed = [[1, 0], [2, 1], [0, 1], [1, 1], [3, 2]], [1, -1, -1, 1, 1]
    line, sides = np.array([[3], [1], [0.25], [-2], [0.5]]), [1, 1, 1, -1, -1]
    square, xor = [[1, 1], [-1, -1], [1, -1], [-1, 1]], [1, 1, -1, -1]
    space = [[1, 0, 2], [0, 1, 1], [2, 1, 0]]
    six = [[0, 1], [1, 2], [2, 0], [-1, 1], [1, 1], [0, -2]]

    def scaled(name: str, X: Any, labels: Any, C: float, extreme: bool = False) -> Recipe:
        return Recipe(name, X, labels, linear, C, extreme, any_kernel=False)

    return [
        Recipe("three-kinds", line, sides, linear, 8),
        Recipe("full-rank", space, [1, -1, 1], linear, 0.25),
        Recipe("unit-C", plane, mixed, linear, 1),
        Recipe("margin-point-without-weight", [[1, 0], [-1, 1]], [1, -1], linear, 10),
        Recipe("well-separated", [[1], [5], [-2], [-4]], xor, linear, 2),
        Recipe("rbf-on-a-line", [[0], [1], [2], [4]], [1, -1, 1, 1], RBF(0.25), 5),
        Recipe("rbf-in-the-plane", plane, mixed, RBF(2.0), 0.75),
        Recipe("cubic", [[-1], [0], [1], [2]], [1, -1, -1, 1], Polynomial(3, 0.5, 2.0), 0.5),
        Recipe("homogeneous", plane, mixed, Polynomial(2, 0.5, 0.0), 3),
        Recipe("xor-quadratic", square, xor, quadratic, 1),
        Recipe("one-positive", six, [-1, -1, -1, -1, 1, -1], RBF(0.5), 2),
        Recipe("one-negative", six, [1, -1, 1, 1, 1, 1], linear, 3),
        Recipe("mirror", [[1], [-1]], [1, -1], linear, 1),
        Recipe("all-at-the-bound", [[1], [-1]], [1, -1], linear, 0.125),
        Recipe("xor-linear", square, xor, linear, 1),
        Recipe("contradiction", [[1], [1]], [1, -1], linear, 3),
        Recipe("duplicates", [[2, 1], [2, 1], [0, 1], [0, 1], [1, 3]], [*xor, 1], linear, 4),
        Recipe("duplicate-outliers", [[1], [1], [2], [3], [-1]], [-1, -1, 1, 1, -1], linear, 0.5),
        Recipe("all-zero", [[0], [0], [0]], [1, -1, 1], linear, 2),
        Recipe("wide", [[1, 0, 2, -1, 0, 1], [1, 1, 0, 2, -1, 0]], [-1, 1], linear, 2),
        Recipe("far-outlier", [[1], [2], [3], [4], [5], [9]], [1] * 5 + [-1], linear, 2, unit=20),
        Recipe("small-C", plane, mixed, linear, 0.001),
        Recipe("large-C", plane, mixed, linear, 10_000),
        scaled("off-centre", [[10], [11], [12], [13]], [-1, -1, 1, 1], 4),
        scaled("large-features", [[30, 0], [-20, 10], [40, 50]], [1, -1, 1], 2),
        scaled("small-features", [[0.01], [-0.02], [0.03]], [1, -1, 1], 20_000),
        scaled("huge-features", [[2.0**20], [-(2.0**21)]], [1, -1], 1, extreme=True),
        scaled("tiny-features", [[2.0**-20], [-(2.0**-19)]], [1, -1], 1, extreme=True),
        scaled("far-from-origin", [[1000], [1001], [1002], [1003]], [-1, -1, 1, 1], 64, True),
        scaled("huge-C", plane, mixed, 2.0**20, extreme=True),
    ]


def _seeded_recipes(seed: int) -> list[Recipe]:
    generator = np.random.default_rng(seed)

    def clouds(n: int, columns: int, every: int = 2) -> tuple[Any, Any]:
        """Two overlapping clouds. One decimal keeps a counterexample short to print."""
        labels = np.where(np.arange(n) % every == 0, 1, -1)
        return np.round(generator.normal(size=(n, columns)) + 0.5 * labels[:, None], 1), labels

    grid = np.linspace(0, 1, 17)[:, None]
    return [
        Recipe("overlapping", *clouds(12, 2), Linear(), 1.5),
        Recipe("more-columns-than-rows", *clouds(8, 12), Linear(), 0.1),
        Recipe("unbalanced", *clouds(20, 3, every=5), RBF(0.3), 10),
        Recipe("quadratic", *clouds(15, 2), Polynomial(2, 0.5, 1.0), 0.3),
        Recipe("nearly-singular", grid, np.where(np.sin(9 * grid[:, 0]) > 0, 1, -1), RBF(2.0), 10),
        Recipe("forty-points", *clouds(40, 4), RBF(0.5), 2),
        Recipe("many-points", *clouds(120, 3, every=3), Linear(), 0.2),
    ]


def _wild_recipes() -> list[Recipe]:
    """Extreme instances, each of which exposes a hidden cap or a shortcut."""
    linear, plane = Linear(), np.array([[1, 0], [2, 1], [0, 1], [1, 1], [3, 2]])
    decimals, mixed = plane + np.sin(np.arange(1, 11)).reshape(5, 2), [1, -1, -1, 1, 1]

    def outlier(name: str, count: int, at: float) -> Recipe:
        X, labels = [[1]] * count + [[-1]] * count + [[at]], [1] * count + [-1] * (count + 1)
        return Recipe(name, X, labels, linear, 1, any_kernel=False, weights=(1.0, 2.0, 1.5, 0.25))

    return [
        Recipe("long-decimals", decimals / 300, mixed, linear, 30_000, any_kernel=False),
        Recipe("long-decimals-rbf", decimals, mixed, RBF(0.7310586), 2.7182818),
        Recipe("offset", [[600], [601], [602], [603]], [-1, -1, 1, 1], linear, 4, any_kernel=False),
        Recipe("uneven-weights", plane, mixed, linear, 0.01, weights=(150, 40, 0.01, 0.5, 12)),
        outlier("outlier", 15, 12),
        outlier("distant-outlier", 75, 120),
        *_recipes_with_no_free_row(),
    ]


def _recipes_with_no_free_row() -> list[Recipe]:
    """Under their weights every α is at its bound, so no row gives b, and b is an interval."""
    pairs, even = [1, 1, -1, -1], (1.5, 0.5, 1.25, 0.75)  # the classes weigh the same
    apart, thirds = [[0], [0], [0], [4], [-4], [8]], (1.5, 1, 0.5, 1.25, 1, 0.75)

    def far_from_zero(
        name: str, X: Any, labels: Any, kernel: Kernel, C: float, weights: Any
    ) -> Recipe:
        return Recipe(name, X, labels, kernel, C, any_kernel=False, weights=weights)

    return [
        far_from_zero("weighted-bounds", [[10], [9], [9.5]], [1, -1, -1], Linear(), 1, (2, 1, 1)),
        far_from_zero(
            "bounds-quadratic",
            [[3], [3], [2.75], [2.75]],
            pairs,
            Polynomial(2, 1.0, 1.0),
            0.125,
            even,
        ),
        far_from_zero("bounds-rbf", apart, [1, 1, 1, -1, -1, -1], RBF(1.0), 0.4, thirds),
        Recipe(
            "bounds-any-kernel", [[1], [0.5], [0], [-0.25]], pairs, Linear(), 2.0**-5, weights=even
        ),
    ]
