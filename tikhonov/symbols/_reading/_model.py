"""A problem or a builder in symbols, with the way from those to its variables and multipliers."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import cvxpy as cp
import numpy as np

from tikhonov._errors import InputError
from tikhonov.convex import Names, convex_form, shortened, sketch
from tikhonov.symbols._algebra._blocks import by_parts, in_blocks
from tikhonov.symbols._algebra._calculus import functions_in
from tikhonov.symbols._algebra._expression import Expr
from tikhonov.symbols._algebra._factors import Symbol
from tikhonov.symbols._algebra._program import Constraint, Program, numbered
from tikhonov.symbols._given import Given, advice_on, as_problem, hold_values, with_signed_weights
from tikhonov.symbols._kinds import Datum
from tikhonov.symbols._notation import letters
from tikhonov.symbols._notation._alphabet import Alphabet
from tikhonov.symbols._notation._matrices import tree_of
from tikhonov.symbols._reading._every_size import EverySize, NotInSymbols
from tikhonov.symbols._reading._one_problem import OneProblem
from tikhonov.symbols._reading._prepared import Prepared, prepared
from tikhonov.symbols._reading._reader import Reader, is_turned
from tikhonov.symbols._reading._source import Source

# A builder is called with its sizes near each of these. No two sizes are equal or in proportion.
SAMPLE_SIZES = 5, 9, 16, 101


@dataclass
class SymbolicProblem:
    """`variables` and `multipliers` follow the cvxpy problem's own, in order."""

    alphabet: Alphabet
    values: dict[Any, Any]  # of the data and sizes that have just one
    asked: dict[Any, Any]  # the data that have names, each with the shape that it needs, if any
    rows: dict[int, Any]  # as in `Prepared`
    variables: list[Expr] = field(default_factory=list)
    multipliers: list[tuple[Symbol, ...]] = field(default_factory=list)
    leaves: dict[str, Symbol] = field(default_factory=dict)  # under the names that checks use
    turned: set[Symbol] = field(default_factory=set)  # the multipliers that cvxpy has transposed
    parts: dict[Symbol, Expr] = field(default_factory=dict)  # each as a part of a whole
    program: Program = field(init=False)

    def part_of(self, whole: Symbol, k: int, part: Expr) -> Symbol:
        symbol = Symbol(numbered(whole.name, k), part.shape, is_variable=True)
        self.parts[symbol] = part
        if self.alphabet.is_named(whole):
            self.alphabet.call(symbol, numbered(self.alphabet.names[whole], k))
            self.alphabet.define(symbol, lambda: () if self._is_entry(whole) else (tree_of(part),))
        else:
            self.alphabet.invent_like(symbol, whole)
        return symbol

    def _is_entry(self, whole: Symbol) -> bool:
        """Whether its parts are its entries, so that their subscripts say what they are."""
        return not any(part.shape for part in self.parts.values() if whole in part.symbols)


def read_problem(
    problem: cp.Problem,
    names: Names,
    alphabet: Alphabet,
    by_cones: Collection[str] = (),
    declared: Mapping[str, tuple[Datum, Any]] | None = None,
    letters_of: Callable[[Any], str | None] | None = None,
) -> SymbolicProblem:
    """`letters_of` gives a constraint the letter of its multiplier, if that is not its name."""
    ready = prepared(convex_form(problem, names, limit=np.inf), by_cones)
    source = OneProblem(ready, names.given, declared or {}, alphabet)
    result = SymbolicProblem(alphabet, source.values, source.shapes, ready.rows)
    return _filled(result, problem, ready, Reader(source, alphabet), names, letters_of or names.of)


def read_builder(
    builder: Callable[..., Any],
    given: Given,
    alphabet: Alphabet,
    by_cones: Collection[str] = (),
    who: str = "the builder",
) -> SymbolicProblem:
    asked, random = given.asked_by(builder, who), np.random.default_rng(0)
    samples = [_sample_sizes(given, least, random) for least in SAMPLE_SIZES]
    signed: list[Any] = []
    builds = [_built(builder, asked, given, sizes, signed, who) for sizes in samples]
    ready = [
        prepared(convex_form(problem, Names(problem), limit=np.inf), by_cones)
        for problem, _ in builds
    ]
    problem, parameters = builds[0]
    symbols = {id(parameter): given.symbols[name] for name, parameter in parameters.items()}
    for name, symbol in given.symbols.items():
        if given.kinds[name].kind != "size" and not alphabet.is_named(symbol):
            alphabet.call(symbol, name)
    for name, size in given.sizes.items():
        alphabet.invent(size, f"{name} {letters.SIZES}" if " " not in name else "d p r l")
    source: Source = EverySize(ready, samples, symbols, given, alphabet)
    wanted = {
        symbol: (-1,) * len(getattr(symbol, "shape", ())) if 1 in given.kinds[name].shape else None
        for name, symbol in given.symbols.items()
    }
    result = SymbolicProblem(alphabet, source.values, wanted, ready[0].rows)
    names = Names(problem)
    _filled(
        result, problem, ready[0], Reader(source, alphabet, set(map(id, signed))), names, names.of
    )
    for name in (name for name in given.sizes if " " not in name):
        alphabet.identifier(given.sizes[name])  # before a letter that we invent can take its name
    return result


