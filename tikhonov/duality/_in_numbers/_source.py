"""A dual as Python. The cvxpy problem is made by running these very lines."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import cvxpy as cp
import numpy as np
from scipy import sparse

from tikhonov.duality._page._relations import relation_tree
from tikhonov.model import Array, dense
from tikhonov.symbols import (
    MATRIX_POWER,
    Applied,
    Constraint,
    Expr,
    Fact,
    Program,
    Relation,
    Symbol,
    SymbolicProblem,
    Tree,
    at_most,
    equal,
    is_size,
    python,
    substituted,
    tree_of,
    trees,
)

# A solver's s = −1e-12 makes these infinite or NaN, and cvxpy computes the objective again.
STEEP_AT_AN_EDGE = "xlogx", "rel_entr", "square_over", "power"

# An array with no name and more numbers than this is asked for, and not written out.
MAX_WRITTEN_NUMBERS = 10_000

LINE_WIDTH = 70
IMPORTS = "import cvxpy as cp\nimport numpy as np\n"


class DualSource:
    """`dual` is a maximum. It is written as the minimum of its negative if the primal is one."""

    def __init__(self, problem: SymbolicProblem, dual: Program, labels: list[str]) -> None:
        self._problem, self._alphabet = problem, problem.alphabet
        self.dual, value, bounds = dual, dual.objective, []
        # With no variable, cvxpy gives an infeasible problem the value None.
        if (steep := value.part(_is_steep)) or (dual.constraints and not dual.variables):
            rest = self._alphabet.invent(Symbol("", is_variable=True), "rest")
            value, bounds = value - steep + rest, [Constraint.of(at_most(rest, steep))]
        self._variables = Program(-1, value, (*dual.constraints, *bounds)).variables
        self._objective = tree_of(value * problem.program.sign)
        relations = [_as_solved(c.relation) for c in (*dual.constraints, *bounds)]
        self._constraints = dict(
            zip([*labels, "the rest of the objective"], relations, strict=False)
        )
        self.names: dict[Symbol, str] = {}  # of the cvxpy variables
        for v in self._variables:
            self._alphabet.identifier(v)
            name = v.name or self._alphabet.names[v]
            self.names[v] = (
                name if name not in self.names.values() else self._alphabet.identifier(v)
            )

    def problem(self, values: Mapping[Any, Any]) -> cp.Problem:
        shown = [self._objective, *self._constraints.values()]
        namespace = self.namespace(values, shown)
        exec("\n".join(["def dual():", *_indented(self._body())]), namespace)
        built: cp.Problem = namespace["dual"]()
        return built

    def evaluated(self, tree: Tree, values: Mapping[Any, Any]) -> Any:
        """As a cvxpy expression or constraint, or a number."""
        return eval(python(tree, self._alphabet), self.namespace(values, [tree]))

    def value_of(self, e: Expr, values: Mapping[Any, Any]) -> Array:
        """Any variable that has no value is one that nothing depends on, and is zero."""
        e = substituted(e, {v: Expr.of(0, v.shape) for v in e.variables if v not in values})
        found = cp.Expression.cast_to_const(self.evaluated(tree_of(e), values))
        return np.asarray(dense(found.value), dtype=float)

    def namespace(self, values: Mapping[Any, Any], shown: list[Tree]) -> dict[str, Any]:
        namespace: dict[str, Any] = {}
        exec(IMPORTS + MATRIX_POWER, namespace)
        sizes = [each for each in values if is_size(each)]
        taken_apart = {symbol for tree in shown for symbol in _outside_products(tree)}
        for symbol in (each for each in (*_symbols_in(shown), *sizes) if each in values):
            value = values[symbol]() if callable(values[symbol]) else values[symbol]
            if sparse.issparse(value) and symbol in taken_apart:
                value = dense(value)
            is_array = not isinstance(value, cp.Expression) and (
                sparse.issparse(value) or np.ndim(value)
            )
            namespace[self._alphabet.identifier(symbol)] = cp.Constant(value) if is_array else value
        return namespace

    def text(self) -> str:
        """A builder that asks for its data by name."""
        used = _symbols_in([self._objective, *self._constraints.values(), *self._shapes()])
        data = [s for s in used if not getattr(s, "is_variable", False) and not is_size(s)]
        sizes = [self._size(s, data) for s in used if is_size(s)]
        order = list(self._problem.asked)
        asked = sorted(
            filter(self._is_asked_for, data),
            key=lambda s: order.index(s) if s in order else len(order),
        )
        lines = [*filter(None, map(self._definition, data)), *sizes, *self._body()]
        head = f"def dual({', '.join(map(self._alphabet.identifier, asked))}):"
        function = "\n".join([head, *_indented(lines)]) + "\n"
        return "\n\n".join(
            [IMPORTS, *([MATRIX_POWER] if "matrix_power(" in function else []), function]
        )

    def _body(self) -> list[str]:
        lines = [self._declaration(v) for v in self._variables]
        sense = "Maximize" if self._problem.program.sign > 0 else "Minimize"
        objective = python(self._objective, self._alphabet)
        if len(objective) > LINE_WIDTH and self._objective.op == "add":
            first, *rest = (python(term, self._alphabet) for term in self._objective.args)
            signed = (f"- {term[1:]}" if term.startswith("-") else f"+ {term}" for term in rest)
            objective = "".join(f"\n    {term}" for term in (first, *signed)) + "\n"
        lines.append(f"objective = cp.{sense}({objective})")
        if not self._constraints:
            return [*lines, "return cp.Problem(objective)"]
        return [
            *lines,
            "constraints = {",
            *(
                f"    {_quoted(label)}: {python(c, self._alphabet)},"
                for label, c in self._constraints.items()
            ),
            "}",
            "for label, constraint in constraints.items():",
            "    constraint.label = label",
            "return cp.Problem(objective, list(constraints.values()))",
        ]

    def _declaration(self, v: Symbol) -> str:
        sizes = ", ".join(python(trees.scalar(size), self._alphabet) for size in v.shape)
        shape = [f"({sizes})" if len(v.shape) == 2 else sizes] if v.shape else []
        symmetric = ["symmetric=True"] if Fact.SYMMETRIC in v.facts else []
        arguments = ", ".join([*shape, f"name={_quoted(self.names[v])}", *symmetric])
        return f"{self._alphabet.identifier(v)} = cp.Variable({arguments})"

    def _shapes(self) -> list[Tree]:
        """All the sizes that the lines may name."""
        inside = [t for tree in (self._objective, *self._constraints.values()) for t in tree.walk()]
        named: list[Any] = [
            t for t in inside if t.op in ("scaled_rows", "scaled_columns", "square_over")
        ]
        named += [t.args[0] for t in inside if t.op == "quad_form" and t.args[0].rank == 2]
        return [trees.scalar(size) for each in (*self._variables, *named) for size in each.shape]

    def _size(self, size: Any, data: list[Any]) -> str:
        """From a datum that has it. One more is asked for, if need be."""
        name = self._alphabet.identifier(size)
        asked = self._problem.asked
        for symbol in (s for s in (*data, *asked) if s in asked):
            shape = getattr(symbol, "shape", ())
            if size in shape and (symbol in data or size not in self._problem.values):
                data += [] if symbol in data else [symbol]
                return f"{name} = {self._alphabet.identifier(symbol)}.shape[{shape.index(size)}]"
        return f"{name} = {self._problem.values[size]}"

    def _is_asked_for(self, symbol: Any) -> bool:
        if symbol in self._problem.asked:
            return True
        value = self._problem.values[symbol]
        return isinstance(value, cp.Expression) or bool(value.size > MAX_WRITTEN_NUMBERS)

    def _definition(self, symbol: Any) -> str:
        name = self._alphabet.identifier(symbol)
        if self._is_asked_for(symbol):
            shape = self._problem.asked.get(symbol)
            return "" if shape is None else f'{name} = cp.reshape({name}, {shape}, order="F")'
        value = self._problem.values[symbol]
        if not sparse.issparse(value):
            return f"{name} = np.array({value.tolist()})"
        rows, columns, numbers = (each.tolist() for each in sparse.find(value))
        return f"{name} = np.zeros({value.shape})\n{name}[{rows}, {columns}] = {numbers}"


def _as_solved(relation: Relation) -> Tree:
    """Python may swap the sides of a == b, and with them the sign of the multiplier."""
    if relation.cone == "=" and tree_of(relation.parts[1], fill=False).op != "number":
        relation = equal(-relation.g[0], 0)
    return relation_tree(relation)


def _is_steep(summand: Expr) -> bool:
    curved = (h for h in summand.heads if isinstance(h, Applied) and Expr.of(h).variables)
    return any(h.function in STEEP_AT_AN_EDGE for h in curved)


def _outside_products(tree: Tree, is_a_factor: bool = False) -> Iterator[Any]:
    """The names that do more than multiply a variable. There cvxpy fails on a sparse matrix."""
    if tree.op == "name" and not is_a_factor:
        yield tree.setting
    is_product = tree.op in ("matmul", "quad_form") and tree.has_variables
    for arg in tree.args:
        yield from _outside_products(arg, is_product or (is_a_factor and tree.op == "transpose"))


def _symbols_in(shown: Iterable[Tree]) -> list[Any]:
    found = [t.setting for tree in shown for t in tree.walk() if t.op == "name"]
    return list(dict.fromkeys(found))


def _indented(lines: Iterable[str]) -> list[str]:
    return [f"    {part}" for line in lines for part in line.split("\n")]


def _quoted(text: str) -> str:
    return f'"{text}"' if repr(text) == f"'{text}'" and '"' not in text else repr(text)
