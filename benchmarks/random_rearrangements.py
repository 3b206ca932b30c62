"""Random chains of affine atoms, for the adjoints that `derive` must print."""

import cvxpy as cp
import numpy as np

OF_A_VECTOR = """
cp.diag(u)
cp.diag(u, 1)
cp.outer(u, v(n))
cp.vstack([u, 2 * u[::-1]])
cp.hstack([u, u[:1], 1.5])
cp.cumsum(u)
u[1:] - u[:-1]
u[[0, 0, n - 1]]
u[:, None] + v(n)[None, :]
u[None, :] - u[:, None]
cp.multiply(v(n), u)
M(3, n) @ u
cp.sum(u) * v(2) + u[0]
""".strip().splitlines()

OF_A_MATRIX = """
u.T
cp.vec(u, order="F")
cp.vec(u, order="C")
cp.reshape(u, (m, n), order="F")
cp.sum(u, axis=0)
cp.sum(u, axis=1, keepdims=True) - u
u[0]
u[:, -1]
u[::-1, :2]
cp.multiply(M(n, m), u)
cp.multiply(v(n)[:, None], u)
M(2, n) @ u
u @ M(m, n)
u @ v(m)
cp.hstack([u, u[:, :1]])
cp.kron(M(2, 1), u)
cp.cumsum(u, axis=1)
cp.diag(u[:2, :2])
u[:2, :2] + u[:2, :2].T
cp.trace(u[:2, :2]) * M(2, 2)
cp.bmat([[u, u], [u, M(n, m)]])
""".strip().splitlines()


def draw(seed):
    random = np.random.default_rng(seed)
    kinds = [
        {"shape": 3},
        {"shape": (2, 3)},
        {"shape": (3, 3)},
        {"shape": (3, 3), "symmetric": True},
    ]
    x = cp.Variable(name="x", **random.choice(kinds))
    names = {"cp": cp, "v": lambda n: random.normal(size=n), "M": lambda *s: random.normal(size=s)}

    def chain():
        u = x
        for _ in range(random.integers(1, 5)):
            step = random.choice(OF_A_VECTOR if u.ndim == 1 else OF_A_MATRIX)
            new = eval(step, names | {"u": u, "n": u.shape[0], "m": u.shape[-1]})
            u = new if min(new.shape) > 1 and new.size <= 40 else u
        return u

    u, w = chain(), chain()
    pull = cp.sum_squares(x - random.normal(size=x.shape))
    size = random.choice([cp.sum_squares, cp.norm1, lambda e: cp.sum(cp.logistic(e))])
    x.save_value(np.zeros(x.shape))
    bound = w.value + random.uniform(0.1, 1, w.shape)
    return cp.Problem(cp.Minimize(pull + size(u - random.normal(size=u.shape))), [w <= bound])
