"""A formulation's data: their symbols, their values, and the call of a builder with them."""

import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from traceback import extract_tb
from typing import Any

import cvxpy as cp
import numpy as np
import sympy as sp
from scipy import sparse

from tikhonov._errors import InputError
from tikhonov.convex import assign, is_semidefinite, kind, rewritten
from tikhonov.model import Array, dense, finite_array
from tikhonov.symbols._algebra._expression import exact
from tikhonov.symbols._algebra._factors import Fact, Scalar, Shape, Symbol, size_symbol
from tikhonov.symbols._kinds import Datum

Data = dict[str, Array]

FACTS = {
    "signs": Fact.SIGNS,
    "one_hot": Fact.ONE_HOT,
    "semidefinite": Fact.SEMIDEFINITE,
    "definite": Fact.DEFINITE,
}


class Given:
    """`data` are as declared. `kinds` also has the Gram matrices, and `symbols` one for each."""

    def __init__(self, data: Mapping[str, Datum]) -> None:
        if not isinstance(data, Mapping):
            raise InputError(
                'given must be a dict, such as {"X": real("n", "d"), "C": positive()}.'
            )
        for name, datum in data.items():
            if not (isinstance(name, str) and name.isidentifier()):
                raise InputError(f"{name!r} cannot be the name of a builder's argument.")
            if not isinstance(datum, Datum):
                raise InputError(
                    f'given["{name}"] must be a kind from tikhonov.symbols, such as real().'
                )
        self.data, self.kinds = dict(data), dict(data)
        lengths = (length for datum in data.values() for length in datum.shape)
        self.sizes = {length: size_symbol(length) for length in lengths if isinstance(length, str)}
        self.symbols: dict[str, Any] = {}
        for name, datum in data.items():
            if datum.kind == "size" and datum.name not in self.sizes:
                raise InputError(f'given["{name}"] is the size {datum.name!r}, which no datum has.')
            if datum.kind == "features":
                if datum.name in self.kinds:
                    raise InputError(
                        f"{datum.name} is given twice. Name each Gram matrix by gram=."
                    )
                gram = self.kinds[datum.name] = Datum("semidefinite", datum.shape[:1] * 2)
                self.symbols[datum.name] = self._symbol(datum.name, gram)
            self.symbols[name] = self._symbol(name, datum)

    def shape(self, name: str, sizes: Mapping[str, int]) -> tuple[int, ...]:
        return tuple(sizes[n] if isinstance(n, str) else n for n in self.kinds[name].shape)

    def sizes_of(self, values: Data) -> dict[str, int]:
        sizes: dict[str, int] = {}
        first: dict[str, str] = {}
        for name, value in values.items():
            declared = self.kinds[name].shape
            if value.ndim != len(declared):
                raise InputError(f"{name} must have the shape {declared}, not {value.shape}.")
            for length, found in zip(declared, value.shape, strict=True):
                if isinstance(length, str) and sizes.setdefault(length, found) != found:
                    cause = f"{length} is {sizes[length]} in {first[length]}"
                    raise InputError(f"{name} has the shape {value.shape}, but {cause}.")
                if not isinstance(length, str) and length != found:
                    raise InputError(f"{name} must have the shape {declared}, not {value.shape}.")
                first.setdefault(str(length), name)
        return sizes

    def checked(self, values: Mapping[str, Any]) -> Data:
        """A user's values, held to their declarations. A Gram matrix may stand for features."""
        if unknown := [name for name in values if name not in self.kinds]:
            raise InputError(
                f"{unknown[0]} is not among the data, which are {', '.join(self.kinds)}."
            )
        arrays = {name: finite_array(_plain(value), name) for name, value in values.items()}
        self.sizes_of(arrays)
        for name, value in arrays.items():
            if fault := fault_of(self.kinds[name], value):
                raise InputError(f"{name} is declared {self.kinds[name].kind}, but {fault}.")
        for name, datum in self.data.items():
            if name not in arrays and datum.kind == "features" and datum.name in arrays:
                eigenvalues, U = np.linalg.eigh(arrays[datum.name])
                arrays[name] = U * np.sqrt(eigenvalues.clip(0))
            if name not in arrays and datum.kind != "size":
                raise InputError(f"{name} has no value. Give each of {', '.join(self.data)}.")
        whole = self.completed(arrays)
        for name, value in arrays.items():
            if not np.allclose(value, whole[name], 0, 1e-9 * np.abs(value).max()):
                raise InputError(f"{name} follows from the other data, and is not what they give.")
        return whole

    def completed(self, values: Data) -> Data:
        """With the sizes and the Gram matrices that follow from the others."""
        whole, sizes = dict(values), self.sizes_of(values)
        for name, datum in self.data.items():
            if datum.kind == "size":
                whole[name] = np.array(float(sizes[datum.name]))
            elif datum.kind == "features":
                whole[datum.name] = values[name] @ values[name].T
        return whole

    def ordinary(self, sizes: Mapping[str, int], random: np.random.Generator) -> Data:
        """Values with no coincidence among them."""
        drawn = {
            name: _ordinary(datum, self.shape(name, sizes), random)
            for name, datum in self.data.items()
            if datum.kind != "size"
        }
        return self.completed(drawn)

    def asked_by(self, builder: Callable[..., Any], who: str) -> list[str]:
        if not callable(builder):
            raise InputError(
                f"with given, {who} must be a function, not a {type(builder).__name__}."
            )
        asked = []
        for name, parameter in inspect.signature(builder).parameters.items():
            if parameter.kind is parameter.VAR_KEYWORD:
                return list(self.kinds)
            if name in self.kinds:
                asked.append(name)
            elif (
                parameter.default is parameter.empty
                and parameter.kind is not parameter.VAR_POSITIONAL
            ):
                raise InputError(
                    f"{who} asks for {name}, but given has only {', '.join(self.kinds)}."
                )
        return asked

    def built(self, builder: Callable[..., Any], values: Data, who: str) -> Any:
        """What the builder returns on these values."""
        constants = self.constants(values)
        built = builder(**{name: constants[name] for name in self.asked_by(builder, who)})
        if not isinstance(built, cp.Problem):
            return built
        return with_signed_weights(built, lambda weight: cp.Constant(weight.value))

    def admits(self, values: Data) -> bool:
        """Whether the values are as declared, with each label among them."""
        for name, value in values.items():
            datum = self.kinds[name]
            if fault_of(datum, value) or (datum.kind == "signs" and np.ptp(value) == 0):
                return False
            if datum.kind == "one_hot" and not value.any(axis=0).all():
                return False
        return True

    def constants(self, values: Data) -> dict[str, cp.Expression]:
        def constant(name: str) -> cp.Expression:
            is_matrix = Fact.SEMIDEFINITE in FACTS.get(self.kinds[name].kind, Fact.NONE)
            own = cp.Constant(values[name].copy(), name=name)
            return cp.psd_wrap(own) if is_matrix else own

        return {name: constant(name) for name in self.kinds}

    def parameters(self, sizes: Mapping[str, int]) -> dict[str, cp.Parameter]:
        """With no values, so that cvxpy knows of them just what is declared."""

        def parameter(name: str, datum: Datum) -> cp.Parameter:
            if Fact.SEMIDEFINITE in FACTS.get(datum.kind, Fact.NONE):
                return cp.Parameter(self.shape(name, sizes), name, PSD=True)
            is_nonnegative = datum.low >= 0 or datum.kind == "one_hot"
            return cp.Parameter(
                self.shape(name, sizes), name, nonneg=is_nonnegative, nonpos=datum.high <= 0
            )

        return {name: parameter(name, datum) for name, datum in self.kinds.items()}

    def _symbol(self, name: str, datum: Datum) -> Any:
        if datum.kind == "size":
            return self.sizes[datum.name]
        shape: Shape = tuple(self.sizes.get(str(n), n) for n in datum.shape if n != 1)
        if shape:
            facts = FACTS.get(datum.kind, Fact.POSITIVE if datum.low >= 0 else Fact.NONE)
            gram = self.symbols.get(datum.name) if len(shape) == 2 else None
            return Symbol(name, tuple(map(sp.S, shape)), facts, gram=gram)
        is_positive = datum.low >= 0 or Fact.DEFINITE in FACTS.get(datum.kind, Fact.NONE)
        scalar = Scalar(name, **{"positive" if is_positive else "real": True})
        if datum.kind == "between":
            scalar.interval = exact(datum.low), exact(datum.high)
        return scalar


