"""Runs unmodified OpenOCD against the simulator, as an independent judge of it."""
import re
import subprocess
from typing import Sequence

from harness.paths import OPENOCD
from harness.sim import Simulator

NO_SERVERS = ["gdb_port disabled", "telnet_port disabled", "tcl_port disabled"]


def run_openocd(sim: Simulator, *commands: str, driver: str = "remote_bitbang",
                transport: str = "jtag", target: str = "stm32f4x",
                setup: Sequence[str] = ()) -> str:
    """Attaches with a stock target file or `setup`, runs the commands, which must succeed, and
    returns the log. What a command returns is in the log only if it is echoed."""
    script = [*NO_SERVERS, *sim.adapter_commands(driver, transport),
              *(setup or [f"source [find target/{target}.cfg]"]), "init", *commands, "shutdown"]
    arguments = [word for command in script for word in ("-c", command)]
    result = subprocess.run([OPENOCD, *arguments], stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT, text=True, timeout=120)
    assert result.returncode == 0, result.stdout
    return result.stdout


def show(label: str, command: str) -> str:
    """A command that logs the result of another, for shown() to find."""
    return f'echo "<{label}> [{command}]"'


def shown(log: str, label: str) -> list[int]:
    """The hexadecimal numbers in the result that was logged under a label."""
    line = re.search(f"<{label}>(.*)", log)
    assert line, log
    return [int(number, 16) for number in re.findall(r"0x[0-9a-f]+", line[1])]
