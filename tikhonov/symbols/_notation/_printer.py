"""A tree for the eye, in plain text or in LaTeX."""

import re
from collections.abc import Sequence
from enum import IntEnum, auto
from itertools import pairwise
from typing import Any, NamedTuple

import sympy as sp

from tikhonov.symbols._notation import trees as t
from tikhonov.symbols._notation._alphabet import Alphabet
from tikhonov.symbols._notation._spelling import lowered
from tikhonov.symbols._notation.trees import Tree


class Binding(IntEnum):
    """How tightly a formula holds together."""

    SUM = auto()
    OPEN = auto()  # as Σ x and a/b, which would take in a factor that follows
    HADAMARD = auto()
    PRODUCT = auto()
    MARKED = auto()  # with a power or a transpose
    ATOM = auto()


class Printed(NamedTuple):
    text: str
    binding: Binding = Binding.ATOM
    starts_with_word: bool = False
    ends_with_word: bool = False


# In text, and in LaTeX.
FORMS = {
    "group": ("({})", r"\left({}\right)"),
    "transpose": ("{}ᵀ", r"{}^\top"),
    "abs": ("|{}|", r"\lvert {} \rvert"),
    "norm": ("‖{}‖", r"\lVert {} \rVert"),
    "pos": ("({})₊", r"\left({}\right)_+"),
    "inner": ("⟨{}⟩", r"\langle {} \rangle"),
    "root": ("√({})", r"\sqrt{{{}}}"),
    "call": ("{}({})", r"\operatorname{{{}}}\left({}\right)"),
    "ones": ("𝟏", r"\mathbf{{1}}"),
    "set": ("{{{}}}", r"\{{{}\}}"),
}
SIGNS = {"−": "-", "∘": r" \circ ", "≤": r"\le", "≥": r"\ge", "≠": r"\ne", "⪰": r"\succeq"}
SIGNS |= {"≻": r"\succ", "∈": r"\in", "⇒": r"\;\Rightarrow\;", "×": r"\times ", "∞": r"\infty"}
SIGNS |= {"Σ": r"\sum", "·": r" \cdot ", "±": r"\pm "}
RAISED = dict(zip("0123456789dklmnprt×", "⁰¹²³⁴⁵⁶⁷⁸⁹ᵈᵏˡᵐⁿᵖʳᵗˣ", strict=True))
WORDS = {
    "maximum": "max",
    "minimum": "min",
    "trace": "tr",
    "diagonal": "diag",
    "log_det": "logdet",
    "lambda_max": "eigmax",
    "geo_mean": "geomean",
    "sum_largest": "sumlargest",
}
ENTRYWISE = frozenset(
    [
        "add",
        "neg",
        "times",
        "scaled",
        "over",
        "power",
        "abs",
        "maximum",
        "minimum",
        "exp",
        "log",
        "huber",
    ]
)
ON_ROWS = frozenset(("norm", "max", "min"))


