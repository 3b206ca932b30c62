"""Read the text that `tk.derive` prints back into cvxpy, as a reader of the page would.

It shares no code with the package. The data come by name, and all else from the page.
"""

import re
import unicodedata
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import reduce
from typing import Any

import cvxpy as cp
import numpy as np

LOW = "₀₁₂₃₄₅₆₇₈₉ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ"
RAISED = str.maketrans(LOW, "0123456789aehijklmnoprstuvx")
LOWERED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹ᵈᵏˡᵐⁿᵖʳᵗˣ", "0123456789dklmnprt×")
SIGNS = {"=": "__eq__", "≤": "__le__", "≥": "__ge__"}
FUNCTIONS = {
    "exp": cp.exp,
    "log": cp.log,
    "huber": lambda u, M: cp.huber(u, M.value),
    "diag": cp.diag,
    "logdet": cp.log_det,
    "eigmax": cp.lambda_max,
    "vec": lambda M: cp.vec(M, order="F"),
    "reshape": lambda u, m, n: cp.reshape(u, (int(m.value), int(n.value)), order="F"),
    "geomean": lambda u, *w: cp.geo_mean(u, [int(each.value) for each in w] or None),
    "sumlargest": lambda u, k: cp.sum_largest(u, float(k.value)),
}


@dataclass(frozen=True)
class Value:
    x: Any
    text: str = ""
    indices: int = 0  # how many subscripts it has. A matrix with one stands for its rows
    is_row: bool = False  # a transposed vector
    of: tuple = ()  # how it was made, where cvxpy needs one atom for two steps


def section(page, title):
    """Its lines, with those that were broken put together."""
    lines = []
    for line in f"\n\n{page}\n\n".split(f"\n\n{title}\n")[1].split("\n\n")[0].split("\n"):
        depth = len(line) - len(line.lstrip())
        if lines and (re.match(r" {4,}[+−=≤≥] ", line) or (title == "Notation" and depth > 2)):
            lines[-1] += " " + line.strip()
        else:
            lines.append(re.sub(r"^(maximize|minimize|subject to) +", r"\1: ", line.strip()))
    return [re.sub(r" {4}\[[^][]*\]$", "", line) for line in lines]


def as_printed(identifier):
    """alpha_star as α*, and so on."""

    def letter(word):
        case = "CAPITAL" if word[0].isupper() else "SMALL"
        name = re.sub("^LAM(BDA)?$", "LAMDA", word.upper())  # as Unicode spells it
        try:
            return unicodedata.lookup(f"GREEK {case} LETTER {name}")
        except KeyError:
            return word

    stem, *rest = re.sub(r"(?<=[A-Za-z])(\d+)$", r"_\1", identifier).split("_")
    marks = "".join({"star": "*", "prime": "′"}.get(word, "") for word in rest)
    below = ",".join(word for word in rest if word not in ("star", "prime"))
    low = below.translate({ord(b): a for a, b in zip(LOW, LOW.translate(RAISED), strict=True)})
    return letter(stem) + (low if set(low) <= set(LOW) else f"_{below}") + marks


class Page:
    def __init__(self, text, data):
        self.text = text
        data = {name: x.toarray() if hasattr(x, "toarray") else x for name, x in data.items()}
        self.names = {as_printed(name): cp.Expression.cast_to_const(x) for name, x in data.items()}
        notes = section(text, "Notation")
        self.identity = next((n.split()[0] for n in notes if n.endswith("identity matrix.")), None)
        listed = next((note for note in notes if note.startswith("Variables: ")), "")
        kinds = re.findall(r"(\S+) ∈ ℝ(\^\(.*?\)(?=[ ,.])|[^ ,.]*)( symmetric)?", listed)
        for name, sizes, kind in kinds:
            sizes = sizes[2:-1] if sizes.startswith("^") else sizes.translate(LOWERED)
            shape = tuple(int(self.value(size).value) for size in sizes.split("×") if size)
            self.names[name] = cp.Variable(shape, name, symmetric=bool(kind))

    def value(self, text):
        return _Parser(text, self).whole(_Parser.sum).x

    def constraints(self, text):
        return _Parser(text, self).whole(_Parser.relation)

    def program(self, title):
        first, *rows = (line.split(": ")[-1] for line in section(self.text, title))
        sense = cp.Maximize if section(self.text, title)[0].startswith("max") else cp.Minimize
        return cp.Problem(
            sense(self.value(first)), [c for row in rows for c in self.constraints(row)]
        )


