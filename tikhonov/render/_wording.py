"""What a report says, in words. The terminal, the page and LaTeX only lay it out."""

import math
import re
from collections.abc import Sequence
from typing import Any

from tikhonov.report import Check, Report, Status

SHOWN_ROWS = 8
SHOWN_CLASSES = 10

OUTCOMES = {Status.PASS: "passed", Status.FAIL: "failed", Status.INCONCLUSIVE: "undecided"}
_GROUPS = {"outside": "outside the margin", "on": "on it", "inside": "inside it"}

# The facts of a problem that need their name when they are run together.
_BRIEFLY = {"kernel": "kernel {}", "loss": "loss {}", "C": "C = {}", "rtol": "rtol {}"}
_SYMBOLS = {"loss": "V", "C": r"\bC\b|λ"}

# Reports whose instance is the whole problem. Those of other kinds state it in their details.
_STATED_BY_INSTANCE = ("verify", "check_kkt")


def title(report: Report) -> str:
    name = report.details.get("data", {}).get("name")
    return f"tikhonov {report.kind}" + (f": {name}" if name else "")


def headline(report: Report) -> str:
    """What follows the verdict."""
    total, figure = len(report.checks), report.details.get("figure")
    ending = f"; {figure}" if figure else ""
    if not report.troubled:
        caveat, passed = report.details.get("caveat"), f"{_count(total, 'check')} passed"
        return ("all " if total > 1 else "") + passed + (f", but {caveat}" if caveat else ending)
    counts = {word: len(report.checks_with(status)) for status, word in OUTCOMES.items()}
    parts = [f"{count} {word}" for word, count in counts.items() if count]
    return f"of {_count(total, 'check')}, {', '.join(parts)}{ending}"


def problem(report: Report) -> dict[str, str]:
    stated = report.details.get("problem")
    found = {"problem": stated or _objective_formula(report)}
    found |= facts(report.instance, report.details.get("data", {}))
    if stated:  # it may have no use for the instance's loss V or its C
        found |= {name: "" for name, used in _SYMBOLS.items() if not re.search(used, stated)}
    others = {k: v for k, v in report.details.get("parameters", {}).items() if k != "C"}
    found["settings"] = ", ".join(f"{name} = {value:.6g}" for name, value in others.items())
    found["rtol"] = short(report.rtol) if report.rtol else ""
    return {name: text for name, text in found.items() if text}


def facts(instance: dict[str, Any], data: dict[str, Any], style: str = ".6g") -> dict[str, str]:
    """What `Instance.describe` and `Dataset.describe` say, with numbers in this format."""

    def written(value: Any) -> str:
        return format(value, style) if isinstance(value, float) else str(value)

    found = {}
    if "n" in instance:
        size = [_count(instance["n"], "row")]
        size += [_count(instance["columns"], "column")] if "columns" in instance else []
        size += ["a sample"] if data.get("sampled") else []
        size += ["standardized"] if data.get("standardized") else []
        found["data"] = ", ".join(size + (["weighted"] if instance.get("weighted") else []))
    if instance.get("classes"):
        column = f' (column "{data["label_name"]}")' if data.get("label_name") else ""
        found["classes"] = _classes(instance["classes"]) + column
    if kernel := instance.get("kernel"):
        settings = [f"{key} = {written(v)}" for key, v in kernel.items() if key != "name"]
        found["kernel"] = ", ".join([str(kernel.get("name", "?")), *settings])
    if "loss" in instance:
        intercept = "with an intercept" if instance.get("intercept") else "no intercept"
        found["loss"] = f"{instance['loss']}, {intercept}"
    if "C" in instance:
        lam = f" (λ = {written(instance['lam'])})" if "lam" in instance else ""
        found["C"] = written(instance["C"]) + lam
    return found


def briefly(facts: dict[str, str]) -> str:
    return "; ".join(_BRIEFLY.get(name, "{}").format(text) for name, text in facts.items())