class Printer:
    """With an `index`, a formula is written for one entry, as in αᵢyᵢ."""

    def __init__(self, alphabet: Alphabet, *, latex: bool) -> None:
        self._alphabet, self._latex = alphabet, latex
        self.ops: set[str] = set()  # that it has printed

    def __call__(self, tree: Tree) -> str:
        return self._print(tree, "").text

    def summands(self, tree: Tree) -> list[str]:
        """Between which a line may break."""
        if tree.op == "compared" and len(tree.args) == 2 and not _has_rows(tree):
            left, right = map(self.summands, tree.args)
            return [*left, f"{self._sign(tree.setting[0])} {right[0]}", *right[1:]]
        return self._summands(tree.args, "") if tree.op == "add" else [self(tree)]

    def _print(self, tree: Tree, index: str) -> Printed:
        self.ops.add(tree.op if not _has_rows(tree, deep=False) else "rows")
        tree, index = _in_plain_terms(tree), index if tree.shape else ""
        if tree.op in ON_ROWS and tree.shape:
            row = self._of(tree.op, [self._print(tree.args[0], "i").text], tree.setting)
            return row if index == "i" else self._below(Printed(f"[{row.text}]"), index or "i")
        if index and tree.op not in ENTRYWISE | {"name", "compared", "whole"}:
            return self._below(self._bound(tree, Binding.ATOM), index)
        if hasattr(self, f"_print_{tree.op}"):
            printed: Printed = getattr(self, f"_print_{tree.op}")(tree, index)
            return printed
        return self._of(tree.op, [self._print(arg, index).text for arg in tree.args], tree.setting)

    def _of(self, function: str, args: list[str], setting: Any) -> Printed:
        marks = {"frobenius": "F", "spectral": "2", "nuclear": "*", "norm": setting}
        if function in marks:
            norm, mark = Printed(self._form("norm", *args)), marks[function]
            if mark == sp.oo:
                return Printed(norm.text + (r"_\infty" if self._latex else "∞"))
            return norm if function == "norm" and mark == 2 else self._below(norm, str(mark))
        if function in ("abs", "inner", "set"):
            return Printed(self._form(function, ", ".join(args)))
        if function == "maximum" and args[1:] == ["0"]:
            return Printed(self._form("pos", args[0]))
        if setting is not None:
            numbers = setting if isinstance(setting, tuple) else [setting]
            args = [*args, *(self(t.scalar(each)) for each in numbers)]
        return Printed(self._form("call", WORDS.get(function, function), ", ".join(args)))

    def _print_name(self, tree: Tree, index: str) -> Printed:
        text, latex, subscript, is_word = self._alphabet.spelling(tree.setting)
        if self._latex:
            below = ",".join(filter(None, (subscript, index)))
            text = f"{latex.rstrip()}_{{{below}}}" if below else latex.rstrip()
            return Printed(text, Binding.MARKED if "^" in latex else Binding.ATOM, is_word, is_word)
        return Printed(text + lowered(index), Binding.ATOM, is_word, is_word and not index)

    def _print_number(self, tree: Tree, _: str) -> Printed:
        value = tree.setting
        digits = str(value) if value.is_Integer and value < 10**15 else repr(float(value))
        mantissa, _, exponent = digits.partition("e")
        if not exponent:
            return Printed(digits)
        if not self._latex:
            return Printed(f"{mantissa}e{int(exponent)}", Binding.PRODUCT, ends_with_word=True)
        return Printed(rf"{mantissa} \cdot 10^{{{int(exponent)}}}", Binding.PRODUCT)

    def _print_add(self, tree: Tree, index: str) -> Printed:
        return Printed(" ".join(self._summands(tree.args, index)), Binding.SUM)

    def _summands(self, parts: tuple[Tree, ...], index: str) -> list[str]:
        first, *rest = parts
        signed = (("−", part.args[0]) if part.op == "neg" else ("+", part) for part in rest)
        later = (
            f"{self._sign(s)} {self._bound(part, Binding.OPEN, index).text}" for s, part in signed
        )
        return [self._print(first, index).text, *later]

    def _print_neg(self, tree: Tree, index: str) -> Printed:
        operand = self._bound(tree.args[0], Binding.OPEN, index)
        return Printed(self._sign("−") + operand.text, Binding.SUM)

    def _print_times(self, tree: Tree, index: str) -> Printed:
        factors = [arg for arg in tree.args if index or not arg.shape]
        arrays = [arg for arg in tree.args if arg not in factors]
        parts = [self._print(arg, index) for arg in factors + arrays[: len(arrays) == 1]]
        for k, factor in enumerate(factors[: len(tree.args) - 1]):
            if factor.op in ("matmul", "quad_form") and not factor.shape:
                parts[k] = self._grouped(parts[k])
        if len(arrays) > 1:
            entries = (self._bound(arg, Binding.MARKED) for arg in arrays)
            parts.append(self._joined(list(entries), self._sign("∘"), Binding.HADAMARD))
        return self._side_by_side(parts)

    def _print_scaled(self, tree: Tree, index: str) -> Printed:
        above, below, body = tree.args
        if body.is_number(1):
            return self._print_over(t.entrywise("over", above, below), index)
        printed = self._print(body, index)
        if self._latex:
            return self._side_by_side(
                [self._print_over(t.entrywise("over", above, below), ""), printed]
            )
        if above.is_number(1) and (below.is_number(2) or below.is_number(4)):
            return self._side_by_side([Printed("½" if below.is_number(2) else "¼"), printed])
        is_long = not above.is_number(1) and any(part.shape for part in body.walk())
        if printed.binding == Binding.OPEN or (is_long and not body.shape):
            return self._side_by_side([self._print(t.entrywise("over", above, below), ""), printed])
        return self._print_over(t.entrywise("over", t.times([above, body]), below), index)

    def _print_over(self, tree: Tree, index: str) -> Printed:
        if self._latex and not (tree.args[0].shape and not index and not tree.args[1].shape):
            top, bottom = (self._print(arg, index).text for arg in tree.args)
            return Printed(rf"\frac{{{top}}}{{{bottom}}}", Binding.PRODUCT)
        above = self._bound(tree.args[0], Binding.PRODUCT, index)
        return self._joined(
            [above, self._bound(tree.args[1], Binding.MARKED, index)], "/", Binding.OPEN
        )

    def _print_power(self, tree: Tree, index: str) -> Printed:
        if tree.setting == sp.S.Half and not tree.rank * (tree.op == "matrix_power"):
            return Printed(self._form("root", self._print(tree.args[0], index).text))
        return self._above(self._bound(tree.args[0], Binding.ATOM, index), tree.setting)

    _print_matrix_power = _print_power

    def _print_transpose(self, tree: Tree, _: str) -> Printed:
        inside = self._bound(tree.args[0], Binding.ATOM)
        return inside._replace(text=self._form("transpose", inside.text), binding=Binding.MARKED)

    def _print_matmul(self, tree: Tree, _: str) -> Printed:
        A, B = tree.args
        left = self._bound(Tree("transpose", (A,)) if A.rank == 1 else A, Binding.PRODUCT)
        right = Printed(self._form("ones")) if B.op == "ones" else self._print(B, "")
        is_chain = B.op == "matmul" or right.binding > Binding.PRODUCT
        return self._side_by_side([left, right if is_chain else self._grouped(right)])

    def _print_outer(self, tree: Tree, _: str) -> Printed:
        u, v = tree.args
        return self._side_by_side(
            [self._bound(u, Binding.MARKED), self._print(Tree("transpose", (v,)), "")]
        )

    def _print_total(self, tree: Tree, _: str) -> Printed:
        index = "ij"[: tree.args[0].rank]
        sign = rf"\sum_{{{','.join(index)}}}" if self._latex else "Σ"
        return Printed(
            f"{sign} {self._bound(tree.args[0], Binding.OPEN, index).text}", Binding.OPEN
        )

    def _print_ones(self, tree: Tree, _: str) -> Printed:
        return self._below(Printed(self._form("ones")), self(tree.args[0]))

    def _print_zeros(self, tree: Tree, _: str) -> Printed:
        return self._below(Printed("0"), self._sizes(tree.args))

    def _print_identity(self, tree: Tree, _: str) -> Printed:
        return self._below(self._print(t.name(self._alphabet.identity), ""), self(tree.args[0]))

    def _print_slice(self, tree: Tree, _: str) -> Printed:
        whole, *bounds = tree.args
        keys = [":"] * tree.setting + [":".join(map(self, bounds))]
        inside = self._bound(whole, Binding.ATOM)
        return Printed(
            f"{inside.text}[{', '.join(keys)}]", starts_with_word=inside.starts_with_word
        )

    def _print_stack(self, tree: Tree, _: str) -> Printed:
        """A vector that is a row of the stack is transposed."""
        is_row = tree.rank == 2 and tree.setting == 0
        blocks = (Tree("transpose", (b,)) if is_row and b.rank == 1 else b for b in tree.args)
        between = ", " if tree.setting else "; "
        return Printed(f"[{between.join(map(self, blocks))}]")

    def _print_tuple(self, tree: Tree, _: str) -> Printed:
        inside = Printed(", ".join(map(self, tree.args)), Binding.SUM)
        return self._grouped(inside) if len(tree.args) > 1 else inside

    def _print_compared(self, tree: Tree, index: str) -> Printed:
        index = index or ("i" if _has_rows(tree) and tree.rank == 1 else "")
        sides = [self._print(arg, index).text for arg in tree.args]
        rest = (f" {self._sign(s)} {side}" for s, side in zip(tree.setting, sides[1:], strict=True))
        return Printed(sides[0] + "".join(rest), Binding.SUM)

    def _print_entry(self, tree: Tree, _: str) -> Printed:
        return self._print(tree.args[0], "ij"[: tree.args[0].rank])

    def _print_whole(self, tree: Tree, index: str) -> Printed:
        return self._bound(tree.args[0], Binding.MARKED, index)

    def _print_row(self, tree: Tree, _: str) -> Printed:
        self.ops.add("rows")
        return self._below(self._bound(tree.args[0], Binding.ATOM), "i")

    def _print_space(self, tree: Tree, _: str) -> Printed:
        """The first argument to the power of the sizes."""
        base, *sizes = tree.args
        power = self._sizes(sizes)
        if self._latex or not set(power) <= RAISED.keys():
            power = f"^{{{power}}}" if self._latex else f"^({power})"
        else:
            power = "".join(map(RAISED.__getitem__, power))
        return Printed(self(base) + power if sizes else self(base))

    def _print_literal(self, tree: Tree, _: str) -> Printed:
        return Printed(tree.setting[self._latex])

    def _print_apply(self, tree: Tree, _: str) -> Printed:
        function, *args = (self._print(arg, "").text for arg in tree.args)
        return Printed(f"{function}({', '.join(args)})")

    def _bound(self, tree: Tree, least: Binding, index: str = "") -> Printed:
        printed = self._print(tree, index)
        if self._latex and printed.binding == Binding.MARKED and tree.op == "name":
            return Printed(f"{{{printed.text}}}") if least == Binding.ATOM else printed
        return printed if printed.binding >= least else self._grouped(printed)

    def _sizes(self, sizes: Sequence[Tree]) -> str:
        least = Binding.PRODUCT if len(sizes) > 1 else Binding.SUM
        return self._sign("×").join(self._bound(size, least).text for size in sizes)

    def _grouped(self, printed: Printed) -> Printed:
        return Printed(self._form("group", printed.text))

    def _side_by_side(self, factors: list[Printed]) -> Printed:
        *front, last = factors
        parts = [f if f.binding >= Binding.PRODUCT else self._grouped(f) for f in front]
        parts.append(last if last.binding > Binding.SUM else self._grouped(last))
        text = parts[0].text
        for left, right in pairwise(parts):
            if right.text[0] in "0123456789" or left.ends_with_word or right.starts_with_word:
                is_number = left.text[-1] in "½¼" or re.fullmatch(r"[\d.]+", left.text)
                text += " " if is_number and right.starts_with_word else self._sign("·")
            elif self._latex or re.match(r"Σ|\[|[a-z]{2,}\(", right.text):
                text += " "
            text += right.text
        binding = min(Binding.PRODUCT, parts[-1].binding) if front else last.binding
        return Printed(text, binding, parts[0].starts_with_word, parts[-1].ends_with_word)

    def _joined(self, parts: list[Printed], between: str, binding: Binding) -> Printed:
        text = between.join(part.text for part in parts)
        return Printed(text, binding, parts[0].starts_with_word, parts[-1].ends_with_word)

    def _below(self, printed: Printed, mark: str) -> Printed:
        if self._latex:
            base = (
                f"{{{printed.text}}}"
                if re.search(r"_(\{[^{}]*\}|\S+)$", printed.text)
                else printed.text
            )
            return Printed(f"{base}_{{{mark}}}")
        low = "_*" if mark == "*" else lowered(mark.replace(" ", ""))
        return Printed(printed.text + low, ends_with_word=low[-1].isascii() and low[-1].isalnum())

    def _above(self, printed: Printed, power: Any) -> Printed:
        exponent = str(power).replace("-", self._sign("−"))
        mark = {"2": "²", "3": "³", "−1": "⁻¹"}.get(exponent, f"^({exponent})")
        text = printed.text + (f"^{{{exponent}}}" if self._latex else mark)
        return Printed(text, Binding.MARKED, printed.starts_with_word)

    def _form(self, name: str, *args: str) -> str:
        return FORMS[name][self._latex].format(*args)

    def _sign(self, sign: str) -> str:
        return SIGNS.get(sign, sign) if self._latex else sign


