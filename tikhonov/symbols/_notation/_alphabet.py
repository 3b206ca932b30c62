"""What each symbol is called. No letter has two meanings, and each that we invent is defined."""

from collections.abc import Callable, Iterable, Mapping
from itertools import chain, count
from typing import Any

from tikhonov.symbols._algebra._factors import Symbol
from tikhonov.symbols._notation._spelling import Spelling, identifier, spelled
from tikhonov.symbols._notation.letters import MULTIPLIERS
from tikhonov.symbols._notation.trees import Tree

Sentence = tuple[str | Tree, ...]

_FUNCTIONS = "exp log max min tr diag vec reshape huber eigmax logdet geomean sumlargest"
_IN_PYTHON = "cp np range int dual constraints objective problem label constraint matrix_power"


class Alphabet:
    """A symbol gets its letter when it is first printed, so one that is eliminated takes none."""

    def __init__(self, latex: Mapping[str, str] | None = None) -> None:
        self._own_latex = dict(latex or {})
        self._spellings: dict[Any, Spelling] = {}
        self._identifiers: dict[Any, str] = {}
        self._taken, self._taken_in_python = set(_FUNCTIONS.split()), set(_IN_PYTHON.split())
        self._pools: dict[Any, str] = {}
        self._meanings: dict[Any, Callable[[], Sentence]] = {}
        self.names: dict[Any, str] = {}
        self.printed: dict[Any, None] = {}  # in order
        self.abbreviations: set[Symbol] = set()
        self.identity = self.abbreviate(Symbol(""), "I E", lambda: ("the identity matrix",))

    def call(self, symbol: Any, name: str) -> None:
        """By a user's name, with a prime if that looks like another's."""
        own = next(n for k in count() if spelled(n := name + "'" * k).text not in self._taken)
        if own != name:
            self._meanings.setdefault(symbol, lambda: (f"the second thing called {name}",))
        spelling = spelled(own)
        if name in self._own_latex:
            spelling = spelling._replace(latex=f"{{{self._own_latex[name]}}}", subscript="")
        word = name if name.isidentifier() and identifier(name) == name else identifier(own)
        word = next(w for k in count() if (w := word + "_" * k) not in self._taken_in_python)
        self.names[symbol], self._spellings[symbol], self._identifiers[symbol] = (
            name,
            spelling,
            word,
        )
        self._taken.add(spelling.text)
        self._taken_in_python.add(word)

    def invent(self, symbol: Any, pool: str, meaning: Callable[[], Sentence] | None = None) -> Any:
        """It will be the first letter of the pool that is free."""
        self._pools[symbol] = pool
        if meaning:
            self._meanings[symbol] = meaning
        return symbol

    def abbreviate(
        self, symbol: Symbol, pool: str, meaning: Callable[[], Sentence] | None = None
    ) -> Symbol:
        """A letter that is neither data nor a variable."""
        self.abbreviations.add(self.invent(symbol, pool, meaning))
        return symbol

    def invent_like(self, symbol: Any, model: Any) -> None:
        self.invent(symbol, self._pools.get(model, MULTIPLIERS), self._meanings.get(model))

    def is_named(self, symbol: Any) -> bool:
        return symbol in self._spellings

    def define(self, symbol: Any, meaning: Callable[[], Sentence]) -> None:
        self._meanings[symbol] = meaning

    def spelling(self, symbol: Any) -> Spelling:
        self.printed[symbol] = None
        return self._spellings[self._named(symbol)]

    def identifier(self, symbol: Any) -> str:
        return self._identifiers[self._named(symbol)]

    def meaning(self, symbol: Any) -> Sentence:
        return self._meanings[symbol]() if symbol in self._meanings else ()

    def unused_latex(self) -> list[str]:
        return [name for name in self._own_latex if name not in self.names.values()]

    def _named(self, symbol: Any) -> Any:
        if symbol not in self._spellings:
            name = getattr(symbol, "name", "")
            if symbol in self._pools or not name:
                name = self._first_free(self._pools.get(symbol, MULTIPLIERS).split())
            self.call(symbol, name)
        return symbol

    def _first_free(self, pool: list[str]) -> str:
        numbered: Iterable[str] = (f"{pool[0]}_{k}" for k in count(1))
        stems = {spelled(name).latex for name in self.names.values()}  # λ is no letter beside λ₁
        unlike = (name for name in pool if spelled(name).latex not in stems)
        return next(
            name for name in chain(unlike, numbered) if spelled(name).text not in self._taken
        )
