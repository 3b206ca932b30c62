"""Text for a terminal: nothing in it steers the terminal, and tables fit in 80 columns."""

import textwrap
from collections.abc import Collection, Sequence

from tikhonov._errors import plain

# Fixed, so that the output is the same in every window and in a pipe.
WIDTH = 80


def wrapped(text: str, indent: str = "", hanging: str | None = None) -> list[str]:
    """A paragraph as lines. A long word, such as a number of 100 digits, stays whole."""
    wrapper = textwrap.TextWrapper(WIDTH, indent, indent if hanging is None else hanging)
    wrapper.break_long_words = wrapper.break_on_hyphens = False
    unbroken = plain(text).replace(" = ", "\0=\0")
    return [line.replace("\0", " ") for line in wrapper.wrap(unbroken)]


def table(
    rows: Sequence[Sequence[str]], right: Collection[int] = (), indent: str = ""
) -> list[str]:
    """Rows as aligned lines. The columns `right` are flush right; the widest wrap if they must."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table.grid(padding=(0, 2))
    for j in range(max(map(len, rows), default=0)):
        grid.add_column(justify="right" if j in right else "left", overflow="fold")
    for row in rows:
        grid.add_row(*(Text(plain(cell)) for cell in row))
    console = Console(width=WIDTH - len(indent), force_jupyter=False, legacy_windows=False)
    lines = console.render_lines(grid, pad=False)
    return [(indent + "".join(part.text for part in line)).rstrip() for line in lines]
