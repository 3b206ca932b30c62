"""Certificates as files. `_checker` holds the mathematics; this reads and writes it safely."""

import hashlib
import json
import re
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from flint import arb, fmpq, fmpz

from tikhonov._errors import InputError
from tikhonov._files import PathLike, read_versioned_json, write_atomically
from tikhonov._limits import (
    MAX_BALL_FEATURE_ENTRIES,
    MAX_CERTIFICATE_BITS,
    MAX_CERTIFICATE_BYTES,
    MAX_RECHECK_WORK,
)
from tikhonov.model import (
    BaseInstance,
    Instance,
    MulticlassInstance,
    Precomputed,
    Progress,
    dense,
    is_built_in,
    kernel_from_dict,
    resolve_loss,
    silent,
)
from tikhonov.proof._arithmetic._numbers import (
    Numbers,
    at_least,
    at_most,
    elementwise,
    precision,
    rational,
    zeros,
)
from tikhonov.proof._bracket import rounded_outward
from tikhonov.proof._checker import Rejected, confirm, dual_and_primal
from tikhonov.proof._witness import Witness, assumptions

FORMAT = 1

# Each part has its own checksum, so that an alteration can be named.
PARTS = {
    "data": ("X", "y", "weights"),
    "problem": ("problem",),
    "witness": ("witness", "bits"),
    "claim": ("format", "lower", "upper", "assumptions", "epsilon"),
}

RATIONAL = re.compile(r"-?[0-9]{1,40000}(/[1-9][0-9]{0,40000})?")
DECIMAL = re.compile(r"-?[0-9]{1,20000}(\.[0-9]{1,20000})?([eE][-+]?[0-9]{1,5})?")

# The checker sums in another order than the prover did, so it gets more bits.
EXTRA_BITS = 64


@dataclass(frozen=True)
class Recheck:
    """Whether a certificate proves lower ≤ optimum ≤ upper for `instance`, and if not, why."""

    reason: str | None = None
    lower: str | None = None
    upper: str | None = None
    assumptions: tuple[str, ...] = ()
    instance: BaseInstance | None = field(default=None, repr=False)

    @property
    def verdict(self) -> str:
        return "verified" if self.reason is None else "refuted"

    def __bool__(self) -> bool:
        return self.reason is None

    def to_dict(self) -> dict[str, Any]:
        instance = None if self.instance is None else self.instance.describe()
        plain = {"assumptions": list(self.assumptions), "instance": instance}
        return {"format": 1, "verdict": self.verdict} | vars(self) | plain


def recheck(path: PathLike, *, progress: Progress = silent) -> Recheck:
    """Confirm a saved certificate, with no solver.

    Parameters
    ----------
    path : str or path
        A file from ``Bounds.save``. What is not a whole certificate is an InputError.
    progress : callable, optional
        Given a line of text now and then.

    Returns
    -------
    Recheck
        It has a ``verdict``, and the ``lower`` and ``upper`` that were confirmed.
    """
    file = Path(path)
    if file.exists() and not (file.is_file() and file.stat().st_size <= MAX_CERTIFICATE_BYTES):
        raise InputError(f"{path} is not a file of at most {MAX_CERTIFICATE_BYTES:,} bytes.")
    content = read_versioned_json(path, "certificate", FORMAT)
    try:
        _check_unaltered(content)
        instance, witness, bits, epsilon = _read(content)
        bounds = content["lower"], content["upper"]
        lower, upper = map(_decimal, bounds)
    except Rejected as rejection:
        return Recheck(str(rejection))
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError) as error:
        cause = f"it has no {error}." if isinstance(error, KeyError) else str(error)[:300]
        raise InputError(f"{path} is not a usable certificate: {cause}") from error
    try:
        with precision(bits):
            confirm(lower, upper, *dual_and_primal(instance, witness, epsilon, progress))
    except Rejected as rejection:
        return Recheck(str(rejection))
    return Recheck(None, *bounds, assumptions(instance, epsilon), instance)


