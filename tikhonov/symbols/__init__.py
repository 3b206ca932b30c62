"""Declared data, and matrix algebra with symbolic sizes.

The names are listed in __init__.pyi. Each loads on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
