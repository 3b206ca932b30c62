"""What each letter on the page is: the data, the variables, and whatever we invented."""

from collections.abc import Iterator
from typing import Any

from tikhonov.symbols import Alphabet, Fact, Sentence, Symbol, Tree, literal, trees

REALS = literal("ℝ", r"\mathbf{R}")
FUNCTIONS = {
    "rows": "A matrix with one subscript is that row of it.",
    "huber": "huber(u, M) is u² where |u| ≤ M, and 2M|u| − M² elsewhere.",
    "lambda_max": "eigmax is the largest eigenvalue.",
    "lambda_sum_largest": "eig gives the eigenvalues. sumlargest(u, k) adds up the k largest.",
    "sum_largest": "sumlargest(u, k) is the sum of the k largest entries.",
    "geo_mean": "geomean is the geometric mean, with any weights after its argument.",
    "spectral": "A matrix's norm with the subscript 2 is its largest singular value.",
    "nuclear": "A matrix's norm with a star is the sum of its singular values.",
    "square_over": "A square over zero counts as 0 if the square is 0, and else as infinite.",
    "slice": "Brackets count from 0, and a range leaves out its end.",
    "vec": "vec stacks the columns of a matrix.",
    "reshape": "reshape(u, m, n) is the matrix with m rows whose stacked columns are u.",
    "exp_cone": "(x, y, z) is in the cone exp if y exp(x/y) ≤ z and y > 0, or is a limit of such.",
    "pow": "(x, y, z, a) is in the cone pow if x, y ≥ 0 and x^a y^(1 − a) ≥ |z|.",
    "pownd": "(x, z, a) is in the cone pownd if x ≥ 0, and the product of the x^a is at least |z|.",
    "rsoc": "(t, u, x) is in the cone rsoc if t, u ≥ 0, and the squares of x sum to at most 2tu.",
}


def legend(alphabet: Alphabet, printed_ops: set[str], show: Any) -> Iterator[Sentence]:
    """`show` prints a sentence. A definition may bring in letters that then need their own."""
    definitions: dict[Any, Sentence] = {}
    while waiting := [symbol for symbol in alphabet.printed if symbol not in definitions]:
        for symbol in waiting:
            meaning = alphabet.meaning(symbol)
            link = " = " if meaning and isinstance(meaning[0], Tree) else " is "
            definitions[symbol] = (trees.name(symbol), link, *meaning, ".") if meaning else ()
            show(definitions[symbol])
    symbols = sorted(
        (s for s in definitions if _has_a_kind(s, alphabet)), key=list(alphabet.names).index
    )
    grams = {getattr(symbol, "gram", None) for symbol in symbols}
    symbols = [symbol for symbol in symbols if symbol not in grams]
    for title, is_variable in (("Data: ", False), ("Variables: ", True)):
        own = [s for s in symbols if getattr(s, "is_variable", False) == is_variable]
        if parts := [part for s in own for part in (", ", *_kind(s))][1:]:
            yield title, *parts, "."
    yield from filter(None, definitions.values())
    yield from ((sentence,) for op, sentence in FUNCTIONS.items() if op in printed_ops)


def _has_a_kind(symbol: Any, alphabet: Alphabet) -> bool:
    """Sizes have none, nor have the letters that only shorten a formula."""
    if not isinstance(symbol, Symbol):
        return not symbol.is_integer
    return symbol.is_variable or symbol not in alphabet.abbreviations


def _kind(symbol: Any) -> Sentence:
    name, zero = trees.name(symbol), trees.number(0)
    if not isinstance(symbol, Symbol):
        if symbol.interval:
            low, high = map(trees.scalar, symbol.interval)
            return (trees.compared(low, "<", name, "<", high),)
        sign = ">" if symbol.is_positive else "≥" if symbol.is_nonnegative else ""
        return (trees.compared(name, sign, zero) if sign else trees.compared(name, "∈", REALS),)
    facts, base = symbol.facts, REALS
    if Fact.SIGNS in facts or Fact.ONE_HOT in facts:
        least = trees.negated(trees.number(1)) if Fact.SIGNS in facts else zero
        base = Tree("set", (least, trees.number(1)))
    space = trees.compared(name, "∈", Tree("space", (base, *map(trees.scalar, symbol.shape))))
    if symbol.gram:
        gram = trees.compared(
            trees.name(symbol.gram), "=", trees.matmul(name, trees.transposed(name))
        )
        return space, " with ", gram
    words = (
        (Fact.ONE_HOT, " with one 1 in each row"),
        (Fact.DEFINITE, " positive definite"),
        (Fact.SEMIDEFINITE, " positive semidefinite"),
        (Fact.SYMMETRIC, " symmetric"),
        (Fact.POSITIVE, " with entries above 0"),
        (Fact.NONNEGATIVE, " with no entry below 0"),
    )
    return space, next((text for fact, text in words if fact in facts), "")
