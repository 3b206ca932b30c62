"""A report as HTML."""

from html import escape

from tikhonov.verification import Report


def html_fragment(report: Report) -> str:
    return f"<pre>{escape(report.explain())}</pre>"


def html_page(report: Report) -> str:
    return f'<!doctype html><meta charset="utf-8"><title>tikhonov</title>{html_fragment(report)}'