def advice_on(error: Exception) -> str:
    """For a builder that took its data for arrays. It is a sentence with a space first, or none."""
    if any(Path(frame.filename).stem == "quad_form" for frame in extract_tb(error.__traceback__)):
        return " cvxpy cannot tell that a product is symmetric: pass it as cp.psd_wrap(M)."
    if isinstance(error, TypeError | IndexError | AttributeError):
        return " Each datum is a cvxpy expression, with a .shape. Its array is .value."
    return ""


def as_problem(built: Any, who: str) -> cp.Problem:
    problem = getattr(built, "problem", built)
    if not isinstance(problem, cp.Problem):
        raise InputError(f"{who} must return a cvxpy.Problem, not {type(built).__name__}.")
    return problem


def hold_values(parameters: Mapping[str, cp.Parameter], values: Data) -> None:
    for name, parameter in parameters.items():
        assign(parameter, values[name])


def with_signed_weights(problem: cp.Problem, signed: Callable[[Any], Any]) -> cp.Problem:
    """cvxpy knows no sign for the weight in (1 − τ) pos(u). `signed` gives it one that it sees."""

    def rule(node: Any) -> Any:
        is_product = kind(node) in ("multiply", "mulexpression", "divexpression")
        if not is_product or all(arg.is_affine() for arg in node.args):
            return None
        is_unsigned = [not (a.variables() or a.is_nonneg() or a.is_nonpos()) for a in node.args]
        pairs = zip(node.args, is_unsigned, strict=True)
        return node.copy([signed(a) if unsigned else rewritten(a, rule) for a, unsigned in pairs])

    if problem.is_dcp():
        return problem
    objective, *constraints = (
        rewritten(p, rule) for p in (problem.objective, *problem.constraints)
    )
    for new, old in zip(constraints, problem.constraints, strict=True):
        new.label = getattr(old, "label", None)
    return cp.Problem(objective, constraints)