def _objective_formula(report: Report) -> str:
    instance = report.instance
    if report.kind not in _STATED_BY_INSTANCE or "loss" not in instance:
        return ""
    w, intercept = ("wᵢ " if instance.get("weighted") else ""), bool(instance.get("intercept"))
    if len(instance.get("classes") or ()) > 2 or any(
        "multiclass" in r.formulation for r in report.results
    ):
        f, total = ("fⱼ(xᵢ) + bⱼ", "(fⱼ + bⱼ)") if intercept else ("fⱼ(xᵢ)", "fⱼ")
        return f"min C Σᵢ {w}Σ_{{j ≠ yᵢ}} ({f} + 1/(k − 1))₊ + ¼ Σⱼ ‖fⱼ‖², Σⱼ {total} = 0"
    f = "f(xᵢ) + b" if intercept else "f(xᵢ)"
    if instance["loss"] != "hinge":
        return f"min C Σ {w}V(yᵢ, {f}) + ½‖f‖²"
    return f"min C Σ {w}(1 − yᵢ {f'({f})' if intercept else f})₊ + ½‖f‖²"


def troubles(checks: Sequence[Check]) -> list[tuple[Check, list[str]]]:
    """Each check with the sentences that spell it out."""
    found, said = [], set()
    for check in checks:
        sentences = [check.formula] if check.formula not in check.name else []
        if check.value is not None and check.tolerance is not None:
            value, tolerance = short(check.value, 2), short(check.tolerance, 2)
            sentences.append(f"residual {value}, tolerance {tolerance}")
        if check.rows:
            rows = _first(check.rows, SHOWN_ROWS)
            sentences.append(f"{'rows' if len(check.rows) > 1 else 'row'} {rows} (from 0)")
        detail = check.detail if check.detail not in said else "The cause is as above."
        said = {check.detail} - {""}
        found.append((check, list(filter(None, ["; ".join(sentences), detail]))))
    return found


def reading_notes(report: Report) -> list[str]:
    return [f"In the data, {note}" for note in report.details.get("data", {}).get("notes", ())]


def formulation_formulas(report: Report) -> list[tuple[str, str]]:
    return list({spoken(r.formulation): r.formula for r in report.results if r.formula}.items())


def check_formulas(report: Report) -> list[tuple[str, str]]:
    """A check of one name may read differently in each formulation."""
    pairs = dict.fromkeys((c.name, c.formula) for c in report.checks if c.formula not in c.name)
    return [
        (name, "\n".join(text for key, text in pairs if key == name)) for name in dict(pairs.keys())
    ]


def unanswered(report: Report) -> list[str]:
    """Why a cell of the solver table is empty, unless a check says so."""
    told = {check.detail for check in report.checks}
    return [
        f"{spoken(result.formulation)}, {result.solver}: {result.detail}"
        for result in report.results
        if result.detail and result.detail not in told
    ]


def point_counts(report: Report) -> str:
    points = report.points
    if points is None:
        return ""
    groups = [f"{len(rows):,} {_GROUPS.get(name, name)}" for name, rows in points.groups.items()]
    support = f"{_count(len(points.support), 'support vector')}"
    return "; ".join(filter(None, (", ".join(groups), support))) + "."


def named(check: Check) -> str:
    whose = ", ".join(filter(None, (spoken(check.formulation or ""), check.solver)))
    return f"{check.name} ({whose})" if whose else check.name


def spoken(formulation: str) -> str:
    """A builder's name as words. An audit's "a against b" holds labels, which stay as they are."""
    if not formulation.isidentifier():
        return formulation
    return formulation.replace("_", " ").replace("tikhonov", "Tikhonov")


def short(value: float | None, digits: int = 1) -> str:
    """As 3e-9, with no padding in the exponent."""
    if value is None or not math.isfinite(value):
        return "–"  # JSON keeps neither infinity nor NaN
    if value == 0:
        return "0"
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    return f"{mantissa}e{int(exponent)}" if int(exponent) else mantissa


def _classes(classes: list[str]) -> str:
    if len(classes) == 2:
        return f'y = −1 for "{classes[0]}" and +1 for "{classes[1]}"'
    return f"{len(classes)} classes: {_first(classes, SHOWN_CLASSES)}"


def _first(items: Sequence[Any], shown: int) -> str:
    more = len(items) - shown
    return ", ".join(map(str, items[:shown])) + (f" and {more:,} more" if more > 0 else "")


def _count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"
