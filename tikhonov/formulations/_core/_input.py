"""What a builder takes."""

from tikhonov._errors import InputError
from tikhonov._limits import MAX_CVXPY_ROWS
from tikhonov.model import BaseInstance, Instance, MulticlassInstance


def check_instance(instance: object, kind: type[BaseInstance] = Instance) -> None:
    """Refuse what a builder cannot take, before any dense matrix is made."""
    if not isinstance(instance, kind):
        raise InputError(f"expected a tk.{kind.__name__}, not {type(instance).__name__}.")
    functions = instance.k - 1 if isinstance(instance, MulticlassInstance) else 1
    if instance.n * functions > MAX_CVXPY_ROWS:
        limit = f"{MAX_CVXPY_ROWS:,}"
        if functions > 1:
            limit += f" over one less than the classes, so {MAX_CVXPY_ROWS // functions:,}"
        raise InputError(
            f"{instance.n:,} rows are too many for a dense cvxpy problem (the limit is {limit}). "
            "Verify a sample (--sample N), or use tikhonov fit."
        )


def names_for(instance: BaseInstance) -> tuple[str, ...]:
    """The builders of its derivation. The dual is the last."""
    if isinstance(instance, MulticlassInstance):
        return "multiclass_primal", "multiclass_dual"
    return "hinge_tikhonov", "slack_primal", "representer_primal", "dual"
