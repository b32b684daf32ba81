"""Firmware that is built with contrib/runtime, and captures of the jobs in firmware/jobs.h."""
import re
from pathlib import Path
from typing import Any, Sequence, Union

from harness.firmware import RISCV_FLAGS, RUNTIME, compiler_for, firmware, symbols
from harness.gmon import ARM
from harness.ocdprof import Server
from harness.reports import report
from harness.riscv import attach_commands
from harness.sampling import gather, wait_until
from harness.sim import Simulator

Rows = dict[str, dict[str, Any]]

# Calls stay calls, so that the simulator and the hooks see the same ones.
FLAGS = ["-O2", "-fno-optimize-sibling-calls", "-ffunction-sections", "-fdata-sections"]
OVERHEAD = "[profiling overhead]"


def instrumented(*programs: Union[str, Path], parts: Sequence[str], board: str = "stm32f4",
                 flags: Sequence[str] = (), compiler: str = "") -> Path:
    """`parts` are the runtime's files: "calls" means ocdprof_calls.c."""
    if "-pg" in flags and compiler_for(board, compiler)[0] == "clang":
        # One command compiles and links, and the link must not see the flag.
        flags = [*(flag for flag in flags if flag != "-pg"), "-Xclang", "-pg",
                 "-fno-omit-frame-pointer"]
    return firmware(*programs, *(RUNTIME / f"ocdprof_{part}.c" for part in parts), board=board,
                    flags=[*FLAGS, *flags], compiler=compiler)


def attach(sim: Simulator, board: str = "stm32f4", *commands: str) -> Server:
    """Once the firmware is through its start-up."""
    sim.run(0.05)
    if board in RISCV_FLAGS:
        return Server(*attach_commands(sim, board), *commands)
    target = "cortex-m" if board == "stm32f4" else board
    return Server(*sim.adapter_commands(), f"source [find target/{target}.cfg]",
                  "adapter speed 4000", *commands)


def order(sim: Simulator, server: Server, job: str) -> None:
    addresses = symbols(sim.elf)
    is_thumb = "trap_handler" not in addresses
    server.rpc(f"write_memory {addresses['order'].start} {8 * len(addresses['order'])} "
               f"{addresses[job].start | is_thumb}; mww {addresses['ordered'].start} 1")


def run_job(sim: Simulator, server: Server, job: str) -> None:
    done = symbols(sim.elf)["jobs_done"].start
    before = sim.peek(done)
    order(sim, server, job)
    wait_until(lambda: sim.run(0.02) or sim.peek(done) > before)


def capture(sim: Simulator, server: Server, option: str, *jobs: str) -> dict[str, Any]:
    """The report of a fresh capture around the jobs, by way of run.pb.gz."""
    server.rpc(f"profile reset; profile start -elf {sim.elf} {option} on")
    sim.clear()
    for job in jobs:
        run_job(sim, server, job)
    gather(server, 1)
    server.rpc("profile stop; profile save run.pb.gz")
    return report("run.pb.gz")


def column(ranking: dict[str, Any], key: str) -> dict[str, Any]:
    return {row["name"]: row[key] for row in ranking["rows"] if key in row}


def gprof_calls(elf: Path, gmon: str) -> dict[str, int]:
    """The calls column of the flat profile."""
    rows = re.findall(r"^(?: +[\d.]+){3} +(\d+)(?: +[\d.]+){2} +(\S+)$",
                      ARM.gprof("-p", elf, gmon).replace("\n", "\n "), re.MULTILINE)
    return {name: int(calls) for calls, name in rows}
