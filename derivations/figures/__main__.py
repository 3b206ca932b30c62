"""Draw the figures of the derivation."""

import argparse
from pathlib import Path

from derivations.figures.drawings import DRAWINGS, save


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m derivations.figures", description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path(__file__).parent)
    folder = parser.parse_args(arguments).folder
    if not folder.is_dir():
        parser.error(f"{folder} is not a folder.")
    for draw in DRAWINGS:
        print(save(draw, folder / f"{draw.__name__}.svg"))


if __name__ == "__main__":
    main()
