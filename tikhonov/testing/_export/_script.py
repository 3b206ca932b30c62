"""A cvxpy problem as a script that builds it atom for atom, since a fault may be cvxpy's own."""

import inspect
import keyword
from fractions import Fraction
from typing import Any

import cvxpy as cp
import numpy as np
from scipy import sparse

from tikhonov._errors import InputError
from tikhonov.convex import Solver, constructor_settings

# More numbers than this go to a file beside the script.
INLINE_NUMBERS = 300

# By the name of cvxpy's class. Any other node is written as a call of its class.
WRITTEN = {
    "NegExpression": "(-{0})",
    "DivExpression": "({0} / {1})",
    "MulExpression": "({0} @ {1})",
    "QuadForm": "cp.quad_form({0}, {1})",
    "Inequality": "{0} <= {1}",
    "Equality": "{0} == {1}",
    "Minimize": "cp.Minimize({0})",
    "Maximize": "cp.Maximize({0})",
}
# Classes behind a function that takes the same arguments, in every release.
FUNCTIONS = {"Sum": "sum", "HuberAtom": "huber"}

ENDING = """
problem.solve({call})

print("status:", problem.status)
print("value:", problem.value)
print("proven optimum:", {optimum!r})
"""


def script_text(
    problem: Any, solver: Solver, optimum: float | None, remarks: list[str]
) -> tuple[str, dict[str, Any]]:
    """The script, and the arrays that it reads from the .npz file of its own name."""
    writer = _Writer()
    objective = writer.text(problem.objective)
    constraints = "".join(f"\n    {writer.text(each)}," for each in problem.constraints)
    if constraints:
        constraints += "\n"
    if isinstance(solver.solver, str):
        options = [f"{key}={writer.text(value)}" for key, value in solver.options.items()]
        call = ", ".join([f'solver="{solver.solver}"', *options])
    else:
        call = 'solver="CLARABEL"'
        remarks = [*remarks, "Clarabel stands in for that solver, which is not one of cvxpy's."]
    data, arrays = array_lines(writer.arrays)
    parts = [
        [f"# {remark}" for remark in remarks],
        ["import cvxpy as cp", "import numpy as np", *sorted(writer.imports)],
        data,
        writer.leaves,
        [f"objective = {objective}", f"constraints = [{constraints}]"],
    ]
    head = "\n\n".join("\n".join(lines) for lines in parts if lines)
    ending = ENDING.format(call=call, optimum=optimum)
    return f"{head}\nproblem = cp.Problem(objective, constraints){ending}", arrays


def array_lines(arrays: dict[str, Any]) -> tuple[list[str], dict[str, Any]]:
    """Lines that define them; and those that the lines read from the script's .npz file."""
    if sum(array.size for array in arrays.values()) <= INLINE_NUMBERS:
        return [
            f"{name} = np.array({_literal(a)}{'' if a.size else f', {str(a.dtype)!r}'})"
            for name, a in arrays.items()
        ], {}
    first = 'data = np.load(str(__file__).removesuffix(".py") + ".npz")'
    return [first, *(f'{name} = data["{name}"]' for name in arrays)], arrays


