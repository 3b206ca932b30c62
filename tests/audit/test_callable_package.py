"""`tikhonov.audit` is a package and a function at once."""

import inspect
import pickle
import subprocess
import sys
from importlib import import_module

import pytest

CALL = """
for _ in range(2):
    try:
        tk.audit("no.model", [[0]], [0])
    except tk.InputError as error:
        print(error)
"""


@pytest.mark.parametrize(
    "first",
    [
        "",
        "import tikhonov.audit",
        "from tikhonov.audit import audit",
        "from tikhonov import audit",
        "tk.check_formulation",
    ],
)
def test_audit_can_be_called_whatever_was_imported_first(first):
    code = f"import tikhonov as tk\n{first}\n{CALL}"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stdout.count("cannot read no.model") == 2, result.stderr


def test_the_package_has_the_functions_signature_and_can_be_sent_to_a_worker():
    package = import_module("tikhonov.audit")
    assert inspect.signature(package) == inspect.signature(package.audit)
    assert pickle.loads(pickle.dumps(package)) is package