def data_difference(certified: BaseInstance, X: Any, y: Any) -> str | None:
    """How X and y differ from a certificate's data, if they do."""
    if X.shape != certified.X.shape:
        return "it has {} × {} values, not {} × {}".format(*certified.X.shape, *X.shape)
    ours = certified.y
    if not certified.loss.regression:
        y, ours = (np.unique(labels, return_inverse=True)[1] for labels in (y, ours))
    differs = (dense(X) != certified.X).any(axis=1) | (y != ours)
    return f"row {int(np.argmax(differs))} (counting from 0) differs" if differs.any() else None


def check_storable(instance: BaseInstance) -> None:
    if not is_built_in(instance.loss):
        raise InputError("a certificate holds no code, so it cannot be saved for your own loss.")
    columns = instance.n if instance.kernel.is_opaque else instance.X.shape[1]
    if instance.n * columns > MAX_BALL_FEATURE_ENTRIES:
        raise InputError(
            f"a certificate holds its data, and {instance.n:,} × {columns:,} is more than the "
            f"limit of {MAX_BALL_FEATURE_ENTRIES:,} entries."
        )


def save_certificate(
    path: PathLike,
    instance: BaseInstance,
    witness: Witness,
    bounds: tuple[str, str],
    digits: int,
    progress: Progress,
) -> tuple[str, str]:
    """Write a certificate that has just been rechecked, and return the bounds in it."""
    check_storable(instance)
    if witness.kind == "w" and not instance.kernel.is_linear:
        raise InputError("only the linear kernel's w can be saved. Certify from c or alpha.")
    numbers = {witness.kind: witness.parameters, "b": witness.b, "u": witness.u}
    if witness.kind == "w":
        numbers["w"] = zeros(instance.X.shape[1], len(witness.b))
        numbers["w"][witness.columns] = witness.parameters
    content = _problem(instance) | {
        "witness": {name: elementwise(str)(table).tolist() for name, table in numbers.items()},
        "bits": min(max(witness.bits, 4 * digits) + EXTRA_BITS, MAX_CERTIFICATE_BITS),
        "epsilon": witness.uncertainty,
        "assumptions": list(assumptions(instance, witness.uncertainty)),
    }
    stored, tables, bits, epsilon = _read(content)
    with precision(bits):
        try:
            dual, primal = dual_and_primal(stored, tables, epsilon, progress)
            lower, upper = _confirmable(bounds, dual, primal, digits)
            confirm(_decimal(lower), _decimal(upper), dual, primal)
        except Rejected as rejection:
            raise InputError(f"the certificate would be rejected: {rejection}") from rejection
    content = {"format": FORMAT, "lower": lower, "upper": upper} | content
    text = json.dumps(content | {"sha256": _checksums(content)}, allow_nan=False)
    if len(text) > MAX_CERTIFICATE_BYTES:
        raise InputError(f"the certificate would exceed {MAX_CERTIFICATE_BYTES:,} bytes.")
    write_atomically(path, text)
    return lower, upper


def _confirmable(bounds: tuple[str, str], dual: arb, primal: arb, digits: int) -> tuple[str, str]:
    """Balls cannot confirm that 3 × ⅓ is exactly 1: such a bound moves out by its last digit."""
    lower, upper = bounds
    margin = (abs(dual) + abs(primal)) * arb(10) ** (-digits - 4)
    proven_lower, proven_upper = at_least(dual - margin), at_most(primal + margin)
    assert proven_lower is not None and proven_upper is not None
    wider = rounded_outward(proven_lower, proven_upper, digits)
    return (
        lower if _decimal(lower) <= dual else wider[0],
        upper if primal <= _decimal(upper) else wider[1],
    )


def _problem(instance: BaseInstance) -> dict[str, Any]:
    given = instance.kernel.is_opaque
    parameters = {name: float(value) for name, value in vars(instance.loss).items()}
    amount = {"C": instance.C} if instance.exact_C == instance.C else {"lam": instance.lam}
    return {
        "problem": {
            "kernel": (Precomputed() if given else instance.kernel).to_dict(),
            "loss": {"name": instance.loss.name} | parameters,
            **amount,
            "intercept": instance.intercept,
            "multiclass": isinstance(instance, MulticlassInstance),
        },
        "X": (instance.K if given else dense(instance.X)).tolist(),
        "y": instance.y.tolist(),
        "weights": instance.weights.tolist(),
    }


