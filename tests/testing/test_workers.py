import subprocess
import sys

import pytest


@pytest.mark.versions
def test_a_scripts_function_that_names_the_package_can_be_sent_to_a_worker():
    script = """
import tikhonov as tk
from tikhonov.testing import sweep

def mine(instance):
    return tk.fit(instance).alpha

instance = tk.Instance([[1], [-1]], [1, -1], tk.Linear())
print(sweep([instance], [tk.Solver(mine)], jobs=1).cells[0].plain.digits > 6)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout == "True\n", result.stderr
