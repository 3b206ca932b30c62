"""Agreement, KKT conditions, implications, and the report as plain data."""

from tikhonov.verification._report import Check, Report, Status, Verdict, VerificationError

__all__ = ["Check", "Report", "Status", "Verdict", "VerificationError"]
