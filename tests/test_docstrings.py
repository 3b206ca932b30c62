"""help() on a public name lists its parameters, and its examples run."""

import doctest
import inspect
import re

import cvxpy as cp
import pytest

import tikhonov as tk
from tikhonov import data, formulations, render, symbols, testing, variants

NAMES = {
    tk: tk.__all__,
    formulations: formulations.__all__,
    variants: variants.__all__,
    testing: "assert_objective assert_optimal assert_solvers_agree battery over_battery "
    "sweep Sweep",
    symbols: "real positive between signs one_hot semidefinite definite features size",
    data: "load Dataset",
    render: "plot_boundary plot_margins plot_residuals print_report",
}
PUBLIC = {
    name: getattr(module, name)
    for module, names in NAMES.items()
    for name in (names.split() if isinstance(names, str) else names)
    if callable(getattr(module, name))
}
# Users are handed these, and do not make them.
RESULTS = {"Dataset", "Model", "Report", "Solution", "Sweep", "Variant"}


def listed(docstring, section):
    found = re.search(rf"^{section}\n-+\n(.*?)(\n\n|\Z)", docstring, re.M | re.S)
    heads = re.findall(r"^(\S[^:\n]*)", found[1], re.M) if found else []
    return {name.strip(" *") for head in heads for name in head.split(",")}


@pytest.mark.parametrize("name", [name for name in PUBLIC if not name.endswith("Error")])
def test_a_docstring_lists_just_the_parameters_that_there_are(name):
    docstring = inspect.getdoc(PUBLIC[name])
    if name in RESULTS:
        assert listed(docstring, "Attributes")
    else:
        assert listed(docstring, "Parameters") == set(inspect.signature(PUBLIC[name]).parameters)


@pytest.mark.parametrize("name", [name for name in PUBLIC if ">>>" in PUBLIC[name].__doc__])
def test_the_example_in_a_docstring_gives_what_it_shows(name):
    names = {"tk": tk, "cp": cp, **PUBLIC}
    example = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, names, name, None, None)
    assert doctest.DocTestRunner().run(example).failed == 0