def _sample_sizes(given: Given, least: int, random: np.random.Generator) -> dict[str, int]:
    """Earlier sizes are the larger, as rows are more than columns or classes."""
    steps = np.cumsum(random.integers(1, 6, len(given.sizes)))[::-1]
    return {name: least + int(step) for name, step in zip(given.sizes, steps, strict=True)}


def _built(
    builder: Callable[..., Any],
    asked: list[str],
    given: Given,
    sizes: dict[str, int],
    signed: list[Any],
    who: str,
) -> tuple[cp.Problem, dict[str, cp.Parameter]]:
    """The data get their values only afterwards, so nothing in the problem can rest on those."""
    parameters, values = given.parameters(sizes), given.ordinary(sizes, np.random.default_rng(0))
    try:
        built = builder(**{name: parameters[name] for name in asked})
    except Exception as error:
        try:
            builder(**{name: given.constants(values)[name] for name in asked})
        except Exception as again:
            cause = f"{type(again).__name__}: {shortened(again).rstrip('.')}.{advice_on(again)}"
            raise InputError(f"{who} raised {cause}") from again
        raise NotInSymbols(
            f"{who} needs the values of its data ({type(error).__name__}: {shortened(error)}). "
            "What is computed from `.value` holds for no other values: use cvxpy's functions, or "
            "declare the result in given."
        ) from None
    hold_values(parameters, values)

    def with_its_sign(weight: Any) -> Any:
        signed.append(cp.abs(weight))
        return signed[-1] if np.all(weight.value >= 0) else -signed[-1]

    return with_signed_weights(as_problem(built, who), with_its_sign), parameters


def _filled(
    result: SymbolicProblem,
    problem: cp.Problem,
    ready: Prepared,
    reader: Reader,
    names: Names,
    letters_of: Callable[[Any], str | None],
) -> SymbolicProblem:
    alphabet, own = result.alphabet, problem.constraints
    symbols = [reader.declare(variable, names.of(variable) or "") for variable in ready.variables]
    for symbol in (each for each in symbols if each.name):
        alphabet.call(symbol, symbol.name)
    constraints = []
    for k, written in enumerate(ready.constraints):
        name, letter = (names.of(own[k]), letters_of(own[k])) if k < len(own) else (None, None)
        constraints.append(constraint := Constraint.of(reader.relation(written), name or ""))
        for place, m in enumerate(constraint.multipliers, 1):
            if letter and " " not in letter:
                alphabet.call(
                    m, numbered(letter, place) if len(constraint.multipliers) > 1 else letter
                )
            else:
                alphabet.invent(
                    m, letters.MATRIX_MULTIPLIERS if len(m.shape) == 2 else letters.MULTIPLIERS
                )
    for symbol in (each for each in symbols if not each.name):
        alphabet.identifier(alphabet.invent(symbol, letters.UNKNOWNS[len(symbol.shape)]))
    sign = 1 if isinstance(ready.objective, cp.Minimize) else -1
    objective = reader.read(ready.objective.expr).summed_to()
    result.variables = [reader.variables[variable.id] for variable in problem.variables()]
    result.multipliers = [constraint.multipliers for constraint in constraints[: len(own)]]
    result.leaves = dict(zip(map(names.__getitem__, problem.variables()), symbols, strict=False))
    for written, multipliers in zip(own, result.multipliers, strict=True):
        result.leaves |= dict(zip(names.of_multipliers(written), multipliers, strict=True))
        pairs = zip(multipliers, written.args, strict=False)
        result.turned |= {m for m, part in pairs if is_turned(written, part)}
    result.program = in_blocks(Program(sign, objective, tuple(constraints)), result.part_of)
    _require_domains_kept(result.program, reader.with_a_domain)
    return result


def _require_domains_kept(program: Program, read: list[tuple[Any, Expr]]) -> None:
    """In 0·√x the algebra drops the root, but cvxpy still asks for x ≥ 0."""
    kept = {h for e in program.expressions for h in functions_in(e)}
    for node, e in read:
        own = functions_in(by_parts(program.resolved(e)))
        if any(h.has_a_domain and h not in kept for h in own):
            raise InputError(
                f"`{sketch(node)}` counts for nothing, wholly or in part, yet cvxpy keeps its "
                "domain. Leave it out, and write that domain as a constraint."
            )
