"""The gallery's index is true, and its notebook runs."""

import json

from benchmarks.gallery import SLIPS
from examples import make_index


def test_the_index_shows_the_duals_that_are_derived_now():
    written = (make_index.FOLDER / "README.md").read_text("utf-8")
    assert written == make_index.index(), "run python examples/make_index.py"


def test_every_formulation_is_checked():
    assert [file.stem for file in make_index.formulations()] == list(SLIPS)


def test_the_notebook_runs():
    notebook = json.loads((make_index.FOLDER / "primal_to_appendix.ipynb").read_text("utf-8"))
    names = {}
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    assert names["here"].primal.status == "optimal"