class _Writer:
    def __init__(self) -> None:
        self.arrays: dict[str, Any] = {}
        self.leaves: list[str] = []
        self.imports: set[str] = set()
        self._names: dict[int, str] = {}
        self._taken = {
            "cp",
            "np",
            "sparse",
            "data",
            "print",
            "slice",
            "objective",
            "constraints",
            "problem",
            "str",
        }

    def text(self, node: Any) -> str:
        if isinstance(node, cp.Variable | cp.Parameter):
            return self._names.get(id(node)) or self._leaf(node)
        if isinstance(node, cp.Constant):
            return self.text(node.value)
        if hasattr(node, "args"):
            return self._call(node)
        if sparse.issparse(node):
            self.imports.add("from scipy import sparse  # which cvxpy installs")
            stored = sparse.coo_array(node)
            return f"sparse.csc_array({self.text((stored.data, stored.coords))}, {stored.shape})"
        if isinstance(node, np.ndarray) and node.ndim:
            same = (
                k
                for k, a in self.arrays.items()
                if a.dtype == node.dtype and np.array_equal(a, node)
            )
            name = next(same, f"A{len(self.arrays) + 1}_")
            self.arrays[name] = node
            return name
        if isinstance(node, tuple | list):
            items = "".join(f"{self.text(item)}, " for item in node).rstrip()
            return f"({items})" if isinstance(node, tuple) else f"[{items.rstrip(',')}]"
        if isinstance(node, slice):
            return f"slice{self.text((node.start, node.stop, node.step))}"
        if isinstance(node, np.ndarray | np.generic | float | Fraction):
            return _literal(float(node) if isinstance(node, Fraction) else node)
        if isinstance(node, int | str | None):
            return repr(node)
        raise InputError(f"a script cannot state this problem's {type(node).__name__}.")

    def _call(self, node: Any) -> str:
        kind, name, parts = type(node), type(node).__name__, node.args
        if name in ("AddExpression", "multiply", "DivExpression"):  # these broadcast a number
            bare = [part.args[0] if type(part).__name__ == "Promote" else part for part in parts]
            parts = bare if any(part.shape == node.shape for part in bare) else parts
        if name == "AddExpression":
            first, *rest = parts
            return f"({self.text(first)}{''.join(map(self._term, rest))})"
        arguments = [self.text(part) for part in parts]
        if name in WRITTEN and not (name == "MulExpression" and () in (a.shape for a in node.args)):
            if all(isinstance(argument, cp.Constant) for argument in node.args):
                arguments[0] = f"cp.Constant({arguments[0]})"
            return WRITTEN[name].format(*arguments)
        settings = constructor_settings(node)
        # Without the defaults at its end, the call also runs in releases that lack them.
        defaults = [p.default for p in inspect.signature(kind.__init__).parameters.values()]
        defaults = defaults[1 + len(arguments) :][: len(settings)]
        while len(settings) == len(defaults) > 0 and settings[-1] is defaults[-1]:
            del settings[-1], defaults[-1]
        if getattr(cp, name, None) is kind or name in FUNCTIONS:
            name = f"cp.{FUNCTIONS.get(name, name)}"
        else:
            # No variable's name ends so.
            self.imports.add(f"from {kind.__module__} import {name} as {name}_")
            name += "_"
        call = f"{name}({', '.join([*arguments, *map(self.text, settings)])})"
        # Up to 1.7, a norm's settings leave out keepdims.
        return (
            f'cp.reshape({call}, {node.shape}, order="F")'
            if getattr(node, "keepdims", False)
            else call
        )

    def _term(self, node: Any) -> str:
        is_negated = type(node).__name__ == "NegExpression"
        return f" - {self.text(node.args[0])}" if is_negated else f" + {self.text(node)}"

    def _leaf(self, leaf: Any) -> str:
        name: str = leaf.name()
        is_plain = name.isascii() and name.isidentifier() and not keyword.iskeyword(name)
        if not is_plain or name in self._taken or name.endswith(("_", str(leaf.id))):
            name = f"x{len(self._names) + 1}_"
        self._names[id(leaf)] = name
        self._taken.add(name)
        settings = {k: v for k, v in leaf.attributes.items() if v is not False and v is not None}
        if isinstance(leaf, cp.Parameter):
            settings["value"] = leaf.value
        words = [repr(leaf.shape), *(f"{key}={self.text(v)}" for key, v in settings.items())]
        kind = "Parameter" if isinstance(leaf, cp.Parameter) else "Variable"
        self.leaves.append(f"{name} = cp.{kind}({', '.join(words)})")
        return name


def _literal(numbers: Any) -> str:
    return repr(np.asarray(numbers).tolist()).replace("inf", "np.inf")


def literal_text(option: Any) -> str:
    writer = _Writer()
    text = writer.text(option)
    if writer.arrays:
        raise InputError("a script cannot state an option that is an array.")
    return text
