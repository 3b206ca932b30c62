"""The five implications, each from the KKT conditions that it needs."""

from typing import Any, NamedTuple

import sympy as sp

from derivations.machine.page import Page
from derivations.machine.reals import prove, refute
from derivations.step08_kkt import BOX, conditions, optimal
from derivations.symbols import C_i, alpha_i, m_i

page = Page(__name__)


class Implication(NamedTuple):
    text: str
    statement: Any
    needs: tuple[str, ...]


IMPLICATIONS = {
    "I1": Implication("m > 1 ⇒ α = 0", (m_i > 1) >> sp.Eq(alpha_i, 0), ("K4", "K6")),
    "I2": Implication("m < 1 ⇒ α = C", (m_i < 1) >> sp.Eq(alpha_i, C_i), ("K2", "K3", "K5")),
    "I3": Implication("α = C ⇒ m ≤ 1", sp.Eq(alpha_i, C_i) >> (m_i <= 1), ("K4", "K6", "C > 0")),
    "I4": Implication(
        "α = 0 ⇒ m ≥ 1", sp.Eq(alpha_i, 0) >> (m_i >= 1), ("K2", "K3", "K5", "C > 0")
    ),
    "I5": Implication(
        "0 < α < C ⇒ m = 1", ((alpha_i > 0) & (alpha_i < C_i)) >> sp.Eq(m_i, 1), ("K2", "K4", "K5")
    ),
}


def premises() -> dict[str, Any]:
    return conditions() | {"C > 0": C_i > 0}


def follows(implication: Implication) -> None:
    known = premises()
    prove(implication.statement, given=[known[name] for name in implication.needs])


for label, row in IMPLICATIONS.items():
    page.case(label, f"{row.text}, from {', '.join(row.needs)}", follows, row)


@page.step("no premise can be spared: without it, all the others allow a counterexample")
def every_premise_is_needed() -> None:
    known = premises()
    for implication in IMPLICATIONS.values():
        for dropped in implication.needs:
            refute(implication.statement, [known[name] for name in known if name != dropped])


@page.step("conversely, 0 ≤ α ≤ C with I1 and I2 gives back K2 to K6")
def two_implications_are_optimality() -> None:
    prove(optimal(), given=[*BOX, IMPLICATIONS["I1"].statement, IMPLICATIONS["I2"].statement])