class _Parser:
    def __init__(self, text, page):
        self.rest, self.page = text, page

    def whole(self, rule):
        found = rule(self)
        assert not self.rest.strip(), f"cannot read {self.rest!r}"
        return found

    def take(self, pattern):
        if found := re.match(pattern, self.rest):
            self.rest = self.rest[found.end() :]
        return found

    def relation(self):
        if cone := re.search(r" ∈ 𝒦_(\w+)$", self.rest):
            self.rest = self.rest[1 : cone.start() - 1]
            parts = [part.x for part in self.listed(", ")]
            if cone[1] == "pownd":
                return [cp.PowConeND(*parts[:2], parts[2].value, axis=parts[0].ndim - 1)]
            if cone[1] == "rsoc":
                return [cp.RSOC(*parts, axis=max(parts[2].ndim - 1, 0))]
            return [
                cp.ExpCone(*parts) if cone[1] == "exp" else cp.PowCone3D(*parts[:3], parts[3].value)
            ]
        left, found = self.sum().x, []
        if self.take(" ⪰ 0"):
            return [left >> 0]
        while sign := self.take(" ([=≤≥]) "):
            right = self.sum().x
            found, left = [*found, getattr(left, SIGNS[sign[1]])(right)], right
        return found

    def listed(self, between):
        found = [self.sum()]
        while self.take(between):
            found.append(self.sum())
        return found

    def sum(self):
        start, is_negative = self.rest, self.take("−")
        total = self.term()
        total = replace(total, x=-total.x, of=()) if is_negative else total
        while sign := self.take(" ([+−]) "):
            term = self.term()
            x = total.x + term.x if sign[1] == "+" else total.x - term.x
            x = cp.Constant(x.value) if x.is_constant() else x  # so that its sign is known
            is_logistic = sign[1] == "+" and start.startswith("1 + ") and term.of[:1] == ("exp",)
            of = ("1 + exp", term.of[1]) if is_logistic and total.x.is_constant() else ()
            total = Value(x, indices=max(total.indices, term.indices), of=of)
        return replace(total, text=start.removesuffix(self.rest))

    def term(self):
        factors = []
        while True:
            if self.take(" ?Σ "):
                term = self.term()
                of = ("Σ exp", term.of[1], None) if term.of[:1] == ("exp",) else ()
                factors.append(Value(cp.sum(term.x), of=of))
            elif self.take("∘"):
                factors[-1:] = _entrywise([factors[-1], self.marked()])
            elif self.take("/"):
                return _quotient(_product(factors), self.marked())
            elif (
                not factors
                or not re.match(r"$|[)\]⟩,;:‖|]| [+−=≤≥<>≠⇒⪰∈] ", self.rest)
                or self.opens()
            ):
                self.take("[ ·]")
                factors.append(self.marked())
            else:
                return _product(factors)

    bars = ""  # those that are open

    def opens(self):
        return self.rest[:1] in ("‖", "|") and not self.bars.endswith(self.rest[0])

    def inside(self, closing, read):
        before, self.bars = self.bars, closing
        found = read()
        assert self.take(re.escape(closing)), f"{closing} is missing before {self.rest!r}"
        self.bars = before
        return found

    def marked(self):
        v = self.atom()
        while mark := self.take(r"ᵀ|²|³|⁻¹|₊|\^\((.*?)\)|ᵢⱼ|ᵢ|\[(:, )?"):
            v = self.with_mark(v, mark)
        return v

    def with_mark(self, v, mark):
        text = v.text + mark[0]
        if mark[0] == "ᵀ":
            return Value(v.x.T, text, is_row=v.x.ndim == 1, of=("ᵀ", v))
        if mark[0][0] == "ᵢ":
            return replace(v, text=text, indices=len(mark[0]))
        if mark[0][0] == "[":
            bounds = [int(b.x.value) for b in self.inside("]", lambda: self.listed(":"))]
            key = slice(*bounds) if len(bounds) == 2 else bounds[0]
            return Value(v.x[:, key] if mark[2] else v.x[key], text + str(bounds))
        if mark[0] == "₊":
            return Value(cp.pos(v.x), text, v.indices)
        p = {"²": 2, "³": 3, "⁻¹": -1}.get(mark[0]) or Fraction(mark[1].replace("−", "-"))
        if v.x.ndim == 2 and not v.indices and v.x.is_constant() and p in (-1, 0.5):
            eigenvalues, U = np.linalg.eigh(v.x.value)
            return Value(cp.Constant(U * eigenvalues.clip(0) ** float(p) @ U.T), text)
        if p == 2 and v.of[:1] == ("length",):
            u = cp.vec(v.of[1], order="F")  # up to 1.8, cvxpy errs on a symmetric variable
            return Value(cp.sum_squares(u), text, of=("squares", v.of[1]))
        return Value(cp.power(v.x, p), text, v.indices, of=("square", v.x) if p == 2 else ())

    def subscript(self):
        found = self.take(
            rf"_\{{(.*?)\}}|_(\*|F|[a-z]+|\d+)|([{LOW.replace('ᵢ', '').replace('ⱼ', '')}]+|∞)"
        )
        return found and next(filter(None, found.groups())).translate(RAISED)

    def sizes(self):
        sizes = re.sub("([+−])", r" \1 ", self.subscript() or "").split("×")
        return [int(self.page.value(size).value) for size in sizes if size]

    def atom(self):
        start = self.rest
        v = self.unnamed_atom()
        return replace(v, text=start.removesuffix(self.rest))

    def unnamed_atom(self):
        if call := self.take(rf"({'|'.join(FUNCTIONS)}|max|min|eig|tr|√)\("):
            return _called(call[1], self.inside(")", lambda: self.listed(", ")))
        if self.take(r"\("):
            return self.inside(")", self.sum)
        if self.take(r"\|"):
            u = self.inside("|", self.sum)
            return Value(cp.abs(u.x), indices=u.indices)
        if self.take("‖"):
            return _norm(self.inside("‖", self.sum), self.subscript())
        if self.take("⟨"):
            a, b = self.inside("⟩", lambda: self.listed(", "))
            return Value(cp.sum(cp.multiply(a.x, b.x)))
        if self.take(r"\["):
            stack = self.inside("]", self.stack)
            return replace(stack, indices=0) if stack.indices and self.take("ᵢ") else stack
        if self.take("𝟏"):
            return Value(cp.Constant(np.ones(n)) if (n := self.sizes()) else None)
        if self.take(f"0(?=[_{LOW}])"):
            return Value(cp.Constant(np.zeros(self.sizes())))
        if number := self.take(r"[½¼]|[0-9]+(\.[0-9]+)?(e-?[0-9]+)?"):
            return Value(cp.Constant({"½": 0.5, "¼": 0.25}.get(number[0]) or float(number[0])))
        names = sorted(filter(None, [*self.page.names, self.page.identity]), key=len, reverse=True)
        name = self.take("|".join(map(re.escape, names)))
        assert name, f"{self.rest!r} begins with nothing that the page defines"
        if name[0] == self.page.identity:
            return Value(cp.Constant(np.eye(*self.sizes())))
        return Value(self.page.names[name[0]])

    def stack(self):
        first = self.sum()
        if self.take(", "):
            return Value(_rows([block.x.T for block in (first, *self.listed(", "))]).T)
        if not self.take("; "):
            return first
        blocks = [first, *self.listed("; ")]
        is_matrix = any(block.is_row or block.x.ndim == 2 for block in blocks)
        return Value((_rows if is_matrix else cp.hstack)([block.x for block in blocks]))


