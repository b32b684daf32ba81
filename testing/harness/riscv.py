"""The simulated RISC-V boards, as a debugger's config describes them."""
from typing import Any

from harness.ocdprof import Server
from harness.sim import Simulator

FLASH = {"rv32": 0x08000000, "rv64": 0x1020000000}
RAM = {"rv32": 0x20000000, "rv64": 0x1080000000}

# Debug Modules of the kinds that chips have, for the simulator's `riscv` option.
FULL = ""
PROGRAM_ONLY = "abstract-csr=0,sysbus=0,progbuf=2,impebreak=1"
SMALLEST = "v1=1,abstract-csr=0,sysbus=0,progbuf=1,impebreak=1,idle=7"
NO_PROGRAM = "v1=1,progbuf=0"
ABSTRACT_ONLY = "progbuf=0,sysbus=0,abstract-memory=1"

# When a fault swallows the write that withdraws a halt request, the rest of its batch still runs.
BREACH_AFTER_A_LOST_WRITE = "an abstract command was started with haltreq set"


def board_commands(board: str, harts: int = 1) -> list[str]:
    """Targets hart0, hart1 and so on. A lone RV32 hart is set up by OpenOCD's own target file."""
    if board == "rv32" and harts == 1:
        return ["source [find target/gd32vf103.cfg]"]
    return ["jtag newtap chip cpu -irlen 5",
            *(f"target create hart{hart} riscv -chain-position chip.cpu -coreid {hart}"
              for hart in range(harts))]


def attach_commands(sim: Simulator, board: str, *, harts: int = 1, driver: str = "cmsis-dap",
                    khz: int = 4000) -> list[str]:
    return [*sim.adapter_commands(driver, "jtag"), f"adapter speed {khz}",
            *board_commands(board, harts)]


def serve(sim: Simulator, board: str, *commands: str, harts: int = 1, driver: str = "cmsis-dap",
          **options: Any) -> Server:
    """The commands come before `init`. Options are Server's."""
    return Server(*attach_commands(sim, board, harts=harts, driver=driver), *commands,
                  program=sim.host, **options)


def debug_state(sim: Simulator, hart: int = 0) -> dict[str, Any]:
    """What a debugger must leave as it found it."""
    truth = sim.truth(hart)
    return {**truth["registers"], "halted": truth["state"] == "halted",
            "triggers": truth["breakpoints"] + truth["watchpoints"]}
