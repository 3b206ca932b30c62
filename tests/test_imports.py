"""What `lint-imports` does not check of the layers: their doors, cycles, and a light start."""

import subprocess
import sys
from graphlib import TopologicalSorter

import grimp

GRAPH = grimp.build_graph("tikhonov", cache_dir=None)
IMPORTS = {module: GRAPH.find_modules_directly_imported_by(module) for module in GRAPH.modules}


def layer(module):
    return ".".join(module.split(".")[:2])


def test_a_layer_is_imported_only_through_its_init():
    trespasses = [
        f"{module} imports {imported}"
        for module in IMPORTS
        for imported in IMPORTS[module]
        if layer(imported) not in (imported, layer(module))
    ]
    assert sorted(trespasses) == []


def test_no_files_import_each_other_in_a_cycle():
    """But for `Report`'s methods that load `render` when they are called."""
    imports = {module: IMPORTS[module] for module in IMPORTS}
    imports["tikhonov.report._report"] = imports["tikhonov.report._report"] - {"tikhonov.render"}
    assert set(TopologicalSorter(imports).static_order()) == GRAPH.modules  # or CycleError


def test_the_command_line_starts_without_a_heavy_library():
    code = "import sys, tikhonov.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"numpy", "cvxpy", "rich", "jinja2", "matplotlib"}.isdisjoint(loaded)