def _rows(blocks):
    return cp.vstack([x if x.ndim == 2 else cp.reshape(x, (1, x.size), order="F") for x in blocks])


def _called(name, args):
    u, indices = args[0], max(arg.indices for arg in args)
    if name == "log" and u.of[:1] == ("1 + exp",):
        return Value(cp.logistic(u.of[1].x), indices=indices)
    if name == "log" and u.of[:1] == ("Σ exp",):
        return Value(cp.log_sum_exp(u.of[1].x, axis=u.of[2]), indices=indices)
    if name == "eig":
        return Value(None, of=("eig", u.x))
    if name == "sumlargest" and u.of[:1] == ("eig",):
        return Value(cp.lambda_sum_largest(u.of[1], int(args[1].x.value)))
    if name == "tr":
        return Value(sum(u.of[1]) if u.of[:1] == ("forms",) else cp.trace(u.x))
    if name == "√":
        if u.of[:1] == ("form",):
            eigenvalues, U = np.linalg.eigh(u.of[2].value)
            return Value(cp.norm((U * np.sqrt(eigenvalues.clip(0))).T @ u.of[1]))
        return Value(cp.sqrt(u.x), indices=indices)
    if name in ("max", "min") and len(args) > 1:
        return Value(getattr(cp, f"{name}imum")(*(arg.x for arg in args)), indices=indices)
    if name in ("max", "min"):
        return Value(getattr(cp, name)(u.x, axis=1 if indices else None), indices=indices)
    return Value(FUNCTIONS[name](*(arg.x for arg in args)), indices=indices, of=(name, u))


