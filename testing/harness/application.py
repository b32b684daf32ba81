"""The simulated Cortex-A and Cortex-R boards: their firmware and their config commands."""
import functools
import hashlib
import os
import subprocess
from pathlib import Path
from typing import Any

from harness.firmware import PROGRAMS
from harness.ocdprof import Server
from harness.paths import BUILD
from harness.sim import Simulator

ARMV7 = ["cortex-a7", "cortex-a8", "cortex-a9", "cortex-a15", "cortex-r5"]
ARMV8 = ["cortex-a53", "cortex-a55", "cortex-a72"]


@functools.cache
def _build(triple: str) -> Path:
    source, script = PROGRAMS / "application.c", PROGRAMS / "application.ld"
    digest = hashlib.sha256(source.read_bytes() + script.read_bytes()).hexdigest()
    elf = BUILD / "firmware" / f"{triple}-{digest[:16]}" / "application.elf"
    if not elf.exists():
        elf.parent.mkdir(parents=True, exist_ok=True)
        # Tests run side by side, so the file has to appear whole.
        partial = elf.with_suffix(f".{os.getpid()}")
        subprocess.run(["clang", f"--target={triple}", "-O1", "-g", "-Wall", "-Werror", "-nostdlib",
                        "-ffreestanding", "-fuse-ld=lld", f"-Wl,-T,{script}", source, "-o",
                        partial], check=True)
        partial.replace(elf)
    return elf


def application(board: str) -> Path:
    """testing/firmware/application.c, built for the board."""
    return _build("aarch64-none-elf" if board in ARMV8 else "armv7r-none-eabi")


def target_commands(board: str, *, cores: int = 1, name_cti: bool = True) -> list[str]:
    """Commands that OpenOCD takes too. They leave the debug base to the ROM table."""
    commands = ["if {[using_jtag]} {jtag newtap chip cpu -irlen 4} else {swd newdap chip cpu}",
                "dap create chip.dap -chain-position chip.cpu"]
    kind = "aarch64" if board in ARMV8 else "cortex_r4" if "-r" in board else "cortex_a"
    for core in range(cores):
        options = f"-dap chip.dap -coreid {core}"
        if board in ARMV8 and name_cti:
            base = (0x20420000 if board == "cortex-a72" else 0x80420000) + 0x100000 * core
            commands.append(f"cti create chip.cti{core} -dap chip.dap -ap-num 0 -baseaddr {base}")
            options += f" -cti chip.cti{core}"
        commands.append(f"target create chip.core{core} {kind} {options}")
    return [*commands, "targets chip.core0"]


def serve(sim: Simulator, board: str, *commands: str, driver: str = "cmsis-dap",
          transport: str = "swd", **options: Any) -> Server:
    return Server(*sim.adapter_commands(driver, transport), "adapter speed 10000",
                  *target_commands(board, **options), *commands)


def untouched(sim: Simulator, core: int = 0) -> dict[str, Any]:
    """What a debugger must leave as it found it."""
    truth = sim.truth(core)
    return {key: truth[key]
            for key in ("registers", "state", "breakpoints", "watchpoints", "altered_stops")}
