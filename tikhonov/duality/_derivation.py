"""What `derive` returns."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import cvxpy as cp

from tikhonov._errors import InputError
from tikhonov.duality._in_numbers._checkable import DerivedConditions
from tikhonov.duality._in_numbers._recovery import Numbers, recover
from tikhonov.duality._page._layout import Section, as_latex, as_text, sentence_text
from tikhonov.duality._page._legend import legend
from tikhonov.duality._work import Work
from tikhonov.symbols import Printer

AtData = Callable[[Mapping[str, Any]], Numbers]


class Page:
    """The derivation in symbols, which is the same for all data."""

    def __init__(self, work: Work) -> None:
        self.work, self._show = work, Printer(work.alphabet, latex=False)
        self._sections = list(work.sections())
        blocks = [as_text(section, self._show) for section in self._sections]
        remarks = [*work.assumptions.conventions(), *work.assumptions.sentences()]
        for remark in remarks:
            sentence_text(remark, self._show)
        definitions = legend(work.alphabet, self._show.ops, lambda s: sentence_text(s, self._show))
        self._sections.append(Section("Notation", notes=[*definitions, *remarks]))
        self.text = "\n\n".join([*blocks, as_text(self._sections[-1], self._show)])
        self.lagrangian = self._show(work.lagrangian)
        self.conditions = {
            sentence_text(name, self._show): self._show(tree) for name, tree in work.conditions
        }
        self.consequences = [self._show(tree) for tree in work.consequences.implications]

    def latex(self) -> str:
        show = Printer(self.work.alphabet, latex=True)
        return "\n".join(as_latex(section, show, self._show) for section in self._sections) + "\n"


class Derivation:
    """A problem's Lagrangian, KKT conditions and dual. Print it, or show it in Jupyter.

    Attributes
    ----------
    primal, dual : cvxpy.Problem
        The dual shares the primal's parameters, and its constraints have labels.
    lagrangian : str
    conditions : dict
        Formulas by name. `tikhonov.check_conditions` takes the whole dict.
    consequences : list of str
        What follows for each row, such as ``αᵢ = 0 ⇒ mᵢ ≥ 1``.
    data : dict
        The value of each datum and size, under its name in `to_python`.
    """

    def __init__(self, page: Page, at: AtData, numbers: Numbers | None) -> None:
        self._page, self._work, self._at, self._numbers = page, page.work, at, numbers
        self.lagrangian, self.consequences = page.lagrangian, list(page.consequences)
        self.conditions = DerivedConditions(page.conditions, page.work)

    def __str__(self) -> str:
        return self._page.text

    __repr__ = __str__

    def to_latex(self) -> str:
        """A display for each part. It needs the amsmath package."""
        return self._page.latex()

    _repr_latex_ = to_latex

    def to_python(self) -> str:
        """The source of a builder ``dual(...)``, which asks for its data by name."""
        return self._work.source.text()

    def at(self, **data: Any) -> "Derivation":
        """The same derivation, with a `primal` and a `dual` on these data."""
        numbers = self._at(data)
        self._work.assumptions.require_sizes(
            numbers.values, Printer(self._work.alphabet, latex=False)
        )
        return Derivation(self._page, self._at, numbers)

    @property
    def primal(self) -> cp.Problem:
        return self._here.problem

    @cached_property
    def dual(self) -> cp.Problem:
        return self._work.source.problem(self._here.values)

    @property
    def data(self) -> dict[str, Any]:
        alphabet = self._work.alphabet
        values = (
            (s, v() if callable(v) else v)
            for s, v in self._here.values.items()
            if alphabet.is_named(s)
        )
        return {alphabet.identifier(symbol): value for symbol, value in values}

    def recover(self) -> None:
        """Give the primal's variables and multipliers the optimum that the solved dual holds."""
        recover(self._work, self.dual, self._here)

    @property
    def _here(self) -> Numbers:
        if self._numbers is None:
            raise InputError("this derivation is for all data. Give it some, with .at(...).")
        return self._numbers