def _norm(u, mark):
    if u.x.ndim == 2 and not u.indices and mark != "F":
        return Value({"2": cp.sigma_max, "*": cp.normNuc}[mark](u.x))
    p = {None: 2, "F": 2, "∞": "inf"}.get(mark) or Fraction(mark)
    if u.indices:
        return Value(cp.norm(u.x, p, axis=1), indices=1)
    return Value(cp.pnorm(u.x, p), of=("length", u.x) if p == 2 else ())


def _entrywise(factors):
    """With s log(s/t) as one atom."""
    merged = []
    for v in factors:
        inside = v.of[1] if v.of[:1] == ("log",) else None
        above, below = (
            inside.of[1:] if inside and inside.of[:1] == ("/",) else (inside, Value(cp.Constant(1)))
        )
        if merged and inside and not (merged[-1].x.is_constant() or inside.x.is_constant()):
            assert _bare(merged[-1].text) == _bare(above.text)
            indices = v.indices or merged[-1].indices
            merged[-1] = Value(cp.rel_entr(merged[-1].x, below.x), indices=indices)
            continue
        if (
            merged
            and inside
            and _bare(merged[-1].text) == _bare(above.text)
            and not below.x.is_constant()
        ):
            merged[-1] = Value(cp.rel_entr(above.x, below.x), indices=v.indices or above.indices)
            continue
        merged.append(v)
    return (
        [
            Value(
                reduce(cp.multiply, (v.x for v in merged)),
                "∘".join(v.text for v in merged),
                max(v.indices for v in merged),
            )
        ]
        if len(merged) > 1
        else merged
    )


def _bare(text):
    return re.sub("[()∘ ]", "", text)


def _product(factors):
    if len(factors) == 1:
        return factors[0]
    is_array = [v.x is None or (v.x.shape and not v.indices) for v in factors]
    arrays = [v for v, flag in zip(factors, is_array, strict=True) if flag]
    others = [v for v, flag in zip(factors, is_array, strict=True) if not flag]
    if not arrays:
        *front, last = others
        if last.of[:1] in (("squares",), ("square",)):  # so that a quotient can still see it
            scale = _entrywise(front)[0]
            return Value(
                cp.multiply(scale.x, last.x),
                indices=max(scale.indices, last.indices),
                of=(*last.of[:2], scale.x),
            )
        return _entrywise(others)[0]
    matrix = _matrix_product(arrays)
    return _entrywise([*others, matrix])[0] if others else matrix


def _matrix_product(arrays):
    if len(arrays) == 3 and arrays[0].of[:1] == ("ᵀ",) and arrays[0].of[1].text == arrays[2].text:
        u, P = arrays[2].x, cp.psd_wrap(arrays[1].x)
        if u.ndim == 1:
            return Value(cp.quad_form(u, P), of=("form", u, P))
        return Value(None, of=("forms", [cp.quad_form(u[:, j], P) for j in range(u.shape[1])]))
    *front, last = arrays
    if not front:
        return last
    if last.x is None and len(front) == 1 and front[0].of[:1] == ("exp",):
        return Value(cp.sum(front[0].x, axis=1), of=("Σ exp", front[0].of[1], 1))
    x = cp.Constant(np.ones(front[-1].x.shape[-1])) if last.x is None else last.x
    if last.is_row and front:
        return Value(cp.outer(_matrix_product(front).x, x))
    for v in reversed(front):
        x = v.x @ x
    return Value(x)


def _quotient(above, below):
    indices = max(above.indices, below.indices)
    if below.x.is_constant() or above.of[:1] not in (("squares",), ("square",)):
        return Value(above.x / below.x, indices=indices, of=("/", above, below))
    (kind, u, *scale), t = above.of, below.x
    if kind == "square" and (u := u + np.zeros(t.shape) if t.shape else u).shape:
        pairs = zip(cp.vec(u, order="F"), cp.vec(t + np.zeros(u.shape), order="F"), strict=True)
        x = cp.reshape(cp.hstack([cp.quad_over_lin(a, b) for a, b in pairs]), u.shape, order="F")
    else:
        x = cp.quad_over_lin(u, t)
    return Value(cp.multiply(scale[0], x) if scale else x, indices=indices)
