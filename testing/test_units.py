"""Runs the C unit tests in unit/."""
import subprocess

import pytest

from harness.paths import BUILD, TOP


@pytest.mark.parametrize("name", sorted(path.stem for path in TOP.glob("testing/unit/*.c")))
def test_unit(name):
    result = subprocess.run([BUILD / "testing/unit" / name], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
