"""Expressions and constraints as a person would write them, in plain text or in LaTeX."""

import re
from typing import Any, NamedTuple

import cvxpy as cp

from tikhonov.convex import kind
from tikhonov.duality._spelling import FORMS, SUBSCRIPTS, fraction, in_tex, symbol
from tikhonov.duality._symbols import Symbols
from tikhonov.duality._terms import Itself, Term, is_square, terms

# How tightly a piece binds.
SUM, LOOSE, PRODUCT, ATOM = range(4)

AFFINE = (
    *(
        "addexpression",
        "multiply",
        "divexpression",
        "mulexpression",
        "index",
        "special_index",
        "sum",
    ),
    *("transpose", "reshape", "psd_wrap", "nsd_wrap", "symmetric_wrap", "nonneg_wrap"),
)
CALLED = {"maximum": "max", "minimum": "min"}


class Printed(NamedTuple):
    text: str
    binding: int = ATOM


class Notation:
    def __init__(self, symbols: Symbols, *, latex: bool) -> None:
        self._symbols, self._latex = symbols, latex
        self._words: set[str] = set()  # names of several letters
        self._written: dict[Itself, Printed] = {}

    def form(self, name: str, *parts: Any) -> str:
        return FORMS[name][self._latex].format(*parts)

    def __call__(self, node: Any, at_least: int = SUM) -> str:
        found = terms(node)
        if len(found) == 1 and found[0].number > 0:
            return self._bound(self._term(found[0]), at_least)
        return self._bound(Printed(" ".join(self.summands(node)), SUM if found else ATOM), at_least)

    def summands(self, node: Any) -> list[str]:
        """Each with its sign. One with a plus sign comes first."""
        found, minus = terms(node), self.form("minus")
        first = next((k for k, term in enumerate(found) if term.number > 0), 0)
        parts: list[str] = []
        for term in found[first : first + 1] + found[:first] + found[first + 1 :]:
            sign = (minus if term.number < 0 else "+" * bool(parts)) + " " * bool(parts)
            parts.append(sign + self._term(term).text)
        return parts or ["0"]

    def constraint(self, constraint: Any) -> str:
        name, (left, *others) = kind(constraint), constraint.args
        if name == "soc":
            axis = constraint.axis if others[0].ndim > 1 else None
            return self.relation(cp.pnorm(others[0], 2, axis=axis), left, "≤")
        if name == "psd":
            return self.form("psd", self(left))
        if "cone" in name or name == "rsoc":
            cone = self.form("cone", name.partition("cone")[0])
            return self.form("in", self.tuple(constraint.args), cone)
        right = others[0] if others else cp.Constant(0)
        sign = {"equality": "=", "zero": "=", "nonneg": "≥"}.get(name, "≤")
        if right.variables() and not left.variables():
            return self.relation(right, left, sign.replace("≤", "≥"))
        return self.relation(left, right, sign)

    def relation(self, left: Any, right: Any, sign: str = "=") -> str:
        return f"{self(left)} {self.form(sign)} {self(right)}"

    def tuple(self, nodes: list[Any]) -> str:
        listed = ", ".join(map(self, nodes))
        return listed if len(nodes) == 1 else self.form("group", listed)

    def _bound(self, piece: Printed, at_least: int) -> str:
        return piece.text if piece.binding >= at_least else self.form("group", piece.text)

    def _term(self, term: Term) -> Printed:
        """Without its sign."""
        top, bottom = fraction(abs(term.number))
        above, below = [top] * (top != "1"), [bottom] * (bottom != "1")
        for text, k in sorted((self._bound(self._body(f), ATOM), k) for f, k in term.powers):
            power = self.form("square", text) if abs(k) == 2 else self.form("power", text, abs(k))
            (above if k > 0 else below).append(text if abs(k) == 1 else power)
        if term.body is not None and not above + below:
            return self._body(term.body)
        body = [] if term.body is None else [self._bound(self._body(term.body), LOOSE)]
        if self._latex and below:
            above, below = [rf"\frac{{{self._joined(*above)}}}{{{self._joined(*below)}}}"], []
        elif top == "1" and below in (["2"], ["4"]):
            above, below = ["½" if below == ["2"] else "¼", *above], []
        text = self._joined(*above, *body)
        if below:
            text += f"/{below[0]}" if len(below) == 1 else f"/({self._joined(*below)})"
        return Printed(text, LOOSE if below or body else ATOM if len(above) < 2 else PRODUCT)

    def _joined(self, *factors: str) -> str:
        """Side by side, unless that could be read as one word or number."""
        text, dot = "", r" \cdot " if self._latex else "·"
        for factor in (factor for factor in factors if factor != "1"):
            is_word = any(text.endswith(w) or factor.startswith(w) for w in self._words)
            gap = " " if self._latex or re.match(r"Σ|[a-z_]{2,}\(", factor) else ""
            text += (dot if is_word or factor[0] in "0123456789" else gap) * bool(text) + factor
        return text or "1"

    def _operand(self, node: Any, at_least: int) -> str:
        """Of a product of matrices, in which a number stands for a whole array of it."""
        if not (node.shape and _is_uniform(node)):
            return self(node, at_least)
        column, row = self.form("ones"), self.form("transpose", self.form("ones"))
        ones = [one for one, size in zip((column, row), node.shape, strict=False) if size > 1]
        return self._joined(self(node, PRODUCT), *ones)

    def _transposed(self, node: Any) -> str:
        return self.form("transpose", self._operand(node, ATOM))

    def _body(self, node: Any) -> Printed:
        if Itself(node) not in self._written:
            write = self._leaf if not node.args else self._curved
            write = self._affine if node.args and kind(node) in AFFINE else write
            self._written[Itself(node)] = write(node)
        return self._written[Itself(node)]

    def _leaf(self, node: Any) -> Printed:
        text = symbol(self._symbols.name(node), latex=self._latex)
        if not self._latex and len(text.rstrip("₀₁₂₃₄₅₆₇₈₉′")) > 1:
            self._words.add(text)
        return Printed(text)

    def _affine(self, node: Any) -> Printed:
        name, (u, *others) = kind(node), node.args
        if name == "addexpression":
            return Printed(self(node), SUM)
        if name == "multiply":
            return self._entrywise(u, others[0])
        if name == "divexpression":
            return Printed(self.form("quotient", self(u, ATOM), self(others[0], ATOM)), LOOSE)
        if name == "mulexpression":
            left = self._transposed(u) if u.ndim == 1 else self._operand(u, PRODUCT)
            return Printed(self._joined(left, self._operand(others[0], PRODUCT)), PRODUCT)
        if name == "special_index":
            taken = self._symbols.quoted(node).partition("[")[2][:-1]
            taken = "".join(map(in_tex, taken)) if self._latex else taken
            return Printed(self.form("index", self(u, ATOM), taken))
        if name == "index":
            return Printed(self.form("index", self(u, ATOM), _slices(node)))
        if name == "sum":
            return self._total(u) if node.size == 1 else self._sums(node)
        if name == "transpose" or (u.ndim == 1 and node.shape == (1, u.size) != (1, 1)):
            return Printed(self._transposed(u))
        if name != "reshape" or (_is_flat(node) and _is_flat(u)):
            return Printed(self(u, ATOM))
        called = "vec" if _is_flat(node) else "reshape"
        return Printed(self.form("call", called, self(u) + ", C" * (node.order == "C")))

    def _entrywise(self, a: Any, b: Any) -> Printed:
        if _is_uniform(a) or _is_uniform(b):
            a, b = (a, b) if _is_uniform(a) else (b, a)
            return Printed(self._joined(self(a, PRODUCT), self(b, ATOM)), PRODUCT)
        a, b = (b, a) if isinstance(b, cp.Variable) and not a.variables() else (a, b)
        return Printed(self.form("hadamard", self(a, ATOM), self(b, ATOM)), LOOSE)

    def _total(self, node: Any) -> Printed:
        if kind(node) == "multiply" and node.args[0].shape == node.args[1].shape:
            a, b = node.args
            if node.ndim > 1:
                return Printed(self.form("pairing", self._operand(a, SUM), self._operand(b, SUM)))
            a, b = (b, a) if a.args and not b.args else (a, b)
            return Printed(self._joined(self._transposed(a), self._operand(b, PRODUCT)), PRODUCT)
        is_vector = not node.args and node.ndim == 1
        text = self.form("entry", self(node)) if is_vector else self._operand(node, PRODUCT)
        return Printed(self.form("sum", text), LOOSE)

    def _sums(self, node: Any) -> Printed:
        (u,) = node.args
        if u.ndim != 2:
            return self._call(node)
        ones = self.form("ones")
        if node.axis in (1, -1):
            return Printed(self._joined(self._operand(u, PRODUCT), ones), PRODUCT)
        row = self.form("transpose", ones), self._operand(u, PRODUCT)
        return Printed(
            self._joined(*(row if node.ndim == 2 else (self._transposed(u), ones))), PRODUCT
        )

    def _curved(self, node: Any) -> Printed:
        name, (u, *others) = kind(node), node.args
        if node.size > 1 and getattr(node, "axis", None) is not None:
            return self._call(node)
        if name == "quad_over_lin":
            size = self.form("norm", self(u), "") if u.size > 1 else self(u, ATOM)
            square, below = self.form("square", size), self(others[0], ATOM)
            quotient = Printed(self.form("quotient", square, below), LOOSE)
            return Printed(square, PRODUCT) if below == "1" else quotient
        if name == "quadform":
            matrix = self._operand(others[0], PRODUCT)
            return Printed(self._joined(self._transposed(u), matrix, self(u, ATOM)), PRODUCT)
        if name in ("norm1", "norm_inf", "pnorm"):
            p = {"norm1": "1", "norm_inf": "∞"}.get(name) or f"{float(node.p):g}"
            text = p.translate(SUBSCRIPTS) if p.isdigit() or p == "∞" else f"_{p}"
            tex = "_{" + p.replace("∞", r"\infty") + "}"
            return Printed(self.form("norm", self(u), (text, tex)[self._latex] * (p != "2")))
        if name == "abs":
            return Printed(self.form("abs", self(u)))
        if name == "maximum" and len(others) == 1 and not terms(others[0]):
            return Printed(self.form("pos", self(u)))
        if name == "power":
            power = self.form("power", self(u, ATOM), self(node.p, ATOM))
            return Printed(
                self.form("square", self(u, ATOM)) if is_square(node) else power, PRODUCT
            )
        if name == "logistic":
            return Printed(self.form("call", "log", "1 + " + self.form("call", "exp", self(u))))
        if name == "rel_entr":
            log = self.form(
                "call", "log", self.form("quotient", self(u, ATOM), self(others[0], ATOM))
            )
            return Printed(self._joined(self(u, ATOM), log), PRODUCT)
        return self._call(node)

    def _call(self, node: Any) -> Printed:
        """Any other atom, by cvxpy's name for it."""
        name, listed = kind(node), list(map(self, node.args))
        listed += [self(node.M)] if name == "huber" else []
        listed += [f"{float(node.p):g}"] if name == "pnorm" else []
        listed += [str(node.k)] if name == "sum_largest" else []
        if node.size > 1 and getattr(node, "axis", None) is not None:
            listed.append(f"{symbol('axis', latex=self._latex)}={node.axis}")
        called = CALLED.get(name, name).replace("_", r"\_" if self._latex else "_")
        return Printed(self.form("call", called, ", ".join(listed)))


def _is_uniform(node: Any) -> bool:
    return all(term.body is None or not term.body.shape for term in terms(node))


def _is_flat(node: Any) -> bool:
    return bool(node.size in (1, *node.shape))


def _slices(node: Any) -> str:
    parts = []
    for s, size in zip(node.key, node.args[0].shape, strict=False):
        taken = range(size)[s]
        whole = f"{s.start or ''}:{'' if s.stop in (None, size) else s.stop}"
        parts.append(str(taken[0]) if len(taken) == 1 else whole + f":{s.step}" * (taken.step != 1))
    return ", ".join(parts)