def _checksums(content: dict[str, Any]) -> dict[str, str]:
    texts = {
        part: json.dumps([content.get(key) for key in keys], sort_keys=True)
        for part, keys in PARTS.items()
    }
    return {part: hashlib.sha256(text.encode()).hexdigest() for part, text in texts.items()}


def _check_unaltered(content: dict[str, Any]) -> None:
    stated = content["sha256"]
    if not isinstance(stated, dict):
        raise InputError("it does not have a checksum for each part.")
    for part, checksum in _checksums(content).items():
        if stated[part] != checksum:
            raise Rejected(
                f"it was altered: the checksum of its {part} ({', '.join(PARTS[part])}) differs."
            )
    if extra := set(content).difference(["sha256"], *PARTS.values()):
        raise Rejected(f"it was altered: {min(extra)[:40]!r} was added.")


def _read(content: dict[str, Any]) -> tuple[BaseInstance, dict[str, Numbers], int, float]:
    """Everything the checker needs, with every size checked before it costs anything."""
    instance = _instance(content)
    bits, epsilon = content["bits"], content["epsilon"]
    if type(bits) is not int or not 2 <= bits <= MAX_CERTIFICATE_BITS:
        raise InputError(f"its bits must be a whole number from 2 to {MAX_CERTIFICATE_BITS:,}.")
    if type(epsilon) is not float or not 0 <= epsilon < 1:
        raise InputError("its epsilon must be a number from 0.0 to 1.0.")
    if len(content["assumptions"]) != (epsilon > 0):
        raise Rejected("the assumptions it lists are not those it uses.")

    (n, d), k = instance.X.shape, getattr(instance, "k", 1)
    by_weights = "w" in content["witness"] and instance.kernel.is_linear
    shapes = {"u": (n, k), "b": (k,)} | ({"w": (d, k)} if by_weights else {"c": (n, k)})
    witness = {name: _table(content["witness"][name], name, shapes[name]) for name in shapes}

    used = np.hstack([witness["u"], witness.get("c", witness["u"])]) != 0
    per_value = k + (0 if instance.kernel.is_precomputed else d / 50)
    values = n * per_value * (10 if by_weights else 10 + used.any(axis=1).sum())
    if values * max(1, bits / 320) ** 1.5 > MAX_RECHECK_WORK:
        raise InputError(f"rechecking {n:,} rows at {bits:,} bits is past the limit on work.")
    return instance, witness, bits, epsilon


def _instance(content: dict[str, Any]) -> BaseInstance:
    problem, X = content["problem"], content["X"]
    if not isinstance(problem, dict) or len(X) * len(X[0]) > MAX_BALL_FEATURE_ENTRIES:
        raise InputError("its problem is malformed, or its X is too large.")
    tables = [*X, content["y"], content["weights"]]
    if not all(type(row) is list and set(map(type, row)) <= {int, float} for row in tables):
        raise InputError("its X, y and weights must be lists of numbers.")
    parameters = dict(problem["loss"])
    loss = type(resolve_loss(parameters.pop("name")))(**parameters)
    return (MulticlassInstance if problem["multiclass"] else Instance)(
        X,
        content["y"],
        kernel_from_dict(problem["kernel"]),
        problem.get("C"),
        problem.get("lam"),
        problem["intercept"],
        content["weights"],
        loss,
    )


def _table(texts: Any, name: str, shape: tuple[int, ...]) -> Numbers:
    table = np.array(texts, dtype=object)
    if table.shape != shape or not all(map(RATIONAL.fullmatch, table.flat)):
        raise InputError(f'its {name} must be {shape} fractions of a workable length, like "1/3".')
    numbers, common = elementwise(fmpq)(table), fmpz(1)
    for number in numbers.flat:  # a sum of fractions with unrelated denominators explodes
        common = common.lcm(number.q)
        if common.bit_length() > min(2 * MAX_CERTIFICATE_BITS, 5 * MAX_RECHECK_WORK / table.size):
            raise InputError(f"the denominators of its {name} are too large.")
    return np.asarray(numbers)


def _decimal(text: Any) -> fmpq:
    if not isinstance(text, str) or not DECIMAL.fullmatch(text):
        raise InputError("its bounds must be decimal strings of a workable size.")
    return rational(Fraction(Decimal(text)))
