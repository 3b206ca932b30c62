"""The figures of the pages. `python -m derivations.figures` draws them again."""
