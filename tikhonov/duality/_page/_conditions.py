"""The KKT conditions, with a gradient for each smooth term."""

from collections.abc import Callable, Iterator

from tikhonov.duality._page._relations import relation_tree
from tikhonov.duality._steps._conjugates import dual_cone
from tikhonov.duality._steps._infimum import Infimum, Opened
from tikhonov.symbols import (
    Acts,
    Constraint,
    Expr,
    Program,
    Sentence,
    Symbol,
    Tree,
    inner,
    sided,
    solved,
    substituted,
    tree_of,
    trees,
)


def kkt_conditions(infimum: Infimum, dual: Program) -> Iterator[tuple[Sentence, Tree]]:
    """A slope that the printed `dual` has keeps its letter. Any other gives way to its value."""
    gradients: dict[Symbol, Expr] = {}
    for each in infimum.opened:
        value = each.conjugate.gradient
        if value is not None and each.variables[0] not in dual.variables:
            gradients[each.variables[0]] = substituted(value, gradients)

    def plain(e: Expr) -> Expr:
        return substituted(e, gradients)

    for x, slope in infimum.gradients.items():
        yield ("stationarity in ", trees.name(x)), _stationarity(plain(slope), x)
    for each in (each for each in infimum.opened if each.variables[0] not in gradients):
        name = names_of(each.variables)
        if (value := each.conjugate.gradient) is not None:
            yield ("gradient ", name), trees.compared(name, "=", tree_of(plain(value)))
            continue
        bounds = dict.fromkeys(relation.mapped(plain) for relation in each.conjugate.domain)
        for k, relation in enumerate(bounds, 1):
            yield (f"bound {k} on ", name), relation_tree(relation)
        yield ("subgradient ", name), _attained(each, plain)
    for c in infimum.primal.constraints:
        name = names_of(c.multipliers)
        yield ("feasibility for ", name), relation_tree(c.relation)
        if sign := dual_cone(c.relation, c.multipliers):
            yield ("sign of ", name), relation_tree(sign)
            yield ("complementarity of ", name), trees.compared(_products(c), "=", trees.number(0))


def lagrangian(primal: Program) -> Tree:
    """As one writes it, with no product multiplied out. That of a maximum is f + Σ ⟨λ, g⟩."""
    parts = [tree_of(primal.objective)]
    for c in primal.constraints:
        for m, g in zip(c.multipliers, c.relation.g, strict=True):
            is_turned = c.relation.cone == "=" or g.variable_part.is_all_minus
            product = trees.pairing(trees.name(m), tree_of(-g if is_turned else g))
            parts.append(product if is_turned == (primal.sign > 0) else trees.negated(product))
    return trees.added(parts)


def names_of(symbols: tuple[Symbol, ...] | list[Symbol]) -> Tree:
    names = tuple(map(trees.name, symbols))
    return names[0] if len(names) == 1 else Tree("tuple", names)


def _stationarity(slope: Expr, x: Symbol) -> Tree:
    if (value := solved(slope, x)) is not None:
        return trees.compared(trees.name(x), "=", tree_of(value, fill=False))
    return relation_tree(sided(slope if slope.variable_part.begins_with_minus else -slope, "="))


def _attained(each: Opened, plain: Callable[[Expr], Expr]) -> Tree:
    """The slopes attain the supremum: ⟨s, u⟩ − (μh)*(s) = μ h(u)."""
    h, slopes, value = each.function, each.conjugate.slopes, Expr.of(each.conjugate.value)
    if h.acts is Acts.ENTRYWISE and not value and all(u.rank == len(h.shape) for u, _ in slopes):
        products = [
            trees.times([tree_of(plain(s)), tree_of(u, fill=False)]) for u, s in slopes if u
        ]
        right = each.weight * h * h.curvature
    else:
        products = [trees.pairing(tree_of(plain(s)), tree_of(u)) for u, s in slopes if u]
        right = inner(each.weight, h) * h.curvature + value.summed_to()
    return trees.compared(trees.added(products), "=", tree_of(plain(right), fill=False))


def _products(c: Constraint) -> Tree:
    pairs = [(trees.name(m), tree_of(g)) for m, g in zip(c.multipliers, c.relation.g, strict=True)]
    return (
        trees.times(pairs[0])
        if c.relation.is_comparison
        else trees.added(trees.pairing(*pair) for pair in pairs)
    )
