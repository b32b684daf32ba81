"""The simulated Cortex-A and Cortex-R boards: their firmware and their config commands."""
from pathlib import Path
from typing import Any

from harness.firmware import FLAGS, PROGRAMS, linked
from harness.ocdprof import Server
from harness.sim import Simulator

ARMV7 = ["cortex-a7", "cortex-a8", "cortex-a9", "cortex-a15", "cortex-r5"]
ARMV8 = ["cortex-a53", "cortex-a55", "cortex-a72"]


def application(board: str, program: str = "application", flags: str = "",
                compiler: str = "clang") -> Path:
    """testing/firmware/PROGRAM.c, built for the board. "gcc" is for ARMv7 only."""
    if compiler == "gcc":
        command = ["arm-none-eabi-gcc", "-march=armv7-a"]
    elif board in ARMV8:
        command = ["clang", "--target=aarch64-none-elf", "-fuse-ld=lld"]
    else:
        command = ["clang", "--target=armv7r-none-eabi", "-mfloat-abi=soft", "-fuse-ld=lld"]
    script = PROGRAMS / "application.ld"
    sources = [PROGRAMS / f"{program}.c", PROGRAMS / "application_startup.c"]
    return linked([*command, *FLAGS, *flags.split(), f"-Wl,-T,{script}", *map(str, sources)],
                  [*sources, script])


def target_commands(board: str, *, cores: int = 1, name_cti: bool = True) -> list[str]:
    """Commands that OpenOCD takes too. They leave the debug base to the ROM table."""
    commands = ["if {[using_jtag]} {jtag newtap chip cpu -irlen 4} "
                "else {swd newdap chip cpu -irlen 4}",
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
                  *target_commands(board, **options), *commands, program=sim.host)


def untouched(sim: Simulator, core: int = 0) -> dict[str, Any]:
    """What a debugger must leave as it found it."""
    truth = sim.truth(core)
    return {key: truth[key]
            for key in ("registers", "state", "breakpoints", "watchpoints", "altered_stops")}
