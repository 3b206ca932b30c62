"""Seeded builders over declared data, composed at random. Each has an optimum on any data."""

from types import SimpleNamespace

import cvxpy as cp
import numpy as np

from tikhonov import symbols as kinds

GIVEN = {
    "X": kinds.features("n"),
    "A": kinds.real("n", "d"),
    "P": kinds.semidefinite("d"),
    "D": kinds.definite("d"),
    "Y": kinds.one_hot("n", "k"),
    "y": kinds.signs("n"),
    "omega": kinds.positive("n"),
    "a": kinds.real("n"),
    "c": kinds.real("d"),
    "C": kinds.positive(),
    "epsilon": kinds.positive(),
    "tau": kinds.between(0, 1),
    "t": kinds.real(),
    "n": kinds.size("n"),
}


def data(seed):
    """Smaller than any size at which `derive` builds, and full of coincidences."""
    random = np.random.default_rng([seed, 1])
    n, d, k = random.integers(3, 5), random.integers(2, 5), random.integers(2, 4)

    def whole(*shape):
        return random.integers(-2, 3, shape) * 1.0

    factor, equal = whole(d, 1), random.choice([0.1, 1, 2])
    return {
        "X": whole(n, random.integers(1, 4)),
        "A": whole(n, d),
        "P": factor @ factor.T,
        "D": factor @ factor.T + np.eye(d),
        "Y": np.eye(k)[np.arange(n) % k],
        "y": np.resize([1.0, -1.0], n),
        "omega": random.choice([1.0, 2.0], n) ** random.integers(2),
        "a": whole(n),
        "c": whole(d),
        "C": equal,
        "epsilon": equal if random.random() < 0.7 else 0.3,
        "tau": 0.5,
        "t": random.choice([0.0, 1.0, 2.0]),
    }


def draw(seed):
    def builder(**given):
        given = SimpleNamespace(**given)
        (n, d), k = given.A.shape, given.Y.shape[1]
        shapes = {"w": given.X.shape[1], "x": d, "W": (d, k), "xi": n, "b": ()}
        variables = {name: cp.Variable(shape, name=name) for name, shape in shapes.items()}
        origin = {name: cp.Constant(np.zeros(shape)) for name, shape in shapes.items()}
        # The same draws at the origin give bounds that it keeps strictly.
        f, sides = _parts(seed, given, SimpleNamespace(**variables))
        at_origin = _parts(seed, given, SimpleNamespace(**origin))[1]
        random, constraints = np.random.default_rng([seed, 2]), []
        for (kind, side), (_, there) in zip(sides, at_origin, strict=True):
            constraints.append(side == there if kind == "=" else side <= there + given.epsilon)
        for variable in cp.Problem(cp.Minimize(f), constraints).variables():
            if random.random() < 0.8:
                f += cp.sum_squares(variable) / [2, given.C][random.integers(2)]
            else:
                constraints += [variable <= given.C, variable >= -1]
        return cp.Problem(
            cp.Minimize(f) if random.random() < 0.7 else cp.Maximize(given.t - f), constraints
        )

    return builder


def _parts(seed, g, v):
    random = np.random.default_rng(seed)

    def pick(*choices):
        return choices[random.integers(len(choices))]

    def rows():
        """An affine expression with an entry for each row."""
        make = pick(
            lambda: g.X @ v.w + v.b,
            lambda: 1 - cp.multiply(g.y, g.X @ v.w + v.b),
            lambda: g.A @ v.x - g.a,
            lambda: v.xi,
            lambda: v.xi - g.t + v.b,
            lambda: cp.multiply(g.omega, rows()) - g.C * v.b,
            lambda: cp.sum(cp.multiply(g.Y, g.A @ v.W), axis=1),
            lambda: rows() - cp.sum(v.xi) / g.n,
            lambda: g.A @ v.W[:, 0] + 2,
            lambda: cp.hstack([v.xi[1:], v.b]),
            lambda: v.b + 0 * g.a,
        )
        return make()

    def matrix():
        return pick(
            lambda: v.W, lambda: g.A @ v.W - g.Y, lambda: v.W - cp.outer(v.x, np.ones(v.W.shape[1]))
        )()

    def vector():
        return pick(
            rows,
            rows,
            lambda: v.x,
            lambda: v.x - g.c,
            lambda: v.w,
            lambda: cp.diff(v.x),
            lambda: g.Y.T @ rows(),
        )()

    def losses():
        make = pick(
            lambda: cp.pos(rows()),
            lambda: cp.pos(rows()),
            lambda: cp.square(rows()),
            lambda: cp.square(cp.pos(rows())),
            lambda: cp.pos(cp.abs(rows()) - g.epsilon),
            lambda: cp.huber(rows(), g.epsilon),
            lambda: cp.logistic(rows()),
            lambda: g.tau * cp.pos(r := rows()) + (1 - g.tau) * cp.neg(r),
            lambda: cp.max(g.A @ v.W + 1 - g.Y, axis=1),
            lambda: cp.log_sum_exp(g.A @ v.W, axis=1),
            lambda: cp.norm(g.A @ v.W - g.Y, 2, axis=1),
        )
        return make()

    def scalar():
        make = pick(
            *[lambda: cp.sum(losses())] * 3,
            lambda: g.omega @ losses(),
            lambda: cp.sum(losses()) / g.A.shape[0],
            lambda: cp.sum_squares(pick(vector, matrix)()),
            lambda: cp.norm(vector(), pick(1, 2, "inf")),
            lambda: cp.quad_form(v.x - pick(0, g.c), pick(g.P, g.D)),
            lambda: cp.norm(matrix(), pick("fro", "nuc", 2)),
            lambda: cp.mixed_norm(v.W, 2, 1),
            lambda: cp.max(vector()),
            lambda: cp.sum(cp.exp(vector() / 9)),
            lambda: -cp.sum(cp.log(v.x + 2)) - cp.sum(cp.entr(v.xi + 1)),
            lambda: cp.sum(cp.inv_pos(v.xi + g.omega)),
        )
        return pick(1, g.C, g.epsilon / 2, 1 / g.n) * make()

    f = scalar() + scalar() + g.a @ rows()
    kinds = [
        pick(
            ("≤", rows),
            ("≤", matrix),
            ("≤", losses),
            ("≤", scalar),
            ("=", lambda: cp.sum(vector())),
        )
        for _ in range(random.integers(3))
    ]
    return f, [(kind, make()) for kind, make in kinds]
