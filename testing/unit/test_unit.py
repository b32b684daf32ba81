"""Runs the tests in C, each as one of pytest's."""
import subprocess

import pytest

from harness.paths import BUILD

PROGRAM = BUILD / "unit-tests"
NAMES = [line for line in subprocess.check_output([PROGRAM, "-l"], text=True).splitlines()
         if line.startswith("/")]


@pytest.mark.parametrize("name", NAMES)
def test_unit(name):
    result = subprocess.run([PROGRAM, "-p", name], capture_output=True, text=True)
    assert result.returncode == 0 and f"ok 1 {name}" in result.stdout, result.stdout + result.stderr
