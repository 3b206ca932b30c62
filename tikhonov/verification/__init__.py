"""Agreement, KKT conditions, implications, and the report as plain data."""

from typing import TYPE_CHECKING, Any

from tikhonov.verification._check_kkt import check_kkt
from tikhonov.verification._report import Check, Report, Status, Verdict, VerificationError

if TYPE_CHECKING:
    from tikhonov.verification._verify import verify

__all__ = ["Check", "Report", "Status", "Verdict", "VerificationError", "check_kkt", "verify"]


def __getattr__(name: str) -> Any:
    """`verify` alone needs cvxpy, which takes a second to import."""
    if name != "verify":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from tikhonov.verification._verify import verify

    return verify