def fault_of(datum: Datum, value: Array) -> str:
    """How a value breaks its declaration, if it does."""
    if not value.size:
        return "it is empty"
    if not ((datum.low < value) & (value < datum.high)).all():
        outside = value[(value <= datum.low) | (value >= datum.high)].flat[0]
        return (
            f"it holds {outside:g}, which is not strictly between {datum.low:g} and {datum.high:g}"
        )
    if datum.kind == "signs" and not np.isin(value, (-1, 1)).all():
        return "it holds other numbers than −1 and 1"
    if datum.kind == "one_hot" and not (
        np.isin(value, (0, 1)).all() and (value.sum(axis=1) == 1).all()
    ):
        return "not every row is zeros and one 1"
    if datum.kind in ("semidefinite", "definite"):
        if not np.allclose(value, value.T, 0, 1e-12 * np.abs(value).max()):
            return "it is not symmetric"
        if not is_semidefinite((value + value.T) / 2):
            return "it has a negative eigenvalue"
        if datum.kind == "definite" and np.linalg.matrix_rank(value, hermitian=True) < len(value):
            return "it is singular"
    return ""


def _plain(value: Any) -> Any:
    value = getattr(value, "value", value)
    return dense(value) if sparse.issparse(value) else value


def _ordinary(datum: Datum, shape: tuple[int, ...], random: np.random.Generator) -> Array:
    if datum.kind == "signs":
        return random.permutation(np.resize([1.0, -1.0], shape))
    if datum.kind == "one_hot":
        return np.eye(shape[1])[random.permutation(shape[0]) % shape[1]]
    if datum.kind in ("semidefinite", "definite"):
        factor = random.normal(size=(shape[0], 2 * shape[0]))
        return np.asarray(factor @ factor.T / shape[0])
    if datum.kind == "between":
        return np.array(datum.low + (datum.high - datum.low) * random.uniform(0.2, 0.8, shape))
    return np.array(random.uniform(0.5, 2, shape) if datum.low == 0 else random.normal(size=shape))
