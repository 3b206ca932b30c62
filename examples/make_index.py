"""Write README.md from the files beside it: python examples/make_index.py"""

import runpy
from pathlib import Path

import tikhonov as tk

FOLDER = Path(__file__).parent

HEAD = """# A gallery of published formulations

Each file has one formulation: its paper, its data, its primal, and its dual as the literature gives
it. None of the papers was opened for this, so cite them, and not these files. To check one:

```python
import tikhonov as tk
from examples.svm_plus import dual, given, primal

print(tk.check_formulation(dual, against=primal, given=given))
```

[The notebook](primal_to_appendix.ipynb) goes from a primal to a paper's appendix. Below is each
primal, with the dual that `tk.derive` finds for it. A constraint's multiplier stands in brackets.
"""


def formulations() -> list[Path]:
    return sorted(file for file in FOLDER.glob("*.py") if file.name != "make_index.py")


def entry(file: Path) -> str:
    names = runpy.run_path(str(file))
    primal, _, _, dual, *_ = str(tk.derive(names["primal"], given=names["given"])).split("\n\n")
    title = names["__doc__"].splitlines()[0]
    return f"## [{file.stem}]({file.name})\n\n{title}\n\n```text\n{primal}\n{dual}\n```\n"


def index() -> str:
    return "\n".join([HEAD, *map(entry, formulations())])


if __name__ == "__main__":
    (FOLDER / "README.md").write_text(index(), "utf-8")