def literal(text: str, latex: str) -> Tree:
    return Tree("literal", setting=(text, latex))


def _whole(tree: Tree) -> Tree:
    """In parentheses if it is a product, so that it is seen to occur twice."""
    return Tree("whole", (tree,), tree.shape)


def _has_rows(tree: Tree, *, deep: bool = True) -> bool:
    """Whether it is, or is entrywise in, a function of each row."""
    if tree.op in ON_ROWS:
        return bool(tree.shape)
    tree = _in_plain_terms(tree) if deep else tree
    return deep and tree.op in ENTRYWISE | {"compared"} and any(map(_has_rows, tree.args))


def _in_plain_terms(tree: Tree) -> Tree:
    """A function that Python has a name for, as a textbook writes it."""
    u, last = (tree.args[0], tree.args[-1]) if tree.args else (tree, tree)
    one, of = t.number(1), t.entrywise
    match tree.op:
        case "square":
            return of("power", u, setting=2)
        case "sum_square":
            return of("power", Tree("norm" if u.rank == 1 else "frobenius", (u,), (), 2), setting=2)
        case "square_over":
            return of("over", of("power", u, setting=2), last)
        case "sum_square_over":
            return of("over", Tree("sum_square", (u,)), last)
        case "reciprocal":
            return of("over", one, u)
        case "xlogx":
            return of("times", _whole(u), of("log", u))
        case "rel_entr":
            return of("times", _whole(u), of("log", of("over", u, last)))
        case "logistic":
            return of("log", t.added([one, of("exp", u)]))
        case "log_sum_exp":
            powers = of("exp", u)
            return of(
                "log", t.matmul(powers, t.ones(u.shape[1])) if tree.shape else t.total(powers)
            )
        case "quad_form" if u.rank == 2:
            return Tree("trace", (t.matmul(t.transposed(u), t.matmul(last, _whole(u))),))
        case "quad_form":
            return (
                t.matmul(u, t.matmul(last, _whole(u)))
                if u.shape
                else t.times([last, of("square", u)])
            )
        case "inverse" | "root":
            return Tree("matrix_power", (u,), u.shape, -1 if tree.op == "inverse" else sp.S.Half)
        case "lambda_sum_largest":
            return Tree("sum_largest", (Tree("eig", (u,), u.shape[:1]),), (), tree.setting)
        case "scaled_rows":
            return t.matmul(Tree("diag", (u,), u.shape * 2), last)
        case "scaled_columns":
            return t.matmul(u, Tree("diag", (last,), last.shape * 2))
        case "psd":
            return t.compared(u, "⪰", t.number(0))
        case "soc":
            size = (
                Tree("norm", (last,), tree.shape, 2) if last.rank > tree.rank else of("abs", last)
            )
            return t.compared(size, "≤", u)
        case "rsoc" | "exp_cone" | "pow" | "pownd":
            word = tree.op.removesuffix("_cone")
            cone = literal(f"𝒦_{word}", rf"\mathcal{{K}}_{{\mathrm{{{word}}}}}")
            return t.compared(Tree("tuple", tree.args), "∈", cone)
    return tree
